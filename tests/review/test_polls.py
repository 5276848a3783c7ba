"""A polled command in the rules, the budget and the reports."""

import json
import shutil

import pytest

from tests.build import found, review_of, trial_folder, trialdesk, typed, typed_trial

PROMPT = "root@box:/app# "
START = typed("./solve\n", f"{PROMPT}./solve\n", 30)
POLL = typed("", "\n", 60)
RETURNED = typed("", f"42\n{PROMPT}", 60)
LOOK = typed("ls\n", f"{PROMPT}ls\nout\n{PROMPT}", 1)


def parts(review):
    return {part.name: part.duration.seconds for part in review.case.budget.parts}


def test_a_command_that_never_returns_has_the_time_and_its_polls_are_no_loop(tmp_path):
    review = review_of(typed_trial(tmp_path / "t__1", LOOK, START, *[POLL] * 8, exception="AgentTimeoutError"))
    assert review.timeline.long_calls == {"2"}
    assert (found(review, "loop"), found(review, "unfinished-call")) == ([], [("high", ["2"])])
    assert parts(review)["tools"] > 480 and parts(review).get("model", 0) < 20


@pytest.mark.parametrize(
    "steps, how",
    [
        ([POLL, RETURNED, LOOK], None),
        ([typed("", "\n", 60, say="It is still going, and slow."), RETURNED, LOOK], None),
        ([POLL, POLL, typed("C-c", f"^C\n{PROMPT}", 1), LOOK], "interrupts it"),
        ([POLL, RETURNED, {**LOOK, "say": "Rather sluggish."}], None),
        ([{**POLL, "say": "We have 20 minutes left."}, RETURNED, LOOK], "weighs the time against its limit"),
    ],
)
def test_follow_ups_across_polls(tmp_path, steps, how):
    review = review_of(typed_trial(tmp_path / "t__1", LOOK, START, *steps))
    follow_up = review.case.follow_ups["2"]
    assert (follow_up and follow_up.how) == how
    assert found(review, "long-command-ignored") == ([] if how else [("info", ["2"])])


def test_looking_at_a_job_between_waits_is_no_loop(tmp_path):
    jobs = typed("jobs\n", f"{PROMPT}jobs\n[1]+ Running\n{PROMPT}", 1)
    wait = typed("", PROMPT, 10)
    assert found(review_of(typed_trial(tmp_path / "t__1", *[jobs, wait] * 6)), "loop") == []
    assert len(found(review_of(typed_trial(tmp_path / "t__2", *[jobs] * 6)), "loop")) == 1


def test_the_reports_fold_polls(tmp_path):
    folder = typed_trial(tmp_path / "t__1", LOOK, START, POLL, POLL, RETURNED, LOOK)
    calls = json.loads(trialdesk("show", folder, "--json").stdout)["calls"]
    assert [(call["waits_for"], call["long"]) for call in calls[1:4]] == [(None, True), ("2", False), ("2", False)]
    report = trialdesk("export", folder).stdout
    assert "3 polls of call 2" in report


WRITE_SQL = typed("echo 'SELECT 1;' > /app/sol.sql\n", "echo 'SELECT 1;' > /app/sol.sql\n", 1)


def test_what_is_typed_behind_a_hung_command_may_never_have_run(tmp_path):
    review = review_of(typed_trial(tmp_path / "t__1", LOOK, START, POLL, WRITE_SQL, POLL))
    assert [call.n for call in review.trial.calls if call.process.queued] == ["4"]
    assert "not known whether the change in call 4 happened" in review.case.workspace.submission.stale
    assert all(call.started_at for call in review.trial.calls)


def test_what_is_typed_ahead_runs_once_the_command_ends(tmp_path):
    review = review_of(typed_trial(tmp_path / "t__1", LOOK, START, POLL, WRITE_SQL, RETURNED))
    assert not any(call.process.queued for call in review.trial.calls)
    assert not review.case.workspace.submission.stale


def test_a_timed_command_that_never_returns_has_not_timed_itself(tmp_path):
    start = typed("time ./solve\n", f"{PROMPT}time ./solve\n", 30)
    assert review_of(typed_trial(tmp_path / "t__1", LOOK, start, POLL, POLL)).case.follow_ups == {"2": None}


@pytest.mark.parametrize(
    "keys, exception", [("./solve\n", "RateLimitError"), ("./solve\n", ""), ("sleep 600\n", "AgentTimeoutError")]
)
def test_a_pause_or_a_command_cut_off_for_another_reason_is_no_alarm(tmp_path, keys, exception):
    steps = LOOK, typed(keys, PROMPT + keys, 30), POLL, POLL
    review = review_of(typed_trial(tmp_path / "t__1", *steps, exception=exception))
    assert found(review, "unfinished-call") == [("info", ["2"])]


@pytest.mark.parametrize(
    "steps, words",
    [
        ([START, POLL, RETURNED], "Something ran"),
        ([START, POLL, typed("C-c", f"^C\n{PROMPT}", 1)], "did not finish"),
        ([typed("C-a", PROMPT, 1)], "No run was recognised"),
    ],
)
def test_only_a_command_that_came_to_its_end_has_run_the_work(tmp_path, steps, words):
    written = typed("echo x > a.py\n", f"{PROMPT}echo x > a.py\n{PROMPT}", 1)
    assert words in review_of(typed_trial(tmp_path / "t__1", LOOK, written, *steps)).case.correctness.message


def test_a_transcript_that_ends_long_before_the_kill_may_lack_a_call(tmp_path):
    folder = trial_folder(tmp_path / "t__1", agent_secs=300, exception="AgentTimeoutError")
    shutil.copytree(typed_trial(tmp_path / "t__2", LOOK) / "agent", folder / "agent")
    assert "ends 4m57s before the agent was stopped" in review_of(folder).ruled.unchecked["unfinished-call"]


def test_a_terminal_that_ignores_an_interrupt_may_have_frozen(tmp_path):
    steps = LOOK, START, POLL, typed("C-c", "", 5), POLL
    (finding,) = review_of(typed_trial(tmp_path / "t__1", *steps, exception="AgentTimeoutError")).findings
    assert "interrupt in call 4: the command ignored it, or the terminal was stuck" in finding.message


def test_following_a_log_to_the_end_of_the_trial_is_no_pause(tmp_path):
    steps = LOOK, typed("tail -f log\n", f"{PROMPT}tail -f log\n", 30), POLL, POLL
    review = review_of(typed_trial(tmp_path / "t__1", *steps, exception="AgentTimeoutError"))
    assert found(review, "unfinished-call") == [("high", ["2"])]


def test_a_command_that_still_has_the_terminal_when_the_agent_finishes(tmp_path):
    folder = typed_trial(tmp_path / "t__1", LOOK, START, POLL, POLL)
    path = folder / "agent/trajectory.json"
    document = json.loads(path.read_text())
    document["steps"][-1]["tool_calls"].append({"tool_call_id": "end", "function_name": "mark_task_complete"})
    path.write_text(json.dumps(document))
    assert found(review_of(folder), "unfinished-call") == [("info", ["2"])]


def test_a_background_job_whose_terminal_was_polled_is_not_forgotten(tmp_path):
    start = typed("proxyd & sleep 10\n", "root@box:/app# proxyd & sleep 10\n[1] 77", 5)
    steps = [start, typed("", "proxyd: ready\nroot@box:/app#", 6), LOOK, LOOK]
    review = review_of(typed_trial(tmp_path / "t__1", *steps, reward=0))
    assert review.timeline.call("2").waits_for == "1" and not found(review, "unfinished-call")

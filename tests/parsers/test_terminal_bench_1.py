import json

import pytest

from parsers.discover import discover
from parsers.trial import load_trial
from tests.build import START, iso, review_of, trialdesk
from tests.jobs import json_lines
from tests.losses import failure, pytest_output, wrong

PROMPT = "root@0a1b:/app# "
OPENING = [["asciinema rec --stdin /logs/agent.cast", "Enter"], ["clear", "Enter"]]
INSTALLED = [["source /installed-agent/install-agent.sh", "Enter"], ["mini -t 'Count.'", "Enter"]]
CLOSING = [["asciinema rec --stdin /logs/tests.cast", "Enter"], ["bash ", "/tests/run-tests.sh", "Enter"], ["C-d"]]
RULE = "─" * 60
SPINNER = "\r\x1b[2K⠋ Waiting for the LM to respond..."
PRINTED_STEPS = f"""{RULE}
{SPINNER}
\x1b[31mmini-swe-agent\x1b[0m (step 1, $0.01):
{SPINNER}THOUGHT: I'll count them.

```bash
wc -w /app/words.txt /app/more-words.txt /app/others.txt >\x20
/app/counts.json
```

User:
<returncode>1</returncode>
<output>
wc: /app/others.txt: No such file or directory
</output>
{RULE}
mini-swe-agent (step 2, $0.03):
Done.

```bash
echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT
```

User:

{PROMPT}"""


class Run:
    def __init__(self, folder):
        self.folder, self.results = folder, []
        folder.mkdir()
        metadata = {"uuid": "u-1", "agent_name": "terminus", "model_name": "lab/m", "end_time": iso(START + 900)}
        (folder / "run_metadata.json").write_text(json.dumps(metadata))

    def log(self, line):
        with (self.folder / "run.log").open("a") as file:
            print(line, file=file)

    def record(self, task, **fields):
        result = {"id": f"id-{task}-1", "trial_name": f"{task}.1-of-1.{self.folder.name}", "task_id": task}
        self.results.append({**result, "instruction": "Save the count in /app/counts.json.", **fields})
        accuracy = sum(each["is_resolved"] is True for each in self.results) / len(self.results)
        (self.folder / "results.json").write_text(json.dumps({"results": self.results, "accuracy": accuracy}))
        return self.folder / task / result["trial_name"]

    def trial(self, task, resolved, mode="unset", keys=(["ls", "Enter"],), tests="", terminal="", **fields):
        times = {"trial": (0, 100), "agent": (10, 70), "test": (75, 95)}
        for phase, (start, end) in times.items():
            fields |= {f"{phase}_started_at": iso(START + start), f"{phase}_ended_at": iso(START + end)}
        folder = self.record(task, is_resolved=resolved, failure_mode=mode, **fields)
        files = {
            "results.json": json.dumps(self.results[-1]),
            "commands.txt": "".join(f"{each!r}\n" for each in [*OPENING, *keys, *CLOSING]),
            "panes/post-test.txt": f"{PROMPT}bash /tests/run-tests.sh; tmux wait -S done\n{tests}{PROMPT}\n\n",
            "sessions/agent.log": terminal.replace("\n", "\r\n"),
            "sessions/tests.log": "",
        }
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())
        return folder


@pytest.fixture
def run(tmp_path):
    return Run(tmp_path / "2025-08-01__10-00-00")


def test_a_loss_has_its_tests_instruction_phases_and_commands(run):
    keys = [["wc -w words.txt > /app/counts.json", "Enter"], "cat /app/counts.json\n", ["C-c"]]
    outcomes = {"test_total": "failed", "test_fine_0": "passed"}
    review = review_of(run.trial("tally", False, keys=keys, tests=pytest_output(wrong()), parser_results=outcomes))
    trial = review.trial
    assert (trial.task_name, trial.job, trial.model) == ("tally", run.folder.name, "m")
    assert (review.verdict.summary, review.cause.kind) == ("FAIL", "wrong-output")
    assert "`test_total` expected `42` and got `41`" in review.cause.summary
    assert review.cause.files == ("panes/post-test.txt",)
    assert {test.name: test.status for test in trial.verifier.tests} == outcomes
    assert trial.instruction == trial.session.prompt == "Save the count in /app/counts.json."
    assert [call.command.strip() for call in trial.calls] == [
        "wc -w words.txt > /app/counts.json",
        "cat /app/counts.json",
        "C-c",
    ]
    parts = {part.name: part.duration.seconds for part in review.case.budget.parts}
    assert parts == {"set-up": 10, "agent": 60, "verifier": 20, "other": 10}


def test_commands_with_no_recorded_output_are_no_evidence_against_the_agent(run):
    review = review_of(run.trial("tally", False, keys=[["make", "Enter"]] * 6, tests=pytest_output(wrong())))
    assert review.findings == [] and {call.state for call in review.trial.calls} == {"summary"}


def test_a_run_with_no_recorded_output_is_not_said_to_be_unfinished(run):
    keys = [["echo 'print(1)' > a.py", "Enter"], ["python a.py", "Enter"]]
    check = review_of(run.trial("tally", False, keys=keys)).case.correctness
    assert check.message == "Correctness could not be checked: the commands' results are not in the files."


def test_tests_are_known_from_the_result_alone(run):
    trial = load_trial(run.trial("tally", False, parser_results={"TestA::test_a": "failed"}))
    assert [(test.name, test.status) for test in trial.verifier.tests] == [("test_a", "failed")]


def test_a_line_that_the_pane_broke_is_whole(run):
    message = "AssertionError: " + "word " * 30 + "/app/counts.json is wrong"
    lines = pytest_output(failure("test_a", "assert ok, why", message)).split("\n")
    pane = "\n".join(line[start : start + 160] for line in lines for start in range(0, len(line) or 1, 160))
    assert load_trial(run.trial("tally", False, tests=pane)).verifier.tests[-1].assertion == message


def test_the_agents_own_screen_is_not_the_tests_output(run):
    folder = run.trial("tally", None, "test_timeout")
    (folder / "sessions/tests.log").unlink()
    (folder / "panes/post-test.txt").write_text(f"{PROMPT}pytest\n{pytest_output(wrong())}")
    assert load_trial(folder).verifier.tests == ()


@pytest.mark.parametrize(
    ("resolved", "mode", "verdict", "kind"),
    [
        (True, "unset", "PASS", None),
        (True, "agent_timeout", "PASS", None),
        (False, "agent_timeout", "FAIL", "out-of-time"),
        (False, "context_length_exceeded", "FAIL → UNKNOWN", "provider-error"),
        (False, "fatal_llm_parse_error", "FAIL", "agent-crashed"),
        (None, "test_timeout", "ERR → UNKNOWN", "verifier-timeout"),
        (None, "parse_error", "ERR → UNKNOWN", "verifier-broke"),
    ],
)
def test_each_failure_mode(run, resolved, mode, verdict, kind):
    review = review_of(run.trial("tally", resolved, mode))
    assert (review.verdict.summary, review.cause and review.cause.kind) == (verdict, kind)
    assert review.verdict.exception == mode.replace("unset", "")


def test_the_log_has_the_timeouts_that_a_parse_error_replaced(run):
    run.log("Agent timed out after 360.0s for task tally.\nTest command timed out after 60.0s for task tally.")
    summary = review_of(run.trial("tally", None, "parse_error")).cause.summary
    assert "killed at its limit of 1m00s" in summary and "the agent had already run out of time" in summary


def test_a_trial_that_only_the_run_records_counts_and_opens(run):
    run.trial("sort", True)
    gone = run.record("tally", is_resolved=None, failure_mode="unknown_agent_error")
    run.log("Harness execution failed for /tasks/tally: the image did not build")
    assert gone in discover(run.folder) and not gone.exists()
    (shown,) = json_lines(trialdesk("show", gone, "--json"))
    assert (shown["cause"]["kind"], shown["ending"]["exception_message"]) == ("setup-failed", "the image did not build")
    (score,) = json_lines(trialdesk("score", run.folder, "--json"))
    assert (score["passed"], score["trials"], score["harbor_mean"], score["harbor_recorded"]) == (1, 2, 0.5, True)
    assert "Terminal-Bench's mean is 0.500" in trialdesk("score", run.folder).stdout


@pytest.mark.parametrize(
    ("printed", "quoted"),
    [("failed to solve: no such host", "“failed to solve: no such host”"), ("", "'compose', … 'build']")],
)
def test_a_failed_build_is_quoted_from_the_runs_log(run, printed, quoted):
    gone = run.record("tally", is_resolved=None, failure_mode="unknown_agent_error")
    for project, error in (("tally-1", printed), ("sort-1", "another task's error")):
        run.log(f"Docker compose command failed\nCommand: docker compose -p {project} -f a.yaml build")
        run.log(f"STDOUT: #1 DONE\nSTDERR: {error}\n\nRunning docker compose command: down")
    command = "['docker', 'compose', '-p', 'tally-1', '-f', 'a.yaml', 'build']"
    run.log(f"Harness execution failed for /tasks/tally: Command '{command}' returned non-zero exit status 1.")
    cause = review_of(gone).cause
    assert quoted in cause.summary and cause.files == ("../../run.log",)


def test_a_recorded_name_cannot_lead_out_of_the_run(run):
    for name in ("../../x.1-of-1.r", "...1-of-1.r"):
        run.record("x", is_resolved=None, trial_name=name)
    assert list(discover(run.folder)) == []


def test_what_mini_swe_agent_printed_gives_its_calls(run):
    trial = load_trial(run.trial("tally", False, keys=INSTALLED, terminal=PRINTED_STEPS))
    count, finish = trial.calls
    assert count.command == "wc -w /app/words.txt /app/more-words.txt /app/others.txt > /app/counts.json"
    assert (count.text, count.exit_code, finish.kind) == ("THOUGHT: I'll count them.", 1, "finish")
    assert (trial.session.ending.kind, round(trial.usage.cost, 2)) == ("answer", 0.03)


def test_an_installed_agent_that_is_not_there_never_started(run):
    terminal = f"{PROMPT}mini -t 'Count.'; tmux wait -S done\nbash: mini: command not found\n{PROMPT}"
    review = review_of(run.trial("tally", False, keys=INSTALLED, terminal=terminal))
    assert (review.cause.kind, review.cause.error) == ("setup-failed", "bash: mini: command not found")
    assert (review.trial.unread, review.warnings) == ((), ())


@pytest.mark.parametrize(
    ("keys", "terminal", "file"),
    [
        (INSTALLED[:1], "16% [Working]", "commands.txt"),
        (INSTALLED, f"{PROMPT}mini; tmux wait -S done\nbash: mini: command not found\n{PROMPT}", "sessions/agent.log"),
    ],
    ids=["never launched", "not found"],
)
def test_an_agent_whose_installation_took_all_the_time_was_not_stopped(run, keys, terminal, file):
    run.log("Agent timed out after 30.0s for task tally.")
    review = review_of(run.trial("tally", None, "parse_error", keys=keys, terminal=terminal))
    assert (review.cause.kind, review.cause.files) == ("setup-failed", (file,))
    assert review.case.termination.kind == "error"


def test_another_installed_agents_screen_is_unread_and_not_absent(run):
    trial = load_trial(run.trial("tally", False, keys=INSTALLED, terminal="Thinking…\n"))
    assert (trial.session, [each.file for each in trial.unread]) == (None, ["sessions/agent.log"])


def test_the_other_runs_are_its_neighbours_and_a_report_stays_out(run, tmp_path):
    Run(tmp_path / "2025-08-02__10-00-00").trial("tally", True, id="id-2")
    folder = run.trial("tally", False)
    assert json_lines(trialdesk("show", folder, "--json"))[0]["other_trials"]["passed"] == 1
    for place in (folder / "panes/report.md", run.folder / "results.json"):
        assert trialdesk("export", folder, "-o", place).returncode == 1


def printed_by_the_agent(text):
    return (
        f"{PROMPT}mini -t 'Count.'; tmux wait -S done\n{text}\n{PROMPT}\nexit\nasciinema: recording finished\n{PROMPT}"
    )


@pytest.mark.parametrize(
    ("printed", "kind"),
    [
        ("Traceback\n" + "│ a frame │\n" * 5000 + "ModuleNotFoundError: No module named 'cgi'", "setup-failed"),
        (PRINTED_STEPS.partition(f"{RULE}\nmini")[0] + "litellm.BadRequestError: prompt is too long", "provider-error"),
    ],
    ids=["at its start", "after a step"],
)
def test_an_installed_agent_that_died(run, printed, kind):
    folder = run.trial(
        "tally", False, keys=INSTALLED, terminal=printed_by_the_agent(printed), tests=pytest_output(wrong())
    )
    assert review_of(folder).cause.kind == kind


def test_an_error_of_tests_in_the_same_terminal_is_not_the_agents(run):
    terminal = printed_by_the_agent("Bye.") + "bash /tests/run-tests.sh; tmux wait -S done\nKeyError: 'a'\n" + PROMPT
    assert load_trial(run.trial("tally", False, keys=INSTALLED, terminal=terminal)).exit.error == ""


def test_a_command_that_just_fills_its_line_is_kept(run):
    command = "echo " + "a" * 55
    steps = f"{RULE}\nmini-swe-agent (step 1, $0.01):\n```bash\n{command}\n```\n\nUser:\n"
    steps += "The last command <command>echo</command> timed out and has been killed.\n <output>\n</output>\n"
    (call,) = load_trial(run.trial("tally", False, keys=INSTALLED, terminal=steps)).calls
    assert (call.command, call.failed) == (command, True)


def test_enter_by_itself_ends_the_line_before_it(run):
    assert [call.command for call in load_trial(run.trial("tally", False, keys=[["ls"], ["Enter"]])).calls] == ["ls\n"]


def test_an_agent_that_outlived_its_limit_used_the_limit(run):
    run.log("Agent timed out after 30.0s for task tally.")
    cause = review_of(run.trial("tally", False, "agent_timeout", keys=INSTALLED)).cause
    assert "the agent used all of its 30s" in cause.summary


def test_a_parse_error_says_where_the_output_stops(run):
    cause = review_of(run.trial("tally", None, "parse_error", tests="15% [41 libicu72 2 MB/9 MB]\n")).cause
    assert "the output stops during set-up" in cause.summary


@pytest.mark.parametrize(("failures", "verdict"), [([], "ERR → UNKNOWN"), ([wrong()], "ERR → FAIL (tests)")])
def test_tests_that_ended_after_their_limit_did_run(run, failures, verdict):
    folder = run.trial("tally", None, "test_timeout", tests="Unpacking curl (8.5) ...\n")
    (folder / "sessions/tests.log").write_text(pytest_output(*failures))
    review = review_of(folder)
    assert review.verdict.summary == verdict and "sessions/tests.log" in review.cause.files
    assert failures or "after the harness had stopped waiting for them; every test passed" in review.cause.summary


def test_time_that_went_to_installing_the_agent_is_not_the_models(run):
    run.log("Agent timed out after 30.0s for task tally.")
    folder = run.trial("tally", False, "agent_timeout", keys=INSTALLED, terminal=PRINTED_STEPS)
    events = [[1, "o", "echo 'INSTALL_SUCCESS'; tmux\r\n"], [45.0, "o", "INSTALL_SUCCESS\r\n"]]
    (folder / "sessions/agent.cast").write_text("\n".join(map(json.dumps, events)))
    cause = review_of(folder).cause
    assert cause.summary.endswith("installing the agent took 45s, and counted against its limit of 30s.")
    assert "model" not in cause.parties


@pytest.mark.parametrize(
    ("pane", "terminal", "kind"),
    [
        (f"Saved.\n{PROMPT}\n\n", PRINTED_STEPS, "wrong-output"),
        (f"Saved.\n      {PROMPT}\n", PRINTED_STEPS, "wrong-output"),
        (f"{PROMPT}mini\nWaiting for the model\n", PRINTED_STEPS, "out-of-time"),
        (PROMPT, "", "out-of-time"),
    ],
    ids=["finished", "finished on a moved cursor", "finished during the tests", "not seen to finish"],
)
def test_a_timeout_is_no_cause_where_the_agent_finished_before_the_tests(run, pane, terminal, kind):
    folder = run.trial("tally", False, "agent_timeout", keys=INSTALLED, terminal=terminal, tests=pytest_output(wrong()))
    (folder / "panes/post-agent.txt").write_text(pane)
    review = review_of(folder)
    assert (review.cause.kind, review.verdict.exception) == (kind, "agent_timeout")
    assert ("did not stop the agent" in review.cause.summary) == (kind != "out-of-time")

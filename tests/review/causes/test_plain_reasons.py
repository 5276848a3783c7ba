"""A cause gives the reason that the files have, and no wrapper or bystander in its place."""

import json
import os

import pytest

from review.text.quoting import quote_end
from tests.build import START, answer, atif_file, bash, iso, review_of, typed, typed_trial, write
from tests.losses import TASK, failure, lost, lost_trial, missing, pytest_output, raised

GIVES_UP = answer("I was unable to complete the task.")


@pytest.mark.parametrize(
    ("printed", "reason"),
    [
        ("#1 DONE\nfailed to solve: no such host\n\nView build details: x\n. Stderr: None. ", "no such host”"),
        ("unknown flag: --wait\n\nUsage: docker\n. Stderr: None. ", "“unknown flag: --wait”"),
        ("None. Stderr: the disk is full", "“the disk is full”"),
    ],
)
def test_a_failed_compose_is_quoted_by_what_it_printed(tmp_path, printed, reason):
    message = f"Docker compose command failed for environment t. Command: {'docker ' * 60}. Stdout: {printed}"
    assert reason in lost(tmp_path, reward=None, stdout="", **raised("RuntimeError", message)).cause.summary


def test_a_long_exception_keeps_its_end(tmp_path):
    error = raised("RuntimeError", f"Could not start: {'layer: ' * 60}the disk is full")
    assert "the disk is full”" in lost(tmp_path, bash("ls"), reward=None, stdout="", **error).cause.summary


def test_with_no_result_the_log_gives_the_crash(tmp_path):
    log = {"trial.log": "Trial tally__1 failed: [Errno 28] No space left on device\n"}
    folder = lost_trial(tmp_path / "job/tally__1", bash("ls"), stdout="", files=log)
    (folder / "result.json").unlink()
    for path in folder.rglob("*"):
        os.utime(path, (0, 0))
    cause = review_of(folder).cause
    assert (cause.kind, cause.files) == ("agent-crashed", ("trial.log",)) and "No space left" in cause.summary


@pytest.mark.parametrize(("asked", "kind"), [("Add test_blank.", "missing-output"), ("", "verifier-broke")])
def test_a_test_that_was_not_found_is_missing_only_if_it_was_asked_for(tmp_path, asked, kind):
    stdout = (
        "====== test session starts ======\ncollecting ... ERROR: not found: /app/a_test.py::test_blank\n"
        "collected 0 items\n\n====== no tests ran in 0.10s ======\n"
    )
    assert lost(tmp_path, bash("ls"), answer(), stdout=stdout, prompt=f"{TASK} {asked}").cause.kind == kind


def test_giving_up_at_a_recurring_error_is_undecided(tmp_path):
    tries = [bash(f"emulate --try {number}", "loader error: unsupported call 12") for number in range(3)]
    review = lost(tmp_path, *tries, GIVES_UP)
    assert "calls 1, 2 and 3 each printed “loader error: unsupported call 12”" in review.cause.summary
    assert not review.verdict.attribution


@pytest.mark.parametrize(("error", "later"), [("AssertionError: 1 != 2", 0), ("loader error: unsupported call", 5)])
def test_an_error_of_its_own_or_one_that_it_got_past_is_no_excuse(tmp_path, error, later):
    cause = lost(tmp_path, *[bash("./a", error)] * 3, *[bash("ls")] * later, GIVES_UP).cause
    assert (cause.kind, cause.parties) == ("gave-up", ("model",))


def test_a_reply_that_degenerates_is_called_so(tmp_path):
    assert "`<pad>` over and over" in lost(tmp_path, bash("ls"), answer("Next " + "<pad>" * 300)).cause.summary


def test_a_reply_that_breaks_off_at_a_round_count_likely_hit_a_limit(tmp_path):
    cause = lost(tmp_path, bash("ls"), {**answer("Now I will write:"), "tokens": 4096}).cause
    assert "exactly 4,096 tokens" in cause.summary and "output limit" in cause.reason


def test_a_logged_exception_is_not_what_an_assertion_failed_with(tmp_path):
    stdout = (
        "PASS it counts\nFAIL it saves: AssertionError: assert Tally.save(file)\n"
        "2026-01-02 03:04:05 ERROR caught:\njava.lang.NullPointerException: no store\n"
        "\tat com.acme.Tally.load(Tally.java:8)\nPASS it loads\n"
    )
    summary = lost(tmp_path, write("/app/Tally.java"), answer(), stdout=stdout).cause.summary
    assert "Tally.save(file)" in summary and "NullPointer" not in summary


def test_a_retried_verifier_whose_tests_timed_out(tmp_path):
    stdout = "PASS case_1\n" + "".join(f"FAIL case_{n}: timed out after 30 seconds\n" for n in (2, 3))
    error = raised("VerifierTimeoutError", "Verifier execution timed out after 50.0 seconds")
    cause = lost(tmp_path, write("/app/tally.py"), answer(), reward=None, stdout=stdout, **error).cause
    assert "lasted 1m40s, with a limit of 50s for one try" in cause.summary and "timed out in the tests" in cause.reason


def test_a_threshold_keeps_its_tests_message(tmp_path):
    missed = failure("test_fit", "assert p >= 0.001, why", "AssertionError: The sample is skewed\nassert 0.0 >= 0.001")
    summary = lost(tmp_path, write("/app/tally.py"), answer(), stdout=pytest_output(missed)).cause.summary
    assert "0 against a minimum of 0.001" in summary and "The sample is skewed" in summary


def test_a_cut_never_leaves_nothing():
    assert quote_end("x" * 500, 5) == "“…xxxxx”"


def test_a_failed_command_is_told_by_what_it_printed(tmp_path):
    error = "subprocess.CalledProcessError: Command '['gcc', '/app/a.c']' returned non-zero exit status 1."
    printed = "------ Captured stderr call ------\n/app/a.c:1:2: error: stray token\n"
    stdout = pytest_output(failure("test_builds", "run(build, check=True)", error, printed))
    assert "error: stray token" in lost(tmp_path, write("/app/a.c"), answer(), stdout=stdout).cause.summary


def test_finishing_while_a_command_has_the_terminal_is_why_the_output_is_missing(tmp_path):
    keys = ["touch a\n", "touch b\n", "touch c\n", "touch /app/counts.json\n"]
    typings = [typed("make\n", "root@a:/app# make\nbuilding", 30), *(typed(each, each, 1) for each in keys)]
    folder = typed_trial(tmp_path / "job/tally__1", *typings, reward=0, stdout=pytest_output(missing()))
    document = json.loads((path := folder / "agent/trajectory.json").read_text())
    done = {"tool_call_id": "done", "function_name": "mark_task_complete", "arguments": {}}
    document["steps"].append({"source": "agent", "message": "Done.", "tool_calls": [done]})
    path.write_text(json.dumps(document))
    cause = review_of(folder).cause
    assert (cause.kind, cause.calls[0]) == ("terminal-stuck", "1") and "4 later commands" in cause.summary


def test_a_verifier_that_was_turned_off_is_known_not_to_have_run(tmp_path):
    review = lost(
        tmp_path, bash("ls"), answer(), reward=None, stdout="", verifier=None, config={"verifier": {"disable": True}}
    )
    assert "the verifier was turned off" in review.verdict.reasons[0]


def test_an_exception_with_no_message_is_told_with_the_one_before_it(tmp_path):
    chain = "Traceback (most recent call last):\n  File 'a'\nTimeoutError\n\nDuring handling of the above:\n\n"
    chain += "Traceback (most recent call last):\n  File 'b'\nProcessLookupError\n"
    review = lost(tmp_path, reward=None, stdout="", **raised("ProcessLookupError", "", chain))
    assert "ProcessLookupError, which was raised while handling TimeoutError" in review.cause.summary


def test_a_program_that_was_not_found_is_told_with_the_error_of_its_installation(tmp_path):
    log = "error: externally-managed-environment\ninstalled\nbash: tool: command not found\n"
    review = lost(tmp_path, files={"agent/command-0/stdout.txt": log, "agent/command-0/return-code.txt": "127"})
    assert "before that, the same log has “error: externally-managed-environment”" in review.cause.summary


def test_a_hole_in_the_verifiers_output_hides_no_test(tmp_path):
    stdout = "PASS one\n" + "\0" * 900 + "FAIL two: too slow\nFAIL three: too slow\n"
    assert len(lost(tmp_path, answer(), stdout=stdout).case.tests.failed) == 2


def test_responses_that_came_too_late_are_not_counted_against_the_limit(tmp_path):
    steps = [bash(f"ls {n}", model_secs=20) for n in range(9)]
    review = lost(tmp_path, *steps, exception="AgentTimeoutError", agent_secs=65)
    assert review.trial.calls[-1].too_late and "went to its responses" in review.cause.summary


def test_a_reward_that_only_the_verifiers_file_has_is_not_called_absent(tmp_path):
    review = lost(tmp_path, answer(), reward=None, exception="AgentTimeoutError", files={"verifier/reward.txt": "0"})
    assert review.verdict.reasons[0] == "The result records no reward, but a test failed."


def test_the_next_call_is_no_bound_on_an_unknown_tool_that_ran_a_subagent(tmp_path):
    def step(at, name, printed):
        call = {"tool_call_id": f"c{at}", "function_name": name, "arguments": {"goal": "Look."}}
        results = {"results": [{"source_call_id": f"c{at}", "content": printed}]}
        return {"source": "agent", "timestamp": iso(START + at), "tool_calls": [call], "observation": results}

    steps = [step(at, "dig", "# Subagent report" if at == 4 else "ok") for at in range(0, 12, 2)]
    calls = review_of(atif_file(tmp_path / "trajectory.json", *steps)).trial.calls
    assert calls[1].duration.timing != "unknown" == calls[2].duration.timing

"""The ways in which agents other than pi say why they stopped."""

import pytest

from tests.build import answer, atif_file, bash, review_of, write
from tests.losses import lost, lost_trial, pytest_output, raised, wrong

WORK = [bash("ls"), write("/app/tally.py")]
EXITED = raised("NonZeroAgentExitCodeError", "Command failed (exit 1): agent run")


def converted(tmp_path, agent, *steps):
    folder = lost_trial(tmp_path / "job/tally__1")
    atif_file(folder / "agent/trajectory.json", *steps, agent={"name": agent})
    return review_of(folder)


def ran(command, output):
    call = {"tool_call_id": command, "function_name": "execute_bash", "arguments": {"command": command}}
    return {"source": "agent", "tool_calls": [call], "observation": {"results": [{"content": output}]}}


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        ("Ran into this error: Server error: 529 Overloaded.", "provider-error"),
        ("I've reached the maximum number of actions I can do without user input.", "out-of-turns"),
        ("I have exhausted my ideas, and I am stuck.", "gave-up"),
        ("If I am stuck, I will say so. The counts are saved.", "missing-output"),
    ],
)
def test_last_words_that_are_no_answer(tmp_path, words, kind):
    assert lost(tmp_path, *WORK, answer(words)).cause.kind == kind


@pytest.mark.parametrize(
    ("fields", "log", "kind"),
    [
        (EXITED, "ConnectError: [resource_exhausted] Error", "provider-error"),
        (
            raised("RetryError", "RetryError[<Future at 0x1 state=finished raised RateLimitError>]"),
            "",
            "provider-error",
        ),
        (raised("RetryError", "RetryError[<Future at 0x1 state=finished raised KeyError>]"), "", "agent-crashed"),
        ({}, "10:02:00 - openhands:ERROR: loop.py:32 - AgentStuckInLoopError: stuck", "agent-crashed"),
    ],
)
def test_an_error_outside_the_transcript(tmp_path, fields, log, kind):
    assert lost(tmp_path, *WORK, files={"agent/run.txt": log}, **fields).cause.kind == kind


def test_an_error_that_a_retry_got_past_explains_nothing(tmp_path):
    log = "litellm.RateLimitError: slow down\nRetrying in 0.2 seconds...\nApplied edit to tally.py"
    assert lost(tmp_path, files={"agent/aider.txt": log}, stdout=pytest_output(wrong())).cause.kind == "wrong-output"


@pytest.mark.parametrize(("seconds", "kind"), [(1, "setup-failed"), (60, "agent-crashed")])
def test_a_program_that_fails_at_once_never_started(tmp_path, seconds, kind):
    assert lost(tmp_path, agent_secs=seconds, **EXITED).cause.kind == kind


def test_a_timeout_inside_the_harness_may_be_the_sandboxes(tmp_path):
    review = lost(tmp_path, *WORK, **raised("RuntimeError", "Command timed out after 30 seconds"))
    assert (review.cause.kind, review.cause.parties) == ("agent-crashed", ("harness", "infrastructure"))


def test_a_call_left_as_text_never_ran(tmp_path):
    text = "<function=write_file>\n<parameter=path>a.py</parameter>\n</function>\n</tool_call>"
    review = converted(tmp_path, "qwen-coder", ran("ls", "a"), {"source": "agent", "message": text})
    assert (review.cause.kind, len(review.trial.calls)) == ("reply-cut-off", 1)


@pytest.mark.parametrize(("refusals", "is_stuck"), [(3, True), (1, False)])
def test_commands_refused_while_an_earlier_one_runs(tmp_path, refusals, is_stuck):
    busy = '[Your command "ls" is NOT executed. The previous command is still running]'
    refused = [ran(f"ls {number}", busy) for number in range(refusals)]
    cause = converted(tmp_path, "openhands", ran("python3 serve.py", "Serving"), *refused).cause
    assert (cause.kind == "terminal-stuck" and cause.calls[0] == "1") == is_stuck

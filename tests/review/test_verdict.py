import pytest

from parsers import model
from review.evidence.verifier_tests import margin_of
from review.review import notebook_for
from tests.build import SPEED_TASK, answer, bash, review_of, tool, trial_folder, write

TESTS = """
def test_output():
    assert run() == 1
def test_limit():
    assert elapsed < 2
def test_style():
    pass
"""


def verdict_of(tmp_path, *steps, **fields):
    (tests := tmp_path / "tasks/t/tests").mkdir(parents=True)
    (tests / "test_outputs.py").write_text(f"raise SystemExit('never run')\n{TESTS}")
    (tests.parent / "task.toml").write_text("")
    return review_of(
        trial_folder(tmp_path / "t__1", *steps, prompt=SPEED_TASK, **fields), tasks=tmp_path / "tasks"
    ).verdict


@pytest.mark.parametrize(
    ("fields", "summary", "attribution"),
    [
        ({"reward": 1}, "PASS", ""),
        ({"reward": 0.5}, "FAIL", "model"),
        ({"reward": 1, "exception": "NameNobodyKnows"}, "ERR → PASS (reward)", "harness"),
        ({"reward": 0, "exception": "ContextWindowExceededError"}, "ERR → FAIL (reward)", "model"),
        ({"reward": 0, "exception": "ApiRateLimitError"}, "ERR → UNKNOWN", "provider"),
        ({"reward": 1, "exception": "ApiRateLimitError", "reward_valid": True}, "ERR → PASS (reward)", "harness"),
        ({"reward": 1, "exception": "AgentTimeoutError", "reward_valid": False}, "ERR → UNKNOWN", ""),
        ({"exception": "EnvironmentStartTimeoutError"}, "ERR → UNKNOWN", "infrastructure"),
        ({"exception": "RewardFileNotFoundError"}, "ERR → UNKNOWN", "task"),
        ({}, "NONE → UNKNOWN", ""),
    ],
)
def test_by_reward_and_exception(tmp_path, fields, summary, attribution):
    verdict = verdict_of(tmp_path, **fields)
    assert (verdict.summary, verdict.attribution) == (summary, attribution)


SLOW = [write("/app/fast.py"), bash("python fast.py", secs=200), answer()]
BOTH = bash("python slow.py; python fast.py", secs=200)


@pytest.mark.parametrize(
    ("steps", "progress", "summary", "hung"),
    [
        (SLOW, ".", "ERR → FAIL (inferred)", "test_limit"),
        ([SLOW[0], BOTH], ".", "ERR → FAIL (inferred)", "test_limit"),
        ([], "F", "ERR → FAIL (tests)", "test_limit"),
        (SLOW, "", "ERR → UNKNOWN", "test_output"),
        (SLOW, None, "ERR → UNKNOWN", ""),
        ([], ".", "ERR → UNKNOWN", "test_limit"),
        ([*SLOW[:2], write("/app/fast.py", "y = 2")], ".", "ERR → UNKNOWN", "test_limit"),
        ([SLOW[0], BOTH, bash("python fast.py", secs=1)], ".", "ERR → UNKNOWN", "test_limit"),
        ([bash("python slow.py", secs=190), SLOW[0], BOTH], ".", "ERR → UNKNOWN", "test_limit"),
    ],
    ids=[
        "slow",
        "slow beside the original",
        "had failed",
        "no timing test",
        "in set-up",
        "no transcript",
        "rewritten",
        "ran quickly too",
        "the original explains it",
    ],
)
def test_a_killed_verifier(tmp_path, steps, progress, summary, hung):
    stdout = "installing\n" if progress is None else f"collected 3 items\n\ntests/test_outputs.py {progress}"
    verdict = verdict_of(tmp_path, *steps, exception="VerifierTimeoutError", stdout=stdout)
    assert (verdict.summary, verdict.hung_test) == (summary, hung)


def test_the_hung_test_is_not_guessed_where_the_counts_differ(tmp_path):
    assert verdict_of(tmp_path, exception="VerifierTimeoutError", stdout="collected 9 items\n\nt.py .").hung_test == ""


def test_a_second_timeout_that_only_the_log_records(tmp_path):
    folder = trial_folder(tmp_path / "t__1", exception="AgentTimeoutError", stdout="collected 3 items\n\nt.py .F")
    (folder / "trial.log").write_text("Trial t__1 failed: Verifier execution timed out after 900.0 seconds\n")
    review = review_of(folder)
    assert (review.verdict.summary, review.findings[0].files[0]) == ("ERR → FAIL (tests)", "trial.log")


def test_tests_that_never_ran(tmp_path):
    verdict = verdict_of(tmp_path, reward=0, stdout="/tests/test.sh: line 9: uvx: command not found\n")
    assert "The tests never ran" in verdict.reasons[1]
    assert verdict.attribution == "infrastructure"


@pytest.mark.parametrize(
    ("assertion", "source", "text", "near"),
    [
        ("assert 2.4 <= (2.0 * 1.05)", "assert mine <= baseline * 1.05", "1.20x baseline, limit 1.05x", True),
        ("assert 90.0 <= (1.05 * 0.5)", "assert t <= K * golden", "180.00x golden, limit 1.05x", False),
        ("AssertionError: low; assert 0.58 >= 0.62", "", "0.58 against a minimum of 0.62", True),
    ],
)
def test_margins(assertion, source, text, near):
    assert margin_of(model.TestResult("test", "failed", assertion, source)) == (text, near)


def test_the_reviewer_overrules(tmp_path):
    before = review_of(folder := trial_folder(tmp_path / "t__1", reward=0))
    notebook_for(before.trial, before.settings).set("verdict", "PASS")
    notebook_for(before.trial, before.settings).set("attribution", "task")
    verdict = review_of(folder).verdict
    assert (verdict.summary, verdict.attribution) == ("FAIL → PASS (reviewer)", "task")


def test_overlapping_work_counts_once(tmp_path):
    batch = [bash("./a", secs=40), bash("./b", secs=40), tool("subagent", secs=40, agent="x")]
    budget = review_of(trial_folder(tmp_path / "t__1", batch, bash("./c", secs=10), answer(), reward=1)).analysis.budget
    seconds = {part.name: round(part.duration.seconds) for part in budget.parts}
    assert seconds == {"set-up": 10, "model": 6, "tools": 10, "subagents": 40, "idle": 4, "verifier": 100}

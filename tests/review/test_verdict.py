import pytest

from parsers import testrun
from parsers.verifiers.python_errors import error_of
from review.facts.thresholds import failed_on_speed, margin_of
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
        ({"reward": 0.5}, "FAIL", ""),
        ({"reward": 1, "exception": "NameNobodyKnows"}, "ERR → PASS (reward)", "harness"),
        ({"reward": 0, "exception": "ContextWindowExceededError"}, "ERR → UNKNOWN", "harness"),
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
        ("assert 62 <= 61", "assert 62 <= frame <= 64", "61 against a minimum of 62", True),
        ("assert 80 <= 64", "assert 62 <= frame <= 64", "80 against a limit of 64", False),
        ("not in [62, 64]; assert 62 <= 61", "assert lo <= frame <= hi, (", "61 against a minimum of 62", True),
        ("assert 62 <= 61", "assert 62 <= frame <= last", "61 against a minimum of 62", True),
        ("assert 62 <= 61", "assert MIN_ROWS <= rows", "61 against a minimum of 62", True),
        ("assert 10 > 12", "assert limit > size", "12 against a limit of 10", True),
        ("assert 7 < 2", "assert max_error < allowed", "7 against a limit of 2", False),
        ("assert 6000 <= (5 * 1024)", "assert size <= 5 * 1024", "6000 against a limit of 5120", True),
        ("assert 0.619996 >= 0.62", "assert score >= 0.62", "0.619996 against a minimum of 0.62", True),
        ("assert 0.48 >= 0.62", "assert score >= 0.62", "0.48 against a minimum of 0.62", False),
        ("AssertionError: low; assert 0.58 >= 0.62", "", "0.58 against a minimum of 0.62", True),
    ],
)
def test_margins(assertion, source, text, near):
    assert margin_of(error_of(testrun.TestResult("test", "failed", assertion, source))) == (text, near)


def test_equal_values_are_no_near_miss():
    assert margin_of(error_of(testrun.TestResult("test", "failed", "assert 60 < 60", "assert done < total"))) is None


@pytest.mark.parametrize("source", ["", "assert lo <= frame <= hi"])
def test_no_margin_where_either_number_may_be_the_bound(source):
    assert margin_of(error_of(testrun.TestResult("test", "failed", "assert 62 <= 61", source))) is None


@pytest.mark.parametrize(
    ("name", "assertion", "source", "slow"),
    [
        ("test_runtime", "assert 3.2 <= 2", "assert mine <= 2", True),
        ("test_limits", "assert 3.2 < 2", "assert elapsed < 2", True),
        ("test_is_fast", "assert 3.2 < 2", "assert t < 2", True),
        ("test_performance", "assert 3.2 < 2", "assert seconds < 2", True),
        ("test_gain", "assert 1.1 >= 2", "assert speedup >= 2", True),
        ("test_a", "AssertionError: it was too slow", "assert ok", True),
        ("test_fasta_output", "assert 9 < 2", "assert gaps < 2", False),
        ("test_performance", "assert 9 <= 3", "assert plan['cost'] <= 3", False),
        ("test_efficient", "assert 9 <= 3", "assert keys <= 3", False),
        ("test_runtime", "assert 9 <= 3", "assert size <= 3", False),
        ("test_runtime", "assert 1 == 0", "assert result.returncode == 0", False),
        ("test_speed_control", "assert 33 <= 30", "assert top_speed <= 30", False),
        ("test_backoff", "assert 0.2 >= 1", "assert elapsed >= 1", False),
        ("test_a", "AssertionError: RuntimeError; assert 3 < 1", "assert bad < 1", False),
    ],
)
def test_only_a_failed_comparison_of_time_is_too_slow(name, assertion, source, slow):
    test = testrun.TestResult(name, "failed", assertion, source)
    assert failed_on_speed(test._replace(error=error_of(test))) == slow


@pytest.mark.parametrize(
    ("stdout", "stage", "attribution"),
    [
        ("", "at an unknown stage, since no output of the verifier was found", ""),
        ("checking case 3\n", "after it printed “checking case 3”", ""),
        ("=== test session starts ===\nplugins: a-1\n", "while pytest was collecting the tests", ""),
        ("Get:12 http://mirror/a.deb\n", "during set-up, before any test had started", "infrastructure"),
    ],
)
def test_the_stage_of_a_kill_is_only_what_the_output_shows(tmp_path, stdout, stage, attribution):
    verdict = verdict_of(tmp_path, exception="VerifierTimeoutError", stdout=stdout)
    assert verdict.reasons[0].endswith(f"{stage}.")
    assert (verdict.actual, verdict.attribution) == ("UNKNOWN", attribution)


def test_no_output_does_not_show_that_the_tests_never_ran(tmp_path):
    assert "not known whether the tests ran" in verdict_of(tmp_path, exception="SandboxError").reasons[0]


@pytest.mark.parametrize(
    ("reward", "closing", "reason"),
    [
        (1, "2 skipped", "No test passed: 2 tests were skipped."),
        (1, "3 passed, 1 xfailed", "3 of 4 tests passed, and 1 was skipped or expected to fail."),
        (0, "1 failed, 4 passed", "1 of 5 tests failed."),
    ],
)
def test_the_counts_are_pytests(tmp_path, reward, closing, reason):
    assert verdict_of(tmp_path, reward=reward, stdout=f"=== {closing} in 0.1s ===\n").reasons[1:] == (reason,)


def test_a_run_that_was_stopped_is_not_a_quick_one(tmp_path):
    stopped = bash("timeout 5 python fast.py", secs=6, code=124)
    stdout = "collected 3 items\n\ntests/test_outputs.py ."
    verdict = verdict_of(tmp_path, *SLOW[:2], stopped, exception="VerifierTimeoutError", stdout=stdout)
    assert verdict.summary == "ERR → FAIL (inferred)"


def test_the_reviewer_overrules(tmp_path):
    before = review_of(folder := trial_folder(tmp_path / "t__1", reward=0))
    notebook_for(before.trial, before.settings).set("verdict", "PASS")
    notebook_for(before.trial, before.settings).set("attribution", "task")
    verdict = review_of(folder).verdict
    assert (verdict.summary, verdict.attribution) == ("FAIL → PASS (reviewer)", "task")


def test_overlapping_work_counts_once(tmp_path):
    batch = [bash("./a", secs=40), bash("./b", secs=40), tool("subagent", secs=40, agent="x")]
    budget = review_of(trial_folder(tmp_path / "t__1", batch, bash("./c", secs=10), answer(), reward=1)).case.budget
    seconds = {part.name: round(part.duration.seconds) for part in budget.parts}
    assert seconds == {"set-up": 10, "model": 6, "tools": 10, "subagents": 40, "idle": 4, "verifier": 100}


def test_an_import_that_fails_under_pytest_is_not_put_on_the_infrastructure(tmp_path):
    stdout = (
        "=== test session starts ===\ncollected 0 items / 1 error\nE   SyntaxError: invalid syntax\n"
        "!!! Interrupted: 1 error during collection !!!\n=== 1 error in 0.13s ===\n"
    )
    verdict = verdict_of(tmp_path, reward=0, stdout=stdout)
    assert verdict.reasons[1].endswith("SyntaxError: invalid syntax") and verdict.attribution == "model"

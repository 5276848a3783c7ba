"""The kinds after which a reward of 0 says nothing about the work."""

import pytest

from tests.build import START, answer, bash, iso, review_of, write
from tests.losses import crash, lost, pytest_output, raised
from tests.samples import case

WORK = [bash("ls"), write("/app/tally.py")]
NEVER_BEGAN = {"agent_execution": None, "verifier": None, "reward": None, "stdout": ""}
BRIEF_VERIFIER = {"verifier": {"started_at": iso(START + 60), "finished_at": iso(START + 61)}, "stdout": ""}
NO_DOWNLOAD = (
    "Get:1 debian\ncurl: (6) Could not resolve host: tools.example\n/tests/test.sh: line 9: uvx: command not found"
)


def exit_code(code):
    return {"agent/command-0/return-code.txt": "0", "agent/command-1/return-code.txt": str(code)}


def told(review):
    return review.cause.kind, review.verdict.actual, review.verdict.attribution


def test_a_cancelled_trial_is_nobodys_fault(tmp_path):
    review = lost(tmp_path, *WORK, exception="CancelledError", verifier=None, reward=None, stdout="")
    assert told(review) == ("cancelled", "UNKNOWN", "")
    assert review.cause.summary == "Cancelled: the trial was stopped 1m00s in (after call 2), with CancelledError."


@pytest.mark.parametrize(
    ("fields", "party"),
    [
        (raised("EnvironmentStartTimeoutError", "timed out after 600 seconds"), "infrastructure"),
        (raised("RuntimeError", "Docker compose command failed"), "infrastructure"),
        (raised("DaytonaError", "Failed to create sandbox"), "infrastructure"),
        ({"files": exit_code(127)}, "harness"),
    ],
)
def test_set_up_failed(tmp_path, fields, party):
    assert told(lost(tmp_path, **NEVER_BEGAN, **fields)) == ("setup-failed", "UNKNOWN", party)


def test_a_providers_last_error_voids_a_reward_of_0(tmp_path):
    error = '529 {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}'
    review = lost(tmp_path, *WORK, answer("", stop="error", error=error))
    assert (review.verdict.recorded, *told(review)) == ("FAIL", "provider-error", "UNKNOWN", "provider")
    assert review.cause.summary == "The model's API failed: the run ended 1m00s in (after call 2) on “Overloaded”."


def test_a_context_that_no_longer_fits_is_the_harnesss(tmp_path):
    review = lost(tmp_path, *WORK, answer("", stop="error", error="400 prompt is too long: 210000 tokens"))
    assert told(review) == ("provider-error", "UNKNOWN", "harness")


def test_a_providers_error_that_a_retry_got_past_explains_nothing(tmp_path):
    review = lost(tmp_path, answer("", stop="error", error="529 Overloaded"), *WORK, answer())
    assert told(review) == ("missing-output", "FAIL", "model")


def test_a_quota_that_only_the_agents_own_output_records():
    review = review_of(case("codex-quota"))
    assert told(review) == ("provider-error", "UNKNOWN", "provider")
    assert review.cause.files == ("agent/codex.txt",) and "Quota exceeded" in review.cause.summary


@pytest.mark.parametrize(
    "fields",
    [
        {"files": exit_code(137), **BRIEF_VERIFIER},
        {**raised("DaytonaError", "Failed to execute session command"), "reward": None, "stdout": ""},
        {**raised("RuntimeError", 'service "main" is not running'), "reward": None, "stdout": ""},
        {"stdout": 'service "main" is not running'},
    ],
)
def test_the_sandbox_was_lost(tmp_path, fields):
    review = lost(tmp_path, bash("ls"), bash("python train.py", out=None), **fields)
    assert told(review) == ("sandbox-lost", "UNKNOWN", "infrastructure")
    assert review.cause.calls == ("2",)


def test_a_kill_that_the_tests_outlived_lost_no_sandbox(tmp_path):
    review = lost(tmp_path, bash("python train.py", out=None), files=exit_code(137))
    assert told(review) == ("agent-crashed", "FAIL", "")


def test_a_verifier_that_could_not_set_up_is_quoted_by_its_first_error(tmp_path):
    review = lost(tmp_path, *WORK, answer(), stdout=NO_DOWNLOAD)
    assert told(review) == ("verifier-broke", "UNKNOWN", "infrastructure")
    assert "Could not resolve host" in review.cause.summary and "uvx" not in review.cause.summary


def test_a_held_package_lock_leads_to_the_agents_own_install(tmp_path):
    stdout = "E: Could not get lock /var/lib/dpkg/lock-frontend\n/tests/test.sh: line 8: curl: command not found"
    review = lost(tmp_path, bash("apt-get install -y gcc &"), *WORK, answer(), stdout=stdout)
    assert (told(review), review.cause.calls) == (("verifier-broke", "UNKNOWN", ""), ("1",))


def test_tests_that_the_work_broke_are_no_broken_verifier(tmp_path):
    assert told(lost(tmp_path, *WORK, answer(), stdout=pytest_output(crash()))) == ("broken-code", "FAIL", "model")


@pytest.mark.parametrize(
    ("name", "recorded", "words"),
    [
        ("passed-but-zero", "FAIL", "every test passed (1 of 1), yet the reward is 0"),
        ("reward-json-rich", "ERR", "it wrote a reward of 1, which Harbor refused with ValidationError"),
        ("cut-reward-no-result", "ERR", "Harbor could not read a reward, with VerifierOutputParseError"),
    ],
)
def test_a_reward_that_is_unreadable_or_contradicts_the_tests(name, recorded, words):
    review = review_of(case(name))
    assert (review.verdict.recorded, *told(review)) == (recorded, "verifier-broke", "UNKNOWN", "task")
    assert words in review.cause.summary and not review.trial.running

import pytest

from parsers import verifiers
from parsers.trial import load_trial
from tests.build import answer, trial_folder, write
from tests.losses import crash, lost, missing, pytest_output, wrong
from tests.parsers import toy_verifier

TOY = "yes opens\nno counts: /app/counts.json does not exist\n"
GO = """--- FAIL: TestPop (0.00s)
    ring_test.go:9: got 1; want 2
--- FAIL: TestPush (0.25s)
    --- FAIL: TestPush/full (0.25s)
        ring_test.go:21: the ring grew
FAIL
FAIL\tring\t0.3s
"""
VERBOSE_GO = """=== RUN   TestPop
    ring_test.go:9: got 1; want 2
--- FAIL: TestPop (0.00s)
=== RUN   TestPush
=== RUN   TestPush/empty
=== RUN   TestPush/full
--- PASS: TestPush (0.00s)
    --- PASS: TestPush/empty (0.00s)
    --- SKIP: TestPush/full (0.00s)
FAIL
FAIL\tring\t0.3s
"""


def run_of(tmp_path, stdout):
    return load_trial(trial_folder(tmp_path / "t__1", stdout=stdout)).verifier.run


def test_output_that_no_reader_claims_names_no_test(tmp_path):
    assert lost(tmp_path, answer(), stdout=TOY, reward=None).verdict.actual == "UNKNOWN"


def test_a_new_reader_is_one_file_and_one_line(tmp_path, monkeypatch):
    monkeypatch.setattr(verifiers, "READERS", [*verifiers.READERS, toy_verifier.read])
    review = lost(tmp_path, answer(), stdout=TOY, reward=None)
    assert (review.verdict.actual, review.verdict.basis) == ("FAIL", "tests")
    assert review.cause.summary == "Missing output: `/app/counts.json` was never written; 1 of 2 tests failed."


@pytest.mark.parametrize(("stdout", "count"), [(GO, "2 tests failed."), (VERBOSE_GO, "1 of 3 tests failed.")])
def test_go_failures_with_no_reward_are_a_fail(tmp_path, stdout, count):
    review = lost(tmp_path, write("/app/ring.go"), answer(), stdout=stdout, reward=None)
    assert (review.verdict.actual, review.verdict.basis, review.verdict.reasons[1]) == ("FAIL", "tests", count)
    assert "`TestPop` failed with “ring_test.go:9: got 1; want 2”" in review.cause.summary


def test_a_go_test_that_ended_the_process_failed(tmp_path):
    stdout = "=== RUN   TestA\n--- PASS: TestA (0.00s)\n=== RUN   TestB\nno disk\nexit status 1\nFAIL\tring\t0.1s\n"
    assert [test[:3] for test in run_of(tmp_path, stdout).tests] == [
        ("TestA", "passed", ""),
        ("TestB", "failed", "no disk"),
    ]


def test_a_go_test_counts_as_its_subtests(tmp_path):
    assert [(test.name, test.seconds, test.assertion) for test in run_of(tmp_path, GO).tests] == [
        ("TestPop", 0, "ring_test.go:9: got 1; want 2"),
        ("TestPush/full", 0.25, "ring_test.go:21: the ring grew"),
    ]


def test_go_tests_that_passed_do_not_hide_a_package_that_did_not_build(tmp_path):
    stdout = "=== RUN   TestA\n--- PASS: TestA (0.00s)\nok  \ta\t0.1s\n"
    stdout += "./ring.go:3:25: undefined: x\nFAIL\tring [build failed]"
    assert lost(tmp_path, write("/app/ring.go"), answer(), stdout=stdout).cause.kind == "broken-code"


def test_each_failed_test_has_a_typed_error(tmp_path):
    compared, absent, crashed = (
        test.error for test in run_of(tmp_path, pytest_output(wrong(), missing(), crash())).failed
    )
    assert (compared.expected, compared.got, compared.is_assertion) == ("42", "41", True)
    assert absent.absent == "/app/counts.json"
    assert (crashed.message, crashed.frames[-1]) == (
        "NameError: name 'totl' is not defined",
        ("/app/tally.py", 2, "print(totl)"),
    )


@pytest.mark.parametrize(
    ("stdout", "stage"),
    [
        ("", "unknown"),
        ("Unpacking curl (8.5) ...", "set-up"),
        ("==== test session starts ====\ncollecting ...", "collection"),
        ("==== test session starts ====\ncollected 3 items\n\nt.py .", "tests"),
        (pytest_output(), "finished"),
    ],
)
def test_the_stage_reached(tmp_path, stdout, stage):
    assert run_of(tmp_path, stdout).stage == stage


LOGGED = "--- FAIL: TestFee (0.00s)\n    toll_test.go:13: loading the table\n"
PANIC = "panic: index out of range [3]\n\ngoroutine 1 [running]:\ntoll.Fee(...)\n\t/app/toll.go:6\n\t_testmain.go:48\n"
TESTIFY = "    toll_test.go:15: \n      \tError Trace:\t/app/toll_test.go:15\n"
TESTIFY += "      \tError: \tNot equal: \n      \texpected: 9\n"


@pytest.mark.parametrize(
    ("stdout", "kind", "quoted"),
    [
        (f"{LOGGED}    toll_test.go:15: Fee(3) = 6, want 9\n    toll_test.go:16: done\n", "wrong-output", "want 9"),
        (f"{LOGGED}    toll_test.go:15: no fee\n", "unknown", "15: no fee"),
        (LOGGED + TESTIFY, "wrong-output", "Not equal: expected: 9"),
        (LOGGED + PANIC, "broken-code", "`toll.go` failed with “panic: index"),
        ("panic: test timed out after 1s\n\trunning tests:\n\t\tTestFee (1s)\n", "broken-code", "never ended"),
        (f"{LOGGED}    toll_test.go:15: open /app/a.csv: no such file or directory\n", "missing-output", "a.csv"),
    ],
)
def test_a_go_tests_log_line_is_not_its_error(tmp_path, stdout, kind, quoted):
    cause = lost(tmp_path, write("/app/toll.go"), answer(), stdout=stdout).cause
    assert cause.kind == kind and quoted in cause.summary and "1 test failed" in cause.summary

import json
from collections import Counter

import pytest

from parsers.trial import load_trial
from tests.build import trial_folder
from tests.samples import ROOT

START = "=== test session starts ===\n"
SUMMARY = "=== short test summary info ===\n"
ONE_OF_THREE = f"{START}collected 3 items\n\nt.py F.. [100%]\n\n{SUMMARY}FAILED t.py::test_a - assert 1 == 2\n"
CLOSING = "=== 1 failed, 2 passed in 0.10s ===\n"
TWO_PASS = f"{START}collected 2 items\n\nu.py .. [100%]\n\n=== 2 passed in 61.00s (0:01:01) ===\n"
INNER = f"{START}collected 1 item\n\n{SUMMARY}FAILED inner.py::test_z\n=== 1 failed in 0.01s ===\n"


def verifier_of(tmp_path, stdout, reported=None):
    folder = trial_folder(tmp_path / "t__1", reward=0, stdout=stdout)
    if reported:
        tests = [{"name": f"t.py::{name}", "status": status, "duration": 2} for name, status in reported.items()]
        (folder / "verifier/ctrf.json").write_text(json.dumps({"results": {"tests": tests}}))
    return load_trial(folder).verifier


def counts(verifier):
    statuses = Counter(test.status for test in verifier.tests)
    return statuses["passed"], statuses["failed"], statuses["skipped"]


@pytest.mark.parametrize(
    ("stdout", "expected"),
    [
        pytest.param(ONE_OF_THREE + CLOSING, (2, 1, 0), id="only failures are named"),
        pytest.param(ONE_OF_THREE, (2, 1, 0), id="cut before the closing line"),
        pytest.param(f"FAILED t.py::test_a\n{CLOSING}", (2, 1, 0), id="only its end"),
        pytest.param(ONE_OF_THREE + CLOSING + TWO_PASS, (4, 1, 0), id="two runs"),
        pytest.param(f"{ONE_OF_THREE}{CLOSING}FAILED t.py::test_a\n{CLOSING}", (2, 1, 0), id="its end printed again"),
        pytest.param(INNER + INNER, (0, 1, 0), id="the same tests run again"),
        pytest.param(ONE_OF_THREE.replace(SUMMARY, INNER + SUMMARY) + CLOSING, (2, 1, 0), id="a run inside a test"),
        pytest.param("F.. [100%]\n1 failed, 2 passed in 0.10s\n", (2, 1, 0), id="quiet"),
        pytest.param(f"= FAILURES =\n{INNER}1 failed, 2 passed in 0.10s\n", (2, 1, 0), id="a run inside a quiet one"),
        pytest.param(f"{START}t.py .{INNER}{CLOSING}", (2, 1, 0), id="a run inside one that captures nothing"),
        pytest.param("Installed\n3 packages in 0.10s\n", (0, 0, 0), id="another program's total"),
        pytest.param(
            "=== 1 passed, 2 skipped, 3 deselected, 1 xfailed, 1 xpassed, 4 warnings, 2 errors in 1.00s ===\n",
            (2, 2, 3),
            id="every outcome",
        ),
    ],
)
def test_the_counts_are_pytests_own(tmp_path, stdout, expected):
    assert counts(verifier_of(tmp_path, stdout)) == expected


def test_cases_that_the_report_merges_are_told_apart(tmp_path):
    lines = "PASSED t.py::test_a[x - y]\nFAILED t.py::test_a[p::q r] - assert 1 == 2\n"
    verifier = verifier_of(tmp_path, START + SUMMARY + lines + CLOSING, {"test_a": "passed", "test_b": "passed"})
    assert [(test.name, test.status, test.assertion, test.seconds) for test in verifier.tests] == [
        ("test_a[x - y]", "passed", "", None),
        ("test_a[p::q r]", "failed", "assert 1 == 2", None),
        ("test_b", "passed", "", 2),
    ]


def test_a_failed_case_that_the_report_hides():
    assert counts(load_trial(ROOT / "tests/cases/ctrf-parametrized").verifier) == (2, 1, 0)


def test_the_line_that_failed_is_the_innermost(tmp_path):
    trace = "=== FAILURES ===\n_ TestAll.test_a _\n>   helper()\n_ _ _ _\n>   assert 5 < x\nE   assert 5 < 1\n"
    stdout = f"{START}{trace}{SUMMARY}FAILED t.py::TestAll::test_a - asse...\n{CLOSING}"
    assert verifier_of(tmp_path, stdout).tests[0][:4] == ("test_a", "failed", "assert 5 < 1", "assert 5 < x")


def test_the_line_that_failed_in_a_short_trace(tmp_path):
    trace = "=== FAILURES ===\n__ test_a __\nt.py:2: in test_a\n    assert 5 < x\nE   assert 5 < 1\n"
    stdout = f"{START}{trace}{SUMMARY}FAILED t.py::test_a\n{CLOSING}"
    assert verifier_of(tmp_path, stdout).tests[0].source_line == "assert 5 < x"


def test_a_kill_in_the_second_run(tmp_path):
    verifier = verifier_of(tmp_path, f"{TWO_PASS}{START}collected 4 items\n\nt.py .")
    assert (verifier.run.stage, verifier.run.planned, verifier.run.ended) == ("tests", 4, ("passed",))


@pytest.mark.parametrize(
    ("stdout", "never_ran"),
    [
        ("test.sh: line 2: python: command not found\n", True),
        ("test.sh: line 2: pip: command not found\ncase 1 ok\ncase 2 ok\ncase 3 wrong\n", False),
        (
            f"{START}collected 0 items / 1 error\n!! Interrupted: 1 error during collection !!\n= 1 error in 1s =\n",
            True,
        ),
    ],
)
def test_whether_the_tests_never_ran(tmp_path, stdout, never_ran):
    assert bool(verifier_of(tmp_path, stdout).run.never_ran) == never_ran

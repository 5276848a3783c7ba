"""What each test runner prints, and what scripts print, is counted as their own summaries count it."""

import time
from pathlib import Path

import pytest

from parsers.testrun import tally
from parsers.trial import load_trial
from tests.build import first_is_quick, trial_folder
from tests.losses import pytest_output

OUTPUTS = Path(__file__).parent / "runner_outputs"


def run_of(tmp_path, stdout):
    return load_trial(trial_folder(tmp_path / "t__1", stdout=stdout, reward=0)).verifier.run


def printed(name):
    return (OUTPUTS / f"{name}.txt").read_text()


@pytest.mark.parametrize(
    ("name", "counts", "failed", "error"),
    [
        ("jest-v", (1, 2, 1), "fares › shares › gives the last share", "Expected: 4, Received: 3"),
        ("vitest", (1, 2, 1), "fares > shares > gives the last share", "expected 3 to be 4"),
        ("mocha", (1, 2, 1), "fares shares gives the last share", "3 !== 4"),
        ("node-spec", (1, 2, 1), "gives the last share", "3 !== 4"),
        ("node-tap", (1, 2, 1), "labels", "TypeError: Cannot read properties"),
        ("unittest-v", (1, 2, 1), "test_label", "KeyError: 'name'"),
        ("cargo", (1, 2, 1), "t::sums", "(left: 3, right: 4)"),
        ("go-json", (2, 1, 0), "TestLast/b", "Split(7, 2) = 3, want 4"),
        ("maven-npe", (1, 1, 0), "labels(com.acme.FareTest)", "NullPointerException"),
        ("gradle", (2, 1, 0), "FareTest > lastShare()", "expected: <4> but was: <3>"),
        ("rspec", (2, 1, 0), "Fare splits the last share", "expected: 4, got: 3"),
        ("minitest", (1, 1, 0), "FareTest#test_last", "Expected: 4, Actual: 3"),
        ("exunit", (3, 1, 0), "last share (FareTest)", "(left: 3, right: 4)"),
        ("phpunit", (2, 1, 0), "FareTest::testLast", "3 is identical to 4"),
        ("ctest", (1, 2, 0), "big", "SegFault"),
        ("gtest", (1, 1, 0), "Fare.Last", "Expected equality"),
        ("dotnet", (2, 1, 0), "Fares.Tests.FareTests.Last", "Expected: 4, Actual: 3"),
        ("bats", (1, 1, 1), "counts words", '"$output" = "42"'),
    ],
)
def test_a_runners_counts_and_errors(tmp_path, name, counts, failed, error):
    run = run_of(tmp_path, printed(name))
    found = tally(run.tests)
    assert (found["passed"], found["failed"], found["skipped"]) == counts and run.counts_every_test
    assert error in {test.name: test.error.message for test in run.failed}[failed]


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("jest-v", "src/fare.js"),
        ("vitest", "src/fare.js"),
        ("mocha", "src/fare.js"),
        ("node-tap", "/app/src/fare.js"),
        ("unittest-v", "/app/fare.py"),
        ("cargo", "src/lib.rs"),
        ("maven-npe", "Fare.java"),
        ("rspec-crash", "lib/fare.rb"),
    ],
)
def test_only_the_works_frames_are_kept(tmp_path, name, path):
    assert {frame.path for test in run_of(tmp_path, printed(name)).failed for frame in test.error.frames} == {path}


@pytest.mark.parametrize(("name", "error"), [("jest-2", "SyntaxError: /app/src/bad.js"), ("vitest-v", "none.js")])
def test_a_file_that_could_not_be_loaded_leaves_the_total_unknown(tmp_path, name, error):
    run = run_of(tmp_path, printed(name))
    assert error in run.load_error and (len(run.failed), run.counts_every_test) == (2, False)


def test_a_runner_inside_another_gives_no_total(tmp_path):
    run = run_of(tmp_path, printed("nextest"))
    assert ([test.name for test in run.failed], run.counts_every_test) == (["t::last"], False)


def test_another_suite_after_pytests(tmp_path):
    assert len(run_of(tmp_path, pytest_output() + printed("jest-v")).failed) == 2


@pytest.mark.parametrize(
    ("stdout", "failed", "total"),
    [
        ("[PASS] it exists\n[FAIL] rows: 41\n[PASS] header\nResult: 2/3 checks passed", ["rows"], 3),
        ("header ... OK\nrows ... FAILED (41 rows)\nOVERALL: FAIL", ["rows"], None),
        ("Test 1: PASS\nTest 2: FAIL\n  Expected: 4\n  Got: 3\nPassed: 1, Failed: 1", ["Test 2"], 2),
        ("✅ it exists\n❌ totals: 41 != 42\n❌ Some tests failed", ["totals"], None),
        ("case 1: AC\ncase 2: WA", ["case 2"], None),
        ("| header | PASS |\n| rows | FAIL |", ["rows"], None),
        ("PASS test_a\nERROR test_b: KeyError: 'x'\nERROR: the cache is cold", ["test_b"], None),
        ("A: 3 passed, 0 failed\nB: 1 passed, 1 failed\nFAIL b2: a wrong sum\nAll: 4 passed, 1 failed", ["b2"], 5),
        ("(stdin) PASSED a\n(stdin) FAILED b: no\nFAILED b\n=== 1 failed, 1 passed in 0.01s ===", ["b"], 2),
        ("FAIL: Tests failed (exit code: 1)", [], 0),
    ],
)
def test_a_scripts_own_lines(tmp_path, stdout, failed, total):
    run = run_of(tmp_path, stdout)
    assert ([test.name for test in run.failed], run.total if run.counts_every_test else None) == (failed, total)


@pytest.mark.parametrize(
    ("stdout", "running"),
    [
        ("=== RUN   TestA\n--- PASS: TestA (0.00s)\n=== RUN   TestB\n", "TestB"),
        ("running 2 tests\ntest a ... ok\ntest b has been running for over 60 seconds\n", "b"),
        ("test_a (t.T.test_a) ... ok\ntest_b (t.T.test_b) ... ", "test_b"),
    ],
)
def test_the_test_that_was_under_way(tmp_path, stdout, running):
    assert run_of(tmp_path, stdout).running == running


PIECES = [
    "FAIL a: b\n",
    "not ok 1 - a\n",
    "  ● a › b\n",
    "  1) a\n",
    "a.",
    " ",
    "1 passed ",
    "/a",
    "E   a\n",
    "\n",
    "at a(",
]


@pytest.mark.parametrize("piece", first_is_quick(PIECES))
def test_a_long_output_is_read_quickly(tmp_path, piece):
    signs = "Tests: 1 failed, 1 total\n  1 passing\n1 example, 1 failure\n"
    began = time.process_time()
    run_of(tmp_path, piece * (300_000 // len(piece)) + "\n" + signs)
    assert time.process_time() - began < 5

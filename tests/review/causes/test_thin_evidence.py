"""A kind needs evidence of its own."""

import pytest

from tests.build import answer, write
from tests.losses import failure, lost, pytest_output

TASK = "Write /app/tally.lua, and put the counts in /app/out/counts.csv."
PASSED = "Test Suites: 1 passed, 1 total\nTests:       4 passed, 4 total\nSnapshots:   0 total\nTime:        1.2 s\n"
IN_A_TEST = {
    "wrong-output": [
        "have: 3\nwant: 4",
        "expected status 200, got 404",
        "expected 3 but received undefined",
        "assertion `left == right` failed",
        "the header should be id,count",
        "outputs differ at byte 9",
        "-3,apple\n+4,apple",
        "the list is not sorted",
        "13 instead of 12",
    ],
    "missing-output": [
        'cannot open the connection\nread.csv("/app/out/counts.csv")',
        "unable to open /app/out/counts.csv",
        "the folder has no counts.csv",
        'Failed asserting that file "/app/out/counts.csv" exists.',
        'Failed asserting that directory "/app/out" exists.',
    ],
    "broken-code": [
        "/app/tally.lua:3: unexpected symbol near '/'",
        "/app/tally.lua:2: bad argument #1 to 'pairs'",
    ],
    "missed-threshold": [
        "Expected elapsed to be less than 20, but found 31 (difference of 11).",
        "error of 9%, wanted 5% or less",
        "took 80ms, allowance 50ms",
        "expected 14 to be below 9",
        "(0.712, need 0.80)",
        "expected 61873 to be less than or equal to 30720",
        "expected at least 3 rows, found 2",
        "12 stops, maximum is 9",
    ],
    "unknown": [
        "boom",
        "exit status 2",
        "the process was killed",
        "permission denied",
        "expected 0 to be greater than 5",
        "expected 7 to be at most 1",
        "0 workbooks under /app/out (wanted budget.xlsx)",
        "table totals should exist",
        "could not load the model",
        "undefined is not iterable",
    ],
}
OUTPUTS = {
    "verifier-broke": [
        PASSED,
        "tone: score 0, Error code: 429 - {'error': {'message': 'You exceeded your current quota'}}",
        "error: could not fetch specs from https://gems.example.org/\ncat: /logs/verifier/r.xml: No such file",
        "FAILURE: Build failed with an exception.\n> repo.example.org: Temporary failure in name resolution",
    ],
    "missed-threshold": [
        f"{PASSED}bundle size 210 kB exceeds the limit of 200 kB",
        f"coverage threshold for branches (80%) not met: 61%\n{PASSED}",
    ],
    "unknown": [
        f"{PASSED}licence audit: 2 packages are GPL",
        f"✖ 3 problems\n{PASSED}",
        "grep: /logs/verifier/results.xml: No such file or directory",
    ],
}


def cause_of(tmp_path, stdout):
    return lost(tmp_path, write("/app/tally.lua"), answer(), stdout=stdout, prompt=TASK).cause


def in_a_test(text):
    return "1..2\nok 1 first\nnot ok 2 second\n" + "".join(f"# {line}\n" for line in text.split("\n"))


def rows(table):
    return [(kind, text) for kind, texts in table.items() for text in texts]


@pytest.mark.parametrize(("kind", "text"), rows(IN_A_TEST))
def test_a_failed_test(tmp_path, kind, text):
    assert cause_of(tmp_path, in_a_test(text)).kind == kind


@pytest.mark.parametrize(("kind", "stdout"), rows(OUTPUTS))
def test_an_output_with_no_failed_test(tmp_path, kind, stdout):
    assert cause_of(tmp_path, stdout).kind == kind


def test_an_unknown_cause_names_the_test_and_its_error(tmp_path):
    summary = cause_of(tmp_path, in_a_test("boom")).summary
    assert summary == "The cause is unknown: `second` failed with “boom”; 1 of 2 tests failed."


@pytest.mark.parametrize("mark", ["[W:gpu]", "WARN", "W0412", "[warn]"])
def test_a_warning_is_not_the_failure(tmp_path, mark):
    cause = cause_of(tmp_path, f"{mark} Failed to open the device\nrecall   0.61   >=0.8   OUT")
    assert cause.kind == "missed-threshold" and "0.61" in cause.summary


@pytest.mark.parametrize(("line", "kind"), [("assert allclose(a, b)", "wrong-output"), ("a.backward()", "broken-code")])
def test_an_error_in_another_process(tmp_path, line, kind):
    said = (
        "ProcessRaisedException:\nTraceback (most recent call last):\n"
        f'  File "/tests/test_outputs.py", line 8, in run\n    {line}\nRuntimeError: sizes 2 and 4'
    )
    assert cause_of(tmp_path, pytest_output(failure("test_a", "spawn(run)", said))).kind == kind


def test_a_bare_check_that_something_exists_is_no_wrong_output(tmp_path):
    stdout = in_a_test("expected false to be true").replace("second", "the index exists")
    assert cause_of(tmp_path, stdout).kind == "unknown"


@pytest.mark.parametrize(
    "stdout",
    [
        in_a_test("expected 14 to be below 9") + "not ok 3 third\n# boom\n",
        in_a_test("not sorted: 7 > 3"),
        in_a_test("3 columns, need 4"),
        in_a_test('Failed asserting that file "/app/out/counts.csv" does not exist.'),
    ],
)
def test_what_only_looks_like_a_bar_or_an_absence(tmp_path, stdout):
    assert cause_of(tmp_path, stdout).kind in ("unknown", "wrong-output")


def test_a_heading_is_not_the_last_tests_error(tmp_path):
    details = "".join(f"{name} => /tests/a.ts:4:6\nerror: Error: no {name}\n\n" for name in ("adds", "sums"))
    stdout = f"adds ... FAILED (1ms)\nsums ... FAILED (0ms)\n\n ERRORS \n\n{details}FAILED | 0 passed | 2 failed\n"
    failed = lost(tmp_path, answer(), stdout=stdout).case.tests.failed
    assert [test.error.message for test in failed] == ["error: Error: no adds", "error: Error: no sums"]


@pytest.mark.parametrize(
    "text",
    [
        "AssertionError: [km]\nExpecting actual:\n  1391.7\nto be less than:\n  1310.0",
        "the route " + "and its legs " * 12 + "took 1391.7 ms, limit 1310.0 ms",
    ],
)
def test_a_missed_bar_is_quoted_with_its_numbers(tmp_path, text):
    summary = cause_of(tmp_path, in_a_test("").removesuffix("# \n") + text).summary
    assert "1391.7" in summary and "1310.0" in summary


def test_a_count_from_part_of_a_long_log_is_a_lower_bound(tmp_path):
    lines = (f"{'FAIL' if n % 2000 == 0 else 'PASS'} case{n}: expected 3, got 4" for n in range(20_000))
    summary = cause_of(tmp_path, "\n".join(lines)).summary
    assert "at least 3 tests failed and at least " in summary

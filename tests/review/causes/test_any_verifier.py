"""Whose a loss is, and what is said of it, whatever verified it."""

from pathlib import Path

import pytest

from parsers.trial import load_trial
from review.search import Query, matches_in
from tests.build import answer, review_of, write
from tests.losses import failure, lost, missing, pytest_output, wrong

CASES = Path(__file__).parents[2] / "cases"
OUTPUTS = Path(__file__).parents[2] / "parsers/runner_outputs"


def traceback(error, source="check()"):
    return f'Traceback (most recent call last):\n  File "/tests/grade.py", line 9, in <module>\n    {source}\n{error}\n'


def cause_of(tmp_path, stdout, **fields):
    return lost(tmp_path, write("/app/tally.py"), answer(), stdout=stdout, **fields).cause


@pytest.mark.parametrize(
    ("name", "kind", "verdict", "words"),
    [
        ("judge-outage", "verifier-broke", "UNKNOWN", "HTTP Error 503"),
        ("rewardkit-judge-timeout", "verifier-broke", "UNKNOWN", "judge timed out"),
        ("rewardkit-criteria", "wrong-output", "FAIL", "A kiln with no firing is listed"),
        ("judge-rubric-details", "wrong-output", "FAIL", "`gives_a_detour` failed with “No other pier is offered.”"),
        ("live-site-503", "verifier-broke", "UNKNOWN", "11 others passed"),
        ("vitest-bad-flag", "verifier-broke", "UNKNOWN", "Unknown option"),
        ("maven-fail", "wrong-output", "FAIL", "`FareTest.lastShare` failed with “expected: <4> but was: <3>”; 1 of 3"),
        ("cargo-should-panic", "wrong-output", "FAIL", "(left: 3, right: 4)”; 1 of 3 tests failed"),
        ("swe-uncounted-failures", "wrong-output", "FAIL", "== 'EUR'`; 1 of 3 required tests failed"),
        ("verifier-deadlock", "verifier-timeout", "UNKNOWN", "in test 2 of 3, test_two_workers"),
        ("no-answer-no-reward", "missing-output", "UNKNOWN", "`/app/answer.txt` was never written"),
        ("verifier-env-timeout", "verifier-broke", "UNKNOWN", "could not be started"),
        ("steps-verifier-timeout", "verifier-timeout", "UNKNOWN", "no output of that step was found"),
    ],
)
def test_the_cases(name, kind, verdict, words):
    review = review_of(CASES / name)
    assert (review.cause.kind, review.verdict.actual) == (kind, verdict) and words in review.cause.summary
    assert kind != "verifier-broke" or "model" not in review.cause.parties


def test_a_search_finds_a_judges_reason():
    [match] = matches_in(load_trial(CASES / "judge-rubric-details"), Query("other pier", "verifier"))
    assert match.file == "verifier/reward-details.json"


@pytest.mark.parametrize(
    "stdout",
    [
        *((OUTPUTS / f"{name}.txt").read_text() for name in ("cargo-build", "go-json-build", "maven-compile")),
        "src/fare.ts(3,9): error TS2322: Type 'string' is not assignable\nnpm ERR! code 2",
        "tally.c:7:2: error: 'n' undeclared\nmake: *** [Makefile:2: tally] Error 1\nFAIL: build",
        "error: ./Main.lean:4:8: unknown identifier 'totl'\nerror: build failed",
        "/app/fare.js:3\n  return a +;\n\nSyntaxError: Unexpected token ';'\n    at wrapSafe (node:internal/a:1:2)",
    ],
)
def test_a_compile_error_is_broken_code(tmp_path, stdout):
    assert cause_of(tmp_path, stdout).kind == "broken-code"


def test_a_file_that_pytest_could_not_import_is_no_failed_test(tmp_path):
    stdout = """FAIL: Tests failed (exit code: 4)
==== test session starts ====
collected 0 items / 1 error
==== ERRORS ====
____ ERROR collecting tests/test_a.py ____
tests/test_a.py:1: in <module>
    import tally
E     File "/app/tally.py", line 1
E       pass
E   IndentationError: unexpected indent
==== 1 error in 0.1s ====
"""
    summary = cause_of(tmp_path, stdout).summary
    assert summary.startswith("Broken code: `tally.py` failed with “IndentationError") and "test failed" not in summary


@pytest.mark.parametrize(
    "stdout",
    [
        traceback("KeyError: 'OPENAI_API_KEY'"),
        "Asking the judge\n" + traceback("urllib.error.HTTPError: HTTP Error 503: Service Unavailable"),
        traceback("ModuleNotFoundError: No module named 'numpy'"),
        traceback("FileNotFoundError: [Errno 2] No such file or directory: '/tests/gold.json'"),
        traceback("NameError: name 'jsn' is not defined"),
        "/tests/test.sh: line 12: syntax error: unexpected end of file",
        "sh: 1: jest: not found",
        "ERROR: usage: pytest [options]\npytest: error: unrecognized arguments: --ctrf",
        "curl: (22) The requested URL returned error: 503\nFAIL: could not download https://data.example.org/a.csv",
        (OUTPUTS / "maven-net.txt").read_text(),
        pytest_output(failure("test_tone", "ask()", "anthropic.InternalServerError: Error code: 529")),
    ],
)
def test_what_is_not_the_models(tmp_path, stdout):
    cause = cause_of(tmp_path, stdout)
    assert cause.kind == "verifier-broke" and "model" not in cause.parties


@pytest.mark.parametrize(
    ("stdout", "kind"),
    [
        ("FAIL: Tests failed (exit code: 1)", "unknown"),
        (traceback("KeyError: 'score'"), "unknown"),
        ("GET http://localhost\n" + traceback("urllib.error.HTTPError: HTTP Error 503"), "unknown"),
        (traceback("KeyError: 'the'", "json.load(open('/app/counts.json'))['the']"), "wrong-output"),
        (traceback("AssertionError", "assert total == 42"), "wrong-output"),
        (
            pytest_output(failure("test_a", "assert ok", "AssertionError: the LLM proxy should give 429")),
            "wrong-output",
        ),
        ("PASS: it answers\nFAIL: p95 212ms (limit 200ms)", "missed-threshold"),
        ("speedup: 1.3x (required: 2.0x)", "missed-threshold"),
        ("speedup: 2.3x (required: 2.0x)", "unknown"),
        ("Expected: 4\nGot: 4", "unknown"),
        ("error: patch failed: tests/a.py:3", "unknown"),
        ("Expected answer: North\nAgent answer: South", "wrong-output"),
        ("3c3\n< 42\n---\n> 41", "wrong-output"),
        ('The judge replied {"score": 0, "reasoning": "It omits the detour."}', "wrong-output"),
        ("t: /tests/t.c:9: main: Assertion `n == 4' failed.\nAborted (core dumped)", "wrong-output"),
        ("Error: expected a word\n    at parse (/app/tally.js:4:8)", "broken-code"),
        (
            "Checking the tools ... OK\nChecking Python ... OK\ncurl: (6) Could not resolve host: a.org",
            "verifier-broke",
        ),
        ("FAIL: expected at least 3 rows, got 2", "unknown"),
        ((OUTPUTS / "go-timeout.txt").read_text(), "broken-code"),
    ],
)
def test_the_model_is_blamed_only_by_a_check_of_its_work(tmp_path, stdout, kind):
    assert cause_of(tmp_path, stdout).kind == kind


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("assert reference(3) == mine(3)", "expected `42` and got `41`"),
        ("assert TOTAL == mine(3)", "expected `42` and got `41`"),
        ("assert result == total(3)", "expected `41` and got `42`"),
        ("assert slow_sum(rows) == total(rows)", "where `42 == 41` was false"),
    ],
)
def test_a_side_is_named_only_where_the_source_tells(tmp_path, source, words):
    assert words in cause_of(tmp_path, pytest_output(failure("test_a", source, "assert 42 == 41"))).summary


@pytest.mark.parametrize(("said", "kind"), [("503", "verifier-broke"), ("503, retrying", "unknown")])
def test_checks_that_failed_with_their_judge(tmp_path, said, kind):
    files = {"verifier/out.json": '{"checks": {"a": false}}'}
    assert cause_of(tmp_path, f"judge request failed: {said}", files=files).kind == kind


def test_a_service_that_did_not_answer_is_quoted(tmp_path):
    failed = failure("test_a", "assert 'DONE' in out", "AssertionError: no\nassert 'DONE' in 'it gave HTTP 000'")
    assert cause_of(tmp_path, pytest_output(failed)).summary.startswith("Missing output: the tests got “'it gave HTTP")


def test_a_go_timeout_is_counted_in_each_package(tmp_path):
    package = "panic: test timed out after 1s\n\trunning tests:\n\t\tTest{0} (1s)\n\nFAIL\t{0}\t1s\n"
    assert cause_of(tmp_path, package.format("A") + package.format("B")).summary.endswith("2 tests failed.")


def test_one_tests_values_are_not_said_of_others(tmp_path):
    summary = cause_of(tmp_path, pytest_output(wrong("test_a", 41), wrong("test_b", 7))).summary
    assert "`test_a` expected `42` and got `41`" in summary and "and 1 more, not all on the same values" in summary


def test_no_margin_heads_a_trial_whose_file_was_missing(tmp_path):
    counted = failure("test_size", "assert size >= 10", "assert 0 >= 10")
    assert not lost(tmp_path, answer(), stdout=pytest_output(missing(), counted)).verdict.margin


def test_a_killed_script_has_its_tests_counted(tmp_path):
    stdout = "PASSED a\nPASSED b\nFAILED c: it timed out after 30 seconds\n"
    summary = cause_of(tmp_path, stdout, reward=None, exception="VerifierTimeoutError").summary
    assert "after 2 tests passed and 1 test failed; `c` failed with “it timed out" in summary

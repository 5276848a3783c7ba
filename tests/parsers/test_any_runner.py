"""A runner that has no row is read by its summary, its marked lines, and the shape of its report."""

import json

import pytest

from parsers.testrun import tally
from parsers.trial import load_trial
from tests.losses import lost_trial


def run_of(tmp_path, stdout="", report=None):
    files = {"verifier/out": report if isinstance(report, str) else json.dumps(report)} if report else {}
    return load_trial(lost_trial(tmp_path / "t__1", stdout=stdout, files=files)).verifier.run


@pytest.mark.parametrize(
    "summary",
    [
        "4 passed, 1 failed",
        "1 failed | 4 passed (12ms)",
        "FAILED | 4 passed | 1 failed (3ms)",
        "Passed: 4 Failed: 1 Total: 5",
        "total=5 failed=1",
        "PASS 4 FAIL 1",
        "[ FAIL 1 | WARN 2 | SKIP 0 | PASS 4 ]",
        "5 tests, 4 passed, 1 failed",
        "5 Tests 1 Failures 0 Ignored",
        "Executed 5 tests, with 1 failure (0 unexpected) in 0.2 (0.2) seconds",
        "Ran 5 tests containing 12 assertions.\n1 failures, 0 errors.",
        "Tests: succeeded 4, failed 1, canceled 0, ignored 0, pending 0",
        "test cases:  5 |  4 passed | 1 failed\nassertions: 12 | 10 passed | 2 failed",
        "5 scenarios (1 failed, 4 passed)\n20 steps (1 failed, 2 skipped, 17 passed)",
        "1 feature passed, 1 failed, 0 skipped\n4 scenarios passed, 1 failed, 0 skipped",
        "Tests Passed: 4, Failed: 1, Skipped: 0 NotRun: 0",
        "Ok:                 4\nExpected Fail:      0\nFail:               1\nSkipped:            0",
        "# TOTAL: 5\n# PASS:  4\n# SKIP:  0\n# XFAIL: 0\n# FAIL:  1",
        " 4 pass\n 1 fail\n 9 expect() calls\nRan 5 tests across 2 files.",
        "1 out of 5 tests failed (0.01s)",
        "4/5 checks passed",
        "Hidden tests passed: 4/5",
        "[grader] passed 4/5",
        "4 of 5 items accepted",
        "80% tests passed, 1 tests failed out of 5",
        "Total tests: 5\n     Passed: 4\n     Failed: 1",
        "4 successes / 0 failures / 1 error / 0 pending : 0.003 seconds",
        "Failed 1/3 subtests\n\n\nFiles=2, Tests=5,  1 wallclock secs",
        "Summary:\n  PASS      4\n  FAIL      1",
        "Tests: 1 failed, 1 errored, 4 passed, 5 total",
    ],
)
def test_a_summary_in_any_order(tmp_path, summary):
    run = run_of(tmp_path, summary + "\n")
    assert (tally(run.tests), run.counts_every_test) == ({"passed": 4, "failed": 1}, True)


@pytest.mark.parametrize(
    "line",
    [
        "loaded 120 rows, 3 failed",
        "rows: 40 passed, 2 failed",
        "2 upgraded, 1 newly installed, 0 to remove",
        "test 3 failed",
        "check sum: 1990 ok, 10 wrong",
        "check 2/5 failed",
        "attempt 1 of 3 failed",
        "step 2 of 4 failed",
        "Found 3 errors in 2 files (checked 9 source files)",
        "3 errors, 1 warning",
        "requests: 100 total, 3 failed",
        "uploaded: 3 ok, 1 failed",
        "Running 5 tests",
        "exit code 1, 2 tests",
        "error 404 in test 2",
        "pass rate 0.75, failure rate 0.25",
        "Ran 2 tests.\n\nFAILED (failures=2)",
        "A: 3 passed, 1 failed\n\nB: 2 passed, 2 failed",
        "Running 9 tests\n\n\n2 passed, 1 failed",
        "Test Suites: 1 failed, 2 passed, 3 total",
        "assertions: 12 | 10 passed | 2 failed",
        "0 examples, 0 failures, 1 error occurred outside of examples",
    ],
)
def test_other_numbers_are_no_count_of_the_tests(tmp_path, line):
    assert run_of(tmp_path, line + "\n").tests == ()


@pytest.mark.parametrize(
    "block",
    [
        "FAIL sums\n{}",
        "[FAIL] sums\n\n    {}",
        "[!!] sums\n  {}",
        "[DIFF] sums: {}",
        "  × sums\n  {}",
        "sums ... MISMATCH\n  {}",
        "sums                | FAIL |\n{}",
        "- sums *** FAILED ***\n  {}",
        "t.c:12:sums:FAIL: {}",
        "FAIL in (sums) (core_test.clj:7)\n{}",
        "── Failure ('test-a.R:3:1'): sums ──\n{}",
        "#   Failed test 'sums'\n#   {}",
        "sums: Test Failed at /tests/a.jl:4\n  {}",
        "Test Case 'sums' failed (0.1 seconds)\n  {}",
        "  [-] sums\n   {}",
        "00:01 +1 -1: sums [E]\n  {}",
        "Failures:\n\n  1) sums\n       {}",
        "test_sums\nASSERT:{}",
        "TASK [sums] *****\nfatal: [host]: FAILED! => {}",
        "Command: sums:\n{}",
        "PASS other\n{}\nFAIL sums",
        "PASS other\nFAIL sums\n\nDetails of sums:\n  {}",
        "error: {}\n\n/tests/sums.hurl: Failure (1 ms)",
        "| sums | {} | ❌ |",
    ],
)
def test_a_failures_block(tmp_path, block):
    [test] = run_of(tmp_path, block.format("Expected 4 but found 3") + "\n\n2 tests, 1 passed, 1 failed\n").failed
    assert "sums" in test.name and "Expected 4 but found 3" in test.trace


@pytest.mark.parametrize(
    ("stdout", "traces"),
    [
        ("FAIL a\nchecking the next one\nPASS b", [""]),
        ("FAIL a\nPASS b\n  error: as it should", [""]),
        ("error: no mirror\nFAIL a\nPASS b", [""]),
        ("PASS a\nFAIL b\nSome tests failed", [""]),
        ("error: one\nFAIL a\nerror: two\nFAIL b", ["error: one", "error: two"]),
        ("FAIL a\nerror: one\nFAIL b\nerror: two", ["error: one", "error: two"]),
    ],
)
def test_a_failure_has_only_its_own_text(tmp_path, stdout, traces):
    assert [test.trace for test in run_of(tmp_path, stdout + "\n").failed] == traces


def test_an_error_where_no_test_ran_kept_them_from_loading(tmp_path):
    error = "SyntaxError: /app/a.rb:3: syntax error, unexpected end"
    run = run_of(tmp_path, f"{error}\n0 examples, 0 failures, 1 error occurred outside of examples\n")
    assert (run.tests, run.load_error) == ((), error)


@pytest.mark.parametrize(
    "report",
    [
        {"checks": [{"id": "a", "verdict": "bad", "note": "one thing", "hint": "the other"}]},
        {"checks": [{"id": "a", "ok": False, "message": "one thing", "run": {"stderr": "the other"}}]},
        {"checks": [{"id": "a", "ok": False, "problems": [{"what": "one thing"}, {"what": "the other"}]}]},
        {"items": [{"item": "a", "points": 0, "rationale": "one thing", "quote": "the other"}]},
        {"parts": [{"name": "a", "score": 1, "max": 3, "why": "one thing", "log": ["the other"]}]},
        {"results": [{"name": "a", "error": "one thing", "stdout": "the other"}, {"name": "b", "error": None}]},
        '<testsuite><testcase name="a"><failure message="one thing">the other</failure></testcase></testsuite>',
        '<s><testcase name="a"><error/><system-err>one thing, the other</system-err></testcase></s>',
        '<run><test name="a" result="Fail"><message>one thing</message><stack>the other</stack></test></run>',
        '<robot><test name="a"><msg>one thing</msg><status status="FAIL">the other</status></test></robot>',
        '<Run><Result testName="a" outcome="Failed"><Info><A>one thing</A><B>the other</B></Info></Result></Run>',
    ],
)
def test_a_failed_item_keeps_all_of_its_text(tmp_path, report):
    [test] = run_of(tmp_path, report=report).failed
    assert test.name == "a" and "one thing" in test.trace and "the other" in test.trace


def test_a_tests_log_does_not_outweigh_its_own_failure(tmp_path):
    report = """<testsuite><testcase name="a"><failure message="expected: &lt;4&gt; but was: &lt;3&gt;"/>
        <system-err>java.io.IOException: the cache is cold</system-err></testcase></testsuite>"""
    [test] = run_of(tmp_path, report=report).failed
    assert (test.error.expected, test.error.got) == ("4", "3")


@pytest.mark.parametrize(
    "line",
    [
        "Connection failed (retrying)",
        "Failed to fetch the index",
        "Failed asserting that 3 is 4",
        "Failure: expected 3",
        "Assertion failed",
        "comparing\nRESULT: FAIL",
        "[ERROR] cannot connect",
        "checking for zlib... no",
    ],
)
def test_a_message_is_no_tests_name(tmp_path, line):
    assert [test.name for test in run_of(tmp_path, f"{line}\n3 passed, 1 failed\n").failed] == [""]


@pytest.mark.parametrize(
    "stdout",
    [
        "PASS b\nFAIL a: 3 of 10 cases failed",
        "FAIL a\n  3 of 10 cases failed\nPASS b",
        "PASS b\nPASS c\nFAIL a\nThis group: 1 passed, 1 failed",
    ],
)
def test_a_count_of_some_part_is_not_the_total(tmp_path, stdout):
    run = run_of(tmp_path, stdout + "\n")
    assert ([test.name for test in run.failed], run.counts_every_test) == (["a"], False)


def test_a_test_that_was_only_planned_has_not_failed(tmp_path):
    assert run_of(tmp_path, "Running 5 tests\n2 passed\nKilled\n").failed == []


def test_a_score_is_held_to_its_own_pass_mark(tmp_path):
    scores = [{"name": name, "score": score, "threshold": 0.8} for name, score in (("a", 0.9), ("b", 0.5))]
    assert [test.name for test in run_of(tmp_path, report={"metrics": scores}).failed] == ["b"]


def test_a_mark_that_is_a_reason_stays_in_the_trace(tmp_path):
    [test] = run_of(tmp_path, "syntax ..... good\nmanifest ..... ABSENT (a.xml)\n").failed
    assert (test.name, test.trace) == ("manifest", "ABSENT (a.xml)")


@pytest.mark.parametrize(
    "line",
    [
        "CHECK row_count PASS  2000",
        "[PASS] 2000 entries loaded",
        "PASS: 2000 pages",
        "row_count: ok 2000",
        "row_count PASS 2000/2000",
        "PASS row_count: 2000 of 2000 cases correct",
        "amounts FAIL 3 of 2000",
        "amounts | FAIL 2000",
        "FAIL: 2000 pixels differ",
        "status check failed: 2000",
    ],
)
def test_what_a_check_measured_is_no_count_of_the_tests(tmp_path, line):
    assert len(run_of(tmp_path, f"PASS header\nFAIL footer\n{line}\n").tests) in (2, 3)


@pytest.mark.parametrize(
    "block",
    [
        "not ok 1     - sums            18 ms\n# {}",
        "not ok 1 sums in 18ms\n# {}",
        "  ✗ sums (5.4s)\n    {}",
        "Error → /tests/a_spec.lua @ 1\nsums\n{}",
    ],
)
def test_a_name_and_a_trace_have_nothing_else(tmp_path, block):
    [test] = run_of(tmp_path, block.format("Expected 4 but found 3") + "\n\n1 passed, 1 failed\n").failed
    assert (test.name, test.trace.split("\n")[0].strip("# ")) == ("sums", "Expected 4 but found 3")


@pytest.mark.parametrize(
    "gates",
    [
        [{"gate": "same", "met": True}, {"gate": "p95_ms", "observed": 61.3, "ceiling": 10, "met": False}],
        [{"what": "same", "verdict": "pass"}, {"what": "p95_ms", "value": 61.3, "limit": 10, "verdict": "fail"}],
        {"same": {"pass": True}, "p95_ms": {"pass": False, "value": 61.3, "max": 10}},
    ],
)
def test_a_scorecard_of_measures(tmp_path, gates):
    run = run_of(tmp_path, report={"gates": gates})
    assert [(test.name, test.status) for test in run.tests] == [("same", "passed"), ("p95_ms", "failed")]
    assert run.failed[0].error.names_a_bar


@pytest.mark.parametrize("record", [{"host": "a", "status": "failed"}, {"timestamp": "10:00", "ok": False}])
def test_the_works_records_are_no_tests(tmp_path, record):
    assert run_of(tmp_path, report={"seen": [record, record]}).tests == ()


def test_a_long_text_is_read_at_its_first_failure_and_its_end(tmp_path):
    run = run_of(tmp_path, ("log\n" * 50_000).join(["", "FAIL middle\n", "PASS last\n1 passed, 1 failed\n"]))
    assert ([test.name for test in run.tests], run.counts_every_test) == (["middle", "last"], False)


def test_long_lines_alone_leave_every_test_counted(tmp_path):
    run = run_of(tmp_path, "".join(f"PASS t{n}\n{'7' * 200_000}\n" for n in range(5)) + "FAIL b\n5 passed, 1 failed\n")
    assert (len([test for test in run.tests if test.name]), run.counts_every_test) == (6, True)

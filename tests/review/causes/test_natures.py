"""A failure's nature, in many languages' and scripts' words, beside the texts that only look like it."""

import json

import pytest

from tests.build import answer, write
from tests.losses import lost

ABSENT = [
    "`[ -f /app/out.csv ]' failed",
    "`test -s /app/out.csv' failed with status 1",
    "`assert_file_exists /app/out.csv' failed",
    "`n=$(wc -l < $f)' failed\n/tests/a.bats: line 6: /app/out.csv: No such file or directory",
    "Error: ENOENT: no such file or directory, open '/app/out.csv'",
    "a_test.go:9: open /app/out.csv: no such file or directory",
    "java.nio.file.NoSuchFileException: /app/out.csv",
    "java.io.FileNotFoundException: /app/out.csv (No such file or directory)",
    "Errno::ENOENT: No such file or directory @ rb_sysopen - /app/out.csv",
    "System.IO.FileNotFoundException : Could not find file '/app/out.csv'.",
    '** (File.Error) could not read file "/app/out.csv": no such file or directory',
    "fopen(/app/out.csv): Failed to open stream: No such file or directory",
    "Can't open /app/out.csv: No such file or directory at t/a.t line 4.",
    "cannot open file '/app/out.csv': No such file or directory",
    'file.exists("/app/out.csv") is not TRUE',
    "expect(received).toBe(expected)\nExpected: true\nReceived: false\n"
    "> 4 | expect(fs.existsSync('/app/out.csv')).toBe(true)",
    'Failure/Error: expect(File.exist?("/app/out.csv")).to be true\nexpected true, got false',
    "expected /app/out.csv to exist",
    "/app/out.csv is absent",
    "/app/out.csv was never written",
    "MISSING /app/out.csv",
    "required file not found: /app/out.csv",
]
NO_SERVICE = [
    "nothing is listening on port 8080",
    "java.net.ConnectException: Connection refused",
    "the server never came up",
    "`curl -sf $URL' failed with status 7\ncurl: (7) Failed to connect to localhost port 80",
]
BARS = [
    "AssertionError: 0.81 not greater than or equal to 0.85",
    "expect(received).toBeLessThan(expected)\nExpected: < 200\nReceived: 312.5",
    "AssertionError: expected 312.4 to be below 200",
    "Expected: (elapsed) < (200), actual: 312 vs 200",
    "REQUIRE( a / b >= 4.0 )\nwith expansion:\n2.87 >= 4.0",
    'Error: "0.71" is not greater than or equal to "0.8"',
    "took 900 ms, limit 200 ms ==> expected: <true> but was: <false>",
    "expected: >= 0.9\ngot: 0.85",
    "Failed asserting that 3.2 is less than 2.5.",
    "`auc` is not more than 0.8.",
    '`[ "$size" -le 4096 ]\' failed',
    "163.4 kB, allowed 120.0 kB",
    "speedup 1.3x (required 2.0x)",
    "accuracy=0.81 threshold=0.85",
    "took 1.3s, budget is 400ms",
    "it is 4389 bytes, budget is 4100",
    "p95 231ms exceeds 120ms",
    "bundle size\n'5120'\n<=\n'4096'",
    "coverage 71% < 80%",
    "rmse 4.2, target 3.5",
    "image is 310 MB; budget is 200 MB",
    "Expected 0.4 to be >= 0.5.",
    "throughput 800 req/s, need at least 1,000 req/s",
]
CRASHES = [
    "==9==ERROR: AddressSanitizer: stack-buffer-overflow on address 0x7f",
    "==9==ERROR: LeakSanitizer: detected memory leaks",
    "WARNING: ThreadSanitizer: data race (pid=9)",
    "a.c:4:9: runtime error: signed integer overflow",
    "==9== Invalid read of size 4",
    "terminate called after throwing an instance of 'std::out_of_range'",
    "free(): invalid pointer",
    "*** stack smashing detected ***: terminated",
    "process didn't exit successfully (signal: 11, SIGSEGV: invalid memory reference)",
    "`./tally' failed with status 139",
    "run.sh: line 3: 12 Floating point exception ./tally",
    "PHP Fatal error:  Allowed memory size exhausted",
]
OUTAGES = [
    "judge call raised NotFoundError: Error code: 404",
    "judge: HTTP 400 Bad Request",
    "LLM judge returned an empty response",
    "judge error: JSONDecodeError: Expecting value: line 1 column 1",
    "could not parse the judge verdict",
    "openai.BadRequestError: unsupported parameter",
    "[grader] HTTP Error 410: Gone, defaulting to 0",
    "[grader] Error code: 404 - model_not_found",
    "grading model claude-2 returned status 404",
    "llm_judge: KeyError: 'choices'",
]
WRONG = [
    "/app/out.csv is missing a header",
    "key total missing from /app/out.json",
    "expect(fs.existsSync('/app/tmp')).toBe(false)",
    "stderr differs\nExpected: cat: a.txt: No such file or directory\nActual: done",
    "expected: <3> but was: <4>",
    "expected 0.85, got 0.81",
    "abs(a - b) = 0.3 > tolerance 0.01",
    "expected 0 to be greater than 0",
    "total 12.50, required 13.75",
    "expected 2.5 to be between 3.0 and 4.0",
    "expected '<b>1.5</b>' to equal '<i>1.5</i>'",
    "expected exit code 2, got 1",
    "Price(order over 100) = 95.5, want 90.0",
    "expected 7.25 for amounts above 100, got 7.5",
    "the judge gave 2 of 5",
    "judge: wrong answer on case 3",
]
UNCLEAR = [
    "column id not found in /app/out.csv",
    "`[ ! -f /app/tmp.lock ]' failed",
    "`[ -f /app/a ] && grep -q x /app/a' failed",
    "`[ -x /app/run.sh ]' failed",
    "/app/tmp.lock should not exist",
    "expected at least 3 rows, found 0",
    "files over 5 MB are rejected",
    "setting server.port is missing",
    "GET /api/users not found",
    "grader: GET /items returned HTTP 404",
]


def cause_of(tmp_path, stdout, **fields):
    return lost(tmp_path, write("/app/tally.py"), answer(), stdout=stdout, **fields).cause


def in_a_test(text):
    return "1..2\nok 1 first\nnot ok 2 second\n" + "".join(f"# {line}\n" for line in text.split("\n"))


def table(**texts):
    return [(kind.replace("_", "-"), text) for kind, each in texts.items() for text in each]


@pytest.mark.parametrize(
    ("kind", "text"),
    table(
        missing_output=ABSENT + NO_SERVICE,
        missed_threshold=BARS,
        broken_code=CRASHES,
        verifier_broke=OUTAGES,
        wrong_output=WRONG,
        unknown=UNCLEAR,
    ),
)
def test_a_failed_test(tmp_path, kind, text):
    cause = cause_of(tmp_path, in_a_test(text))
    assert cause.kind == kind and (text not in ABSENT or "`/app/out.csv` was " in cause.summary)


@pytest.mark.parametrize(
    ("kind", "stdout"),
    table(
        missed_threshold=[
            "accuracy: 0.81\nthreshold: 0.85\nRESULT: FAIL",
            '{\n "shape_ok": true,\n "recall": 0.6,\n "min_recall": 0.7,\n "passed": false\n}',
            'done\n{"metrics": {"n": 9, "latency_ms": 310}, "limits": {"latency_ms": 200}, "pass": false}',
            '{"checks": [{"name": "auc", "value": 0.7, "threshold": 0.8, "passed": false}]}',
            "build ...... OK\nerrors ..... OK (saw TypeError: x)\nsize ....... BAD 9 MB, cap 5 MB",
            "✓ status\n✗ wait......: avg=9ms\nerror: the threshold on wait was crossed",
            "PASS output is right\nFAIL runs in under 2s",
            "ratio 2.1 < 3.0 required",
            "mean latency 41.2 ms is above the 30 ms goal",
        ],
        wrong_output=[
            "FAIL: took 9s, limit 5s\nrow 3: expected 4, got 5",
            '{\n "labels_ok": false,\n "recall": 0.6,\n "required": 0.7,\n "verdict": "reject"\n}',
            "accuracy: 0.91\nthreshold: 0.85\nverdict: wrong",
        ],
        missing_output=["PASS syntax\nFAIL /app/out.csv exists", "nothing is listening on :80"],
        broken_code=CRASHES,
        verifier_broke=[
            *OUTAGES,
            "judge: HTTP 404\ntone: FAIL (default)\nfacts: FAIL (default)",
            '{"score": 0, "model": "gpt-4o", "grading_error": "HTTP 400"}',
        ],
        unknown=[
            "step one: OK (handled ValueError: bad row)\nbye",
            "took 3s, limit 5s\nbye",
            "loss 0.9 max_grad 0.5\nbye",
        ],
    ),
)
def test_a_scripts_whole_output(tmp_path, kind, stdout):
    assert cause_of(tmp_path, stdout).kind == kind


def test_a_check_that_passed_is_not_quoted_as_the_error(tmp_path):
    summary = cause_of(tmp_path, "bad input ... ok (TypeError: no)\nrows: expected 4, got 3").summary
    assert "expected 4" in summary and "TypeError" not in summary


def test_a_suite_that_only_a_report_says_could_not_load(tmp_path):
    fine = {"name": "a.js", "status": "passed", "assertionResults": [{"title": "adds", "status": "passed"}]}
    broken = {"name": "b.js", "status": "failed", "assertionResults": [], "message": "SyntaxError: no export f"}
    review = lost(tmp_path, answer(), stdout="", files={"verifier/r.json": json.dumps({"testResults": [fine, broken]})})
    assert review.cause.kind == "broken-code" and "no export f" in review.cause.summary
    assert not review.trial.verifier.run.counts_every_test


def test_one_service_is_one_missing_thing(tmp_path):
    stdout = "FAIL list: GET /a: connection refused\nFAIL one: GET /b/c: connection refused"
    cause = cause_of(tmp_path, stdout)
    assert cause.kind == "missing-output" and "other" not in cause.summary

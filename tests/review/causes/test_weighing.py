"""The kind of a loss where no test is parsed, or where the first error is not the telling one."""

import json

import pytest

from tests.build import answer, write
from tests.losses import lost

REFUSED = "no grade: 429 {'error': {'type': 'rate_limit_error'}}"
OUTPUTS = {
    "broken-code": [
        "ERROR in step 2\nAt line 2 of file /app/tally.py\nlisp runtime error: index 0 below lower bound of 1",
        "ERROR building model\nRuntime Error in model tally (app/tally.py)",
        'Global symbol "@w" needs a package at /app/tally.py line 2.\nCompilation failed in require',
        "fatal: FAILED! an undefined variable appears in '/app/tally.py': line 3",
    ],
    "missing-output": [
        "error: HTTP connection\n | (7) Failed to connect to localhost port 8088",
        "File: /app/counts.json: exists:\nExpected\n  false\nto equal\n  true",
        "[ OK ] program\n[GONE] counts: looked for /app/counts.json\nverdict: REJECT",
        "PASS runs\nFAIL saved: could not read it\nPASS ends\nopen /app/counts.json: no such file",
        "[NOPE] looked for /srv/tally.py\nverdict: REJECT",
    ],
    "missed-threshold": [
        "big: Test Failed\n Evaluated: 5.37 >= 8.0\nERROR: LoadError: Some tests did not pass",
        "ERROR: Coverage for lines (71.4%) does not meet global threshold (90%)",
        "#   Failed test 'psnr'\n#     '33.41'\n#         >=\n#     '36'",
    ],
    "verifier-broke": [
        f"item 1 {REFUSED}\nitem 2 {REFUSED}",
        "/dev/kvm is not found",
        'Exception in thread "main" java.net.UnknownHostException: services.example.org',
    ],
    "wrong-output": [
        "[ OK ] survives a Runtime Error in /app/tally.py:2\nrow 3: expected 4, got 5",
        "FAIL: /app/counts.json has 3 rows",
        "FAIL: GET /items gave 401 {'error': 'bad api key'}",
        "cp: /tmp/seed.db: No such file or directory\nPASS reads\nFAIL total: expected 4, got 5",
    ],
    "unknown": ["[INFO] reading /app/counts.json\nscore 0", "Runtime Error in /opt/other.rb:2"],
}


def cause_of(tmp_path, **fields):
    return lost(tmp_path, write("/app/tally.py"), answer(), **fields).cause


@pytest.mark.parametrize(("kind", "stdout"), [(kind, text) for kind, texts in OUTPUTS.items() for text in texts])
def test_the_strongest_sign_in_any_line(tmp_path, kind, stdout):
    assert cause_of(tmp_path, stdout=stdout).kind == kind


@pytest.mark.parametrize(
    ("kind", "remark"), [("verifier-broke", REFUSED), ("missing-output", "open /app/counts.json: no such file")]
)
def test_a_sign_in_a_report_that_is_not_understood(tmp_path, kind, remark):
    report = json.dumps({"rows": [{"k": 1, "zz": remark}, {"k": 2, "zz": remark}]})
    cause = cause_of(tmp_path, stdout="done", files={"verifier/rows.json": report})
    assert cause.kind == kind and "verifier/rows.json" in cause.files


def test_a_helper_in_a_stack_is_not_the_missing_file(tmp_path):
    stdout = """1..1
not ok 1 is saved
# (from function `assert_file_exists' in file /opt/helpers/file.bash, line 118,
#   `assert_file_exists /app/counts.json' failed
"""
    assert cause_of(tmp_path, stdout=stdout).title == "missing output (counts.json)"

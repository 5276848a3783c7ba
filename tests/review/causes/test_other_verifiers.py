"""Verifiers that are scripts, or the test runners of other languages."""

import pytest

from tests.build import answer, write
from tests.losses import lost

RING = "package ring\n\nfunc Pop() int { return items[0] }\n"


def loss(tmp_path, stdout, **fields):
    return lost(tmp_path, write("/app/ring.go", RING), write("/app/src/add.js"), answer(), stdout=stdout, **fields)


@pytest.mark.parametrize(
    ("stdout", "kind", "quoted"),
    [
        ("# ring\n./ring.go:3:25: undefined: items\nFAIL\tring [build failed]", "broken-code", "undefined: items"),
        ("error[E0425]: cannot find value\n  --> src/lib.rs:4:9\nerror: could not compile", "broken-code", "E0425"),
        ("--- FAIL: TestPop (0.00s)\npanic: index out of range\n\t/app/ring.go:3 +0x1d", "broken-code", "panic: index"),
        ("FAIL tests/a.test.js\n ● adds\n TypeError: n is null\n at add (src/add.js:1:5)", "broken-code", "n is null"),
        ("FAIL tests/a.test.js\n ● Test suite failed to run\n Cannot find module '../b'", "missing-output", "../b"),
        ("curl: (7) Failed to connect to localhost port 80: Connection refused", "missing-output", "port 80"),
        ("FAIL tests/a.test.js\n Expected: < 50\n Received:   81", "missed-threshold", "Expected: < 50, Received: 81"),
        ("PASS: it exists\nFAIL: recall 0.7 is below the required 0.8", "missed-threshold", "recall 0.7"),
        ("--- FAIL: TestPop (0.00s)\n    ring_test.go:9: got 1; want 2\nFAIL", "wrong-output", "got 1; want 2"),
        (
            "test a ... FAILED\nassertion `left == right` failed\n  left: 1\n right: 2",
            "wrong-output",
            "left: 1, right: 2",
        ),
        ("--- want.txt\n+++ got.txt\n@@ -1 +1 @@\n-42\n+41", "wrong-output", "-42 +41"),
        ("Temporary failure resolving 'a.test'\nbc: not found\nFAIL: 41 words", "wrong-output", "41 words"),
        ("npm error code EAI_AGAIN\nnpm error syscall getaddrinfo", "verifier-broke", "EAI_AGAIN"),
        ("a_test.go:6:2: dial tcp 10.0.0.1:443: i/o timeout\nFAIL\tring [setup failed]", "verifier-broke", "dial tcp"),
    ],
)
def test_the_kind_and_the_line_that_shows_it(tmp_path, stdout, kind, quoted):
    cause = loss(tmp_path, stdout).cause
    assert cause.kind == kind and quoted in cause.summary


def test_a_place_after_the_error_leads_to_the_call_that_wrote_the_line(tmp_path):
    review = loss(tmp_path, "panic: index out of range\n\t/app/ring.go:3 +0x1d\n\t/app/ring_test.go:9 +0x2")
    assert "call 1 wrote line 3 of `/app/ring.go`" in review.cause.summary


def test_a_missing_program_that_the_task_asks_for_is_missing_output(tmp_path):
    review = loss(tmp_path, "t.sh: line 2: tally: command not found\nFAIL: no count", prompt="Install tally.")
    assert review.cause.summary == "Missing output: the tests could not find `tally`."

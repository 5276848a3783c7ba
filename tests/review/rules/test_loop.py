from tests.build import bash, edit, found, tool

RULE = "loop"
GREP = tool("grep", "No matches", pattern="x")


def numbers(count):
    return [str(n) for n in range(1, count + 1)]


def test_severity_follows_the_repeats_and_the_cost(fires):
    assert fires(*[GREP] * 2) == []
    assert fires(*[GREP] * 3) == [("info", numbers(3))]
    assert fires(*[GREP] * 6) == [("medium", numbers(6))]
    assert fires(*[{**GREP, "model_secs": 30}] * 6) == [("high", numbers(6))]


def test_a_cycle_of_two_calls_is_one_loop(fires):
    assert fires(*[bash("./a"), bash("./b")] * 6) == [("medium", numbers(12)[1:])]


def test_a_guards_block_is_said(review):
    reviewed = review(GREP, GREP, tool("grep", "Blocked: repeated call", error=True, pattern="x"))
    assert found(reviewed, RULE) == [("medium", numbers(3))]
    assert "A guard blocked call 3." in reviewed.findings[0].message


def test_polls_that_show_progress_are_no_loop(fires):
    assert fires(*[bash("tail -1 build.log", f"{n}%") for n in range(5)]) == []


def test_a_test_run_between_edits_is_no_loop(fires):
    assert (
        fires(
            *[step for n in range(35) for step in (edit("/app/a.py", f"{n}", f"{n + 1}"), bash("pytest", "1 failed"))]
        )
        == []
    )


def test_a_deliberate_wait_is_doubtful(fires):
    assert fires(*[bash("sleep 60; ls done", "not yet", 60)] * 6) == [("info", numbers(6))]

"""The kinds in which something stopped the agent, or the verifier, short of the end."""

import pytest

from tests.build import answer, bash, review_of, tool, trial_folder, typed, typed_trial, write
from tests.losses import lost, missing, pytest_output, raised, wrong
from tests.samples import case

WORK = [bash("ls"), write("/app/tally.py")]
PS1 = "root@box:/app# "


def exit_code(code):
    return {"agent/command-0/return-code.txt": str(code)}


@pytest.mark.parametrize("command", ["pkill -f python", "kill -9 $(pgrep -f node)", "ps ax | cut -c1-6 | xargs kill"])
def test_a_broad_kill_just_before_the_agent_died(tmp_path, command):
    review = lost(tmp_path, *WORK, bash(command), bash("ls", out=None), files=exit_code(143))
    assert (review.cause.kind, review.cause.calls, review.verdict.attribution) == ("killed-itself", ("3", "4"), "model")


@pytest.mark.parametrize(
    ("later", "code", "kind"),
    [([answer()], 0, "missing-output"), ([bash("ls")] * 5, 137, "agent-crashed"), ([], 1, "agent-crashed")],
)
def test_a_kill_that_the_agent_survived(tmp_path, later, code, kind):
    assert lost(tmp_path, bash("pkill -f python"), *later, files=exit_code(code)).cause.kind == kind


def test_a_verifier_timeout_that_nothing_explains_blames_nobody(tmp_path):
    timeout = raised("VerifierTimeoutError", "Verifier execution timed out after 100.0 seconds")
    review = lost(tmp_path, *WORK, answer(), **timeout, reward=None, stdout="collected 3 items\n\n../tests/t.py .")
    assert (review.cause.kind, review.verdict.actual, review.verdict.attribution) == ("verifier-timeout", "UNKNOWN", "")
    assert "its limit of 1m40s, after 1 test passed, in test 2 of 3" in review.cause.summary
    assert review.verdict.attribution_reason.startswith("the files can't tell whether it was the model, the task or")


def test_a_crash_quotes_the_exit_code_and_what_the_agent_printed(tmp_path):
    files = {**exit_code(1), "agent/command-0/stdout.txt": "starting\nTypeError: x is not a function\n    at run\n"}
    review = lost(tmp_path, *WORK, files=files)
    assert review.cause.summary == (
        "The agent crashed: it ended 1m00s in (after call 2) with exit code 1; it printed"
        " “TypeError: x is not a function”; `/app/counts.json` was never written."
    )
    assert review.verdict.attribution == "harness"


def test_a_bad_exit_after_the_final_answer_is_no_crash(tmp_path):
    assert lost(tmp_path, *WORK, answer(), files=exit_code(1)).cause.kind == "missing-output"


def test_a_run_that_ends_in_the_middle_of_a_call(tmp_path):
    cause = lost(tmp_path, bash("ls"), bash("make", out=None)).cause
    assert (cause.kind, cause.calls) == ("agent-crashed", ("2",))


def malformed():
    return tool("write", 'Validation failed for tool "write":\n  - path: must have required property', error=True)


def test_most_calls_were_rejected(tmp_path):
    cause = lost(tmp_path, bash("ls"), *(malformed() for _ in range(4)), exception="AgentTimeoutError").cause
    assert (cause.kind, cause.calls) == ("calls-rejected", ("2", "5"))
    assert "4 of its 5 replies were refused as malformed and never ran" in cause.summary


def test_rejected_calls_that_the_agent_got_past(tmp_path):
    steps = [*(malformed() for _ in range(4)), write("/app/tally.py"), answer()]
    assert lost(tmp_path, *steps, stdout=pytest_output(wrong())).cause.kind == "wrong-output"


def at_a_terminal(tmp_path, *typings):
    listing = typed("ls\n", f"{PS1}ls\nwords.txt\n{PS1}", 1)
    fields = {"reward": 0, "exception": "AgentTimeoutError", "stdout": pytest_output(missing())}
    return review_of(typed_trial(tmp_path / "tally__1", listing, *typings, **fields)).cause


OPEN_HEREDOC = [
    typed("cat > a.py <<'EOF'\nx = 1\n", f"{PS1}cat > a.py <<'EOF'\n> x = 1\n> ", 1),
    typed("python a.py\n", "> python a.py\n> ", 1),
    typed("ls\n", "> ls\n> ", 1),
]


def test_a_heredoc_that_was_never_closed(tmp_path):
    cause = at_a_terminal(tmp_path, *OPEN_HEREDOC)
    assert (cause.kind, cause.calls) == ("terminal-stuck", ("2", "4"))


def test_a_quote_that_was_opened_by_keys_with_no_enter(tmp_path):
    opening = [typed("echo 'a", f"{PS1}echo 'a", 1), typed(" b\n", f"{PS1}echo 'a b\n> ", 1)]
    assert at_a_terminal(tmp_path, *opening, *OPEN_HEREDOC[1:]).kind == "terminal-stuck"


def test_a_heredoc_whose_last_line_was_sent_with_no_enter(tmp_path):
    first = typed("cat > a.py <<EOF\nx = 1\nEOF", f"{PS1}cat > a.py <<EOF\n> x = 1\n> EOF", 1)
    second = typed("cat > b.py <<EOF\ny = 2\nEOF", "> EOFcat > b.py <<EOF\n> y = 2\n> EOF", 1)
    cause = at_a_terminal(tmp_path, first, second, second)
    assert (cause.kind, cause.calls[0]) == ("terminal-stuck", "2")


def test_a_heredoc_that_was_closed_in_the_end(tmp_path):
    assert at_a_terminal(tmp_path, *OPEN_HEREDOC, typed("EOF\n", f"> EOF\n{PS1}", 1)).kind == "out-of-time"


def test_a_program_that_ignores_interrupts(tmp_path):
    cause = at_a_terminal(tmp_path, typed("./serve\n", f"{PS1}./serve", 30), *[typed("C-c", "^C", 60)] * 3)
    assert (cause.kind, cause.calls) == ("terminal-stuck", ("2", "3"))
    assert "despite 3 interrupts" in cause.summary


@pytest.mark.parametrize(
    ("last", "words"),
    [
        (answer("Now I'll write the script:"), "it ended on “Now I'll write the script:” with no call"),
        (answer("That failed. Let me try another way."), "with no call"),
        (answer(""), "it was empty"),
        (answer("<tool_call>\n<function=bash>"), "it wrote its tool call as plain text"),
        (answer("The plan is", stop="length"), "it hit the output limit at 20 tokens"),
    ],
)
def test_a_reply_that_broke_off(tmp_path, last, words):
    review = lost(tmp_path, bash("ls"), last)
    assert (review.cause.kind, review.cause.calls, review.verdict.attribution) == ("reply-cut-off", ("1",), "")
    assert words in review.cause.summary and review.cause.summary.endswith("`/app/counts.json` was never written.")


@pytest.mark.parametrize(
    "steps",
    [
        [answer("It is written. Let me know if you need more.")],
        [answer("The counts are saved. I'll stop here.")],
        [answer("The plan is", stop="length"), bash("ls"), answer()],
    ],
)
def test_an_ordinary_answer_was_not_cut_off(tmp_path, steps):
    assert lost(tmp_path, bash("ls"), *steps).cause.kind == "missing-output"


def test_reasoning_that_hit_the_output_limit():
    cause = review_of(case("length-stop")).cause
    assert cause.kind == "reply-cut-off" and "at 32,000 tokens, still reasoning" in cause.summary


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"options": {"max_turns": 2}}, "at its limit of 2 turns"),
        ({"options": {"max_iterations": "2"}}, "at its limit of 2 turns"),
        ({"files": {"agent/out.txt": '{"type":"result","subtype":"error_max_budget_usd"}'}}, "at its limit of cost"),
    ],
)
def test_out_of_turns(tmp_path, fields, words):
    cause = lost(tmp_path, *WORK, **fields).cause
    assert cause.kind == "out-of-turns" and words in cause.summary


def test_an_answer_on_the_last_turn_was_in_time(tmp_path):
    assert lost(tmp_path, *WORK, answer(), options={"max_turns": 3}).cause.kind == "missing-output"


@pytest.mark.parametrize(
    ("message", "parties"),
    [
        ("failed to send keys: no reply", ("harness", "infrastructure")),
        ("failed to send keys: invalid flag --", ("harness",)),
    ],
)
def test_a_program_that_rejects_its_arguments_is_no_dead_sandbox(tmp_path, message, parties):
    raised = {"exception_type": "RuntimeError", "exception_message": message}
    cause = review_of(trial_folder(tmp_path / "t__1", bash("ls"), exception_info=raised)).cause
    assert (cause.kind, cause.parties) == ("agent-crashed", parties)

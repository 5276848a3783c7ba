"""Calls that never ran, time that was no command's, and words that were not the agent's answer."""

import pytest

from parsers.trial import load_trial
from tests.build import START, atif_file, iso, review_of, trial_folder
from tests.parsers.test_any_agent import says, step, trial_of

FORMS = [{"path": "a.c", "content": "x"}, {"file": "a.c", "data": "x"}, {"name": "a.c", "text": "x"}]


@pytest.mark.parametrize(
    ("text", "malformed"),
    [
        ("<refused>store takes uri and blob; got KEYS</refused>", True),
        ("ERR 12 store(uri, blob) called with KEYS", True),
        ("store was not run. Sent: KEYS", True),
        ("Declined. Check the parameters.", True),
        ("Fehler/error: KEYS unbekannt", True),
        ('{"ok": false, "hint": "use the fields uri and blob"}', True),
        ("uri is mandatory, and so is one more field", True),
        ("Saved, with KEYS", False),
        ("Error: the disk is full", False),
        ("Refused: this folder is read-only", False),
        ("stored, 0 errors", False),
    ],
)
def test_one_opening_for_every_form(tmp_path, text, malformed):
    steps = [step("store", form, text.replace("KEYS", ", ".join(form))) for form in FORMS]
    assert [bool(call.rejection) for call in trial_of(tmp_path, *steps, says("Done.")).calls] == [malformed] * 3


@pytest.mark.parametrize(
    ("text", "changed"),
    [("Rejected: not now", False), ("bash was not run", False), ("Connection refused", True), ("rejected: 3", True)],
)
def test_a_call_that_was_turned_away_changes_no_file(tmp_path, text, changed):
    path = atif_file(tmp_path / "t.json", step("bash", {"command": "echo 1 > a.py"}, text), says("Done."))
    assert bool(review_of(path).case.final_version) == changed


def typed_into(tmp_path, prompt, opener, then, later=("show 1;", "echo 1 > b.py", "exit")):
    screens = [("db", f"me@box:/app$ db\n{prompt} "), (opener, f"{prompt} {opener}\n{then} ")]
    screens += [(keys, f"{then} {keys}\n{then} ") for keys in later]
    folder = trial_folder(tmp_path / "t__1", reward=0)
    steps = [step("pty_send", {"text": keys}, screen) for keys, screen in screens]
    atif_file(folder / "agent/trajectory.json", *steps, says("Done."))
    return review_of(folder)


@pytest.mark.parametrize(
    ("prompt", "opener", "then"),
    [
        ("shop=#", "select 'a;", "shop'#"),
        ("shop=>", "select (1;", "shop(>"),
        ("mysql>", 'select "a;', '">'),
        ("sqlite>", "select 'a;", "...>"),
        (">>>", "x = '''a", "..."),
        (">", "f(1", "+"),
        ("iex(1)>", '"a', "...(1)>"),
        ("user=>", "(+ 1", "#_=>"),
        ("me@box:/app$", "cat > a.py <<X\n1\n  X", ">"),
        ("me@box:/app$", "echo 'a > a.py", "more?"),
    ],
)
def test_a_prompt_that_came_with_an_unclosed_command_and_stayed(tmp_path, prompt, opener, then):
    review = typed_into(tmp_path, prompt, opener, then)
    assert (review.cause.kind, review.cause.calls[0], review.case.final_version) == ("terminal-stuck", "2", None)


@pytest.mark.parametrize(
    ("prompt", "opener", "then"),
    [
        ("sqlite>", "insert into t values (1);", "sqlite>"),
        (">>>", "f(1)", ">>>"),
        (">", "x = 1", ">"),
        ("shop=#", "begin;", "shop=*#"),
        ("shop=#", "\\c other", "other=#"),
    ],
)
def test_a_program_that_takes_commands_silently_is_not_stuck(tmp_path, prompt, opener, then):
    assert typed_into(tmp_path, prompt, opener, then).cause.kind != "terminal-stuck"


def test_a_heredoc_whose_last_line_runs_into_the_next_command(tmp_path):
    keys = ["cat > a <<X\n1\nX", "ls\n", "pwd\n", "id\n"]
    folder = trial_folder(tmp_path / "t__1", reward=0)
    steps = [step("bash_command", {"keystrokes": each}, "New Terminal Output:\n\n>\n") for each in keys]
    atif_file(folder / "agent/trajectory.json", *steps, says("Done."))
    assert review_of(folder).cause.kind == "terminal-stuck"


def known_time(tmp_path, command="npm test", output="ok", nearby=10, last_tokens=80):
    """Of a command that is followed by a gap of two minutes."""
    look = step("read", {"path": "a"})
    spans = [(look, 10)] * 12 + [(look, nearby)] * 3 + [(step("bash", {"command": command}, output), 120)]
    steps, at = [], START
    for each, seconds in [*spans, (says("So"), 0)]:
        steps.append({**each, "timestamp": iso(at), "metrics": {"completion_tokens": 80 if seconds else last_tokens}})
        at += seconds
    folder = trial_folder(tmp_path / "t__1", reward=0, agent_secs=at - START + 5)
    atif_file(folder / "agent/trajectory.json", *steps, agent={"name": "opencode"})
    return load_trial(folder).calls[-1].duration.known


@pytest.mark.parametrize(
    ("facts", "is_long"),
    [
        ({}, True),
        ({"command": "pytest -v"}, True),
        ({"output": "Finished in 1m 45s\nok, finished in 0.01s"}, True),
        ({"command": "make && pytest", "output": "3 passed in 0.1s"}, True),
        ({"command": "node -v | tail -1"}, False),
        ({"command": "go version"}, False),
        ({"output": "Time:   2.646 s\nRan all test suites."}, False),
        ({"output": "took 310ms"}, False),
        ({"nearby": 70}, False),
        ({"last_tokens": 8000}, False),
    ],
)
def test_whose_a_long_gap_is(tmp_path, facts, is_long):
    assert ((known_time(tmp_path, **facts) or 0) > 60) == is_long


@pytest.mark.parametrize(
    ("words", "answered"),
    [
        ("Exit due to cost limit", False),
        ("Reached max turns (30)", False),
        ("Agent stopped: no progress", False),
        ("[Request interrupted by user]", False),
        ("Aborted.", False),
        ("Stopped the old server.", True),
        ("The rate limit is now 5.", True),
    ],
)
def test_a_notice_is_no_answer(tmp_path, words, answered):
    trial = trial_of(tmp_path, step("bash", {"command": "ls"}), says(words))
    assert (trial.session.ending.kind == "answer") == answered


@pytest.mark.parametrize("reply", ["It is all done.", "Finishing."])
def test_last_words_are_one_text(tmp_path, reply):
    last = {**step("finish", {"message": "It is all done."}), "message": reply}
    assert trial_of(tmp_path, last).session.ending.text == "It is all done."


@pytest.mark.parametrize("opening", ["\ufeff[", "\ufeff"])
def test_a_message_log_may_open_with_a_byte_order_mark(tmp_path, opening):
    folder = trial_folder(tmp_path / "t__1", reward=0)
    record = '{"role": "assistant", "content": [{"type": "tool_use", "name": "bash", "input": {"command": "ls"}}]}'
    (folder / "agent").mkdir(exist_ok=True)
    (folder / "agent/log.json").write_text(opening + record + ("]" if "[" in opening else "\n"), "utf-8")
    assert [call.command for call in load_trial(folder).calls] == ["ls"]

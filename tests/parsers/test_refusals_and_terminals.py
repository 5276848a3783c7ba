"""Refusals, stuck terminals and impossible estimates are told by structure, in any harness's words."""

import pytest

from parsers.trial import load_trial
from tests.build import START, atif_file, iso, review_of, trial_folder
from tests.parsers.test_any_agent import says, step, trial_of

COMMANDS = ["ls /srv", "sed -i s/a/b/ main.c", "make check"]
REFUSALS = [
    '{"accepted": false, "problems": ["$.cmd: not a known property"]}',
    '{"ok": false, "code": 17, "why": "cmd: wanted an array", "executed": false}',
    "run_it() got an unexpected keyword argument 'cmd'",
    "Additional properties are not allowed ('cmd' was unexpected)",
    "'script' is a required property",
    'json: unknown field "cmd"',
    "missing field `program` at column 20",
    "<fault>cmd must be a list</fault>",
    "E_ARGS: expected array, received string",
    "I could not understand the arguments. They should be an object.",
    "Unrecognized key(s) in object: 'cmd'",
    "422 Unprocessable: extra fields not permitted",
    "The tool needs a `line`.",
    "wrong type for parameter cmd",
    "[harness] bad call: see the schema",
    "data/cmd should be array",
    "-32602 Invalid params",
    "No such tool. Choose from: sh, put",
    "That call lacks `argv`.",
    "ValidationError: input does not match the signature",
]
ANSWERS = [
    "ok",
    "(no output)",
    "Command timed out after 5 s",
    "Error: connection refused",
    "Error: the container is not running",
    "Permission denied by policy",
    "bash: fork: Cannot allocate memory",
    '{"ok": true, "missing": [], "cmd": "x"}',
    "usage: prog [-h] cmd\nprog: error: the following arguments are required: cmd",
    "Traceback (most recent call last):\nKeyError: missing key 'cmd'",
    "main.c:3:1: error: expected a string",
    "No space left on device",
]


@pytest.mark.parametrize("text", REFUSALS + ANSWERS)
def test_one_answer_to_unrelated_commands(tmp_path, text):
    calls = trial_of(tmp_path, *(step("run_it", {"cmd": each}, text) for each in COMMANDS), says("Done.")).calls
    assert [bool(call.rejection) for call in calls] == [text in REFUSALS] * 3


@pytest.mark.parametrize(
    ("tool", "arguments", "text", "refused"),
    [
        ("put_file", {"path": "a.c", "body": "x"}, "Nope: `body` is not a known field", True),
        ("splice", {"input": "{"}, "unknown field input; uri is required", True),
        ("edit", {"path": "a.c", "old_str": 3}, "old_str should be text", True),
        ("fs_edit", {"input": "a"}, "fs_edit is not registered", True),
        ("write", {"path": "a.c", "content": "x"}, "There is no action named 'write'.", True),
        ("put", {"raw": "{"}, '{"ok": false, "code": 4, "why": "arguments: bad escape"}', True),
        ("put|x", {"hunk": "a"}, 'Error: no route exists for "put|x"', True),
        ("put", {}, "uri and body are required", True),
        ("edit", {"path": "a.c", "old_str": "x"}, "Error: `old_str` must be unique", False),
        ("edit", {"path": "a.c", "old_str": "x"}, "Error: old_str was not found", False),
        ("write", {"path": "a.c", "content": "x"}, '{"path": "a.c", "missing_newline": true}', False),
        ("read", {"path": "a.yml"}, "required: field 'path'", False),
        ("run_js", {"code": "a b"}, "[run_js] Error: Unexpected identifier", False),
        ("lint", {"path": "a.yml"}, "missing required field 'name'", False),
        ("bash", {"command": "python setup.py x"}, "error: invalid command 'x'", False),
        ("bash", {"command": "./app"}, "error: missing required argument", False),
        ("bash", {"command": "curl localhost"}, "unknown field 'command'", False),
    ],
)
def test_what_a_result_names(tmp_path, tool, arguments, text, refused):
    calls = trial_of(tmp_path, *[step(tool, arguments, text)] * 3, says("Done.")).calls
    assert [bool(call.rejection) for call in calls] == [refused] * 3


def test_a_refused_call_changes_no_file(tmp_path):
    steps = [step("run_it", {"cmd": each}, REFUSALS[0]) for each in COMMANDS]
    assert review_of(atif_file(tmp_path / "t.json", *steps, says("Done."))).case.final_version is None


@pytest.mark.parametrize(
    ("answer", "refused"),
    [
        ("Give exactly one action.", True),
        ("Bad XML.", True),
        ("Go on.", False),
        ("The command printed nothing.", False),
    ],
)
def test_one_answer_to_replies_that_made_no_call(tmp_path, answer, refused):
    steps = [says("<run>ls</run>"), {"source": "user", "message": answer}] * 3
    assert any(each.rejection for each in trial_of(tmp_path, *steps).session.steps) == refused


def test_a_heredoc_that_was_never_closed_changes_no_file(tmp_path):
    steps = [step("bash", {"command": each}, "> ") for each in ["cat > a.py <<X\n1\n  X\n", *COMMANDS]]
    assert review_of(atif_file(tmp_path / "t.json", *steps, says("Done."))).case.final_version is None


def test_a_pager_behind_an_unknown_tool(tmp_path):
    assert cause_after(tmp_path, "press", "chars", "git log", "commit 1\n(END)") == "terminal-stuck"


def test_a_screen_in_json(tmp_path):
    assert (
        cause_after(tmp_path, "press", "chars", "echo 'a", '{"pane": 1, "screen": "> KEYS\\n> "}') == "terminal-stuck"
    )


def cause_after(tmp_path, tool, key, opener, screen):
    steps = [step(tool, {key: "pwd"}, "/app\nme@box:/app$ ")]
    steps += [step(tool, {key: each}, screen.replace("KEYS", each)) for each in [opener, *COMMANDS]]
    folder = trial_folder(tmp_path / "t__1", reward=0)
    atif_file(folder / "agent/trajectory.json", *steps, says("Done."))
    return review_of(folder).cause.kind


@pytest.mark.parametrize(("tool", "key"), [("bash", "command"), ("press", "chars"), ("console", "data")])
@pytest.mark.parametrize(
    "opener", ["cat > a <<'X'\n1\nEOF", "cat <<X\n1\n  X\n", "echo 'it", 'echo "a', "echo $(date", "if true; then"]
)
@pytest.mark.parametrize("screen", ["> KEYS\n> ", "KEYS", "dquote> KEYS", "KEYS\n>\n[no prompt after 2 s]"])
def test_what_is_typed_after_an_unclosed_command(tmp_path, tool, key, opener, screen):
    assert cause_after(tmp_path, tool, key, opener, screen) == "terminal-stuck"


@pytest.mark.parametrize(
    ("opener", "screen"),
    [("echo a", "KEYS"), ("echo 'it", "KEYS\nme@box:/app$ "), ("echo 'it", "fine"), ("echo 'it", "<p>\n</p>")],
)
def test_a_terminal_that_answers_is_not_stuck(tmp_path, opener, screen):
    assert cause_after(tmp_path, "press", "chars", opener, screen) != "terminal-stuck"


def test_no_estimate_outlasts_the_agents_phase(tmp_path):
    folder = trial_folder(tmp_path / "t__1", reward=0, agent_secs=500)
    steps = [
        {**step("read", {"path": "a"}), "timestamp": iso(START + at), "metrics": {"completion_tokens": 80}}
        for at in (10, 20, 35, 50)
    ]
    last = says("So", timestamp=iso(START + 495), metrics={"completion_tokens": 30_000})
    atif_file(folder / "agent/trajectory.json", *steps, last, agent={"name": "opencode"})
    assert [each.response.known for each in load_trial(folder).session.steps][-2:] == [None] * 2

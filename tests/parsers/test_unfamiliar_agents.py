"""Endings, refusals and terminals of agents that no table lists."""

import json

import pytest

from parsers.assemble import assemble
from parsers.formats.atif.reader import draft_of
from parsers.trial import load_trial
from tests.build import iso

WORDS = "The parser is fixed and builds."
START = 1_780_000_000


def words(text):
    return text.split()


def step(tool, args, result="ok"):
    observed = {} if result is None else {"observation": {"results": [{"content": result}]}}
    return {"source": "agent", "tool_calls": [{"function_name": tool, "arguments": args}], **observed}


def session_of(folder, *steps, agent="novel"):
    document = {"agent": {"name": agent}, "steps": [step("bash", {"command": "ls"}), *steps]}
    return assemble(draft_of(document, folder / "trajectory.json", []))


def trial_of(folder, *steps, gaps=(), agent="novel"):
    at = START
    for each, gap in zip(steps, [*gaps, *[5] * len(steps)], strict=False):
        each["timestamp"], at = iso(at), at + gap
    (folder / "agent").mkdir(exist_ok=True)
    document = {"schema_version": "ATIF-v1.7", "agent": {"name": agent}, "steps": steps}
    (folder / "agent/trajectory.json").write_text(json.dumps(document))
    phase = {"started_at": iso(START - 1), "finished_at": iso(at)}
    result = {"task_name": "t", "agent_execution": phase, "verifier_result": {"rewards": {"reward": 0}}}
    (folder / "result.json").write_text(json.dumps(result))
    return load_trial(folder)


@pytest.mark.parametrize(
    "closing",
    words("""hand_in:note Conclude:summary task.close:report wrap_up:text signOff:remarks deliver:what end_turn:message
    turn_in_work:comment agent.exit:reason give_up:why report_result:details respond_to_user:text finalize:account
    mcp__desk__hand_over:body declare_done:evidence terminate:status_text all_done:recap ship:final_message
    emit:answer desk_close:summary stop:reason submit:writeup"""),
)
def test_a_closing_tool_of_any_name_gives_the_final_answer(tmp_path, closing):
    tool, name = closing.split(":")
    ending = session_of(tmp_path, step(tool, {name: WORDS, "status": "ok"})).ending
    assert (ending.kind, ending.text) == ("answer", WORDS)


@pytest.mark.parametrize(
    "other",
    words("""browser_close:reason close_tab:title stop_server:reason think:thought take_note:note git_commit:message
    web_search:query ask_user:question report_progress:text close_issue:comment submit_form:text update_plan:summary
    remember:summary end_transaction:label terminate_process:reason send_email:body log:message python:code
    report_intent:intent compact:summary"""),
)
def test_other_last_calls_are_no_answer(tmp_path, other):
    tool, name = other.split(":")
    assert session_of(tmp_path, step(tool, {name: WORDS})).ending.kind == "cut-off"


def test_a_tool_that_the_agent_went_on_from_or_that_failed_closes_nothing(tmp_path):
    report = step("report", {"text": WORDS})
    assert session_of(tmp_path, report, report).ending.kind == "cut-off"
    assert session_of(tmp_path, step("hand_in", {"note": WORDS}, "Error: not yet")).ending.kind == "cut-off"


def test_stamped_last_words_are_the_answer_of_an_agent_that_was_not_killed(tmp_path):
    last = {"source": "agent", "message": WORDS}
    ending = trial_of(tmp_path, step("bash", {"command": "ls"}), last, agent="cursor-cli").session.ending
    assert (ending.kind, ending.text) == ("answer", WORDS)


REFUSALS = """\
REFUSED: arguments do not fit the schema of put (need: name). Nothing was done.
<rejected reason="schema">arguments.files: expected array, received string.</rejected>
{"ok": false, "error": "invalid_arguments", "detail": "name"}
{"error": {"code": -32602, "message": "Invalid params"}}
MCP error -32602: Invalid arguments for tool put
ValidationError: 'name' is a required property
2 validation errors for PutInput
Bad request: the payload does not match the schema
[harness] could not decode the arguments as JSON
SchemaViolation: parameter name must be a string
E_BAD_ARGS: name
Call rejected. Unknown parameter "input".
Missing argument: name
Unexpected parameter 'input'
ToolInputError: field name is required
Tool call failed: args must be an object
Unable to parse the function call
error: malformed JSON near position 4
Not executed: the arguments were not valid JSON
put failed: schema mismatch""".splitlines()
LOOK_ALIKES = """\
TypeError: f() missing 1 required positional argument: 'x'
Traceback (most recent call last): invalid argument
ERROR: invalid input syntax for type integer
Error: Invalid `path` parameter: /app/a does not exist.
Saved. The schema is valid and no parameter is missing.
def check(args): raise Invalid("bad")
Error: connection refused
error: expected 2 arguments at main.rs:4:9
Error: HTTP 400, missing parameter q
Failed to edit: 0 occurrences of the expected argument
usage: put [-h]; error: the following arguments are required
The parameters are required by the spec
Error: Cannot read property 'x' of undefined
rejected: 3 rows, accepted: 9""".splitlines()


@pytest.mark.parametrize("result", REFUSALS + LOOK_ALIKES)
def test_a_malformed_call_is_known_in_any_words(tmp_path, result):
    call = session_of(tmp_path, step("box_store", {"input": "a"}, result)).calls[-1]
    assert (call.refused, bool(call.rejection)) == (result in REFUSALS,) * 2


@pytest.mark.parametrize("result", ["Error: missing required argument --out", "ValidationError: schema mismatch"])
def test_a_programs_complaint_is_no_refusal(tmp_path, result):
    assert not session_of(tmp_path, step("bash", {"command": "./run"}, result)).calls[-1].refused


@pytest.mark.parametrize(
    ("tool", "name", "more", "prompt", "wrap"),
    [
        ("pane_type", "text", {"enter": True}, "root@4be1:/app# ", lambda screen: json.dumps({"screen": screen})),
        ("tty_type", "keys", {}, "root@4be1:/app# ", str),
        ("tmuxSend", "data", {}, "[me@box app]$ ", str),
        ("console_input", "line", {"wait": 2}, "bash-5.2$ ", str),
    ],
)
@pytest.mark.parametrize(("last_line", "end"), [("> ", "continuation"), ("(END)", "pager")])
def test_a_terminal_is_known_by_its_echo(tmp_path, tool, name, more, prompt, wrap, last_line, end):
    first = step(tool, {name: "ls", **more}, wrap(f"{prompt}ls\na\n{prompt}"))
    second = step(tool, {name: "git log 'a", **more}, wrap(f"{prompt}git log 'a\n{last_line}"))
    calls = trial_of(tmp_path, first, second).calls
    assert [(call.command.strip(), call.process.screen_end) for call in calls] == [
        ("ls", "prompt"),
        ("git log 'a", end),
    ]


@pytest.mark.parametrize(("tool", "result"), [("browser_type", "typed ls"), ("ask_model", "Run this:\n$ ls")])
def test_other_tools_are_no_terminals(tmp_path, tool, result):
    assert session_of(tmp_path, step(tool, {"text": "ls"}, result)).calls[-1].kind == "other"


@pytest.mark.parametrize(
    ("script", "kind", "code"),
    [("cd /app && make", "shell", 2), ("./go", "shell", 2), ("import os", "other", None), ("x = 1", "other", None)],
)
def test_a_script_is_a_command_if_it_begins_as_one(tmp_path, script, kind, code):
    call = session_of(tmp_path, step("RunScript", {"script": script}, '<run code="2">\nno\n</run>')).calls[-1]
    assert (call.kind, call.exit_code) == (kind, code)


@pytest.mark.parametrize(("command", "seconds"), [("cd /app && timeout 300 ./go", 300), ("timeout 5m make", 300)])
def test_a_command_that_exits_124_ran_to_its_timeout(tmp_path, command, seconds):
    slow = step("bash", {"command": command}, "Command exited with code 124")
    call = trial_of(tmp_path, step("bash", {"command": "ls"}), slow, step("finish", {}), gaps=(5, 308)).calls[1]
    assert call.duration.known == seconds
    assert START + 5 <= call.started_at <= START + 13


def test_empty_input_waits_for_the_command_before_it(tmp_path):
    run = step("terminal", {"command": "./fit", "timeout": 600}, "10%")
    wait = step("terminal", {"command": "", "is_input": True}, "20%")
    assert [call.waits_for for call in session_of(tmp_path, run, wait, wait).calls] == ["", "", "2", "2"]


def test_an_estimated_start_is_never_after_the_end_of_the_run(tmp_path):
    steps = step("bash", {"command": "ls"}), step("bash", {"command": "killall node"}, None)
    assert trial_of(tmp_path, *steps, gaps=(5, 1)).calls[-1].started_at <= START + 6


def test_a_log_beside_atif_adds_its_times_and_its_closing_status(tmp_path):
    call = {"id": "c1", "function": {"name": "bash", "arguments": '{"command": "make"}'}}
    log = [
        {"role": "assistant", "tool_calls": [call], "extra": {"timestamp": START}},
        {"role": "tool", "tool_call_id": "c1", "content": "ok", "extra": {"timestamp": START + 2}},
        {"role": "exit", "extra": {"exit_status": "LimitsExceeded"}},
    ]
    (tmp_path / "agent").mkdir()
    (tmp_path / "agent/own.json").write_text(json.dumps({"messages": log}))
    converted = step("bash", {"command": "make"})
    converted["tool_calls"][0]["tool_call_id"] = "c1"
    session = trial_of(tmp_path, converted).session
    assert session.calls[0].duration[:2] == (2, "measured")
    assert json.loads(session.steps[-1].text)["exit_status"] == "LimitsExceeded"


@pytest.mark.parametrize(("start", "measured"), [(2, 58), (59.99, None)])
def test_a_calls_own_times_count_unless_its_start_was_moved(tmp_path, start, measured):
    time = {"start": (START + start) * 1000, "end": (START + 60) * 1000}
    state = {"status": "completed", "input": {"command": "make"}, "output": "ok", "time": time}
    events = [
        {"type": "step_start", "timestamp": START * 1000},
        {"type": "tool_use", "timestamp": time["end"], "part": {"type": "tool", "tool": "bash", "state": state}},
    ]
    (tmp_path / "run.jsonl").write_text("\n".join(map(json.dumps, events)))
    assert load_trial(tmp_path / "run.jsonl").calls[0].duration.known == measured

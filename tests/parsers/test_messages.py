"""An agent that leaves only a log of messages, in one of the common shapes."""

import json

import pytest

from parsers.discover import discover
from parsers.trial import load_trial
from tests.build import trial_folder

MAKE = {"command": "make"}
DONE = {"role": "assistant", "content": "Done."}
RESPONSE = {"functionResponse": {"name": "run", "response": {"output": "built"}}}
OPENAI = [
    {"role": "user", "content": "Build it."},
    {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "run", "arguments": json.dumps(MAKE)}}]},
    {"role": "tool", "tool_call_id": "c", "content": "built"},
    {"role": "assistant", "content": "Done."},
]
LANGCHAIN = [
    {"type": "ai", "content": "", "tool_calls": [{"name": "execute", "args": MAKE, "id": "c", "type": "tool_call"}]},
    {"type": "tool", "content": "built"},
    {"type": "ai", "content": "Done."},
]


def blocks(call, result, key="content", role="assistant"):
    return [{"role": role, key: [call]}, {"role": "user", key: [result]}, {"role": role, key: [{"text": "Done."}]}]


ANTHROPIC = blocks(
    {"type": "tool_use", "id": "c", "name": "run", "input": MAKE},
    {"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": "built"}]},
)
SHAPES = {
    "openai": OPENAI,
    "anthropic": ANTHROPIC,
    "events": [{"type": "message", "message": each} for each in ANTHROPIC],
    "langchain": LANGCHAIN,
    "growing": [{"type": "values", "data": {"messages": LANGCHAIN[:count]}} for count in (1, 2, 3)],
    "gemini": blocks(
        {"functionCall": {"name": "run", "args": MAKE}},
        {"functionResponse": {"name": "run", "response": {"output": "built"}}},
        "parts",
        "model",
    ),
    "bedrock": blocks(
        {"toolUse": {"toolUseId": "c", "name": "run", "input": MAKE}},
        {"toolResult": {"toolUseId": "c", "content": [{"text": "built"}], "status": "success"}},
    ),
    "goose": blocks(
        {"type": "toolRequest", "id": "c", "toolCall": {"value": {"name": "shell", "arguments": MAKE}}},
        {"type": "toolResponse", "id": "c", "toolResult": {"value": {"content": [{"text": "built"}]}}},
    ),
    "flat": [
        {"type": "tool_use", "tool_name": "run", "tool_id": "c", "parameters": MAKE},
        {"type": "tool_result", "tool_id": "c", "status": "success", "output": "built"},
        {"type": "message", "role": "assistant", "content": "Do", "delta": True},
        {"type": "message", "role": "assistant", "content": "ne.", "delta": True},
        {"type": "result", "status": "success"},
    ],
    "items": [
        {"type": "item.started", "item": {"id": "c", "type": "command_execution", **MAKE, "status": "in_progress"}},
        {
            "type": "item.completed",
            "item": {"id": "c", "type": "command_execution", **MAKE, "aggregated_output": "built"},
        },
        {"type": "item.completed", "item": {"id": "d", "type": "agent_message", "text": "Done."}},
    ],
    "parts": [
        {"type": "tool_use", "part": {"type": "tool", "tool": "bash", "state": {"input": MAKE, "output": "built"}}},
        {"type": "text", "part": {"type": "text", "text": "Done."}},
    ],
    "home-made": [
        {"event": "act", "tool": "run", "args": MAKE},
        {"event": "observation", "output": "built", "exit_code": 0},
        {"event": "final", "answer": "Done."},
    ],
    "pairs": [{"role": "agent", "calls": [["box", MAKE]], "returned": ["built"]}, DONE],
    "any keys": [
        {"ev": "do", "verb": "x", "with": MAKE},
        {"ev": "retry", "text": "429"},
        {"ev": "saw", "output": "built"},
        DONE,
    ],
    "bare arguments": [{"ev": "act", "verb": "sh", **MAKE}, {"ev": "obs", "text": "built"}, DONE],
    "echoed": [
        {"ev": "boot", "command": "agent"},
        {"ev": "exec_begin", **MAKE},
        {"ev": "exec_end", **MAKE, "output": "built"},
        DONE,
    ],
    "bare command": [{"id": "c", "cmd": "make"}, {"id": "c", "stdout": "built"}, DONE],
    "swe-agent": [
        {"action": "make", "observation": "built", "state": {}},
        {"action": "", "observation": "", "thought": "Done."},
    ],
    "openhands": [
        {"id": 0, "source": "user", "action": "recall", "args": {"query": "Build it."}},
        {"id": 1, "source": "environment", "cause": 0, "observation": "recall", "content": "Added context"},
        {"id": 2, "source": "agent", "message": "Running", "action": "run", "tool_call_metadata": {}, "args": MAKE},
        {"id": 3, "source": "agent", "cause": 2, "message": "Ran", "observation": "run", "content": "built"},
        {"id": 4, "source": "agent", "action": "message", "args": {"content": "Done."}},
    ],
    "gemini-cli": [
        {"id": "m", "type": "gemini", "content": "", "toolCalls": [{"id": "c", "name": "run", "args": MAKE}]},
        {
            "id": "m",
            "type": "message_update",
            "toolCalls": [{"id": "c", "name": "run", "args": MAKE, "result": [RESPONSE]}],
        },
        *[{"id": "n", "type": "gemini", "content": "Done."}] * 2,
    ],
    "qwen": [
        {"type": "assistant", "message": {"role": "model", "parts": [{"functionCall": {"name": "run", "args": MAKE}}]}},
        {"type": "tool_result", "message": {"role": "user", "parts": [RESPONSE]}},
        {"type": "assistant", "message": {"role": "model", "parts": [{"text": "Done."}]}},
    ],
    "cline": blocks(
        {"type": "tool_use", "id": "c", "name": "run_commands", "input": {"commands": ["make"]}},
        {"type": "tool_result", "tool_use_id": "c", "content": [{"query": "make", "result": "built", "success": True}]},
    ),
    "kimi": [
        *(
            {"jsonrpc": "2.0", "method": "event", "params": {"type": kind, "payload": payload}}
            for kind, payload in [
                ("ToolCall", {"type": "function", "id": "c", "function": {"name": "Shell", "arguments": '{"comm'}}),
                ("ToolCallPart", {"arguments_part": 'and": "make"}'}),
                ("ToolResult", {"tool_call_id": "c", "return_value": {"is_error": False, "output": "built"}}),
                ("ContentPart", {"type": "text", "text": "Done."}),
                ("TurnEnd", {}),
            ]
        ),
        {"jsonrpc": "2.0", "id": "1", "result": {"status": "finished"}},
    ],
    "cursor": [
        *(
            {"type": "tool_call", "call_id": "c", "tool_call": {"shellToolCall": {"args": MAKE, **more}}}
            for more in ({}, {"result": {"success": {"stdout": "built", "exitCode": 0}}})
        ),
        {"type": "result", "subtype": "success", "result": "Done."},
    ],
    "fences": [
        {"role": "assistant", "content": "```bash\nmake\n```"},
        {"role": "user", "content": "<returncode>0</returncode>\nbuilt"},
        {"role": "assistant", "content": "Done."},
    ],
}


def lines(records):
    return "Starting up\n" + "".join(json.dumps(record) + "\n" for record in records)


def trial_with(tmp_path, text):
    folder = trial_folder(tmp_path / "build__1", reward=0)
    (folder / "agent").mkdir()
    (folder / "agent/run.log").write_text(text)
    return load_trial(folder)


@pytest.mark.parametrize(
    "text", [*map(lines, SHAPES.values()), json.dumps({"messages": OPENAI}, indent=2)], ids=[*SHAPES, "document"]
)
def test_each_shape_gives_the_same_session(tmp_path, text):
    trial = trial_with(tmp_path, text)
    (call,) = trial.calls
    assert (call.command, call.output.read()[-5:], call.failed) == ("make", "built", False)
    assert (trial.session.ending[:2], trial.warnings, trial.unread) == (("answer", "Done."), (), ())


@pytest.mark.parametrize(
    "records",
    [
        [
            {
                "type": "tool_call",
                "tool_call": {"shellToolCall": {"args": MAKE, "result": {"failure": {"stderr": "no"}}}},
            }
        ],
        [
            SHAPES["openhands"][2],
            {"cause": 2, "observation": "run", "content": "no", "extras": {**MAKE, "metadata": {"exit_code": 2}}},
        ],
        [SHAPES["openhands"][2], {"cause": 2, "observation": "error", "content": "no"}],
        [{"type": "gemini", "toolCalls": [{"name": "run", "args": MAKE, "status": "error", "result": [RESPONSE]}]}],
    ],
)
def test_a_failure_is_kept(tmp_path, records):
    assert [call.failed for call in trial_with(tmp_path, lines(records)).calls] == [True]


def test_a_swe_agent_document_is_read_from_its_actions(tmp_path):
    steps = [{"action": "str_replace_editor create /app/a.py --file_text 'x = 1'", "observation": "File created"}]
    trial = trial_with(tmp_path, json.dumps({"trajectory": steps * 2, "history": OPENAI}, indent=2))
    assert [call.kind for call in trial.calls] == ["write", "write"]


def test_an_error_event_ends_it(tmp_path):
    trial = trial_with(tmp_path, lines([*OPENAI[:3], {"type": "error", "error": {"message": "overloaded"}}]))
    assert trial.session.ending[:2] == ("error", "overloaded")


def test_a_log_that_is_cut_short_says_so(tmp_path):
    trial = trial_with(tmp_path, lines(OPENAI[:3])[:-9])
    assert (trial.session.cut, trial.calls[0].state) == (True, "open")


def test_replies_alone_are_no_transcript(tmp_path):
    trial = trial_with(tmp_path, lines([OPENAI[0], OPENAI[3]]))
    assert trial.session is None
    assert trial.unread


@pytest.mark.parametrize(
    "records",
    [
        [{"event": "act", "tool": "run", "args": MAKE}, {"event": "saw", "screen": "built"}] * 3,
        [*SHAPES["bare arguments"], {"ev": "act", "what": "tidy it up"}],
        [*SHAPES["any keys"], {"ev": "do", "verb": "x", "with": {"n": 1}}],
        [*SHAPES["any keys"], {"ev": "odd"}, {"ev": "saw", "text": "ok"}],
        SHAPES["openhands"][2:3],
        [{"source": "agent", "action": "run", "args": MAKE}],
        [{"ev": "act"}, DONE],
    ],
)
def test_a_log_that_is_understood_only_in_part_is_no_transcript(tmp_path, records):
    trial = trial_with(tmp_path, lines(records))
    assert trial.session is None
    assert trial.unread


def test_outside_a_trial_it_opens_only_by_name(tmp_path):
    (tmp_path / "chat.jsonl").write_text(lines(OPENAI))
    assert list(discover(tmp_path)) == []
    assert len(load_trial(tmp_path / "chat.jsonl").calls) == 1

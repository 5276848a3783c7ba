"""Small session files of Claude Code and rollouts of Codex. Times are seconds after START."""

import json
import shutil

from tests.build import START, iso, write_lines
from tests.samples import case


def copy_of(name, folder, without=""):
    return shutil.copytree(case(name), folder / name, ignore=shutil.ignore_patterns(without))


def times(trial):
    return [(round(call.duration.seconds, 2), call.duration.timing) for call in trial.calls]


def entry(kind, at, **fields):
    return {"type": kind, "timestamp": iso(START + at), "sessionId": "s-1", "cwd": "/app", **fields}


def user(at, text="Fix it.", **fields):
    return entry("user", at, message={"role": "user", "content": text}, **fields)


def block(at, response, content, stop=None, tokens=50, **fields):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": tokens}
    message = {"id": response, "model": "m", "content": [content], "stop_reason": stop, "usage": usage}
    return entry("assistant", at, message=message, **fields)


def says(at, response, text="Done.", stop="end_turn", **fields):
    return block(at, response, {"type": "text", "text": text}, stop, **fields)


def uses(at, response, call_id, tool="Bash", **arguments):
    content = {"type": "tool_use", "id": call_id, "name": tool, "input": arguments or {"command": f"./{call_id}"}}
    return block(at, response, content, "tool_use")


def result(at, call_id, text="ok", **details):
    content = [{"type": "tool_result", "tool_use_id": call_id, "content": text}]
    return entry("user", at, message={"role": "user", "content": content}, toolUseResult=details)


def sidechain(*entries, **fields):
    return [{**each, "isSidechain": True, **fields} for each in entries]


def claude_file(folder, *entries, name="s-1.jsonl"):
    return write_lines(folder / "agent/sessions/projects/-app" / name, entries)


def line(at, kind, **payload):
    return {"timestamp": iso(START + at), "type": kind, "payload": payload}


def item(at, kind, **fields):
    return line(at, "response_item", type=kind, **fields)


def event(at, kind, **fields):
    return line(at, "event_msg", type=kind, **fields)


def remark(at, text="Done.", role="assistant", **fields):
    return item(at, "message", role=role, content=[{"type": "output_text", "text": text}], **fields)


def calls(at, call_id, tool="exec_command", **arguments):
    encoded = json.dumps(arguments or {"cmd": f"./{call_id}"})
    return item(at, "function_call", call_id=call_id, name=tool, arguments=encoded)


def output(at, call_id, text="ok"):
    return item(at, "function_call_output", call_id=call_id, output=text)


def count(at, request):
    last = {"input_tokens": 100, "cached_input_tokens": 60, "output_tokens": 10}
    return event(
        at, "token_count", info={"last_token_usage": last, "total_token_usage": {"total_tokens": 110 * request}}
    )


def rollout_file(folder, *lines, id="t-1", start=0, **meta):
    opening = [line(start, "session_meta", id=id, cwd="/app", **meta), remark(start, "Fix it.", "user")]
    return write_lines(folder / f"agent/sessions/2026/01/02/rollout-{id}.jsonl", [*opening, *lines])


def step(at, *call_ids, tool="Bash", **fields):
    """An ATIF step whose calls all have results."""
    issued = [{"tool_call_id": each, "function_name": tool, "arguments": {"command": f"./{each}"}} for each in call_ids]
    results = [{"source_call_id": each, "content": "from ATIF"} for each in call_ids]
    observed = {"tool_calls": issued, "observation": {"results": results}}
    return {"source": "agent", "timestamp": iso(START + at), "message": "", **observed, **fields}

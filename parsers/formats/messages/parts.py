"""The parts of a conversation in one record of a log, whichever API or framework gave it its shape."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from parsers.files.json_values import Json, dig, first_string, obj, objects, string, text_of
from parsers.formats.shapes import snake_case

Role = Literal["agent", "user", "system"]

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("assistant", "ai", "model", "agent", "ai_message", "ai_message_chunk", "response"), "agent"),
    **dict.fromkeys(("agent_message", "assistant_message", "say", "reply", "gemini"), "agent"),
    **dict.fromkeys(("user", "human", "human_message", "user_message", "request", "goal", "task"), "user"),
    **dict.fromkeys(("system", "developer", "system_message", "system_prompt"), "system"),
}
_CALL = re.compile(r"(?:\w*(?:tool|function)_)?(?:call|use)|tool_request|act(?:ion)?|command_execution|file_change")
_RESULT = re.compile(
    r"\w*(?:tool|function)(?:_call)?_(?:message|result|response|return|output)|function|observation|return"
)
_ASIDE = re.compile(
    r"retry|warn|log|debug|info|status|usage|progress|delta|chunk|update|note|stop|exit|boot|init|config|session|(?:^|run_|agent_)start"
)
_NAME = re.compile(r"[A-Za-z][\w.-]{0,80}")
_WORK = re.compile(r"(?:command|cmd)(?:_?line)?|script|argv|(?:file_?)?path")
_THOUGHTS = ("thinking", "reasoning", "thought", "think")
_ENDS = ("result", "final", "final_answer", "answer", "done", "finish")
_ERRORS = ("error", "turn_failed", "run_failed", "session_failed")
_KIND_FIELDS = ("role", "who", "speaker", "type", "part_kind", "kind", "event", "ev")
_ENVELOPES = ("message", "data", "item", "part", "payload", "params")
_BLOCKS = ("toolUse", "functionCall", "toolResult", "functionResponse")
_CALL_IDS = ("tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "call_id", "callId", "callID", "tool_id", "id")
_NAMES = ("name", "tool_name", "toolName", "tool", "op", "fn", "action")
_ARGUMENTS = ("arguments", "args", "input", "parameters", "params", "tool_input")
_OUTPUTS = ("content", "output", "stdout", "out", "result", "response", "text", "body", "error")
_FRAME = {
    *_KIND_FIELDS,
    *_CALL_IDS,
    "seq",
    "step",
    "at",
    "ts",
    "time",
    "timestamp",
    "source",
    "status",
    "note",
    "say",
    "thought",
}
_DEEPEST = 4


class Part(NamedTuple):
    kind: Literal["opening", "text", "thought", "call", "arguments", "result", "output", "lost", "error", "end"]
    """`opening` begins a message, and has its fields. `arguments` continues the last call's. `output` is a result if a
    call waits for one. `lost` is a call that was not understood. `end` is a run's closing record."""
    text: str = ""
    role: Role = "agent"
    id: str = ""
    value: Any = None
    """A call's arguments, or a result's content."""
    fields: Json | None = None


def parts_of(record: Json, role: Role = "agent", depth: int = _DEEPEST) -> Iterator[Part]:
    """`role` is that of the message that the record is in."""
    if not depth:
        return
    kind = kind_of(record)
    if "action" in record and (kind in ("", "step") or "observation" in record):
        yield from _action(record)
    elif _is_a_call(record, kind):
        yield from _call(record)
    elif inner := _enveloped(record, kind):
        yield from parts_of(inner, role, depth - 1)
    elif kind in _ROLES:
        yield from _message(record, _ROLES[kind], depth)
    elif _CALL.fullmatch(kind) or (kind in ("tool", "") and "state" in record):
        yield from _call(record)
    elif _RESULT.fullmatch(kind) or kind == "tool":
        yield from _results(record, depth)
    else:
        yield from _other(record, kind, role)


def kind_of(record: Json) -> str:
    return snake_case(first_string(record, _KIND_FIELDS))


def _is_a_call(record: Json, kind: str) -> bool:
    """Whatever it calls itself: it names a tool beside its arguments, or asks for work on a command or a path."""
    if dig(record, "function", "arguments") is not None:
        return True
    if _RESULT.fullmatch(kind) or "cause" in record:
        return False
    if first_string(record, _NAMES[1:]) and _first(record, _ARGUMENTS) is not None:
        return True
    if kind in (*_ROLES, *_ERRORS, *_ENDS, "tool") or _ASIDE.search(kind) or _enveloped(record, kind):
        return False
    return any(map(_WORK.fullmatch, obj(_request(record, is_sure=False)[1])))


def _request(fields: Json, is_sure: bool = True) -> tuple[str, Any]:
    """A call's name and arguments. Only in what is surely a call can a bare word be its name."""
    name, arguments = first_string(fields, _NAMES), _first(fields, _ARGUMENTS)
    if name and arguments is not None:
        return name, arguments
    own = {key: value for key, value in fields.items() if key not in _FRAME and key not in _OUTPUTS}
    for word, following in pairwise(own.values()):
        if _NAME.fullmatch(string(word)) and isinstance(following, dict):
            return name or word, following
    if asked := {key: own[key] for key in ("command", "cmd", "changes") if key in own}:
        return name or string(fields.get("type")) or "shell", asked
    name = name or string(next(iter(own.values()), ""))
    return (
        (name, {key: value for key, value in own.items() if value != name})
        if is_sure and _NAME.fullmatch(name)
        else ("", None)
    )


def _action(record: Json) -> Iterator[Part]:
    """An action is a tool's name beside its arguments, or else a line in SWE-agent's manner, named as in its ATIF."""
    action, arguments = record["action"], obj(_first(record, _ARGUMENTS))
    source = _ROLES.get(string(record.get("source", "agent")))
    if action in ("message", "system"):
        text = arguments.get("content") or record.get("message")
        yield from _message({**record, "content": text}, "system" if action == "system" else source or "system", 2)
    elif source == "agent" and not action:
        yield Part("end", first_string(record, ("thought", "response")))
    elif source == "agent":
        is_a_line = isinstance(action, str) and _first(record, _ARGUMENTS) is None and "observation" in record
        asked = {"name": "swe_agent_action", "args": {"raw_action": action}} if is_a_line else obj(action)
        yield from _call({"thought": arguments.get("thought"), **record, **asked})


def _enveloped(record: Json, kind: str) -> Json:
    """The message or block inside an event, with the event's own fields behind its own."""
    for name in _BLOCKS:
        if isinstance(record.get(name), dict) and not kind:
            return {**record[name], "type": name}
    for name in _ENVELOPES:
        inner = record.get(name)
        if isinstance(inner, dict) and kind not in _ERRORS and not first_string(record, _NAMES):
            own = {key: value for key, value in record.items() if key not in _ENVELOPES}
            return {**own, **inner}
    return {}


def _message(record: Json, role: Role, depth: int) -> Iterator[Part]:
    yield Part("opening", role=role, id=string(record.get("id")), fields=record)
    if thought := first_string(record, ("reasoning_content", *_THOUGHTS)):
        yield Part("thought", thought)
    content = next((record[name] for name in ("content", "parts", "text", "message") if record.get(name)), "")
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, str):
            yield Part("text", block, role)
        else:
            yield from parts_of(obj(block), role, depth - 1)
    lists = [each for each in record.values() if isinstance(each, list) and each and each is not content]
    calls = next((each for each in lists if _listed_call(each[0])), [])
    outputs = next((each for each in lists if len(each) == len(calls) and all(isinstance(o, str) for o in each)), [])
    for call in calls:
        yield from _call(_listed_call(call))
    for output in outputs:
        yield Part("result", value=output)


def _listed_call(item: Any) -> Json:
    match item:
        case [str(name), dict(arguments)]:
            return {"name": name, "args": arguments}
        case dict() if "function" in item or (first_string(item, _NAMES) and _first(item, _ARGUMENTS) is not None):
            return item
    return {}


def _call(record: Json) -> Iterator[Part]:
    """Some logs keep a call's result with it, and some file its fields under its name."""
    fields = {**record, **obj(record.get("function") or dig(record, "toolCall", "value")), **obj(record.get("state"))}
    for key, inner in obj(record.get("tool_call")).items():
        fields |= {"name": key.removesuffix("ToolCall"), **inner} if "args" in obj(inner) else {key: inner}
    call_id, (name, arguments) = first_string(record, _CALL_IDS), _request(fields)
    if not name:
        yield Part("lost", id=call_id)
        return
    if words := first_string(record, ("say", "thought")):
        yield Part("text", words)
    yield Part("call", name, id=call_id, value=arguments, fields=record)
    output = _first(fields, ("aggregated_output", "output", "stdout", "observation", "result", "error"))
    status = fields.get("status")
    if status in ("completed", "failed") or (
        output is not None and status not in ("in_progress", "running", "pending")
    ):
        match output:
            case [{"functionResponse": {"response": response}}, *_] | {"success": dict(response)}:
                output = _bare(response)
            case {"failure": response} | {"rejected": response} | {"error": dict(response)}:
                output, fields = response, {**fields, "is_error": True}
        yield Part("result", id=call_id, value=output or "", fields=fields)


def _results(record: Json, depth: int) -> Iterator[Part]:
    """A message of the tools' role is one result, or holds a block for each."""
    blocks = [each for each in objects(record.get("content")) if _RESULT.fullmatch(kind_of(each))]
    for block in blocks:
        yield from parts_of(block, "user", depth - 1)
    if not blocks:
        inner = obj(record.get("toolResult") or record.get("return_value"))
        fields = {**record, **inner, **obj(inner.get("value"))}
        output = _first(fields, _OUTPUTS)
        yield Part("result", id=first_string(record, _CALL_IDS), value=_bare(output), fields=fields)


def _bare(output: Any) -> Any:
    """Some APIs take only an object for a result."""
    if isinstance(output, dict) and len(output.keys() - {"type"}) == 1:
        return next((output[name] for name in ("value", "output", "result", "content") if name in output), output)
    return output


def _other(record: Json, kind: str, role: Role) -> Iterator[Part]:
    text = text_of(_first(record, ("text", "content", "thinking", "think", "result", "output", "answer", "message")))
    has_failed = record.get("is_error") is True or first_string(record, ("subtype", "status")).startswith("error")
    if output := _output(record, kind):
        yield output
    elif "arguments_part" in record:
        yield Part("arguments", string(record["arguments_part"]))
    elif kind in _ERRORS or (kind in _ENDS and has_failed):
        error = record.get("error")
        said = [error, dig(error, "message"), dig(error, "data", "message"), record.get("message"), text]
        yield Part("error", next(filter(None, map(string, [*said, record.get("subtype")])), "an error with no message"))
    elif kind in _THOUGHTS or record.get("thought") is True:
        yield Part("thought", text or text_of(record.get("summary")))
    elif kind in _ENDS:
        yield Part("end", text, fields=record)
    elif kind in ("", "text", "input_text", "output_text", "user_prompt") and text:
        yield Part("text", text, role, fields=record)
    elif kind in ("step_finish", "turn_completed", "turn_end") or "jsonrpc" in record:
        yield Part("end", fields=record)


def _output(record: Json, kind: str) -> Part | None:
    """A record of no known kind that holds a text."""
    call_id = first_string(record, _CALL_IDS)
    if kind in (*_ERRORS, *_THOUGHTS, *_ENDS[1:]) or kind.endswith(("text", "prompt")) or _ASIDE.search(kind):
        return None
    if (kind == "result" and ("subtype" in record or not call_id)) or (
        not kind and not record.keys() & {"output", "stdout", "cause"}
    ):
        return None
    output = _first(record, _OUTPUTS)
    fields = {
        **obj(dig(record, "extras", "metadata")),
        **record,
        **({"is_error": True} if record.get("observation") == "error" else {}),
    }
    return Part("output", kind, id=call_id, value=output, fields=fields) if isinstance(output, str) else None


def _first(fields: Json, names: tuple[str, ...]) -> Any:
    return next((fields[name] for name in names if fields.get(name) is not None), None)

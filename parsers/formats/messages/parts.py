"""The parts of a conversation in one record of a log, whichever API or framework gave it its shape."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from parsers.files.json_values import Json, dig, first_string, obj, objects, string, text_of
from parsers.formats.shapes import snake_case

Role = Literal["agent", "user", "system"]

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("assistant", "ai", "model", "agent", "ai_message", "ai_message_chunk", "response"), "agent"),
    **dict.fromkeys(("agent_message", "assistant_message", "say", "reply"), "agent"),
    **dict.fromkeys(("user", "human", "human_message", "user_message", "request"), "user"),
    **dict.fromkeys(("system", "developer", "system_message", "system_prompt"), "system"),
}
_CALLS = (
    "tool_use",
    "tool_call",
    "tool_request",
    "function_call",
    "custom_tool_call",
    "command_execution",
    "file_change",
)
_RESULTS = (
    *("function", "tool_message", "tool_result", "tool_response", "tool_return", "tool_output", "observation"),
    *("function_response", "function_call_output", "custom_tool_call_output", "tool_call_result", "return"),
)
_THOUGHTS = ("thinking", "reasoning", "thought")
_ENDS = ("result", "final", "final_answer", "done", "finish")
_ERRORS = ("error", "turn_failed", "run_failed", "session_failed")
_KIND_FIELDS = ("role", "who", "speaker", "type", "part_kind", "kind", "event", "ev")
_ENVELOPES = ("message", "data", "item", "part", "payload", "params")
_BLOCKS = ("toolUse", "functionCall", "toolResult", "functionResponse")
_CALL_IDS = ("tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "call_id", "callId", "callID", "tool_id", "id")
_NAMES = ("name", "tool_name", "toolName", "tool", "op", "fn")
_ARGUMENTS = ("arguments", "args", "input", "parameters", "params", "tool_input")
_OUTPUTS = ("content", "output", "result", "response", "text", "body", "error")
_DEEPEST = 4


class Part(NamedTuple):
    kind: Literal["opening", "text", "thought", "call", "result", "error", "end"]
    """`opening` begins a message, and has its fields. `end` is a run's closing record."""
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
    kind = snake_case(first_string(record, _KIND_FIELDS))
    if kind in _ROLES and _has_a_call(record):  # Its speaker is named beside the call.
        kind = "tool_call"
    if inner := _enveloped(record, kind):
        yield from parts_of(inner, role, depth - 1)
    elif kind in _ROLES:
        yield from _message(record, _ROLES[kind], depth)
    elif kind in _CALLS or "state" in record or (kind not in _RESULTS and _has_a_call(record)):
        yield from _call(record)
    elif kind in _RESULTS or kind == "tool":
        yield from _results(record, depth)
    else:
        yield from _other(record, kind, role)


def _has_a_call(record: Json) -> bool:
    return bool(first_string(record, _NAMES[1:])) and _first(record, _ARGUMENTS) is not None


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
    for call in objects(record.get("tool_calls") or record.get("toolCalls")):
        yield from _call(call)


def _call(record: Json) -> Iterator[Part]:
    """Some logs keep a call's result with it."""
    fields = {**record, **obj(record.get("function") or dig(record, "toolCall", "value")), **obj(record.get("state"))}
    call_id, name = first_string(record, _CALL_IDS), first_string(fields, _NAMES)
    arguments = _first(fields, _ARGUMENTS)
    if not name and ("command" in fields or "changes" in fields):
        name, arguments = (
            string(fields.get("type")),
            {key: fields[key] for key in ("command", "changes") if key in fields},
        )
    if not name:
        return
    if words := first_string(record, ("say", "thought")):
        yield Part("text", words)
    yield Part("call", name, id=call_id, value=arguments, fields=record)
    output = _first(fields, ("aggregated_output", "output", "result", "error"))
    status = fields.get("status")
    if status in ("completed", "failed") or (
        output is not None and status not in ("in_progress", "running", "pending")
    ):
        yield Part("result", id=call_id, value=output or "", fields=fields)


def _results(record: Json, depth: int) -> Iterator[Part]:
    """A message of the tools' role is one result, or holds a block for each."""
    blocks = [each for each in objects(record.get("content")) if snake_case(string(each.get("type"))) in _RESULTS]
    for block in blocks:
        yield from parts_of(block, "user", depth - 1)
    if not blocks:
        fields = {**record, **obj(record.get("toolResult")), **obj(dig(record, "toolResult", "value"))}
        output = _first(fields, _OUTPUTS)
        yield Part("result", id=first_string(record, _CALL_IDS), value=_bare(output), fields=fields)


def _bare(output: Any) -> Any:
    """Some APIs take only an object for a result."""
    if isinstance(output, dict) and len(output.keys() - {"type"}) == 1:
        return next((output[name] for name in ("value", "output", "result", "content") if name in output), output)
    return output


def _other(record: Json, kind: str, role: Role) -> Iterator[Part]:
    text = text_of(_first(record, ("text", "content", "thinking", "result", "output", "answer", "message")))
    has_failed = record.get("is_error") is True or first_string(record, ("subtype", "status")).startswith("error")
    if kind in _ERRORS or (kind in _ENDS and has_failed):
        error = record.get("error")
        said = [error, dig(error, "message"), dig(error, "data", "message"), record.get("message"), text]
        yield Part("error", next(filter(None, map(string, [*said, record.get("subtype")])), "an error with no message"))
    elif kind in _THOUGHTS or record.get("thought") is True:
        yield Part("thought", text or text_of(record.get("summary")))
    elif kind in _ENDS:
        yield Part("end", text, fields=record)
    elif kind in ("", "text", "input_text", "output_text", "user_prompt") and text:
        yield Part("text", text, role, fields=record)
    elif kind in ("step_finish", "turn_completed"):
        yield Part("end", fields=record)


def _first(fields: Json, names: tuple[str, ...]) -> Any:
    return next((fields[name] for name in names if fields.get(name) is not None), None)

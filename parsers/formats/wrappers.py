"""Results that are JSON around text, and the fields in which a harness says how a call ended. Both go by shape."""

import re
from functools import lru_cache
from typing import Any

from parsers.draft import DraftCall
from parsers.files.body import Body
from parsers.files.json_values import Json, integer, joined_strings, obj, value_in
from parsers.formats import wordings
from parsers.formats.recorded_times import is_a_time, read_time
from parsers.formats.shapes import snake_case

_FIELDS = {
    "code": "(?:exit|return)_?(?:code|status)|exit|rc",
    "text": "stdout|(?:aggregated_|formatted_|combined_)?output|out|content|text|results?|response|message|screen",
    "stderr": "stderr|err",
    "error": "error(?:_message)?",
    "flag": "(?:tool_result_)?is_error|failed",
    "success": "success|ok",
    "status": "(?:execution_)?status",
    "timed_out": "timed_?out",
    "truncated": "(?:is_|was_)?truncated",
    "inner": "(?:tool_result_)?meta(?:data)?|details",
    "aside": "type|id|tool|name|command|cmd|query|cwd|path|pid|signal",
}
_FAILURES = {"error", "errored", "failed", "failure", "timeout", "timed_out"}
_REFUSALS = {"rejected", "denied", "blocked", "declined", "permission_denied"}
_TEXT_KEY = re.compile(r'(?i)(?:stdout|output|out|content|text|results?|response|message|screen|error)": ?')
_MOST_FIELDS = 40
_DEEPEST = 3
_LONGEST_ESCAPE = 6


@lru_cache(maxsize=512)
def _meaning(name: str) -> str:
    plain = snake_case(name)
    if is_a_time(name):
        return "aside"
    return next((meaning for meaning, pattern in _FIELDS.items() if re.fullmatch(pattern, plain)), "")


def _by_meaning(fields: Json) -> Json:
    """The first field of each meaning that has a value. Those of no known meaning are under the empty name."""
    found: Json = {}
    for name, value in fields.items() if len(fields) <= _MOST_FIELDS else ():
        if value is not None and found.get(_meaning(name), "") == "":
            found[_meaning(name)] = value
    if isinstance(inner := found.get("inner"), dict):
        found = {**{_meaning(name): value for name, value in inner.items() if _meaning(name)}, **found}
    return found


def read_fields(call: DraftCall, fields: Json) -> None:
    """Take the exit code, the failure and the time from fields that are known to be the harness's."""
    if not fields:
        return
    read_time(call, fields)
    found = _by_meaning(fields)
    status = found["status"].lower() if isinstance(found.get("status"), str) else ""
    if call.intent.kind == "shell" and (code := integer(found.get("code"))) is not None:
        call.exit_code = code
    # Beside an exit code, `error` is often only what the command wrote to stderr.
    has_an_error = bool(found.get("error")) and call.exit_code is None and found.get("success") is not True
    if has_an_error or status in _FAILURES or found.get("flag") is True or found.get("success") is False:
        call.is_error = True
    if status in _REFUSALS:
        call.is_error = call.refused = True
    if found.get("timed_out") is True or status in ("timeout", "timed_out"):
        call.is_error, call.timed_out_after = True, call.intent.limit
    call.truncated = call.truncated or found.get("truncated") is True


def unwrap_json(call: DraftCall) -> bool:
    """Make the text inside a JSON result the call's output. False where the JSON may be the output itself."""
    if not _TEXT_KEY.search(call.output.edges):
        return False
    value, is_cut = _decoded(call.output.read())
    text = _text_in(call, value, _DEEPEST, is_harness=not _may_be_relayed(call))
    if text is None:
        if call.intent.code is not None and "text" in _by_meaning(obj(value)):
            read_time(call, value)
        return False
    call.output = Body.of(text)
    call.truncated = call.truncated or is_cut
    return True


def text_inside(call: DraftCall) -> str | None:
    """The text in a result that is known to be a wrapper, whatever other fields it has."""
    fields = obj(value_in(call.output.read().encode()))
    known = {name: value for name, value in fields.items() if _meaning(name)}
    return _text_in(call, known, _DEEPEST, is_harness=True)


def _decoded(text: str) -> tuple[Any, bool]:
    """The value, and whether it was cut short. Some harnesses cut a long result in the middle of its first string."""
    value = value_in(text.encode())
    if value is not None or not text.startswith('{"stdout":'):
        return value, False
    closed = (value_in(f'{text[: len(text) - dropped]}"}}'.encode()) for dropped in range(_LONGEST_ESCAPE))
    return next(filter(None, closed), None), True


def _may_be_relayed(call: DraftCall) -> bool:
    """Whether a program, a subagent or a file may have given the JSON."""
    return call.intent.kind in ("shell", "delegate") or call.intent.verbatim or ".json" in call.intent.path


def _text_in(call: DraftCall, value: Any, depth: int, is_harness: bool) -> str | None:
    """`is_harness` says that the value is no program's own, so that a looser shape will do."""
    if isinstance(value, str):
        return value
    if not depth or not value:
        return None
    if isinstance(value, list):
        texts = [_text_in(call, obj(each), depth - 1, is_harness) for each in value]
        return None if None in texts else joined_strings("\n", texts)
    return _text_in_object(call, obj(value), depth, is_harness)


def _text_in_object(call: DraftCall, fields: Json, depth: int, is_harness: bool) -> str | None:
    found = _by_meaning(fields)
    if found.keys().isdisjoint(("text", "stderr", "error")) or not _is_a_wrapper(call, fields, found, is_harness):
        return None
    text = _text_in(call, found.get("text", ""), depth - 1, is_harness=True)
    if text is None:
        return None
    read_fields(call, fields)
    error = found.get("error")
    return joined_strings("\n", [text, found.get("stderr"), obj(error).get("message") or error])


def _is_a_wrapper(call: DraftCall, fields: Json, found: Json, is_harness: bool) -> bool:
    if call.intent.kind in ("shell", "other") and ("code" in found or "stdout" in fields or "screen" in fields):
        return True
    if "" in found:  # Unwrapping would hide some of it, which matters less than that it failed.
        return is_harness and (found.get("success") is False or bool(found.get("error")))
    if is_harness or fields.get("type") == "text":
        return True
    is_flagged = not found.keys().isdisjoint(("flag", "success"))
    echoes_it = any(
        value and value in call.intent.command
        for value in map(fields.get, ("command", "query"))
        if isinstance(value, str)
    )
    is_plain = call.intent.kind == "shell" and not wordings.RELAYS_TEXT.search(call.intent.command)
    return "text" in found and (echoes_it or (is_flagged and is_plain))

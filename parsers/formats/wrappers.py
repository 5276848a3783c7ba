"""Results with the tool's own output inside a wrapper, which is mostly a JSON object."""

from parsers.draft import DraftCall
from parsers.files.body import Body
from parsers.files.json_values import (
    Json,
    decode,
    first_string,
    integer,
    joined_strings,
    millis,
    obj,
    string,
)
from parsers.formats import wordings

_MINI_FIELDS = {"returncode", "output", "output_head", "output_tail", "elided_chars", "warning", "exception_info"}
_MINI_NOT_EXECUTED = "action was not executed"
_CURSOR_REFUSALS = ("rejected", "permissionDenied", "writePermissionDenied")
_CURSOR_FAILURES = ("failure", "error", "timeout", "spawnError", "fileNotFound", *_CURSOR_REFUSALS)


def unwrap(call: DraftCall) -> bool:
    """Take the call's output out of any wrapper. True where that tells all, and the text need not be searched."""
    start = call.output.start
    if not start.startswith("{"):
        _drop_echo(call)
        return False
    if call.tool.endswith("ToolCall"):
        return _from_cursor(call, _object_in(call.output))
    if '"returncode"' in start and call.intent.kind in ("shell", "finish"):
        return _from_mini(call, _object_in(call.output))
    if '"status"' in call.output.edges and '"error"' in call.output.edges:
        return _from_status(call, _object_in(call.output))
    return False


def _drop_echo(call: DraftCall) -> None:
    """Some versions of Codex repeat the command, at any length, before their usual header."""
    if call.intent.kind != "shell":
        return
    text = call.output.read()
    if header := wordings.CHUNK_HEADER.search(text):
        call.output = Body.of(text[header.start() :])


def _object_in(output: Body) -> Json:
    try:
        return obj(decode(output.read().encode())[0])
    except ValueError:
        return {}


def _from_mini(call: DraftCall, result: Json) -> bool:
    if not result.keys() <= _MINI_FIELDS or result.keys().isdisjoint(("output", "output_head")):
        return False
    text = string(result.get("output"))
    if "output_head" in result:
        call.truncated = True
        text = joined_strings("\n[the middle was left out]\n", [result["output_head"], result.get("output_tail")])
    problem = string(result.get("exception_info"))
    if problem == _MINI_NOT_EXECUTED and call.intent.may_finish:
        problem = ""  # The run ends before the result of the call that ends it is kept.
    elif problem:
        call.is_error, call.refused = True, problem == _MINI_NOT_EXECUTED
        if timeout := wordings.MINI_TIMEOUT.search(problem[-100:]):
            call.timed_out_after = float(timeout[1])
    else:
        call.printed_exit_code = integer(result.get("returncode"))
    call.output = Body.of(joined_strings("\n", [text, problem]))
    return True


def _from_cursor(call: DraftCall, result: Json) -> bool:
    verdict = next((name for name in ("success", *_CURSOR_FAILURES) if isinstance(result.get(name), dict)), None)
    if verdict is None:
        return False
    fields = result[verdict]
    call.is_error = call.is_error or verdict != "success"
    call.refused = verdict in _CURSOR_REFUSALS
    call.own_seconds = millis(fields.get("executionTime"))
    if verdict == "timeout":
        call.timed_out_after = millis(fields.get("timeoutMs")) or call.intent.limit
    if call.intent.kind == "shell":
        call.printed_exit_code = integer(fields.get("exitCode"))
    _take_cursors_text(call, fields)
    return True


def _take_cursors_text(call: DraftCall, fields: Json) -> None:
    # What an edit streams may be only the part that changed.
    if isinstance(whole_file := fields.get("afterFullFileContent"), str):
        call.intent = call.intent._replace(content=whole_file)
    if "stdout" in fields or "stderr" in fields:
        call.output = Body.of(joined_strings("\n", [fields.get("stdout"), fields.get("stderr")]))
    elif text := first_string(fields, ("content", "message", "errorMessage", "error", "reason")):
        call.output = Body.of(text)


def _from_status(call: DraftCall, result: Json) -> bool:
    """`{"status": "error", …}`. A server or a file may hold the same words, and then it doesn't name the tool."""
    if result.get("status") != "error":
        return False
    if _relays_text(call) and string(result.get("tool")).lower() != call.tool.lower():
        return False
    call.is_error = True
    problem = string(result.get("error"))
    call.refused = wordings.REFUSED_BY_STATUS.search(problem) is not None
    if call.intent.kind == "shell" and problem:
        call.output = Body.of(problem)  # It may be a command's output, and end with its exit code or its timeout.
        return call.refused
    return True


def _relays_text(call: DraftCall) -> bool:
    intent = call.intent
    if intent.kind == "shell":
        return wordings.RELAYS_TEXT.search(intent.command) is not None
    return intent.kind == "look" and ".json" in intent.path

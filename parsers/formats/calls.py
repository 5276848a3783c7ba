"""Putting an agent's calls, their results and its stop reasons into this model's terms."""

import re
from typing import Any

from parsers.draft import DraftCall
from parsers.files.body import Body
from parsers.files.json_values import Json, string, value_in
from parsers.formats.agents import AGENTS
from parsers.formats.failures import read_failure
from parsers.formats.intents import intent_of
from parsers.formats.outputs import read_code_timeout, read_notes, read_own_time, unwrap
from parsers.formats.shapes import snake_case
from parsers.model import Stop

MAX_ARGUMENT_DEPTH = 100

_SHORTEST_RANDOM_ID = 16
_COUNTED_ID = re.compile(r"[:_-]\d{1,3}\Z")
_WRAPPER_STARTS = ("{", "[{", "[\n", "Command: ")
_STOPS = {reason: stop for agent in AGENTS for reason, stop in agent.stops.items()}
_UNFLAGGED_DELEGATES = {tool for agent in AGENTS for tool in agent.unflagged_delegates}
_STAMPED_AFTER_CALLS_WITH = {name for agent in AGENTS for name in agent.stamped_after_calls_with}


def new_call(call_id: str, tool: str, arguments: Any, agent: str = "") -> DraftCall:
    """A call with no result yet. Its arguments may be an object, or a JSON string of one.

    `agent` is the name that the transcript gives its agent, if it gives one.
    """
    args = _within_depth(_as_object(arguments))
    return DraftCall(call_id, tool, args, intent_of(tool, args, agent))


def is_same_call(earlier: DraftCall, arguments: Any) -> bool:
    """Whether a call with an earlier one's id is that one, logged again.

    Some providers number the calls of each response afresh, so a short id that has had its result may be a new call's.
    """
    is_unique = not earlier.done or (len(earlier.id) >= _SHORTEST_RANDOM_ID and not _COUNTED_ID.search(earlier.id))
    return is_unique and earlier.args == _as_object(arguments)


def record_output(call: DraftCall, output: Body) -> None:
    """Give a call its output, and what the harness wrote there about how it ended."""
    is_repeat = output.digest == call.output.digest and output.size == call.output.size
    call.output = output
    if is_repeat or (output.head.startswith(_WRAPPER_STARTS) and unwrap(call)):
        return
    start, end, kind = call.output.start, call.output.end, call.intent.kind
    if kind == "finish":
        return
    if kind == "shell" or (kind == "other" and call.intent.command):
        read_notes(call, start, end)
        if kind == "other" and call.printed_exit_code is not None:
            call.intent = call.intent._replace(kind="shell")
    elif kind == "edit" and not call.args and start.startswith(("--- ", "diff --git ")):
        call.intent = call.intent._replace(patch=call.output.read(), only_reports=True)
    elif kind != "look":
        read_own_time(call, start)
        if call.intent.runs_code:
            read_code_timeout(call, start, end)
    read_failure(call, start, end)
    if kind == "shell" and not call.args and start.startswith(("Error", "ERROR")):
        call.is_error = call.refused = call.malformed = True


def stop_of(reason: Any) -> Stop:
    if not string(reason):
        return "unrecorded"
    return _STOPS.get(snake_case(reason), "other")


def is_stamped_after(call: DraftCall) -> bool:
    """Whether the ATIF step that holds this call was stamped as its calls ended, rather than as its response did."""
    return not call.args.keys().isdisjoint(_STAMPED_AFTER_CALLS_WITH)


def flags_failed_children(call: DraftCall) -> bool:
    """Whether the call's result in ATIF would be flagged as an error if its subagent had failed."""
    return call.tool not in _UNFLAGGED_DELEGATES


def _as_object(arguments: Any) -> Json:
    if isinstance(arguments, dict):
        return _decoded_values(arguments)
    if not isinstance(arguments, str):
        return {}
    decoded = value_in(arguments.encode())
    return decoded if isinstance(decoded, dict) else {"input": arguments}


def _decoded_values(args: Json) -> Json:
    """Some logs give each value as JSON of its own, so that a path is in quotes."""
    if len(args) < 2 or not any(isinstance(value, str) and value[:1] == '"' for value in args.values()):
        return args
    decoded = {name: value_in(string(value).encode()) for name, value in args.items()}
    return args if None in decoded.values() else decoded


def _within_depth(args: Json) -> Json:
    level = list(args.values())
    for _ in range(MAX_ARGUMENT_DEPTH):
        level = _next_level(level)
        if not level:
            return args
    flat = {name: value for name, value in args.items() if not isinstance(value, dict | list)}
    return {**flat, "left out": f"arguments nested deeper than the limit of {MAX_ARGUMENT_DEPTH} levels"}


def _next_level(values: list[Any]) -> list[Any]:
    inner: list[Any] = []
    for value in values:
        if isinstance(value, dict):
            inner += value.values()
        elif isinstance(value, list):
            inner += value
    return inner

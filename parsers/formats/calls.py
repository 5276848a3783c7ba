"""Putting an agent's calls and stop reasons into this model's terms, by the table of agents."""

import shlex
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import Any

from parsers.draft import DraftCall
from parsers.files.body import Body
from parsers.files.json_values import Json, decode, first_string, number, objects, string
from parsers.formats.agents import AGENTS, Arguments, Names
from parsers.formats.outputs import exit_code_in, is_refusal, timeout_in, wall_time_in
from parsers.intent import Intent
from parsers.model import CallKind, Edit, Stop

MAX_ARGUMENT_DEPTH = 100


def _union(lists: Iterable[Names]) -> Names:
    return tuple(dict.fromkeys(chain.from_iterable(lists)))


_KINDS = {name.lower(): kind for agent in AGENTS for kind, names in agent.tools.items() for name in names}
_EDITORS = {name.lower(): editor for agent in AGENTS for name, editor in agent.editors.items()}
_STOPS = {reason: stop for agent in AGENTS for reason, stop in agent.stops.items()}
_NAMES = Arguments(*map(_union, zip(*(agent.arguments for agent in AGENTS), strict=True)))
_MILLISECOND_TOOLS = _union(agent.millisecond_tools for agent in AGENTS)
_VERBATIM_SHELLS = _union(agent.verbatim_shells for agent in AGENTS)
_VERBATIM_READERS = _union(agent.verbatim_readers for agent in AGENTS)
_UNFLAGGED_DELEGATES = _union(agent.unflagged_delegates for agent in AGENTS)
_STAMPED_AFTER_CALLS_WITH = _union(agent.stamped_after_calls_with for agent in AGENTS)


def new_call(call_id: str, tool: str, arguments: Any) -> DraftCall:
    """A call with no result yet. Its arguments may be an object, or a JSON string of one."""
    args = _within_depth(_as_object(arguments))
    return DraftCall(call_id, tool, args, _intent(tool, args))


def record_output(call: DraftCall, output: Body) -> None:
    """Give a call its output, and what the harness wrote there about how it ended."""
    is_repeat = output.digest == call.output.digest and output.size == call.output.size
    call.output = output
    if is_repeat:
        return
    call.timed_out_after = timeout_in(output)
    call.refused = is_refusal(call)
    if call.refused:
        call.is_error = True
    if call.intent.kind == "shell":
        call.printed_exit_code = exit_code_in(output)
    if (seconds := wall_time_in(output)) is not None:
        call.own_seconds = seconds


def stop_of(reason: Any) -> Stop:
    if not string(reason):
        return "unrecorded"
    return _STOPS.get(reason, "other")


def is_stamped_after(call: DraftCall) -> bool:
    """Whether the ATIF step that holds this call was stamped as its calls ended, rather than as its response did."""
    return not call.args.keys().isdisjoint(_STAMPED_AFTER_CALLS_WITH)


def flags_failed_children(call: DraftCall) -> bool:
    """Whether the call's result in ATIF would be flagged as an error if its subagent had failed."""
    return call.tool not in _UNFLAGGED_DELEGATES


def _intent(tool: str, args: Json) -> Intent:
    names = _names_among(tuple(args))
    manages = any(map(args.get, names.action))
    intent = Intent(_kind(tool, args, manages), _without(args, names.incidental))
    intent.manages = manages
    intent.verbatim = tool in _VERBATIM_SHELLS or (tool in _VERBATIM_READERS and len(args) == 1)
    intent.asks_after_agents = "agent" in tool.lower() or "wait" in tool
    intent.path = first_string(args, names.path)
    intent.searches = bool(names.pattern)
    _add_command(intent, args, names)
    if names.limit_in_seconds or names.limit_in_millis:
        intent.limit = _limit(tool, args, names)
    if intent.kind in ("write", "edit"):
        intent.content = _content(args, names.content)
        intent.edits = _edits(args)
        intent.patch = first_string(args, names.patch)
    elif intent.kind == "finish":
        intent.last_words = first_string(args, names.last_words)
    _add_delegation(intent, args, names)
    return intent


def _add_command(intent: Intent, args: Json, names: Arguments) -> None:
    intent.command = _command(args, names.command + names.keys + names.stdin)
    if names.cwd:
        intent.cwd = first_string(args, names.cwd)
    if names.keys:
        intent.keys = first_string(args, names.keys)
        intent.typed = True
    intent.sends_input = bool(names.keys or names.stdin)


def _add_delegation(intent: Intent, args: Json, names: Arguments) -> None:
    """For a call of any kind, since an unknown tool may start a subagent too."""
    if names.role or names.task or names.description or names.series:
        intent.role = first_string(args, names.role)
        intent.task = first_string(args, names.task + names.description)
        intent.description = first_string(args, names.description)
        intent.in_series = bool(names.series)


@lru_cache(maxsize=256)  # A transcript's calls have only a few sets of argument names.
def _names_among(given: Names) -> Arguments:
    """For each meaning, those of the given names that have it, in the table's order."""
    by_meaning = [tuple(name for name in known if name in given) for known in _NAMES]
    return Arguments(*by_meaning)


def _kind(tool: str, args: Json, manages: bool) -> CallKind:
    name = tool.lower()
    if editor := _EDITORS.get(name):
        return editor.kinds.get(string(args.get(editor.argument)), "edit")
    kind = _KINDS.get(name, "other")
    if kind == "delegate" and manages:
        return "other"
    return kind


def _without(args: Json, names: Names) -> Json:
    if not names:
        return args
    return {name: value for name, value in args.items() if name not in names}


def _command(args: Json, names: Names) -> str:
    for name in names:
        value = args.get(name)
        if isinstance(value, list):
            return shlex.join(map(string, value))
        if isinstance(value, str):
            return value
    return ""


def _limit(tool: str, args: Json, names: Arguments) -> float | None:
    """The time limit in seconds."""
    if in_millis := _first_number(args, names.limit_in_millis):
        return in_millis / 1000
    limit = _first_number(args, names.limit_in_seconds)
    if limit and tool in _MILLISECOND_TOOLS:
        return limit / 1000
    return limit


def _first_number(args: Json, names: Names) -> float | None:
    for name in names:
        if value := number(args[name]):
            return value
    return None


def _content(args: Json, names: Names) -> str | None:
    for name in names:
        if isinstance(value := args.get(name), str):
            return value
    return None


def _edits(args: Json) -> tuple[Edit, ...]:
    """The edits in a list of them, and the one that the arguments themselves may be."""
    candidates = []
    for name in _NAMES.edits:
        candidates += objects(args.get(name))
    edits = []
    for fields in [*candidates, args]:
        if old := first_string(fields, _NAMES.old_text):
            everywhere = any(fields.get(name) is True for name in _NAMES.everywhere)
            edits.append(Edit(old, first_string(fields, _NAMES.new_text), everywhere))
    return tuple(edits)


def _as_object(arguments: Any) -> Json:
    if isinstance(arguments, dict):
        return arguments
    if not isinstance(arguments, str):
        return {}
    try:
        decoded, _ = decode(arguments.encode())
    except ValueError:
        decoded = None
    return decoded if isinstance(decoded, dict) else {"input": arguments}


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

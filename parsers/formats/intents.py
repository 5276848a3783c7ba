"""What a call asks for, read from its tool's name and its arguments by the table of agents."""

import re
import shlex
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any

from parsers.files.json_values import Json, first_string, number, objects, string, value_in
from parsers.formats import wordings
from parsers.formats.agents import AGENTS, Arguments, Names
from parsers.intent import Intent, cell_handle
from parsers.model import CallKind, Edit
from parsers.shell.script import parse_script
from parsers.shell.words import is_literal

_EDITOR = "str_replace_editor"
_EDITOR_OPTIONS = ("--file_text", "--old_str", "--new_str", "--view_range", "--insert_line")
_VIEWERS = ("open", "goto", "scroll_up", "scroll_down", "filemap")
_SEARCHES = ("search_dir", "search_file", "find_file")


def _union(lists: Iterable[Names]) -> Names:
    return tuple(dict.fromkeys(chain.from_iterable(lists)))


_KINDS = {name.lower(): kind for agent in AGENTS for kind, names in agent.tools.items() for name in names}
_EDITORS = {name.lower(): editor for agent in AGENTS for name, editor in agent.editors.items()}
_NAMES = Arguments(*map(_union, zip(*(agent.arguments for agent in AGENTS), strict=True)))
_MILLISECOND_TOOLS = _union(agent.millisecond_tools for agent in AGENTS)
_MILLISECOND_AGENTS = _union(agent.counts_milliseconds_as for agent in AGENTS)
_VERBATIM_SHELLS = _union(agent.verbatim_shells for agent in AGENTS)
_VERBATIM_READERS = _union(agent.verbatim_readers for agent in AGENTS)
_NOTE_TOOLS = _union(agent.note_tools for agent in AGENTS)
_STOPPING_TOOLS = _union(agent.stopping_tools for agent in AGENTS)
_STOPPING_ACTIONS = _union(agent.stopping_actions for agent in AGENTS)

_SCRIPT_TOOL = "exec"
_ACTION_TOOL = "swe_agent_action"
_FINISHING_MARK = "_FINAL_OUTPUT"


def intent_of(tool: str, args: Json, agent: str) -> Intent:
    """`agent` is the agent's own name, or empty."""
    intent = _from_arguments(tool, args, agent)
    if intent.kind != "shell":
        return intent
    if tool == _SCRIPT_TOOL and not intent.command and (script := first_string(args, _NAMES.script)):
        from parsers.formats.code_mode import intent_of_script  # Most trials have no need of it.

        return intent_of_script(script, args)
    if tool == _ACTION_TOOL and (meant := _as_tool_call(intent.command)):
        return _from_arguments(*meant, agent)
    if _FINISHING_MARK in intent.command:  # mini-swe-agent's. A command that does other work as well stays one.
        only_finishes = wordings.ONLY_FINISHES.search(intent.command.strip())
        return intent._replace(kind="finish" if only_finishes else "shell", may_finish=True)
    return intent


def _from_arguments(tool: str, args: Json, agent: str) -> Intent:
    """A call of any kind has its role and task read, since an unknown tool may start a subagent too."""
    names = _names_among(tuple(args))
    manages = any(map(args.get, names.action))
    kind = _kind(tool, args, manages)
    changes_a_file = kind in ("write", "edit")
    intent = Intent(
        kind,
        request=_without(args, names.incidental),
        command=_command(args, names.command + names.keys + names.stdin),
        keys=first_string(args, names.keys),
        typed=bool(names.keys),
        sends_input=_sends_input(args, names),
        cwd=first_string(args, names.cwd),
        limit=_limit(args, names, in_millis=tool in _MILLISECOND_TOOLS or agent in _MILLISECOND_AGENTS),
        path=first_string(args, names.path),
        searches=bool(names.pattern),
        verbatim=tool in _VERBATIM_SHELLS or (tool in _VERBATIM_READERS and len(args) == 1),
        content=_content(args, names.content) if changes_a_file else None,
        edits=_edits(args) if changes_a_file else (),
        patch=first_string(args, names.patch) if changes_a_file else "",
        role=first_string(args, names.role),
        task=first_string(args, names.task + names.description),
        description=first_string(args, names.description),
        in_series=bool(names.series),
        manages=manages,
        asks_after_agents="agent" in tool.lower() or "wait" in tool,
        keeps_notes=kind == "other" and tool in _NOTE_TOOLS,
        last_words=first_string(args, names.last_words) if kind == "finish" else "",
    )
    if kind in ("shell", "other") and (names.handle or names.cell) and not names.command:
        return _as_poll(intent, tool, args, names)
    return intent


def _sends_input(args: Json, names: Arguments) -> bool:
    if names.is_input:
        return any(args[name] in (True, "true") for name in names.is_input)
    return bool(names.keys or names.stdin)


def _as_poll(intent: Intent, tool: str, args: Json, names: Arguments) -> Intent:
    """For a call that gives an id, and starts nothing of its own."""
    given = args[(names.handle or names.cell)[0]]
    if not isinstance(given, str | int):
        return intent
    if names.poll_input and not names.stdin:
        # Some models give every argument, and leave those that they don't mean empty.
        sent = _command(args, tuple(filter(args.get, names.poll_input)))
        intent = intent._replace(command=sent, sends_input=bool(sent))
    handle = str(given) if names.handle else cell_handle(str(given))
    return intent._replace(handle=handle, stops=_stops(tool, args, names))


def _stops(tool: str, args: Json, names: Arguments) -> bool:
    if tool in _STOPPING_TOOLS or first_string(args, names.action) in _STOPPING_ACTIONS:
        return True
    return any(args[name] is True for name in names.terminate)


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


def _limit(args: Json, names: Arguments, in_millis: bool) -> float | None:
    """The time limit in seconds."""
    for name in names.limit_in_millis + names.limit_in_seconds:
        if limit := number(args[name]):
            return limit / 1000 if in_millis or name in names.limit_in_millis else limit
    return None


def _content(args: Json, names: Names) -> str | None:
    return next((args[name] for name in names if isinstance(args[name], str)), None)


def _edits(args: Json) -> tuple[Edit, ...]:
    """The edits in a list of them, and the one that the arguments themselves may be."""
    candidates = []
    for name in _NAMES.edits:
        candidates += _listed_edits(args.get(name))
    edits = []
    for fields in [*candidates, args]:
        if old := first_string(fields, _NAMES.old_text):
            everywhere = any(fields.get(name) is True for name in _NAMES.everywhere)
            edits.append(Edit(old, first_string(fields, _NAMES.new_text), everywhere))
    return tuple(edits)


def _listed_edits(value: Any) -> list[Json]:
    """Harnesses also take the list as a JSON string, or a lone edit in its place."""
    if isinstance(value, str):
        value = value_in(value.encode())
    return [value] if isinstance(value, dict) else objects(value)


def _as_tool_call(action: str) -> tuple[str, Json] | None:
    """SWE-agent records its own tools as command lines. How other agents would ask for the same, unless by a shell."""
    name, *rest = re.split(r"\s+", action.strip(), maxsplit=1)
    if name == "submit":
        return "submit", {}
    if name in ("edit", "insert"):  # They change whichever file is open.
        return "edit", {"action text": rest}
    if name not in (_EDITOR, "create", *_VIEWERS, *_SEARCHES):
        return None
    commands = parse_script(action).commands
    if len(commands) != 1:
        return None
    words = list(commands[0].argv[1:])
    if name == _EDITOR:
        return _EDITOR, _editor_arguments(words)
    if name in _SEARCHES:
        return "search", {"pattern": " ".join(words)}
    if name == "create":  # Its text comes from the edits that follow, so the file's is not known.
        return "edit", dict(zip(["path"], words, strict=False))
    return "view", {"viewer": name, "at": words}


def _editor_arguments(words: list[str]) -> Json:
    arguments: Json = dict(zip(("command", "path"), words, strict=False))
    if not all(map(is_literal, words)):
        return arguments
    for option, value in pairwise(words[2:]):
        if option in _EDITOR_OPTIONS:
            arguments[option.removeprefix("--")] = value
    return arguments

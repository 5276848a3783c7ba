"""What a call asks for, read from the shape of its arguments and from its tool's name."""

import re
import shlex
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any

from parsers.files.json_values import Json, first_string, number, objects, string, value_in
from parsers.formats import shapes, wordings
from parsers.formats.agents import AGENTS, Arguments, Names
from parsers.intent import Intent, cell_handle
from parsers.model import CallKind, Edit
from parsers.shell.patches import edits_in_blocks, edits_in_hunks
from parsers.shell.script import parse_script
from parsers.shell.words import is_literal

_EDITOR = "str_replace_editor"
_EDITOR_OPTIONS = ("--file_text", "--old_str", "--new_str", "--view_range", "--insert_line")
_VIEWERS = ("open", "goto", "scroll_up", "scroll_down", "filemap")
_SEARCHES = ("search_dir", "search_file", "find_file")


def _union(lists: Iterable[Names]) -> Names:
    return tuple(dict.fromkeys(chain.from_iterable(lists)))


_KINDS = {name.lower(): kind for agent in AGENTS for kind, names in agent.tools.items() for name in names}
_NAMES = Arguments(*map(_union, zip(*(agent.arguments for agent in AGENTS), strict=True)))
_MILLISECOND_TOOLS = _union(agent.millisecond_tools for agent in AGENTS)
_SECOND_TOOLS = _union(agent.second_tools for agent in AGENTS)
_MILLISECOND_AGENTS = _union(agent.counts_milliseconds_as for agent in AGENTS)
_VERBATIM_SHELLS = _union(agent.verbatim_shells for agent in AGENTS)
_VERBATIM_READERS = _union(agent.verbatim_readers for agent in AGENTS)
_NOTE_TOOLS = _union(agent.note_tools for agent in AGENTS)
_STOPPING_TOOLS = _union(agent.stopping_tools for agent in AGENTS)
_STOPPING_ACTIONS = _union(agent.stopping_actions for agent in AGENTS)

_SCRIPT_TOOL = "exec"
_ACTION_TOOL = "swe_agent_action"
_FINISHING_MARK = "_FINAL_OUTPUT"
_LONGEST_LIMIT_IN_SECONDS = 20_000
"""A larger limit with no unit is in milliseconds."""
_ENVELOPES = {"payload", "params", "parameters", "args", "arguments", "input"}
_LONE_TEXTS = ("value", "input", "script", "line", "code", "src", "raw")
"""Where a shell's command may be, if no argument is named as one."""


def intent_of(tool: str, args: Json, agent: str) -> Intent:
    """`agent` is the agent's own name, or empty."""
    intent = _from_arguments(tool, args, agent)
    if intent.kind == "other" and (inner := _dispatched(args)):
        meant_intent = _from_arguments(*inner, agent)
        intent = meant_intent if meant_intent.kind in ("shell", "look", "write", "edit") else intent
    if intent.kind != "shell":
        return intent
    if tool == _SCRIPT_TOOL and not intent.command and (script := first_string(args, _NAMES.script)):
        from parsers.formats.code_mode import intent_of_script  # Most trials have no need of it.

        return intent_of_script(script, args)._replace(limit=intent.limit)
    if tool == _ACTION_TOOL and (meant := _as_tool_call(intent.command)):
        return _from_arguments(*meant, agent)
    if _FINISHING_MARK in intent.command:  # mini-swe-agent's. A command that does other work as well stays one.
        only_finishes = wordings.ONLY_FINISHES.search(intent.command.strip())
        return intent._replace(kind="finish" if only_finishes else "shell", may_finish=True)
    return intent


def _dispatched(args: Json) -> tuple[str, Json] | None:
    """One tool may stand for many, and take the name of one beside that one's arguments."""
    match list(args.values()):
        case [str(name), dict(inner)] | [dict(inner), str(name)] if name.isidentifier() and args.keys() & _ENVELOPES:
            return name, inner
    return None


def _from_arguments(tool: str, args: Json, agent: str) -> Intent:
    """A call of any kind has its role and task read, since an unknown tool may start a subagent too."""
    names = _names_among(tuple(args))
    manages = any(map(args.get, names.action))
    kind = _kind(tool, args, names, manages)
    intent = Intent(
        kind,
        request=_without(args, names.incidental),
        command=_command(args, names.command + names.keys + names.stdin) or _lone_command(tool, kind, args),
        code=shapes.code_in(tool, args, names) if kind == "other" else None,
        keys=first_string(args, names.keys),
        typed=bool(names.keys),
        sends_input=_sends_input(args, names),
        cwd=first_string(args, names.cwd),
        limit=_limit(args, names, tool, agent),
        path=first_string(args, names.path),
        searches=bool(names.pattern) and kind not in ("write", "edit"),
        verbatim=tool in _VERBATIM_SHELLS or (tool in _VERBATIM_READERS and len(args) == 1),
        role=first_string(args, names.role),
        task=first_string(args, names.task + names.description),
        description=first_string(args, names.description),
        in_series=bool(names.series),
        manages=manages,
        asks_after_agents="agent" in tool.lower() or "wait" in tool,
        keeps_notes=kind == "other" and tool in _NOTE_TOOLS,
        only_reads=kind == "other" and shapes.only_reads(tool, names),
        last_words=last_words_in(args) if kind == "finish" else "",
    )
    if kind in ("write", "edit"):
        return _as_change(intent, tool, args, names)
    if kind in ("shell", "other") and (names.handle or names.cell) and not names.command:
        return _as_poll(intent, tool, args, names)
    return intent


def last_words_in(args: Json) -> str:
    """The answer in a finishing call: the argument that is named as one, or else the longest in prose."""
    prose = (value for value in args.values() if isinstance(value, str) and " " in value)
    return first_string(args, _names_among(tuple(args)).last_words) or max(prose, key=len, default="")


def _as_change(intent: Intent, tool: str, args: Json, names: Arguments) -> Intent:
    """Text for a part of a file is not the file's whole text, whatever the tool is called."""
    content = _content(args, names.content)
    patch = shapes.patch_among(args) or first_string(args, names.patch)
    edits = _edits(args, names)
    if not edits and intent.kind == "edit":
        text = patch or content or ""
        edits = edits_in_blocks(text) or (edits_in_hunks(text) if text.startswith("@@") else ())
    is_for_a_part = any(args[name] is not None for name in names.place)
    kind = "edit" if edits or is_for_a_part else intent.kind
    return intent._replace(
        kind=kind, content=content, appends=shapes.appends(tool, args, names), edits=edits, patch=patch
    )


def _lone_command(tool: str, kind: CallKind, args: Json) -> str:
    """Arguments that were not valid JSON are kept under such names too."""
    text = first_string(args, _LONE_TEXTS) if kind == "shell" and tool != _SCRIPT_TOOL else ""
    return "" if text.startswith(('{"', "{'")) else text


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
    """For each meaning, those of the given names that have it: first by the table, and then by their shape."""
    by_meaning = []
    for meaning, known in zip(Arguments._fields, _NAMES, strict=True):
        by_shape = sorted(name for name in given if name not in known and shapes.has_meaning(name, meaning))
        by_meaning.append((*(name for name in known if name in given), *by_shape))
    return Arguments(*by_meaning)


def _kind(tool: str, args: Json, names: Arguments, manages: bool) -> CallKind:
    kind = _KINDS.get(tool.lower()) or shapes.kind_by_name(tool)
    if (kind == "delegate" and manages) or tool in _NOTE_TOOLS:
        return "other"
    if kind in ("other", "edit", "write") and (job := shapes.job_on_a_file(args, names)):
        return job
    if kind == "other":
        return shapes.kind_by_arguments(tool, args, names)
    if kind == "shell" and shapes.snake_case(tool) == "execute" and args and not names.command:
        return "other"  # It may run code or SQL.
    return kind


def _without(args: Json, names: Names) -> Json:
    if not names:
        return args
    return {name: value for name, value in args.items() if name not in names} or args


def _command(args: Json, names: Names) -> str:
    for name in names:
        value = args.get(name)
        if isinstance(value, list) and name.lower().endswith("s"):
            return "\n".join(map(_listed_command, value))
        if isinstance(value, list):
            return shlex.join(map(string, value))
        if isinstance(value, str):
            return value
    return ""


def _listed_command(value: Any) -> str:
    if not isinstance(value, dict):
        return string(value)
    words = value.get("args")
    command = first_string(value, _names_among(tuple(value)).command)
    return f"{command} {shlex.join(map(string, words))}" if isinstance(words, list) else command


def _limit(args: Json, names: Arguments, tool: str, agent: str) -> float | None:
    """The time limit in seconds."""
    in_millis = tool in _MILLISECOND_TOOLS or agent in _MILLISECOND_AGENTS
    for name in names.limit_in_millis + names.limit_in_seconds:
        if limit := number(args[name]):
            is_millis = (
                in_millis
                or name in names.limit_in_millis
                or (limit > _LONGEST_LIMIT_IN_SECONDS and tool not in _SECOND_TOOLS)
            )
            return limit / 1000 if is_millis else limit
    return None


def _content(args: Json, names: Names) -> str | None:
    return next((args[name] for name in names if isinstance(args[name], str)), None)


def _edits(args: Json, names: Arguments) -> tuple[Edit, ...]:
    """The edits in a list of them, and the one that the arguments themselves may be. Nothing, if one is unclear."""
    listed = [fields for name in {*names.edits, *({"edit"} & args.keys())} for fields in _listed_edits(args[name])]
    edits = list(map(_edit, listed))
    if first_string(args, names.old_text):
        edits.append(_edit(args))
    return () if None in edits else tuple(filter(None, edits))


def _edit(fields: Json) -> Edit | None:
    """An edit with no new text deletes the old, unless the text may be under a name that we don't know."""
    names = _names_among(tuple(fields))
    old = first_string(fields, names.old_text)
    others = fields.keys() - {*names.old_text, *names.path, *names.command, *names.incidental}
    if not old or (not names.new_text and any(isinstance(fields[name], str) for name in others)):
        return None
    if any("regex" in name.lower() and fields[name] for name in others):
        return None
    return Edit(old, first_string(fields, names.new_text), any(fields[name] is True for name in names.everywhere))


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

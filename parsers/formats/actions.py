"""SWE-agent records every action as a command line, those of its own tools included."""

import re
from itertools import pairwise

from parsers.files.json_values import Json
from parsers.shell.script import parse_script
from parsers.shell.words import is_literal

_EDITOR = "str_replace_editor"
_EDITOR_OPTIONS = ("--file_text", "--old_str", "--new_str", "--view_range", "--insert_line")
_VIEWERS = ("open", "goto", "scroll_up", "scroll_down", "filemap")
_SEARCHES = ("search_dir", "search_file", "find_file")


def as_tool_call(action: str) -> tuple[str, Json] | None:
    """The tool and arguments by which other agents would ask for the same. None for a shell command."""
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

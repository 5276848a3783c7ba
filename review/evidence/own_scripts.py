"""The scripts that the agent wrote."""

import re
from functools import cached_property

from parsers.model import Call
from parsers.shell.changes import Change, changes_in, requested_changes

_SCRIPT = re.compile(r"\.(?:py|sh|bash|js|mjs|rb|pl|R)\b")
_COMMENT = re.compile(r"^[ \t]*# .*", re.M)
_MOST_READ = 20_000


class OwnScripts:
    """The calls are parsed only once a script is asked for."""

    def __init__(self, calls: tuple[Call, ...]) -> None:
        self._calls = calls
        self._texts: dict[str, str] = {}

    def text_of(self, name: str) -> str:
        """All that was written into the files of this name, less comments. Empty where the agent wrote none."""
        if name not in self._texts:
            self._texts[name] = _COMMENT.sub("", "\n".join(self._written.get(name, []))[-_MOST_READ:])
        return self._texts[name]

    @cached_property
    def _written(self) -> dict[str, list[str]]:
        pieces: dict[str, list[str]] = {}
        for call in self._calls:
            for change in _changes_to_scripts(call):
                written = pieces.setdefault(change.name, [])
                written.append(change.text)
                written.extend(edit.new for edit in change.edits)
        return pieces


def _changes_to_scripts(call: Call) -> list[Change]:
    """Those made by a file tool or by a here-document. Other commands are left unparsed."""
    if call.kind in ("write", "edit"):
        changes = requested_changes(call)
    elif "<<" in call.command and _SCRIPT.search(call.command):
        changes = changes_in(call)
    else:
        return []
    return [change for change in changes if _SCRIPT.search(change.name)]

"""Which call wrote one line of a file."""

import difflib

from parsers.model import Call
from review.files.replay import READ_BACK, File, Version

_MOST_VERSIONS = 200
_MOST_COMPARED = 5000


def author_of(file: File, line: int, source: str = "") -> Call | None:
    """None where the transcript doesn't show it. `source` is the line's text, where a traceback quotes it."""
    lines = (file.text or "").split("\n")
    if file.is_recovered and 1 <= line <= len(lines) and source in lines[line - 1]:
        return _by_number(file.versions[-_MOST_VERSIONS:], line - 1)
    return _by_text(file.versions, source) if source else None


def _by_number(versions: list[Version], index: int) -> Call | None:
    """Follow the line back through the edits that left it alone."""
    for place in reversed(range(len(versions))):
        version = versions[place]
        if version.text is None or version.how == READ_BACK:
            return None
        if not version.keeps_lines:
            return version.call
        before = versions[place - 1].text if place else None
        if before is None:
            return None
        earlier = _index_before(before.split("\n"), version.text.split("\n"), index)
        if earlier is None:
            return version.call
        index = earlier
    return None


def _index_before(old: list[str], new: list[str], index: int) -> int | None:
    """Where a line of the new text was in the old. None for a line that is new."""
    if max(len(old), len(new)) > _MOST_COMPARED:
        return old.index(new[index]) if new[index] in old else None
    for old_start, new_start, size in difflib.SequenceMatcher(None, old, new).get_matching_blocks():
        if new_start <= index < new_start + size:
            return old_start + index - new_start
    return None


def _by_text(versions: list[Version], source: str) -> Call | None:
    """The file's last text is not known, but a call may still be seen to put that very line in."""
    for version in reversed(versions):
        if any(source in edit.new and source not in edit.old for edit in version.edits):
            return version.call
        if version.is_whole_write:
            return version.call if source in (version.text or "") else None
    return None

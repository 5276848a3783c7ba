"""From a file that a failure names to the call that wrote it, or that wrote one of its lines."""

import difflib
import posixpath
import re
from typing import Literal, NamedTuple

from parsers.model import Call
from parsers.testrun import Frame
from review.facts.activity import has_name
from review.facts.checks import is_code
from review.facts.replay import READ_BACK, File, Version
from review.facts.workspace import Workspace

Relation = Literal[
    "",
    "wrote-line",
    "wrote",
    "may-have-written",
    "started",
    "too-late",
    "deleted",
    "elsewhere",
    "named",
    "unnamed",
    "unseen",
    "changed-database",
]

_CHANGES_A_DATABASE = re.compile(
    r"(?i)\b(?:(?:create|drop|alter) (?:unique )?(?:index|table|view)|insert into|delete from|update \w+ set|vacuum)\b"
    r"|\banalyze;"
)
_ON_A_DATABASE = re.compile(r"\b(?:sqlite3|psql|mysql|duckdb)\b(?! +/tmp/| +:memory:)")
_MOST_VERSIONS = 200
_MOST_COMPARED = 5000


class Link(NamedTuple):
    relation: Relation = ""
    """What the call did to the file. With `unnamed`, no call names it; with `unseen`, some calls are out of sight."""
    path: str = ""
    call: Call | None = None
    line: int | None = None
    other_path: str = ""
    """With `elsewhere`, the file of the same name that the call wrote."""
    is_named: bool = True
    """False where the failure names no file, and this is the one that the instruction asks for."""
    is_the_last: bool = True
    """False where a later call ran something that may have written it again."""

    @property
    def is_by_a_run(self) -> bool:
        """The call ran something that writes the file, and the write itself is not seen."""
        return self.relation in ("may-have-written", "started")


def link_to(workspace: Workspace, path: str, frame: Frame | None = None) -> Link:
    file = workspace.history(path)
    line = frame.line if frame else None
    if frame and (author := _author_of(file, frame.line, frame.source)):
        return Link("wrote-line", path, author, line)
    link = _last_write(file, path) or _last_mention(workspace, path)
    return link._replace(line=line, is_the_last=not _may_be_written_again(link, workspace))


def _may_be_written_again(link: Link, workspace: Workspace) -> bool:
    """What a program wrote, any later run may write. So may a script of the agent's that is given a file of data."""
    if link.relation != "wrote" or link.call is None:
        return False
    later = [each for each in workspace.recent if workspace.timeline.is_after(each.call, link.call)]
    if is_code(workspace.history(link.path).versions[-1].how):
        return any(each.tryouts for each in later)
    name = posixpath.basename(link.path)
    given = [each for each in later if has_name(each.call.command, name)] if not is_code(name) else []
    return any(workspace.namesakes(script) for each in given for script in each.files - {name})


def link_to_missing(workspace: Workspace, path: str) -> Link:
    file = workspace.history(path)
    if file.deleted_by:
        return Link("deleted", path, file.deleted_by)
    if written := _last_write(file, path):
        return written
    asked = workspace.instruction.asked_for
    for other_path, other in reversed(workspace.namesakes(path).items()):
        if other.is_recovered and other_path not in asked:
            return Link("elsewhere", path, other.last_change, other_path=other_path)
    return _last_mention(workspace, path)


def link_to_database_change(workspace: Workspace) -> Link:
    """The first, since undoing a change seldom gives the same bytes back."""
    for call in workspace.trial.calls:
        if _ON_A_DATABASE.search(call.command) and _CHANGES_A_DATABASE.search(call.command) and not call.failed:
            return Link("changed-database", call=call)
    return Link()


def _last_write(file: File, path: str) -> Link | None:
    writes = [version for version in file.versions if version.how != READ_BACK]
    if not writes:
        return None
    last = writes[-1]
    if last.call.too_late:
        return Link("too-late", path, last.call)
    if last.certain:
        return Link("wrote", path, last.call)
    went_on = last.call.process.still_running or last.call.process.background
    return Link("started" if went_on else "may-have-written", path, last.call)


def _last_mention(workspace: Workspace, path: str) -> Link:
    if workspace.mentions(posixpath.basename(path)):
        in_full = workspace.mentions(path)
        return Link("named" if workspace.shows_no_write(path) else "", path, in_full[-1] if in_full else None)
    if workspace.trial.children and workspace.timeline.out_of_sight:
        return Link("unseen", path)
    return Link("unnamed" if workspace.shows_no_write(path) else "", path)


def _author_of(file: File, line: int, source: str = "") -> Call | None:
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

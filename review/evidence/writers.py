"""From a file that a failure names to the call that wrote it."""

import posixpath
import re
from typing import Literal, NamedTuple

from parsers.harbor.traces import Frame
from parsers.model import Call
from review.evidence.checks import hides_calls
from review.evidence.context import Context
from review.files.authors import author_of
from review.files.replay import READ_BACK, File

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

    @property
    def is_by_a_run(self) -> bool:
        """The call ran something that writes the file, and the write itself is not seen."""
        return self.relation in ("may-have-written", "started")


def link_to(context: Context, path: str, frame: Frame | None = None) -> Link:
    file = context.history(path)
    line = frame.line if frame else None
    if frame and (author := author_of(file, frame.line, frame.source)):
        return Link("wrote-line", path, author, line)
    return (_last_write(file, path) or _last_mention(context, path))._replace(line=line)


def link_to_missing(context: Context, path: str) -> Link:
    file = context.history(path)
    if file.deleted_by:
        return Link("deleted", path, file.deleted_by)
    if written := _last_write(file, path):
        return written
    for other_path, other in reversed(context.namesakes(path).items()):
        if other.is_recovered:
            return Link("elsewhere", path, other.last_change, other_path=other_path)
    return _last_mention(context, path)


def link_to_database_change(context: Context) -> Link:
    """The first, since undoing a change seldom gives the same bytes back."""
    for call in context.trial.calls:
        if _ON_A_DATABASE.search(call.command) and _CHANGES_A_DATABASE.search(call.command) and not call.failed:
            return Link("changed-database", call=call)
    return Link()


def last_whole_write(file: File) -> Call | None:
    return next((version.call for version in reversed(file.versions) if version.is_whole_write), None)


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


def _last_mention(context: Context, path: str) -> Link:
    if mentions := context.mentions(posixpath.basename(path)):
        return Link("named", path, mentions[-1])
    return Link("unseen" if hides_calls(context) else "unnamed", path)

"""Recovering the submitted SQL by replaying what the agent did to its files."""

import posixpath
import re
from collections.abc import Iterator, Reversible
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from parsers.files.text import MB, InputError, read_text
from parsers.model import Call, Trial
from parsers.shell.changes import Change, Edit, changes_by_python, changes_in, resolve, was_refused
from parsers.shell.programs import files_named, work_in
from parsers.shell.script import parse_script
from parsers.shell.words import is_literal

MAX_SQL = MB

_RECENT = 50
_SQL_PATH = re.compile(r"(?<![\w./~-])[\w./~-]{1,200}\.sql\b", re.I)
_ASKS_FOR = re.compile(
    r"\b(?:sav|writ|stor|put|plac|submit|creat|output|produc|deliver|overwrit|replac)\w*|\b(?:solution|answer)\b", re.I
)
_LOOKS_LIKE_SQL = re.compile(r"\bselect\b", re.I)


class Version(NamedTuple):
    call: Call
    text: str
    how: str


class Submission(NamedTuple):
    path: str
    text: str | None
    """None where the agent wrote the file in a way that can't be replayed."""
    origin: str
    versions: tuple[Version, ...] = ()
    last_change: Call | None = None
    stale: str = ""
    """Why the text may not be what was submitted."""
    others: tuple[str, ...] = ()
    """The other SQL files that the agent left."""

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)


@dataclass(slots=True)
class _File:
    text: str | None = None
    versions: list[Version] = field(default_factory=list)
    last_change: Call | None = None
    stale: str = ""
    deleted: bool = False


def recover(trial: Trial, instruction: str, choice: str = "") -> Submission | None:
    """The submission: the reviewer's `choice`, else the file that the instruction asks for, else the last one."""
    files = _replay(trial.calls)
    left = [path for path, file in files.items() if file.last_change and _is_sql(path) and not file.deleted]
    artifacts = [path for path in trial.artifacts if _is_sql(path.name)]
    left += [name for name in dict.fromkeys(path.name for path in artifacts) if not _matching(name, left)]
    asked = _asked_for(instruction)
    named = [path for wanted in [choice] * bool(choice) + asked for path in _matching(wanted, left)]
    guessed = [path for path in left if path not in files or _LOOKS_LIKE_SQL.search(files[path].text or "")]
    guessed.sort(key=lambda path: not path.startswith("/tmp/"))
    if not (named or guessed):
        return None
    path = named[0] if named else guessed[-1]
    file = files.get(path, _File())
    origin = f"replayed from {_calls_of(file)}" if file.versions else "not recovered"
    doubt = ""
    if not named and asked:
        doubt = f"The instruction asks for {asked[0]}, which no call is seen to write: this may be a scratch file."
    stale = " ".join(filter(None, (doubt, file.stale)))
    others = tuple(other for other in left if other != path)
    found = Submission(path, file.text, origin, tuple(file.versions), file.last_change, stale, others)
    return _from_artifact(found, artifacts, doubt)


def squeezed(sql: str) -> str:
    """SQL without its case, spacing or semicolons, for finding a file's text inside a command."""
    return re.sub(r"[\s;]+", "", sql.lower())


def _from_artifact(found: Submission, artifacts: list[Path], doubt: str) -> Submission:
    copies = [path for path in artifacts if path.name == found.name]
    if not copies:
        return found
    try:
        text = read_text(max(reversed(copies), key=lambda path: path.as_posix().endswith(found.path)), MAX_SQL)
    except InputError as error:
        return found._replace(stale=f"{found.stale} The collected artifact was not used: {error}.".strip())
    return found._replace(text=text, origin="the collected artifact", stale=doubt)


def _recent(names: Reversible[str]) -> list[str]:
    return list(islice(reversed(names), _RECENT))[::-1]


def _is_sql(path: str) -> bool:
    return path.lower().endswith(".sql") and is_literal(path)


def _calls_of(file: _File) -> str:
    last_whole = max((i for i, version in enumerate(file.versions) if version.how != "edit"), default=0)
    return ", ".join(f"call {version.call.n} ({version.how})" for version in file.versions[last_whole:][-6:])


def _matching(wanted: str, paths: list[str]) -> list[str]:
    """The paths that may be the wanted file. A relative path's folder is not known."""
    wanted = posixpath.normpath(wanted)
    same = [path for path in paths if path == wanted]
    return same or [path for path in reversed(paths) if path.endswith("/" + wanted) or wanted.endswith("/" + path)]


def _asked_for(instruction: str) -> list[str]:
    """The SQL files that the instruction names, those after a word such as "save" first."""
    outputs, mentioned = list[str](), list[str]()
    for found in _SQL_PATH.finditer(instruction):
        clause = re.split(r"[.!?]\s|\.sql|\n\n", instruction[max(found.start() - 120, 0) : found.start()])[-1]
        given = (
            re.search(r"\b(?:given|stored|saved|located|written)(?: it)? (?:in|at)\W*$", clause)
            and " be " not in clause
        )
        (outputs if _ASKS_FOR.search(clause) and not given else mentioned).append(found[0])
    return [*reversed(outputs), *reversed(mentioned)]


def _replay(calls: tuple[Call, ...]) -> dict[str, _File]:
    """Each file's state after the last call, in the order of their last changes."""
    files: dict[str, _File] = {}
    for call, change in _events(calls, files):
        path = change.path if change.path in files else next(iter(_matching(change.path, _recent(files))), change.path)
        if not is_literal(path):
            continue
        if change.how == "read":
            file = files.setdefault(path, _File())
            if file.text is None or file.stale:
                file.text, file.stale = change.text, ""
                file.versions += [Version(call, change.text, "read back")] if file.last_change else []
            continue
        file = files[path] = files.pop(path, _File())
        _apply(file, change, call, files)
    return files


def _events(calls: tuple[Call, ...], files: dict[str, _File]) -> Iterator[tuple[Call, Change]]:
    """Changes, and the reads that show a whole SQL file. Shell calls with no SQL in them are not parsed."""
    scripts: dict[str, str] = {}
    for call in calls:
        runs_script = bool(scripts) and any(name in call.command for name in _recent(scripts))
        if call.kind == "shell" and not runs_script and not re.search(r"\.sql\b|select\b", call.command, re.I):
            continue
        for change in changes_in(call):
            yield call, change
            if change.name.endswith((".py", ".sh")) and ".sql" in (text := files.get(change.path, _File()).text or ""):
                scripts[change.name] = text
        yield from ((call, change) for change in _by_own_scripts(call, scripts))
        if call.state != "done" or call.failed or call.truncated or call.output.size > MAX_SQL:
            continue
        shown = call.path if call.tool == "read" and len(call.args) == 1 else ""
        if call.tool == "bash" and len(commands := parse_script(call.command).commands) == 1:
            shown = commands[0].argv[-1] if commands[0].argv[:-1] == ("cat",) and not commands[0].outputs else ""
        if _is_sql(shown):
            yield call, Change(resolve(call, shown), "write", call.output.read(), how="read")


def _by_own_scripts(call: Call, scripts: dict[str, str]) -> Iterator[Change]:
    """What the agent's own scripts that this call runs would write."""
    for command in work_in(parse_script(call.command)) if scripts and not was_refused(call) else ():
        for name in sorted(files_named(command) & scripts.keys()):
            as_shell = replace(call, command=scripts[name], cwd=resolve(call, command.cwd))
            changes = (
                changes_by_python(call, scripts[name], command.cwd) if name.endswith(".py") else changes_in(as_shell)
            )
            yield from (change._replace(how=name, certain=change.certain and not call.failed) for change in changes)


def _apply(file: _File, change: Change, call: Call, files: dict[str, _File]) -> None:
    if change.operation == "delete":
        if change.certain:
            file.text, file.deleted, file.stale = "", True, ""
        return
    source = files.get(change.text, _File()) if change.operation.endswith("copy") else _File(change.text)
    whole = change.operation in ("write", "copy")
    text = None
    if change.operation == "edit":
        text = _edited(file.text, change.edits)
    elif change.operation != "unknown" and source.text is not None and not source.deleted:
        text = source.text if whole else (file.text or "") + source.text
    stale = source.stale or ("" if whole else file.stale)
    if change.operation.startswith("append") and file.text is None:
        stale = f"The text may be stale: call {call.n} appended to a file whose start is not in the transcript."
    file.last_change, file.deleted = call, False
    if text is None or len(text) > 2 * MAX_SQL:
        file.stale = f"The text may be stale: call {call.n} changed the file ({change.how}), and can't be replayed."
        return
    if not change.certain:
        stale = f"The text may be stale: the transcript doesn't show whether the change in call {call.n} happened."
    if file.versions and file.versions[-1].call is call:
        file.versions.pop()
    file.text, file.stale = text, stale
    file.versions.append(Version(call, text, "edit" if change.operation == "edit" else change.how))


def _edited(text: str | None, edits: tuple[Edit, ...]) -> str | None:
    for edit in edits:
        if text is None or not edit.old or edit.old not in text or len(text) > MAX_SQL:
            return None
        if edit.everywhere and text.count(edit.old) * len(edit.new) > MAX_SQL:
            return None
        text = text.replace(edit.old, edit.new, -1 if edit.everywhere else 1)
    return text

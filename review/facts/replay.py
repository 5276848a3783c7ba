"""What became of the agent's files, found by replaying its changes as text. Nothing is run."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Reversible, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from parsers.files.text import MB
from parsers.intent import Edit
from parsers.model import Call
from parsers.shell.changes import Change, changes_by_python, changes_in, resolve
from parsers.shell.programs import files_named
from parsers.shell.script import Command
from parsers.shell.words import is_literal
from review.facts.activity import Activity, has_name
from review.facts.listings import is_listing, listed_file

MAX_REPLAYED = MB
READ_BACK = "read back"
"""The `how` of a version that a call only showed."""

_RECENT = 50
"""Only the latest files are searched, which keeps a long trial's replay linear."""
_MOST_KEPT = 256 * MB
"""Past this many characters in all, only each file's latest text is kept."""
_SCRIPTS = (".py", ".sh", ".js", ".R")
_TAKES_AN_OUTPUT = re.compile(
    r"(?:[\w-]+-)?(?:gcc|g\+\+|cc|clang(?:\+\+)?|ld|rustc|gfortran|go|cobc|ghc|curl|sort|pandoc)"
)
_NAME = r"""["']([\w./+-]{1,200}\.\w{1,12})["']"""
_WRITES = re.compile(
    rf"""open\(\s*{_NAME}\s*,\s*(?:mode=)?["'][wax]"""
    rf"""|(?:\.to_[a-z]+|\.save\w*|\.imwrite|\.write_\w+|writeFileSync|write\.csv|writeLines)\((?:[\w.()]+,\s*)?{_NAME}"""
)
_INTERPRETERS = ("python", "node", "Rscript")


class Version(NamedTuple):
    call: Call
    text: str | None
    """None where the change can't be replayed."""
    how: str
    is_edit: bool = False
    """It was made by editing the version before."""
    keeps_lines: bool = False
    """It left lines of the version before, as an edit or an append does."""
    edits: tuple[Edit, ...] = ()
    certain: bool = True

    @property
    def is_whole_write(self) -> bool:
        return self.text is not None and not self.keeps_lines and self.how != READ_BACK


@dataclass(slots=True)
class File:
    """What is known of one file at some point of the replay."""

    text: str | None = None
    versions: list[Version] = field(default_factory=list)
    last_change: Call | None = None
    stale: str = ""
    """Why the text may not be the file's."""
    deleted_by: Call | None = None

    @property
    def deleted(self) -> bool:
        return self.deleted_by is not None

    @property
    def is_recovered(self) -> bool:
        return self.text is not None and not self.stale and not self.deleted


def replay(activities: Iterable[Activity]) -> dict[str, File]:
    state = _Replay()
    for activity in activities:
        state.play(activity)
    return state.files


def matching(wanted: str, paths: list[str]) -> list[str]:
    """The paths that may be the wanted file, the latest first. A relative path's folder is not known."""
    wanted = posixpath.normpath(wanted)
    if wanted in paths:
        return [wanted]
    return [path for path in reversed(paths) if path.endswith("/" + wanted) or wanted.endswith("/" + path)]


class _Replay:
    def __init__(self) -> None:
        self.files: dict[str, File] = {}
        self._scripts: dict[str, str] = {}
        """The text of each script of the agent's, by the script's name."""
        self._kept = 0

    def play(self, activity: Activity) -> None:
        call = activity.call
        for change in activity.changes:
            self._apply(change, call)
            self._remember_script(change)
        changed = {change.path for change in activity.changes}
        for change, is_a_guess in self._changes_by_programs(activity):
            if not (is_a_guess and change.path in changed):
                self._apply(change, call)
                changed.add(change.path)
        if shown := _file_shown_by(activity):
            self._read_back(resolve(call, shown), call)
        if text := activity.unknown_text:
            self._doubt_those_named(text, call)

    def _doubt_those_named(self, text: str, call: Call) -> None:
        for path in _recent(self.files):
            file = self.files[path]
            if file.text is not None and not file.stale and has_name(text, posixpath.basename(path)):
                file.stale = f"The text may be stale: call {call.n} names the file, and what its tool does is unknown."

    def _remember_script(self, change: Change) -> None:
        file = self.files.get(change.path)
        if change.name.endswith(_SCRIPTS) and file and file.text:
            self._scripts[change.name] = file.text
        else:
            self._scripts.pop(change.name, None)

    def _changes_by_programs(self, activity: Activity) -> Iterator[tuple[Change, bool]]:
        """What the programs that this call runs would write, and whether that is only read off their wording."""
        call = activity.call
        if call.kind != "shell" or call.process.queued:
            return
        ran_through = call.has_ended and call.surely_started and not (call.failed or call.process.interrupted)
        for command in activity.runs:
            is_over = ran_through and not command.background
            outputs = [(path, command.program) for path in _outputs_of_command(command)]
            for name in sorted(files_named(command) & self._scripts.keys()):
                for change in _changes_in_script(call, name, self._scripts[name], command.cwd):
                    yield change._replace(how=name, certain=change.certain and is_over), False
                outputs += [(path, name) for path in _outputs_of_code(self._scripts[name])]
            for path, how in outputs:
                yield Change(resolve(call, path, command.cwd), "unknown", how=how, certain=False), True

    def _known_path(self, path: str) -> str:
        """The path that a file is already known by, if it is."""
        if path in self.files:
            return path
        matches = matching(path, _recent(self.files))
        return matches[0] if matches else path

    def _read_back(self, path: str, call: Call) -> None:
        """A call that shows the whole file gives its text, where that was unknown or stale."""
        path = self._known_path(path)
        if not is_literal(path) or call.too_late:
            return
        file = self.files.setdefault(path, File())
        if file.text is not None and not file.stale:
            return
        text = _text_shown_by(call)
        if text is None:
            return
        file.text = text
        file.stale = ""
        if file.last_change:
            file.versions.append(Version(call, file.text, READ_BACK))

    def _apply(self, change: Change, call: Call) -> None:
        path = self._known_path(change.path)
        if not is_literal(path):
            return
        file = self.files.pop(path, File())
        self.files[path] = file  # It moves to the end.
        if call.too_late and file.last_change:
            file.stale = f"The text may be stale: call {call.n} changed the file after the agent's time was up."
        elif change.operation == "delete":
            _delete(file, change, call)
        elif change.operation in ("copy", "append-copy"):
            _write(file, self.files.get(change.text, File()), change, call)
        else:
            _write(file, File(change.text), change, call)
        self._kept += len(file.text or "")
        if self._kept > _MOST_KEPT and len(file.versions) > 1:
            file.versions[-2] = file.versions[-2]._replace(text=None)


def _recent(names: Reversible[str]) -> list[str]:
    latest_first = list(islice(reversed(names), _RECENT))
    return latest_first[::-1]


def _changes_in_script(call: Call, name: str, script: str, cwd: str) -> Iterator[Change]:
    if name.endswith(".py"):
        yield from changes_by_python(call, script, cwd)
    elif name.endswith(".sh"):
        yield from changes_in(replace(call, command=script, cwd=resolve(call, cwd)))


def _file_shown_by(activity: Activity) -> str:
    """The file that the call asks to see whole, if there is one."""
    call = activity.call
    if not call.has_ended or call.failed or call.truncated or call.output.size > MAX_REPLAYED:
        return ""
    if call.kind == "shell":
        return _file_printed_by(activity.script.commands)
    if call.kind == "look" and len(call.intent.request or ()) == 1:
        return call.path
    return ""


def _file_printed_by(commands: Sequence[Command]) -> str:
    """For a lone `cat FILE`, with or without line numbers, the file."""
    if len(commands) != 1:
        return ""
    (command,) = commands
    if command.argv[:-1] in (("cat",), ("cat", "-n"), ("nl", "-ba")) and not command.outputs:
        return command.argv[-1]
    return ""


def _text_shown_by(call: Call) -> str | None:
    """None where the output may be more or less than the file's text."""
    output = call.output.read()
    if is_listing(output):
        return listed_file(output)
    return output if call.intent.verbatim else None


def _delete(file: File, change: Change, call: Call) -> None:
    if change.certain:
        file.text = ""
        file.stale = ""
        file.deleted_by = call


def _write(file: File, source: File, change: Change, call: Call) -> None:
    """`source` is what is written or appended: the file that is copied, or the change's own text."""
    text = _text_after(file, source, change)
    file.last_change = call
    file.deleted_by = None
    if text is None or len(text) > 2 * MAX_REPLAYED:
        text = None
        file.stale = f"The text may be stale: call {call.n} changed the file ({change.how}), and can't be replayed."
    else:
        file.stale = _staleness_after(file, source, change, call)
        file.text = text
    is_edit = change.operation == "edit"
    keeps_lines = is_edit or change.operation in ("append", "append-copy")
    last = file.versions[-1] if file.versions else None
    if last and last.call is call and (text is not None or last.text is None):
        file.versions.pop()
        keeps_lines = keeps_lines and last.keeps_lines
    how = "edit" if is_edit else change.how
    file.versions.append(Version(call, text, how, is_edit, keeps_lines, change.edits, change.certain))


def _text_after(file: File, source: File, change: Change) -> str | None:
    if change.operation == "edit":
        return _edited(file.text, change.edits)
    if change.operation == "unknown" or source.text is None or source.deleted:
        return None
    if change.operation in ("write", "copy"):
        return source.text
    return (file.text or "") + source.text


def _staleness_after(file: File, source: File, change: Change, call: Call) -> str:
    if call.too_late:
        return f"The verifier may not have seen it: call {call.n} wrote it after the agent's time was up."
    if not change.certain:
        return f"The text may be stale: it is not known whether the change in call {call.n} happened."
    if change.operation in ("write", "copy"):
        return source.stale
    if change.operation in ("append", "append-copy") and file.text is None:
        return f"The text may be stale: call {call.n} appended to a file whose start is not in the transcript."
    return source.stale or file.stale


def _edited(text: str | None, edits: tuple[Edit, ...]) -> str | None:
    if text is None:
        return None
    if len(edits) > 1 and len(text) <= MAX_REPLAYED and (at_once := _edited_at_once(text, edits)) is not None:
        return at_once
    for edit in edits:
        if not edit.old or edit.old not in text or len(text) > MAX_REPLAYED:
            return None
        if not edit.everywhere:
            text = text.replace(edit.old, edit.new, 1)
        elif text.count(edit.old) * len(edit.new) > MAX_REPLAYED:
            return None
        else:
            text = text.replace(edit.old, edit.new)
    return text


def _edited_at_once(text: str, edits: tuple[Edit, ...]) -> str | None:
    """Some tools match every edit in the original text. Where each has one place there, those that go in turn agree."""
    if any(edit.everywhere or not edit.old or text.count(edit.old) != 1 for edit in edits):
        return None
    pieces, end = [], 0
    for start, edit in sorted((text.index(edit.old), edit) for edit in edits):
        if start < end:
            return None
        pieces += [text[end:start], edit.new]
        end = start + len(edit.old)
    return "".join([*pieces, text[end:]])


def _outputs_of_command(command: Command) -> list[str]:
    if command.program.startswith(_INTERPRETERS):
        return list(_outputs_of_code(" ".join([*command.argv[1:], command.stdin or ""])))
    if command.program == "wget":
        return _after("-O", command)
    return _after("-o", command) if _TAKES_AN_OUTPUT.fullmatch(command.program) else []


@lru_cache(maxsize=64)
def _outputs_of_code(code: str) -> tuple[str, ...]:
    """The files that it opens for writing or saves to, by a literal name."""
    return tuple(dict.fromkeys(found[1] or found[2] for found in _WRITES.finditer(code)))


def _after(option: str, command: Command) -> list[str]:
    if option not in command.argv[:-1]:
        return []
    path = command.argv[command.argv.index(option) + 1]
    return [] if path == "-" or path.startswith("/dev/") else [path]

"""What happened to the agent's files. They are replayed once, when something first asks."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from parsers.model import Call, Session, Trial
from parsers.shell.changes import Change
from review.facts.activity import Activity
from review.facts.instruction import Instruction
from review.facts.replay import READ_BACK, File, matching, replay
from review.facts.submission import is_sql_file, submission_among
from review.facts.timeline import Timeline
from review.sql import Submission

_SCRATCH = ("/tmp/", "/var/tmp/")
MOST_ASKED = 3
"""Of the files that an instruction asks for, so many are taken for the work."""
_SCRIPT = re.compile(r"\.(?:py|sh|bash|js|mjs|rb|pl|R)\b")
_COMMENT = re.compile(r"^[ \t]*# .*", re.M)
_LONGEST_SCRIPT = 20_000


class MadeFile(NamedTuple):
    path: str
    file: File
    asked_for: bool

    @property
    def calls(self) -> list[Call]:
        """The calls that changed it."""
        changes = {version.call.n: version.call for version in self.file.versions if version.how != READ_BACK}
        return list(changes.values())

    @property
    def is_scratch(self) -> bool:
        return self.path.startswith(_SCRATCH)

    @property
    def state(self) -> str:
        """How much is known of it, in a word or two."""
        file = self.file
        if file.last_change is None:
            return "no write seen"
        if file.deleted:
            return "deleted"
        if file.text is None:
            return "text unknown"
        return "may be stale" if file.stale else "recovered"


def _made_files(files: dict[str, File], asked: list[str]) -> list[MadeFile]:
    """Those that were asked for first, and scratch files last."""
    written = [path for path, file in files.items() if file.last_change]
    listed: dict[str, MadeFile] = {}
    for wanted in asked:
        if matches := _outside_scratch_first(matching(wanted, written)):
            shown = max(wanted, matches[0], key=len)
            listed[matches[0]] = MadeFile(shown, files[matches[0]], asked_for=True)
        elif not _is_a_folder(wanted, written):
            listed[wanted] = MadeFile(wanted, File(), asked_for=True)
    for path in _outside_scratch_first(written):
        listed.setdefault(path, MadeFile(path, files[path], asked_for=False))
    return list(listed.values())


def _outside_scratch_first(paths: list[str]) -> list[str]:
    return sorted(paths, key=lambda path: path.startswith(_SCRATCH))


def _is_a_folder(path: str, written: list[str]) -> bool:
    return "." not in posixpath.basename(path) and any(each.startswith(f"{path}/") for each in written)


class Workspace:
    def __init__(self, trial: Trial, long: float, chosen_submission: str = "") -> None:
        self.trial = trial
        self.timeline = Timeline(trial, long)
        self.instruction = Instruction(trial)
        self._chosen = chosen_submission
        self._activities: dict[str, Activity] = {}
        self._mentions: dict[str, list[Call]] = {}
        self._scripts: dict[str, str] = {}

    def activity(self, call: Call) -> Activity:
        if call.n not in self._activities:
            self._activities[call.n] = Activity(call, self._script_text)
        return self._activities[call.n]

    @cached_property
    def files(self) -> dict[str, File]:
        """Every file that a call changed or showed, in the order of their last changes."""
        return replay(map(self.activity, self.trial.calls))

    @cached_property
    def made(self) -> list[MadeFile]:
        """What was asked for, and what was written."""
        return _made_files(self.files, self.instruction.asked_for)

    @cached_property
    def submission(self) -> Submission | None:
        """The SQL that the agent left."""
        artifacts = [path for path in self.trial.artifacts if is_sql_file(path.name)]
        if not artifacts and not any(".sql" in text.lower() for call in self.trial.calls for text in _texts(call)):
            return None
        instruction = f"{self.trial.task.instruction}\n\n{self.instruction.text}"
        return submission_among(self.files, artifacts, instruction, self._chosen)

    @property
    def unwritten(self) -> str:
        """The first file that was asked for, where no call is seen to write any of the first few."""
        asked = self.instruction.asked_for[:MOST_ASKED]
        if not asked or not self.trial.session or any(self.history(path).last_change for path in asked):
            return ""
        return asked[0]

    def history(self, path: str) -> File:
        namesakes = self.namesakes(path)
        matches = matching(path, list(namesakes))
        return namesakes[matches[0]] if matches else File()

    def namesakes(self, path: str) -> dict[str, File]:
        """The changed files that have this path's name, in any folder."""
        name = posixpath.basename(path)
        return self._changed.get(name, {}) if self.mentions(name) else {}

    def mentions(self, name: str) -> list[Call]:
        """The calls that have a file's name in their command, their path or what they write."""
        if name and name not in self._mentions:
            texts = [(call, text) for call in self.trial.calls for text in _texts(call) if name in text]
            whole = rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)"
            self._mentions[name] = list({call.n: call for call, text in texts if re.search(whole, text)}.values())
        return self._mentions.get(name, [])

    def is_submitted(self, name: str) -> bool:
        """Whether a file that the agent wrote is what it was asked for."""
        return name == self.submission.name if self.submission else self.instruction.names(name)

    def last_edit(self, session: Session, prefer_submitted: bool = False) -> tuple[Call, Change] | None:
        """The session's last change to the work or, if preferred and there is one, to a file that was asked for.

        A file that a later call deleted is not the work.
        """
        last = None
        deleted: set[str] = set()
        for call in reversed(self.timeline.calls_of(session)):
            activity = self.activity(call)
            edits = [change for change in activity.edits if change.name not in deleted]
            deleted.update(each.name for each in activity.changes if each.operation == "delete" and each.certain)
            for change in reversed(edits):
                if not prefer_submitted or self.is_submitted(change.name):
                    return call, change
                if last is None:
                    last = (call, change)
        return last

    @cached_property
    def _changed(self) -> dict[str, dict[str, File]]:
        by_name: dict[str, dict[str, File]] = {}
        for path, file in self.files.items():
            if file.last_change:
                by_name.setdefault(posixpath.basename(path), {})[path] = file
        return by_name

    def _script_text(self, name: str) -> str:
        """All that was written into the scripts of this name, less comments. Empty where the agent wrote none."""
        if name not in self._scripts:
            files = self._changed.get(name, {}).values() if _SCRIPT.search(name) else ()
            written = "\n".join(piece for file in files for piece in _pieces_written(file))
            self._scripts[name] = _COMMENT.sub("", written[-_LONGEST_SCRIPT:])
        return self._scripts[name]


def _texts(call: Call) -> list[str]:
    return [call.command, call.path, call.intent.patch, call.content or "", *(edit.new for edit in call.edits)]


def _pieces_written(file: File) -> Iterator[str]:
    for version in file.versions:
        if version.is_edit:
            yield from (edit.new for edit in version.edits)
        elif version.how != READ_BACK:
            yield (version.text or "")[-_LONGEST_SCRIPT:]

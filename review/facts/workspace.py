"""What happened to the agent's files. They are replayed once, when something first asks."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from parsers.model import Call, Session, Trial
from parsers.shell.changes import Change
from parsers.shell.waits import Wait, expected_wait
from review.facts.activity import Activity, has_name
from review.facts.instruction import Instruction
from review.facts.replay import READ_BACK, File, matching, replay
from review.facts.submission import is_sql_file, submission_among
from review.facts.timeline import Timeline
from review.sql import Submission

SCRATCH = ("/tmp/", "/var/tmp/")
MOST_ASKED = 3
"""Of the files that an instruction asks for, so many are taken for the work."""
_SCRIPT = re.compile(r"\.(?:py|sh|bash|js|mjs|rb|pl|R)\b")
_COMMENT = re.compile(r"^[ \t]*# .*", re.M)
_LONGEST_SCRIPT = 20_000
_MOST_RECENT = 400
_MAKE_FILES = (Wait.BUILD, Wait.ARCHIVE)
"""These write files that their commands don't name."""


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
        return self.path.startswith(SCRATCH)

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
    return sorted(paths, key=lambda path: path.startswith(SCRATCH))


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
        self._writers: dict[str, Call | None] = {}

    def activity(self, call: Call) -> Activity:
        if call.n not in self._activities:
            self._activities[call.n] = Activity(call, self._script_text)
        return self._activities[call.n]

    @cached_property
    def recent(self) -> list[Activity]:
        """Of the last calls that count and that started. Looking only in these keeps a long trial quick."""
        return [self.activity(call) for call in self.trial.calls[-_MOST_RECENT:] if call.counts and call.surely_started]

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
        if not artifacts and not any(".sql" in text.lower() for _, text in self._texts):
            return None
        instruction = f"{self.trial.task.instruction}\n\n{self.instruction.text}"
        return submission_among(self.files, artifacts, instruction, self._chosen)

    @property
    def unwritten(self) -> str:
        """The first file that was asked for, where it `shows_no_write`, and none of the next few was written."""
        asked = self.instruction.asked_for[:MOST_ASKED]
        if not asked or any(self.history(path).last_change for path in asked):
            return ""
        return asked[0] if self.shows_no_write(asked[0]) else ""

    def shows_no_write(self, path: str) -> bool:
        """Whether all that the agent did is in sight, and none of it wrote the file or is likely to have."""
        if not self.trial.session or self.timeline.out_of_sight:
            return False
        return not (self.history(path).last_change or self.unseen_writer(path))

    def unseen_writer(self, path: str) -> Call | None:
        """The last call that may have written the file, with no write to be seen in it."""
        if path not in self._writers:
            calls = (call for call in reversed(self.trial.calls) if _may_write(self.activity(call), path))
            self._writers[path] = next(calls, None)
        return self._writers[path]

    def history(self, path: str) -> File:
        namesakes = self.namesakes(path)
        matches = matching(path, list(namesakes))
        return namesakes[matches[0]] if matches else File()

    def namesakes(self, path: str) -> dict[str, File]:
        """The changed files that have this path's name, in any folder."""
        name = posixpath.basename(path)
        return self._changed.get(name, {}) if self.mentions(name) else {}

    def mentions(self, name: str) -> list[Call]:
        """The calls that have a file's name in their command, their path, what they write or an unknown argument."""
        if name and name not in self._mentions:
            self._mentions[name] = [call for call, text in self._texts if name in text and has_name(text, name)]
        return self._mentions.get(name, [])

    def is_asked_for(self, path: str) -> bool:
        return posixpath.basename(path) in map(posixpath.basename, self.instruction.asked_for)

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

    @cached_property
    def _texts(self) -> list[tuple[Call, str]]:
        return [(call, "\n".join(filter(None, self._texts_of(call)))) for call in self.trial.calls]

    def _texts_of(self, call: Call) -> list[str]:
        texts = [call.command, call.path, call.intent.patch, call.content or "", *(edit.new for edit in call.edits)]
        return texts if call.command or call.kind == "look" else [*texts, self.activity(call).unknown_text]

    def _script_text(self, name: str) -> str:
        """All that was written into the scripts of this name, less comments. Empty where the agent wrote none."""
        if name not in self._scripts:
            files = self._changed.get(name, {}).values() if _SCRIPT.search(name) else ()
            written = "\n".join(piece for file in files for piece in _pieces_written(file))
            self._scripts[name] = _COMMENT.sub("", written[-_LONGEST_SCRIPT:])
        return self._scripts[name]


def _may_write(activity: Activity, path: str) -> bool:
    """A program may add a suffix to the name that it is given, or be given only the folder."""
    call = activity.call
    if activity.is_unknown:
        return True
    if call.kind == "delegate":
        return not any(child.session.steps for child in call.children) and activity.acted
    folder, name = posixpath.split(path)
    names = {name, name.partition(".")[0], posixpath.basename(folder) if folder.count("/") > 1 else name} - {""}
    for command in activity.runs:
        words = (posixpath.basename(word.rpartition("=")[2].rstrip("/")) for word in command.argv[1:])
        makes_others = expected_wait(command) in _MAKE_FILES and "-o" not in command.argv
        if not names.isdisjoint(words) or (makes_others and not _SCRIPT.search(name)):
            return True
    return activity.script.broken and name in call.command


def _pieces_written(file: File) -> Iterator[str]:
    for version in file.versions:
        if version.is_edit:
            yield from (edit.new for edit in version.edits)
        elif version.how != READ_BACK:
            yield (version.text or "")[-_LONGEST_SCRIPT:]

"""What reviewers have said about one trial, and the notebook that reads and changes it.

`docs/notes.md` fixes the format of its file.
"""

import json
import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar, get_args

from parsers.files.folders import FileStates, states_of
from parsers.files.json_values import Json, integer, moment, obj, string
from parsers.files.text import MB, InputError, decode, one_line, read_bytes
from parsers.identity import has_left_its_folder, is_another_attempt
from parsers.model import Trial
from review.cause import KINDS, Kind
from review.finding import Party
from review.store.files import file_stem, refuse_inside_trial
from review.store.note_owners import Owner, Owners

FORMAT = 1

Actual = Literal["PASS", "FAIL", "UNKNOWN"]
VERDICTS: tuple[Actual, ...] = get_args(Actual)
ATTRIBUTIONS: tuple[Party, ...] = get_args(Party)
CHOICES: dict[str, tuple[str, ...]] = {
    "verdict": VERDICTS,
    "attribution": ATTRIBUTIONS,
    "cause": tuple(KINDS),
    "reviewed": ("yes",),
}
LONGEST_TITLE = 300
EARLIEST = "1970-01-01T00:00:01.000000Z"

_ABOUT_THE_WRITING = ("format", "at", "seen", "trial", "trial_id", "transcript", "earlier_key", "imported")
_Name = TypeVar("_Name", bound=str)
_UNSURE_MARKS = "notes: a stored verdict or mark may be for another trial with the same session id"
_MAX_FILE = 256 * MB
_MERGE_MARKS = (b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||")


@dataclass(frozen=True, slots=True)
class Note:
    """A reviewer's words on a trial, a call or a range of calls."""

    text: str
    tags: tuple[str, ...] = ()
    call_id: str = ""
    last_call_id: str = ""
    author: str = ""
    id: str = ""
    at: str = ""
    """When this version of it was saved."""
    earlier_attempt: bool = False
    """It is about an attempt that a retry has replaced."""
    shared: bool = False
    """It may be about another trial, which has the same session id."""


@dataclass(frozen=True, slots=True)
class Annotations:
    """All that reviewers have said about a trial."""

    notes: tuple[Note, ...] = ()
    marks: dict[tuple[str, str], str] = field(default_factory=dict)
    """`confirmed` or `dismissed`, by rule and call id."""
    verdict: Actual | Literal[""] = ""
    attribution: Party | Literal[""] = ""
    reviewed: bool = False
    submission: str = ""
    warnings: tuple[str, ...] = ()
    cause: Kind | Literal[""] = ""
    title: str = ""
    diagnosis: str = ""


class ChangedElsewhere(InputError):
    """Another instance has changed what was about to be overwritten. Nothing was written."""

    def __init__(self, message: str, current: Note | None = None, value: str = "") -> None:
        super().__init__(message)
        self.current = current
        """The note as it is stored now; None where it was deleted."""
        self.value = value
        """The verdict, cause, title or diagnosis as it is stored now."""


class Stored(NamedTuple):
    record: Json
    owner: Owner

    @property
    def live(self) -> bool:
        return not self.record.get("deleted")

    @property
    def stamps(self) -> list[str]:
        """When it was first saved, wherever that was; before that, when each version that came with it was."""
        imported = self.record.get("imported")
        stamps = imported if isinstance(imported, list) else [self.record.get("at")]
        return list(filter(None, map(as_stamp, stamps))) or [EARLIEST]


class _Change(NamedTuple):
    what: str
    before: Json
    after: Json


def tags_in(typed: str, known: Sequence[str]) -> tuple[str, ...]:
    """Tags as they were typed: words, or their numbers in the known list."""
    by_number = {str(number): tag for number, tag in enumerate(known, 1)}
    words = (word.lstrip("#") for word in typed.replace(",", " ").split())
    return tuple(dict.fromkeys(by_number.get(word, word) for word in words if word))


def notes_file(folder: Path, key: str) -> Path:
    return folder / f"{file_stem(key)}.jsonl"


class Notebook:
    """Reads a trial's notes and appends to them. Every change is a new line, so writers never overwrite each other."""

    def __init__(self, folder: Path, trial: Trial, author: str = "", transcript_sha256: str = "") -> None:
        """`transcript_sha256` is for a trial whose files are not here."""
        self.replaced = False
        """The trial's folder has come to hold another attempt."""
        self._folder = folder
        self._trial = trial
        self._author = author
        self._owners = Owners(trial, transcript_sha256)
        self._changes: list[_Change] = []
        self._own_stamps: set[str] = set()
        self._states_when_read: FileStates = []

    @property
    def path(self) -> Path:
        return notes_file(self._folder, self._trial.keys[0])

    def follow(self, trial: Trial) -> "Notebook":
        """The notebook for a newer reading of the same path: this one, unless a retry has replaced the trial."""
        if is_another_attempt(self._trial, trial):
            self.replaced = True
            return Notebook(self._folder, trial, self._author)
        self._trial = trial
        self._owners = Owners(trial)
        return self

    def changed(self) -> bool:
        """Whether its files differ from what `read` last saw."""
        return self._states() != self._states_when_read

    def read(self) -> Annotations:
        self._states_when_read = self._states()
        warnings: list[str] = []
        live = {record_id: each for record_id, each in self._latest(warnings).items() if each.live}
        notes, marks = [], {}
        for each in live.values():
            record = each.record
            if record.get("kind") == "note":
                notes.append(_note(each))
                continue
            if record.get("kind") == "finding":
                marks[string(record.get("rule")), string(record.get("call"))] = string(record.get("value"))
            if each.owner == "unsure" and _UNSURE_MARKS not in warnings:
                warnings.append(_UNSURE_MARKS)
        values = {record_id: string(each.record.get("value")) for record_id, each in live.items()}
        return Annotations(
            notes=tuple(notes),
            marks=marks,
            verdict=_one_of(VERDICTS, values.get("verdict")),
            attribution=_one_of(ATTRIBUTIONS, values.get("attribution")),
            reviewed="reviewed" in live,
            submission=values.get("submission", ""),
            warnings=tuple(warnings),
            cause=_one_of(KINDS, values.get("cause")),
            title=one_line(values.get("title", ""), LONGEST_TITLE),
            diagnosis=values.get("diagnosis", ""),
        )

    def save(self, note: Note) -> None:
        """Add a note or, where it has an id, replace it. Raises `ChangedElsewhere` for a stale copy."""
        self._refuse_if_stale(note)
        anchors = {"call": note.call_id or None, "last_call": note.last_call_id or None}
        fields = {"kind": "note", **anchors, "tags": list(note.tags), "text": note.text}
        self._change("the note", note.id or os.urandom(8).hex(), fields)

    def delete(self, note: Note) -> None:
        self._refuse_if_stale(note)
        self._change("the deletion", note.id, {"kind": "note"}, deleted=True)

    def mark(self, rule: str, call_id: str, state: str) -> None:
        """Confirm or dismiss a finding. An empty state opens it again."""
        fields = {"kind": "finding", "rule": rule, "call": call_id or None, "value": state}
        self._change(f"the mark on {rule}", f"finding:{rule}:{call_id}", fields, deleted=not state)

    def set(self, kind: str, value: str, was: str | None = None) -> None:
        """Set one of the things that a trial has one of, such as its `verdict` or `cause`. An empty value clears it.

        `was` is the value that the reviewer saw. Raises `ChangedElsewhere` where another has since been stored.
        """
        if was is not None and (now := getattr(self.read(), kind)) not in (was, value):
            change = f"changed elsewhere, to: {one_line(now, LONGEST_TITLE)}" if now else "cleared elsewhere"
            raise ChangedElsewhere(f"not saved: the {kind} has been {change}", value=now)
        what = "the reviewed mark" if kind == "reviewed" else f"the {kind}"
        self._change(what, kind, {"kind": kind, "value": value}, deleted=not value)

    def undo(self) -> str:
        """Take back this notebook's last change. Returns what that was, or nothing."""
        if not self._changes:
            return ""
        change = self._changes[-1]
        current = self._current(change.after["id"])
        if current and _content(current) != change.after:
            self._changes.pop()
            raise ChangedElsewhere(f"not undone: {change.what} has since been changed elsewhere")
        self._append(change.before, current)
        self._changes.pop()
        return change.what

    def append_imported(self, records: Sequence[Json]) -> None:
        """Each has its own `at` and `seen`. One with an `earlier_key` is about an earlier attempt.

        The caller checks that the folder is in no trial, since that lists the folder, and an import has many trials.
        """
        for is_earlier in (False, True):
            if own := [each for each in records if ("earlier_key" in each) == is_earlier]:
                path = notes_file(self._folder, self._trial.identity.folder_key) if is_earlier else self.path
                _append_records(path, [{**each, **self._owners.signature()} for each in own])

    def histories(self, warnings: list[str]) -> dict[str, list[Stored]]:
        """The records that bear on this trial, the oldest first, by id in the order that the ids first appeared."""
        found = []
        for key in self._trial.keys:
            for record in _read_records(notes_file(self._folder, key), warnings):
                found.append(Stored(record, self._owners.of(record, key)))
        found.sort(key=lambda each: moment(each.record.get("at")) or 0)
        histories: dict[str, list[Stored]] = {}
        for record, owner in found:
            if owner == "another-trial":
                continue
            if owner == "earlier-attempt" and record.get("kind") != "note":
                continue  # A verdict or a mark says nothing about the retry.
            history = histories.setdefault(record["id"], [])
            if history and history[-1].owner == "earlier-attempt":
                owner = "earlier-attempt"  # An edit doesn't change what a note is about.
            history.append(Stored(record, owner))
        return dict(sorted(histories.items(), key=lambda item: moment(item[1][0].stamps[0]) or 0))

    def _refuse_if_stale(self, note: Note) -> None:
        if not (note.id and note.at):
            return
        stored = self._latest([]).get(note.id)
        if stored is None:
            return
        stamp = string(stored.record.get("at"))
        if stamp == note.at or stamp in self._own_stamps:
            return
        if stored.live:
            raise ChangedElsewhere("not saved: the note has been changed elsewhere", _note(stored))
        raise ChangedElsewhere("not saved: the note has been deleted elsewhere")

    def _change(self, what: str, record_id: str, fields: Json, deleted: bool = False) -> None:
        current = self._current(record_id)
        before = _content(current) or {"id": record_id, "kind": fields["kind"], "deleted": True}
        kept = _content(current)  # Later releases' fields too.
        kept.pop("deleted", None)
        after = {**kept, "id": record_id, "author": self._author, **fields}
        if deleted:
            after["deleted"] = True
        self._append(after, current)
        self._changes.append(_Change(what, before, after))

    def _append(self, content: Json, current: Json) -> None:
        trial = self._trial
        stamp = stamp_after(current, time.time())
        record = {**content, "at": stamp, **self._owners.signature()}
        if trial.read_at:
            record["seen"] = _stamp(trial.read_at)
        path = self.path
        if trial.identity.folder_key and (self.replaced or has_left_its_folder(trial)):
            path = notes_file(self._folder, trial.identity.folder_key)  # There a retry finds it.
            record["earlier_key"] = trial.keys[0]
        refuse_inside_trial(path, trial)
        _append_records(path, [record])
        self._own_stamps.add(stamp)

    def _current(self, record_id: str) -> Json:
        stored = self._latest([]).get(record_id)
        return stored.record if stored else {}

    def _latest(self, warnings: list[str]) -> dict[str, Stored]:
        return {record_id: history[-1] for record_id, history in self.histories(warnings).items()}

    def _states(self) -> FileStates:
        return states_of(notes_file(self._folder, key) for key in self._trial.keys)


def as_stamp(value: object) -> str:
    """A time in the one spelling by which versions are compared. Empty for anything else."""
    at = moment(string(value))
    return _stamp(at) if at else ""


def stamp_after(replaced: Json, at: float) -> str:
    """A record must sort after what it replaces, even where that came from a machine whose clock is ahead."""
    return _stamp(max(at, (moment(replaced.get("at")) or 0) + 0.001))


def _stamp(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def _content(record: Json) -> Json:
    return {name: value for name, value in record.items() if name not in _ABOUT_THE_WRITING}


def _one_of(choices: Iterable[_Name], name: str | None) -> _Name | Literal[""]:
    return next((choice for choice in choices if choice == name), "")


def _note(stored: Stored) -> Note:
    record = stored.record
    tags = record.get("tags")
    if not isinstance(tags, list):
        tags = []
    return Note(
        text=string(record.get("text")),
        tags=tuple(tag for tag in tags if string(tag)),
        call_id=string(record.get("call")),
        last_call_id=string(record.get("last_call")),
        author=string(record.get("author")),
        id=record["id"],
        at=string(record.get("at")),
        earlier_attempt=stored.owner == "earlier-attempt",
        shared=stored.owner == "unsure",
    )


def _read_records(path: Path, warnings: list[str]) -> list[Json]:
    if not os.path.exists(path):
        return []
    try:
        lines = read_bytes(path, _MAX_FILE).split(b"\n")
    except InputError as error:
        warnings.append(f"notes: {error}")
        return []
    records = []
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith(_MERGE_MARKS):
            continue
        record = _decoded(line)
        if not string(record.get("id")):
            warnings.append(f"{path} line {number} is damaged; it is kept, and not shown")
        elif (integer(record.get("format")) or FORMAT) > FORMAT:
            warnings.append(f"{path} line {number} is from a later trialdesk; it is kept, and not shown")
        else:
            records.append(record)
    return records


def _append_records(path: Path, records: Sequence[Json]) -> None:
    lines = (json.dumps({"format": FORMAT, **record}, ensure_ascii=False) + "\n" for record in records)
    data = "".join(lines).encode(errors="backslashreplace")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab", buffering=0) as file:
            if file.tell():
                data = b"\n" + data  # It ends whatever a killed writer left half-written, in the same atomic write.
            if file.write(data) != len(data):
                raise OSError(0, "the disk is full")
            os.fsync(file.fileno())
    except OSError as error:
        raise InputError(f"not saved: cannot write {path}: {error.strerror}") from error


def _decoded(line: bytes) -> Json:
    try:
        return obj(json.loads(decode(line)))
    except (ValueError, RecursionError):
        return {}

"""A reviewer's notes on one trial: an append-only file of JSON lines. `docs/notes.md` fixes the format."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from parsers.files.json_values import Json, integer, moment, obj, string
from parsers.files.text import MB, InputError, read_bytes
from parsers.model import Trial
from review.store.files import file_stem, refuse_inside_trial

FORMAT = 1
VERDICTS = ("PASS", "FAIL", "UNKNOWN")
ATTRIBUTIONS = ("model", "harness", "provider", "task", "infrastructure")

_MAX_FILE = 256 * MB
_MERGE_MARKS = (b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||")


@dataclass(frozen=True, slots=True)
class Note:
    text: str
    tags: tuple[str, ...] = ()
    call_id: str = ""
    last_call_id: str = ""
    author: str = ""
    id: str = ""
    at: str = ""


@dataclass(frozen=True, slots=True)
class Annotations:
    """All that reviewers have said about a trial."""

    notes: tuple[Note, ...] = ()
    marks: dict[tuple[str, str], str] = field(default_factory=dict)
    """`confirmed` or `dismissed`, by rule and call id."""
    verdict: str = ""
    attribution: str = ""
    reviewed: bool = False
    submission: str = ""
    warnings: tuple[str, ...] = ()


def tags_in(typed: str, known: Sequence[str]) -> tuple[str, ...]:
    """Tags as they were typed: words, or their numbers in the known list."""
    by_number = {str(number): tag for number, tag in enumerate(known, 1)}
    words = (word.lstrip("#") for word in typed.replace(",", " ").split())
    return tuple(dict.fromkeys(by_number.get(word, word) for word in words if word))


def notes_files(folder: Path, keys: tuple[str, ...]) -> list[Path]:
    return [folder / f"{file_stem(key)}.jsonl" for key in keys]


class Notebook:
    """Reads a trial's notes and appends to them. Every change is a new line, so writers never overwrite each other."""

    def __init__(self, folder: Path, trial: Trial, author: str = "") -> None:
        self._files = notes_files(folder, trial.keys)
        self._trial = trial
        self._author = author
        self._undo: list[tuple[str, Json]] = []

    @property
    def path(self) -> Path:
        return self._files[0]

    def read(self) -> Annotations:
        records, warnings = self._records()
        live = {key: record for key, record in records.items() if not record.get("deleted")}

        def value(key: str) -> str:
            return string(live.get(key, {}).get("value"))

        return Annotations(
            notes=tuple(_note(record) for record in live.values() if record.get("kind") == "note"),
            marks={
                (string(record.get("rule")), string(record.get("call"))): string(record.get("value"))
                for record in live.values()
                if record.get("kind") == "finding"
            },
            verdict=value("verdict") if value("verdict") in VERDICTS else "",
            attribution=value("attribution") if value("attribution") in ATTRIBUTIONS else "",
            reviewed="reviewed" in live,
            submission=value("submission"),
            warnings=tuple(warnings),
        )

    def save(self, note: Note) -> None:
        """Add a note or, where it has an id, replace it."""
        anchors = {"call": note.call_id or None, "last_call": note.last_call_id or None}
        record = {"kind": "note", **anchors, "tags": list(note.tags), "text": note.text}
        self._change("the note", note.id or os.urandom(8).hex(), record)

    def delete(self, note: Note) -> None:
        self._change("the deletion", note.id, {"kind": "note", "deleted": True})

    def mark(self, rule: str, call_id: str, state: str) -> None:
        """Confirm or dismiss a finding. An empty state opens it again."""
        record = {"kind": "finding", "rule": rule, "call": call_id or None, "value": state, "deleted": not state}
        self._change(f"the mark on {rule}", f"finding:{rule}:{call_id}", record)

    def set(self, kind: str, value: str) -> None:
        """Set the trial's `verdict`, `attribution`, `reviewed` or `submission`. An empty value clears it."""
        what = "the reviewed mark" if kind == "reviewed" else f"the {kind}"
        self._change(what, kind, {"kind": kind, "value": value, "deleted": not value})

    def undo(self) -> str:
        """Take back this notebook's last change. Returns what that was, or nothing."""
        if not self._undo:
            return ""
        what, before = self._undo[-1]
        self._append(before, self._records()[0].get(before["id"]))
        self._undo.pop()
        return what

    def _change(self, what: str, record_id: str, record: Json) -> None:
        before = self._records()[0].get(record_id)
        kept = {key: value for key, value in (before or {}).items() if key != "deleted"}  # Later releases' fields too.
        fresh = {key: value for key, value in record.items() if value is not False}
        self._append({**kept, "id": record_id, "author": self._author, **fresh}, before)
        self._undo.append((what, before or {"id": record_id, "kind": record["kind"], "deleted": True}))

    def _append(self, record: Json, replaced: Json | None) -> None:
        # It must sort after what it replaces, even where that came from a machine whose clock is ahead.
        now = max(datetime.now(UTC).timestamp(), (moment(obj(replaced).get("at")) or 0) + 0.001)
        stamp = datetime.fromtimestamp(now, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        line = json.dumps({"format": FORMAT, **record, "at": stamp, "trial": self._trial.name}, ensure_ascii=False)
        refuse_inside_trial(self.path, self._trial)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab", buffering=0) as file:
                # The leading LF ends whatever a killed writer left half-written, in the same atomic write.
                data = b"\n" * bool(file.tell()) + line.encode(errors="backslashreplace") + b"\n"
                if file.write(data) != len(data):
                    raise OSError(0, "the disk is full")
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"not saved: cannot write {self.path}: {error.strerror}") from error

    def _records(self) -> tuple[dict[str, Json], list[str]]:
        """The latest record with each id, in the order that the ids first appeared."""
        records, warnings = [], []
        for path in filter(os.path.exists, self._files):
            try:
                lines = read_bytes(path, _MAX_FILE).split(b"\n")
            except InputError as error:
                warnings.append(f"notes: {error}")
                continue
            for number, line in enumerate(lines, 1):
                if line.strip() and not line.startswith(_MERGE_MARKS):
                    record = _record(line)
                    if not string(record.get("id")):
                        warnings.append(f"{path} line {number} is damaged; it is kept, and not shown")
                    elif (integer(record.get("format")) or FORMAT) > FORMAT:
                        warnings.append(f"{path} line {number} is from a later trialdesk; it is kept, and not shown")
                    else:
                        records.append(record)
        records.sort(key=lambda record: moment(record.get("at")) or 0)
        return {record["id"]: record for record in records}, warnings


def _record(line: bytes) -> Json:
    try:
        return obj(json.loads(line.decode("utf-8-sig", "replace")))
    except (ValueError, RecursionError):
        return {}


def _note(record: Json) -> Note:
    tags = record.get("tags")
    return Note(
        text=string(record.get("text")),
        tags=tuple(filter(None, map(string, tags))) if isinstance(tags, list) else (),
        call_id=string(record.get("call")),
        last_call_id=string(record.get("last_call")),
        author=string(record.get("author")),
        id=record["id"],
        at=string(record.get("at")),
    )

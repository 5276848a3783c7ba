"""The file of notes that is sent. `docs/notes.md` fixes its format.

It has only the present version of each note, mark and label. Of earlier versions it has the times, which name them.
"""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from parsers.files.json_values import Json, string
from parsers.files.text import MB, InputError, one_line, read_bytes
from parsers.model import Identity
from review.store.notes import CHOICES, Stored, as_stamp

FORMAT = 1
MAX_SIZE = 32 * MB
HEADING = re.compile(r'\{\s*"trialdesk":\s*"notes"')

_FIELDS = {
    "note": ("text", "tags", "call", "last_call"),
    "finding": ("value", "rule", "call"),
    **dict.fromkeys((*CHOICES, "title", "diagnosis", "submission"), ("value",)),
}
_VALUES = {**CHOICES, "finding": ("confirmed", "dismissed")}
_IDS = ("session_id", "result_id", "folder_key")
_FLAGS = ("session_is_shared", "name_is_recorded", "may_have_its_source_name")
_MOST_KEYS = 3


class Version(NamedTuple):
    """A note, a mark or a label, as it stands on one side."""

    id: str
    kind: str
    said: Json
    """The fields of its kind. Empty where it was deleted."""
    author: str
    at: str
    """When it was first saved, wherever that was."""
    replaces: tuple[str, ...]
    """The `at` of each version before it."""
    seen: str
    earlier_attempt: bool


class SentTrial(NamedTuple):
    """What finds a trial's notes without its files, and those notes."""

    name: str
    keys: tuple[str, ...]
    identity: Identity
    transcript_sha256: str
    versions: tuple[Version, ...]


def version_of(history: Sequence[Stored]) -> Version:
    """From the stored records of one id, the oldest first."""
    record, owner = history[-1]
    *before, at = [stamp for each in history for stamp in each.stamps]
    kind = string(record.get("kind"))
    return Version(
        id=record["id"],
        kind=kind,
        said=_said(record, kind),
        author=string(record.get("author")),
        at=at,
        replaces=tuple(dict.fromkeys(stamp for stamp in before if stamp != at)),
        seen=as_stamp(record.get("seen")) or at,
        earlier_attempt=owner == "earlier-attempt",
    )


def _said(record: Json, kind: str) -> Json:
    if record.get("deleted"):
        return {}
    said: Json = {name: string(record.get(name)) for name in _FIELDS.get(kind, ())}
    if kind == "note":
        tags = record.get("tags")
        said["tags"] = list(filter(string, tags)) if isinstance(tags, list) else []
    return said


def problem_with(version: Version) -> str:
    """Why this release can't take it, if it can't."""
    kind, said = version.kind, version.said
    if kind not in _FIELDS:
        return f"there is no kind {one_line(kind, 40)}"
    if said and kind in _VALUES and said["value"] not in _VALUES[kind]:
        return f"the {kind} can't be {one_line(said['value'], 40) or 'empty'}"
    if kind == "note":
        fits = bool(version.id) and version.id not in _FIELDS and not version.id.startswith("finding:")
    elif kind == "finding":
        fits = version.id == f"finding:{said['rule']}:{said['call']}" if said else version.id.startswith("finding:")
    else:
        fits = version.id == kind
    return "" if fits else f"its id does not fit a {kind}"


def as_record(version: Version) -> Json:
    """The fields that a sent record and a stored one share."""
    said = {name: each or None if name.endswith("call") else each for name, each in version.said.items()}
    about = {"author": version.author, "at": version.at, "seen": version.seen}
    return {"id": version.id, "kind": version.kind, **(said or {"deleted": True}), **about}


def text_of(trials: Sequence[SentTrial]) -> str:
    """All in ASCII, which outlasts any mail program's or shell's idea of its encoding."""
    document = {"trialdesk": "notes", "format": FORMAT, "trials": list(map(_trial_json, trials))}
    text = json.dumps(document, indent=1).replace("\x7f", "\\u007f") + "\n"
    if len(text) > MAX_SIZE:
        raise InputError(f"these notes are over the {MAX_SIZE // MB} MB that can be imported; send a job at a time")
    return text


def _trial_json(trial: SentTrial) -> Json:
    return {
        "trial": trial.name,
        "keys": trial.keys,
        **{name: getattr(trial.identity, name) for name in (*_IDS, *_FLAGS, "started_at")},
        "transcript_sha256": trial.transcript_sha256,
        "records": [
            {**as_record(each), "replaces": each.replaces, "earlier_attempt": each.earlier_attempt}
            for each in trial.versions
        ],
    }


def read_sent(path: Path) -> list[SentTrial]:
    """All of it is checked. Raises `InputError`, which names the first thing that is wrong."""
    is_not_one = f"{path} is not a whole file from `trialdesk export --format notes`"
    try:
        document = json.loads(read_bytes(path, MAX_SIZE))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{is_not_one}: as JSON, {error}") from error
    if not isinstance(document, dict) or document.get("trialdesk") != "notes":
        raise InputError(f'{is_not_one}: it lacks "trialdesk": "notes"')
    top = _Fields(document, str(path))
    if top.get("format", int) != FORMAT:
        raise InputError(f"{path} has format {document['format']}, which needs a later trialdesk")
    return [_trial(fields) for fields in top.objects("trials", "trial")]


class _Fields:
    """An object in the file, which gives a field only if it has the right type."""

    def __init__(self, fields: Mapping[str, Any], where: str) -> None:
        self.fields = fields
        self._where = where

    def wrong(self, problem: str) -> InputError:
        return InputError(f"{self._where}: {problem}")

    def get(self, name: str, *types: type) -> Any:
        if type(self.fields.get(name)) not in types:
            raise self.wrong(f"{name} is missing, or has the wrong type")
        return self.fields.get(name)

    def each(self, name: str, kind: type) -> tuple[Any, ...]:
        if any(type(item) is not kind for item in self.get(name, list)):
            raise self.wrong(f"{name} has an item of the wrong type")
        return tuple(self.fields[name])

    def objects(self, name: str, what: str) -> list["_Fields"]:
        return [_Fields(item, f"{self._where}, {what} {n}") for n, item in enumerate(self.each(name, dict), 1)]


def _trial(fields: _Fields) -> SentTrial:
    named = {name: fields.get(name, str if name in _IDS else bool) for name in (*_IDS, *_FLAGS)}
    identity = Identity(**named, started_at=fields.get("started_at", float, int, type(None)))
    keys = fields.each("keys", str)
    if not (0 < len(keys) <= _MOST_KEYS and all(keys) and identity.folder_key in ("", *keys)):
        raise fields.wrong("its keys are not a trial's")
    versions = tuple(_version(each, identity) for each in fields.objects("records", "record"))
    if len({each.id for each in versions}) < len(versions):
        raise fields.wrong("two records have one id")
    return SentTrial(fields.get("trial", str), keys, identity, fields.get("transcript_sha256", str), versions)


def _version(fields: _Fields, identity: Identity) -> Version:
    kind = fields.get("kind", str)
    for name in () if fields.get("deleted", bool, type(None)) else _FIELDS.get(kind, ()):
        if name == "tags":
            fields.each(name, str)
        else:
            fields.get(name, str, type(None) if name.endswith("call") else str)
    version = Version(
        id=fields.get("id", str),
        kind=kind,
        said=_said(dict(fields.fields), kind),
        author=fields.get("author", str),
        at=as_stamp(fields.get("at", str)),
        replaces=tuple(map(as_stamp, fields.each("replaces", str))),
        seen=as_stamp(fields.get("seen", str)),
        earlier_attempt=fields.get("earlier_attempt", bool),
    )
    if not all((version.at, version.seen, *version.replaces)):
        raise fields.wrong("at, seen and replaces must be times, such as 2026-12-25T10:00:00Z")
    if version.earlier_attempt and not (kind == "note" and identity.folder_key):
        raise fields.wrong("only a note on a trial's folder can be from an earlier attempt")
    if problem := problem_with(version):
        raise fields.wrong(problem)
    return version

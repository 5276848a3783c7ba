"""Merging sent notes into the store. What was written here changes only when the reviewer says so."""

import hashlib
import os
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from parsers.files.json_values import Json, moment
from parsers.files.text import InputError
from parsers.model import Trial
from review.secrets.known import MASK, with_each_text
from review.sharing.sent_file import SentTrial, Version, as_record, version_of
from review.store.files import refuse_inside_trial
from review.store.notes import EARLIEST, Notebook, Stored, notes_file, stamp_after
from review.text.files import without_home

Outcome = Literal["added", "changed", "removed", "conflict", "same", "older"]
ALL = "all"

_NOWHERE = Path(os.devnull, "job", "trial")


class Merged(NamedTuple):
    outcome: Outcome
    trial: str
    theirs: Version
    mine: Version | None
    handle: str
    """What names it to `take`. It is the same in each import."""


def merge(trials: Sequence[SentTrial], folder: Path, take: Collection[str], warnings: list[str]) -> list[Merged]:
    """`take` has the handles of the conflicts in which the sent version wins, or `ALL`."""
    if unknown := set(take) - {ALL, *(_handle(trial, each) for trial in trials for each in trial.versions)}:
        raise InputError(f"--take: this file has no conflict {min(unknown)}; without --take, they are listed")
    refuse_inside_trial(notes_file(folder, "imported"))
    merged = []
    for trial in trials:
        absent = Trial(path=_NOWHERE, keys=trial.keys, name=trial.name, identity=trial.identity)
        notebook = Notebook(folder, absent, transcript_sha256=trial.transcript_sha256)
        histories, records = notebook.histories(warnings), []
        for theirs in trial.versions:
            history, handle = histories.get(theirs.id, []), _handle(trial, theirs)
            mine = version_of(history) if history else None
            is_mine = bool(history) and "imported" not in history[-1].record
            outcome = _why_not_stored(theirs, mine, is_mine) if mine else None
            if outcome is None or (outcome == "conflict" and (handle in take or ALL in take)):
                records.append(_record(theirs, trial, history))
                outcome = _change(theirs, mine)
            merged.append(Merged(outcome, trial.name, theirs, mine, handle))
        notebook.append_imported(records)
    return merged


def _why_not_stored(theirs: Version, mine: Version, is_mine: bool) -> Outcome | None:
    """`is_mine` where it was written here, and not imported."""
    they_replaced_mine, i_replaced_theirs = mine.at in theirs.replaces, theirs.at in mine.replaces
    if theirs.at == mine.at:
        return "same" if _is_as_sent(theirs.said, mine.said) else "conflict"
    if i_replaced_theirs and not they_replaced_mine:
        return "same" if theirs.said == mine.said else "older"
    if not is_mine and not i_replaced_theirs and (they_replaced_mine or not mine.said):
        return None
    is_unrelated = {theirs.at, *theirs.replaces}.isdisjoint({mine.at, *mine.replaces})
    if theirs.said == mine.said or (is_unrelated and not theirs.said):  # They only cleared a value of their own.
        return "same"
    return "conflict"


def _is_as_sent(theirs: Json, mine: Json) -> bool:
    """One version may differ on its two sides by what an export hides."""
    return theirs in (mine, with_each_text(mine, without_home)) or MASK in repr(theirs)


def _change(theirs: Version, mine: Version | None) -> Outcome:
    before = mine.said if mine else {}
    if theirs.said == before:
        return "same"
    if not theirs.said:
        return "removed"
    return "changed" if before else "added"


def _record(theirs: Version, trial: SentTrial, history: Sequence[Stored]) -> Json:
    """A label sorts just after what it replaces, so it can't hide one under a key that the sender doesn't know."""
    saved = min(moment(theirs.at if theirs.kind == "note" else EARLIEST) or 0, time.time())
    at = stamp_after(history[-1].record if history else {}, saved)
    record = {**as_record(theirs), "at": at, "imported": [*theirs.replaces, theirs.at]}
    if theirs.earlier_attempt:
        record["earlier_key"] = trial.identity.folder_key
    return record


def _handle(trial: SentTrial, version: Version) -> str:
    return hashlib.sha256(ascii((trial.keys, version.id, version.at)).encode()).hexdigest()[:8]

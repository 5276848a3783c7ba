"""The calls that a note is on: storing their ids, and finding them again."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from parsers.model import Call
from review.store.notes import Note

_MADE_UP = ("step-", "unnamed-", "summary-")
"""These ids only count a session's calls, so every session has them."""


class PlacedNote(NamedTuple):
    note: Note
    first: Call | None
    last: Call | None

    @property
    def doubt(self) -> str:
        """Why it may not be about this attempt, if it may not."""
        if self.note.earlier_attempt:
            return "from an earlier attempt"
        if self.note.shared:
            return "maybe from another trial"
        return ""

    @property
    def place(self) -> str:
        return f"{self.subject}, {self.doubt}" if self.doubt else self.subject

    @property
    def subject(self) -> str:
        if self.first and self.last:
            return f"calls {self.first.n} to {self.last.n}"
        if self.first:
            return f"call {self.first.n}"
        if not self.note.call_id:
            return "the trial"
        return "a call" if self.note.earlier_attempt else "a call that is not in this transcript"


def placed_on(calls: Sequence[Call], note: Note) -> PlacedNote:
    """On the trial where there is no call, and otherwise on the one call or the range."""
    if not calls:
        return PlacedNote(note, None, None)
    first, last = calls[0], calls[-1]
    if first.n == last.n:
        return PlacedNote(replace(note, call_id=first.id), first, None)
    return PlacedNote(replace(note, call_id=first.id, last_call_id=last.id), first, last)


class CallFinder:
    def __init__(self, calls: Sequence[Call]) -> None:
        self._calls = calls
        self._by_id = {call.id: call for call in calls}

    def find(self, stored_id: str) -> Call | None:
        """A subagent's id begins with its parent's, and another release or file may have given it another parent."""
        if not stored_id or stored_id in self._by_id:
            return self._by_id.get(stored_id)
        if first := self._by_id.get(re.sub(r"#\d+$", "", stored_id)):  # A repeat of a call was once a call of its own.
            return first
        own_id = _own_part(stored_id)
        if own_id.startswith(_MADE_UP):
            return None
        alike = [call for call in self._calls if "/" in call.id and _own_part(call.id) == own_id]
        return alike[0] if len(alike) == 1 else None


def _own_part(call_id: str) -> str:
    return call_id.rpartition("/")[2]

"""Putting a new note on the calls that were chosen, on the command line or in the app."""

from collections.abc import Sequence
from dataclasses import replace

from parsers.model import Call
from review.review import PlacedNote
from review.store.notes import Note


def placed_on(calls: Sequence[Call], note: Note) -> PlacedNote:
    """On the trial where there is no call, and otherwise on the one call or the range."""
    if not calls:
        return PlacedNote(note, None, None)
    first, last = calls[0], calls[-1]
    if first.n == last.n:
        return PlacedNote(replace(note, call_id=first.id), first, None)
    return PlacedNote(replace(note, call_id=first.id, last_call_id=last.id), first, last)

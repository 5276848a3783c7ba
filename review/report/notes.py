"""A reviewer's note in words."""

from review.report.document import Inline, Strong, with_code
from review.review import PlacedNote


def note_words(placed: PlacedNote) -> list[Inline]:
    note = placed.note
    label = f"On {placed.place}"
    if note.tags:
        label += f" ({', '.join(note.tags)})"
    words: list[Inline] = [Strong(f"{label}:"), " ", *with_code(note.text)]
    if note.author:
        words.append(f" — {note.author}")
    return words

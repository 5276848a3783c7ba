"""A reviewer's note in words."""

from review.report.document import Inline, Mono, Strong
from review.review import PlacedNote


def note_words(placed: PlacedNote) -> list[Inline]:
    note = placed.note
    label = f"On {placed.place}"
    if note.tags:
        label += f" ({', '.join(note.tags)})"
    words: list[Inline] = [Strong(f"{label}:"), " ", *_with_its_code(note.text)]
    if note.author:
        words.append(f" — {note.author}")
    return words


def _with_its_code(text: str) -> list[Inline]:
    """The reviewer's own `code` stays code."""
    if text.count("`") % 2 or "``" in text:
        return [text]
    pieces: list[Inline] = []
    for index, piece in enumerate(text.split("`")):
        is_code = index % 2 == 1 and "\n" not in piece
        pieces.append(Mono(piece) if is_code else piece)
    return pieces

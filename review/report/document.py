"""The parts of a document. Their text is untrusted, and each renderer keeps it as text."""

from collections.abc import Sequence
from typing import NamedTuple


class Strong(NamedTuple):
    text: str
    tone: str = ""
    """A severity or a verdict, for renderers that have colour."""


class Mono(NamedTuple):
    text: str


class Link(NamedTuple):
    text: str
    heading: str
    """The text of a heading in the same document."""


Inline = str | Strong | Mono | Link
Words = Inline | Sequence[Inline]


class Heading(NamedTuple):
    text: str
    level: int = 2
    folds: int = 0
    """How many of the blocks that follow Markdown folds away under it. Elsewhere it is a heading like any other."""


class Para(NamedTuple):
    words: Words
    quiet: bool = False


class Bullets(NamedTuple):
    items: Sequence[Words]


class Table(NamedTuple):
    headers: Sequence[str]
    rows: Sequence[Sequence[Words]]
    right: frozenset[int] = frozenset()
    """The columns that hold numbers."""


class Code(NamedTuple):
    text: str
    language: str = "text"


MarkedLine = tuple[str, str]
"""A mark, such as `+`, and the line's text. The mark `#` makes it a caption."""


class Columns(NamedTuple):
    """Two listings side by side."""

    titles: tuple[str, str]
    rows: Sequence[tuple[MarkedLine, MarkedLine]]
    wrap: bool = True
    """False where a line that is too long should be cut."""


class Bar(NamedTuple):
    parts: Sequence[tuple[str, float]]
    label: str = ""


Block = Heading | Para | Bullets | Table | Code | Columns | Bar
Document = list[Block]

GLYPHS = {"set-up": "·", "model": "▒", "tools": "█", "subagents": "▓", "idle": "~", "agent": "╌", "verifier": "░"}


def inlines(words: Words) -> Sequence[Inline]:
    return [words] if isinstance(words, Inline) else words


def with_code(text: str) -> list[Inline]:
    """What stands between backticks in a note or a cause's sentence is code."""
    if text.count("`") % 2 or "``" in text:
        return [text]
    pieces: list[Inline] = []
    for index, piece in enumerate(text.split("`")):
        is_code = index % 2 == 1 and "\n" not in piece
        pieces.append(Mono(piece) if is_code else piece)
    return pieces


def section(title: str, *blocks: Block | None, level: int = 2) -> Document:
    """A heading and its blocks, or nothing where they are all empty."""
    kept = [block for block in blocks if block and not _is_empty(block)]
    if not kept:
        return []
    return [Heading(title, level), *kept]


def fold(title: str, *blocks: Block) -> Document:
    """A section that Markdown shows closed. Folds don't nest."""
    kept = section(title, *blocks)[1:]
    return [Heading(title, folds=len(kept)), *kept] if kept else []


def _is_empty(block: Block) -> bool:
    if isinstance(block, Bullets):
        return not block.items
    if isinstance(block, Para):
        return not block.words
    return False


def bar_cells(bar: Bar, width: int) -> list[tuple[str, str]]:
    """Each part's name and its run of glyphs, together exactly `width` long."""
    whole = sum(seconds for _, seconds in bar.parts)
    if not whole:
        return []
    cells = []
    so_far = 0.0
    drawn = 0
    for name, seconds in bar.parts:
        so_far += seconds
        count = round(width * so_far / whole) - drawn
        cells.append((name, GLYPHS.get(name, " ") * count))
        drawn += count
    return cells

"""Keeping a report within a number of Markdown lines, by moving the ends of its longest parts into a fold."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from review.report.document import Block, Bullets, Document, Heading, section
from review.report.markdown import markdown


class Part(NamedTuple):
    title: str
    blocks: Document
    share: int
    """Its claim on the lines, against the other parts'. The one that is furthest over its share is cut first."""
    is_headed: bool = True
    """False where its title is only for what is moved out of it."""


class Fitted(NamedTuple):
    kept: Document
    rest: Document


def fitted(parts: Sequence[Part], most: int) -> Fitted:
    pieces = [list(_pieces(part.blocks)) for part in parts]
    counts = [min(len(each), most) for each in pieces]

    def shown(index: int) -> Document:
        part, blocks = parts[index], _joined(pieces[index][: counts[index]])
        return [Heading(part.title), *blocks] if blocks and part.is_headed else blocks

    lines = [_lines(shown(index)) for index in range(len(parts))]
    while sum(lines) > most:
        longest = max(range(len(parts)), key=lambda index: lines[index] / parts[index].share)
        counts[longest] -= 1
        lines[longest] = _lines(shown(longest))
    kept: Document = []
    rest: Document = []
    for index, part in enumerate(parts):
        kept += shown(index)
        rest += section(part.title, *_joined(pieces[index][counts[index] :]), level=3)
    return Fitted(kept, rest)


def _lines(document: Document) -> int:
    """With the blank one that follows."""
    return len(markdown(document).splitlines()) + 1 if document else 0


def _pieces(blocks: Document) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Bullets):
            yield from (Bullets([item]) for item in block.items)
        else:
            yield block


def _joined(pieces: Sequence[Block]) -> Document:
    blocks: Document = []
    for piece in pieces:
        if isinstance(piece, Bullets) and blocks and isinstance(last := blocks[-1], Bullets):
            blocks[-1] = Bullets([*last.items, *piece.items])
        else:
            blocks.append(piece)
    return blocks

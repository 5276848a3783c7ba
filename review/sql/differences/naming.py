"""How a message names the parts of a query."""

from collections.abc import Iterable

from parsers.files.text import one_line
from review.sql.graph import Graph, Node, Predicate
from review.sql.parse import as_written
from review.sql.shape import Block
from review.text.english import capital

_WIDTH = 70
_CONTEXT = 20
"""The characters kept of a long condition's start, and before the place where it differs."""


def subject(block: Block) -> str:
    """A block at the start of a sentence. A name from the query keeps its case."""
    return capital(block.title) if block.role == "final" else block.title


def node_name(node: Node, graph: Graph) -> str:
    """With its alias, where the name alone would fit two nodes."""
    has_namesake = any(each is not node and each.source.name == node.source.name for each in graph.nodes)
    if has_namesake and len(node.path) == 1:
        return f"{node.label} (as {node.source.alias})"
    return node.label


def excerpt(predicate: Predicate, beside: Iterable[Predicate] = ()) -> str:
    """Its condition as written. A long one skips to where it differs from those of the other query `beside` it."""
    text = _text(predicate)
    if len(text) <= _WIDTH:
        return one_line(text, _WIDTH)
    texts = sorted({text, *map(_text, beside)})
    place = texts.index(text)
    neighbours = texts[:place][-1:] + texts[place + 1 :][:1]
    shared = max((_shared_length(text, other) for other in neighbours), default=0)
    if shared >= _WIDTH - _CONTEXT:
        text = f"{text[:_CONTEXT]}…{text[shared - _CONTEXT :]}"
    return one_line(text, _WIDTH)


def _shared_length(first: str, second: str) -> int:
    for index, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return index
    return min(len(first), len(second))


def _text(predicate: Predicate) -> str:
    return as_written(predicate.condition.node, predicate.block.dialect)

"""Pairing the blocks and sources of two queries by what they read and do, never by name."""

from collections.abc import Callable, Sequence, Set
from functools import lru_cache, partial
from typing import NamedTuple, TypeVar

from review.sql.graph import Graph, Node, graph_of
from review.sql.shape import Block, Shape
from review.sql.spelling import digest, origin, output_spellings, spell

_T = TypeVar("_T")
_IDENTICAL = 10.0
_LEAST_ALIKE = 1.5

_ROUNDS = 2
"""How many joins away a node's colour looks."""


class Pair(NamedTuple):
    mine: Graph
    theirs: Graph
    nodes: dict[Node, Node]
    """Each of my nodes that has a counterpart, and that counterpart."""

    @property
    def same_sources(self) -> bool:
        return len(self.mine.nodes) == len(self.theirs.nodes) == len(self.nodes)


class Sides(NamedTuple):
    mine: Shape
    theirs: Shape
    pairs: list[Pair]
    other: str
    """What the messages call the other query."""

    @property
    def twins(self) -> dict[Graph, Graph]:
        return {pair.mine: pair.theirs for pair in self.pairs}


def match_blocks(mine: list[Graph], theirs: list[Graph]) -> list[Pair]:
    """Each list has its final block last."""
    my_main = _main(mine[-1], theirs[-1])
    their_main = _main(theirs[-1], mine[-1])
    my_rest = [graph for graph in mine[:-1] if graph is not my_main]
    their_rest = [graph for graph in theirs[:-1] if graph is not their_main]
    twins = {my_main: their_main, **_best_pairs(my_rest, their_rest, _block_score)}
    pairs = []
    for first, second in twins.items():
        nodes = _best_pairs(first.nodes, second.nodes, partial(_node_score, first, second))
        pairs.append(Pair(first, second, nodes))
    return pairs


def _main(final: Graph, other: Graph) -> Graph:
    """Look through a final block that only selects from one other, where the other query does it all in one."""
    if len(final.nodes) != 1 or final.block.aggregates or final.block.windows:
        return final
    inner = final.nodes[0].source.block
    if inner is None or any(node.source.block for node in other.nodes):
        return final
    return graph_of(inner)


def _best_pairs(mine: Sequence[_T], theirs: Sequence[_T], score: Callable[[_T, _T], float]) -> dict[_T, _T]:
    """Pair greedily, the highest score first. A score of 0 or less never pairs."""
    scores = {(first, second): score(first, second) for first in mine for second in theirs}
    pairs: dict[_T, _T] = {}
    taken = set()
    for first, second in sorted(scores, key=lambda pair: scores[pair], reverse=True):
        if scores[first, second] > 0 and first not in pairs and second not in taken:
            pairs[first] = second
            taken.add(second)
    return pairs


def _block_score(first: Graph, second: Graph) -> float:
    likeness = _likeness(first, second)
    return likeness if likeness >= _LEAST_ALIKE else 0


def _likeness(first: Graph, second: Graph) -> float:
    mine, theirs = first.block, second.block
    if fingerprint(mine) == fingerprint(theirs):
        same_role = 1 if mine.role == theirs.role else 0
        return _IDENTICAL + same_role
    if not mine.tables & theirs.tables or bool(mine.branches) != bool(theirs.branches):
        return 0.0
    score = _overlap(mine.tables, theirs.tables)
    score += _overlap(first.grouping, second.grouping)
    score += _overlap(output_spellings(mine), output_spellings(theirs))
    score += _window_score(mine, theirs)
    if (mine.role == "subquery") == (theirs.role == "subquery"):
        score += 0.25
    else:
        score -= 1
    if mine.aggregates == theirs.aggregates:
        score += 0.25
    return score


def _window_score(mine: Block, theirs: Block) -> float:
    my_functions = {window.this.key for window in mine.windows}
    their_functions = {window.this.key for window in theirs.windows}
    if my_functions & their_functions:
        return 1.5
    if bool(my_functions) == bool(their_functions):
        return 0.25
    return -0.5


def _node_score(first: Graph, second: Graph, mine: Node, theirs: Node) -> float:
    if colours(first)[mine] == colours(second)[theirs]:
        return 3 * _IDENTICAL
    shared_keys = _overlap(_key_origins(first, mine), _key_origins(second, theirs))
    my_block, their_block = mine.source.block, theirs.source.block
    if my_block and their_block:
        likeness = _likeness(graph_of(my_block), graph_of(their_block))
        if likeness <= 0:
            return 0
        return likeness + shared_keys / 10
    if mine.tables != theirs.tables:
        return 0
    if my_block or their_block:  # A table in one query, and a summary of just that table in the other.
        return 0.1
    score = _IDENTICAL + shared_keys
    if mine.optional == theirs.optional:
        score += 0.5
    return score


def _overlap(first: Set[str], second: Set[str]) -> float:
    if not first and not second:
        return 0.0
    return len(first & second) / len(first | second)


def _key_origins(graph: Graph, node: Node) -> set[str]:
    return {origin(node.source, name) for name in graph.key_columns(node, graph.nodes)}


@lru_cache(maxsize=4096)
def fingerprint(block: Block) -> str:
    """A hash of the block's join graph, which no name or position changes."""
    graph = graph_of(block)
    parts = [
        sorted(colours(graph).values()),
        sorted(graph.grouping),
        sorted(each.spelling for each in graph.filters),
        sorted(map(fingerprint, graph.subqueries + block.branches)),
        sorted(spell(block, window) for window in block.windows),
    ]
    return digest(parts)


@lru_cache(maxsize=4096)
def colours(graph: Graph) -> dict[Node, str]:
    """For each node, a hash of what it is and how it is joined."""
    coloured = {}
    for node in graph.nodes:
        filters = sorted(each.spelling for each in graph.filters if node in each.nodes)
        coloured[node] = digest((what_it_reads(node), node.optional, filters))
    for _ in range(_ROUNDS):
        coloured = {node: _with_neighbours(graph, node, coloured) for node in graph.nodes}
    return coloured


def what_it_reads(node: Node) -> str:
    if node.source.block:
        return fingerprint(node.source.block)
    if node.source.is_table:
        return node.source.name
    return ""


def _with_neighbours(graph: Graph, node: Node, coloured: dict[Node, str]) -> str:
    neighbours = [(sorted(graph.keys(node, other)), coloured[other]) for other in graph.nodes]
    return digest((coloured[node], sorted(neighbours)))

"""Pairing the blocks and sources of two queries by what they read and do, never by name."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from typing import TypeVar

from review.sql.graph import Graph, Node, graph_of
from review.sql.lineage import origin, spell

_T = TypeVar("_T")
_IDENTICAL = 10.0
_LEAST_ALIKE = 1.5


@dataclass(frozen=True)
class Pair:
    mine: Graph
    theirs: Graph
    nodes: dict[Node, Node]


def match_blocks(mine: list[Graph], theirs: list[Graph]) -> list[Pair]:
    """Each list has its final block last."""
    ends = (_main(mine[-1], theirs[-1]), _main(theirs[-1], mine[-1]))
    rest = _best_pairs(
        [graph for graph in mine[:-1] if graph is not ends[0]],
        [graph for graph in theirs[:-1] if graph is not ends[1]],
        lambda first, second: score if (score := _likeness(first, second)) >= _LEAST_ALIKE else 0,
    )
    return [Pair(first, second, _match_nodes(first, second)) for first, second in [ends, *rest.items()]]


def _main(final: Graph, other: Graph) -> Graph:
    """Look through a final block that only selects from one other, where the other query does it all in one."""
    inner = final.nodes[0].source.block if len(final.nodes) == 1 and not final.block.aggregates else None
    flat = not any(node.source.block for node in other.nodes)
    return graph_of(inner) if inner and flat and not final.block.windows else final


def _best_pairs(mine: Sequence[_T], theirs: Sequence[_T], score: Callable[[_T, _T], float]) -> dict[_T, _T]:
    scored = [(score(first, second), first, second) for first in mine for second in theirs]
    pairs: dict[_T, _T] = {}
    taken = set()
    for points, first, second in sorted(scored, key=lambda each: -each[0]):
        if points > 0 and first not in pairs and second not in taken:
            pairs[first] = second
            taken.add(second)
    return pairs


def _overlap(first: Set[str], second: Set[str]) -> float:
    return len(first & second) / len(first | second) if first or second else 0.0


def _outputs(graph: Graph) -> set[str]:
    return {spell(graph.block, output) for output in graph.block.outputs.values()}


def _likeness(first: Graph, second: Graph) -> float:
    mine, theirs = first.block, second.block
    if first.fingerprint == second.fingerprint:
        return _IDENTICAL + (mine.role == theirs.role)
    if not mine.tables & theirs.tables or bool(mine.branches) != bool(theirs.branches):
        return 0.0
    same_windows = _overlap({w.this.key for w in mine.windows}, {w.this.key for w in theirs.windows})
    return (
        _overlap(mine.tables, theirs.tables)
        + _overlap(first.grouping, second.grouping)
        + _overlap(_outputs(first), _outputs(second))
        + (1.5 if same_windows else 0.25 if bool(mine.windows) == bool(theirs.windows) else -0.5)
        + (0.25 if (mine.role == "subquery") == (theirs.role == "subquery") else -1)
        + (0.25 if mine.aggregates == theirs.aggregates else 0)
    )


def _match_nodes(first: Graph, second: Graph) -> dict[Node, Node]:
    def keys(graph: Graph, node: Node) -> set[str]:
        return {origin(node.source, name) for name in graph.key_columns(node, graph.nodes)}

    def score(mine: Node, theirs: Node) -> float:
        if first.colours[mine] == second.colours[theirs]:
            return 3 * _IDENTICAL
        role = _overlap(keys(first, mine), keys(second, theirs))
        my_block, their_block = mine.source.block, theirs.source.block
        if my_block and their_block:
            likeness = _likeness(graph_of(my_block), graph_of(their_block))
            return likeness + role / 10 if likeness > 0 else 0
        if my_block or their_block:  # A table in one query, and a summary of just that table in the other.
            return 0.1 if mine.tables == theirs.tables else 0
        return _IDENTICAL + role + (mine.optional == theirs.optional) / 2 if mine.tables == theirs.tables else 0

    return _best_pairs(first.nodes, second.nodes, score)

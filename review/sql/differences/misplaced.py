"""Conditions that both queries have by the columns' names, but on different sources: `t.a = 1` and `u.a = 1`."""

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import NamedTuple

from review.sql.differences.copies import pairings
from review.sql.differences.difference import Sides
from review.sql.differences.match import Pair
from review.sql.differences.readings import EqualColumns, Namer, Reading, Readings, on_other_sources
from review.sql.flatten import graphs_of
from review.sql.graph import Graph, Node, Predicate, Ref
from review.sql.lineage import origin
from review.sql.shape import Shape
from review.sql.tracing import Tracer, Untraced, table_column

_Pairing = Mapping[Node, Node]


class Misplaced(NamedTuple):
    mine: list[Predicate]
    theirs: list[Predicate]


def misplaced_filters(sides: Sides) -> Misplaced:
    """By their tables across the whole query, and by their sources within each pair of blocks."""
    graphs = graphs_of(sides.mine) + graphs_of(sides.theirs)
    equal = EqualColumns([each for graph in graphs for each in graph.equalities], table_column)
    my_readings, their_readings = _by_table(sides.mine, equal), _by_table(sides.theirs, equal)
    mine, theirs = on_other_sources(my_readings, their_readings), on_other_sources(their_readings, my_readings)
    for pair in sides.pairs:
        found = _BlockPair(pair).misplaced()
        my_others, their_others = _filters_outside(pair.mine, sides.mine), _filters_outside(pair.theirs, sides.theirs)
        mine += _filters_among(found.mine, pair.mine, moved=their_others - my_others)
        theirs += _filters_among(found.theirs, pair.theirs, moved=my_others - their_others)
    return Misplaced(mine, theirs)


def misplaced_keys(pair: Pair) -> Misplaced:
    found = _BlockPair(pair).misplaced()
    return Misplaced(
        [each for each in found.mine if not _is_filter(each, pair.mine)],
        [each for each in found.theirs if not _is_filter(each, pair.theirs)],
    )


def _by_table(shape: Shape, equal: EqualColumns) -> Readings:
    """A threshold is left out: it is the same filter, however its value is computed."""
    readings = {}
    for graph in graphs_of(shape):
        for predicate in graph.filters:
            if not predicate.threshold and not predicate.subqueries:
                readings[predicate] = equal.read(graph, predicate, table_column)
    return readings


@lru_cache(maxsize=16)
def _filter_counts(shape: Shape) -> Counter[str]:
    return Counter(each.spelling for graph in graphs_of(shape) for each in graph.filters)


def _filters_outside(graph: Graph, shape: Shape) -> Counter[str]:
    return _filter_counts(shape) - Counter(each.spelling for each in graph.filters)


def _filters_among(predicates: list[Predicate], graph: Graph, moved: Counter[str]) -> list[Predicate]:
    """Less those that the other query may apply in another block."""
    return [each for each in predicates if _is_filter(each, graph) and each.spelling not in moved]


def _is_filter(predicate: Predicate, graph: Graph) -> bool:
    return bool(predicate.subqueries) or predicate in graph.filters


class _BlockPair:
    """Both blocks' columns are named after the nodes of theirs."""

    def __init__(self, pair: Pair) -> None:
        self._mine, self._theirs = pair.mine, pair.theirs
        self._pairings = pairings(pair)
        self._numbers = {node: number for number, node in enumerate(pair.theirs.nodes)}
        self._their_name = partial(self._name, {node: node for node in self._pairings[0].values()})
        self._equal = EqualColumns(pair.theirs.equalities, partial(self._name, {node: node for node in self._numbers}))
        self._their_readings = {
            each: self._equal.read(pair.theirs, each, self._their_name) for each in _tests(pair.theirs)
        }
        self._my_tests = {each: list(each.nodes) for each in _tests(pair.mine)}
        self._my_readings: dict[object, Reading | None] = {}

    def misplaced(self) -> Misplaced:
        """Under the pairing that leaves the fewest."""
        if not self._mine.has_joins or not self._theirs.has_joins:
            return Misplaced([], [])
        results = []
        for pairing in self._selecting_the_same() or self._pairings:
            found = self._under(pairing)
            if not found.mine and not found.theirs:
                return found
            results.append(found)
        return min(results, key=lambda found: len(found.mine) + len(found.theirs))

    def _name(self, pairing: _Pairing, ref: Ref) -> str:
        if ref.node not in pairing:
            raise Untraced
        return f"{self._numbers[pairing[ref.node]]}.{origin(ref.node.source, ref.column)}"

    def _selecting_the_same(self) -> list[dict[Node, Node]]:
        """What is selected tells the sides of a self-join apart. The order counts only in the final block."""
        if len(self._pairings) == 1:
            return self._pairings
        arranged = list if self._mine.block.role == self._theirs.block.role == "final" else sorted
        theirs = arranged(self._selected(self._theirs, self._their_name))
        same = []
        for pairing in self._pairings:
            if arranged(self._selected(self._mine, partial(self._name, pairing))) == theirs:
                same.append(pairing)
        return same

    def _selected(self, graph: Graph, name: Namer) -> list[str]:
        tracer = Tracer(graph, self._equal.everywhere(name))
        try:
            starred = sorted(name(Ref(node, "*")) for node in graph.nodes if node.written in graph.block.stars)
            return starred + [tracer.output(output) for output in graph.block.outputs]
        except Untraced:
            return []

    def _under(self, pairing: _Pairing) -> Misplaced:
        name = partial(self._name, pairing)
        readings = {}
        for predicate, nodes in self._my_tests.items():
            key = predicate, *map(pairing.get, nodes)
            if key not in self._my_readings:
                self._my_readings[key] = self._equal.read(self._mine, predicate, name)
            readings[predicate] = self._my_readings[key]
        mine = on_other_sources(readings, self._their_readings) + self._other_equalities(pairing)
        return Misplaced(mine, on_other_sources(self._their_readings, readings))

    def _other_equalities(self, pairing: _Pairing) -> list[Predicate]:
        """Mine between columns that their block doesn't make equal."""
        name = self._equal.where_matched(partial(self._name, pairing))
        paired = [each for each in self._mine.equalities if each.nodes <= pairing.keys()]
        return [each for each in paired if len({name(ref) for ref in each.refs}) > 1]


def _tests(graph: Graph) -> list[Predicate]:
    """A threshold on the block's own aggregate is the same filter, however its value is computed."""
    return [each for each in graph.filters + graph.links if not (each.threshold and each.condition.clause == "having")]

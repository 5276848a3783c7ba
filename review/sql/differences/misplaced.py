"""Conditions that both queries have by the columns' names, but on different sources: `t.a = 1` and `u.a = 1`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from itertools import permutations, product
from math import factorial
from typing import NamedTuple

from sqlglot import exp

from review.sql.differences.match import Pair, Sides, what_it_reads
from review.sql.graph import Graph, Node, Predicate, Ref, SourcePath, graph_of, graphs_of, united
from review.sql.shape import Block, Column, Shape
from review.sql.spelling import Speller, Term, origin

_Pairing = Mapping[Node, Node]

_MOST_PAIRINGS = 720

_Namer = Callable[[Ref], str]


class _Untraced(Exception):
    """A column's source is not known."""


class _Tracer:
    """Spells expressions with the source of each column, where `spell` gives only the column's name.

    `name` spells a column of one of the graph's nodes, or raises `_Untraced`.
    """

    def __init__(self, graph: Graph, name: Callable[[Ref], str]) -> None:
        self._graph = graph
        self._name = name
        self._nodes = {node.path: node for node in graph.nodes}
        self._spellers: dict[SourcePath, Speller] = {}

    def predicate(self, predicate: Predicate) -> str:
        return self._speller(predicate.block, predicate.prefix).formula(predicate.formula).spelling

    def output(self, name: str) -> str:
        return self._column(self._graph.block, (), self._graph.block.output(name)).spelling

    def _speller(self, block: Block, prefix: SourcePath) -> Speller:
        if prefix not in self._spellers:
            self._spellers[prefix] = Speller(block.dialect, partial(self._reference, block, prefix))
        return self._spellers[prefix]

    def _reference(self, block: Block, prefix: SourcePath, node: exp.Expr) -> Term | None:
        return self._column(block, prefix, block.resolve(node)) if isinstance(node, exp.Column) else None

    def _column(self, block: Block, prefix: SourcePath, column: Column) -> Term:
        if column.alias_of:
            return self._speller(block, prefix).term(column.alias_of)
        if column.source is None or column.source not in block.sources:
            raise _Untraced
        path = (*prefix, column.source)
        merged = column.source.block
        if path in self._nodes or merged is None:
            return Term(self._name(Ref(self._nodes[path], column.name)))
        return self._column(merged, path, merged.output(column.name))


def _table_column(ref: Ref) -> str:
    """A column's table and name, such as `orders.total`. A set operation's columns have several, and are untraced."""
    source = ref.node.source
    if source.is_table:
        return f"{source.name}.{ref.column}"
    if source.block is None or source.block.branches:
        raise _Untraced
    return _table_tracer(source.block).output(ref.column)


@lru_cache(maxsize=4096)
def _table_tracer(block: Block) -> _Tracer:
    return _Tracer(graph_of(block), _table_column)


class _Reading(NamedTuple):
    """A condition with the sources of its columns, in terms that let it be looked for in the other query."""

    everywhere: str
    """With one name for the columns that inner joins make equal."""
    where_matched: str
    """With one for those that outer joins make equal, too."""


_Readings = Mapping[Predicate, _Reading | None]
"""None where the source of a column is not known."""


class _EqualColumns:
    """After `t JOIN u ON t.k = u.k`, a filter on `t.k` is one on `u.k`."""

    def __init__(self, equalities: Iterable[Predicate], name: _Namer) -> None:
        always: list[set[str]] = []
        where_matched: list[set[str]] = []
        for equality in equalities:
            with suppress(_Untraced):
                columns = {name(ref) for ref in equality.refs}
                where_matched = united(where_matched, columns)
                if not equality.in_outer_join:
                    always = united(always, columns)
        self._always = {column: min(group) for group in always for column in group}
        self._where_matched = {column: min(group) for group in where_matched for column in group}

    def everywhere(self, name: _Namer) -> _Namer:
        return lambda ref: self._always.get(name(ref), name(ref))

    def where_matched(self, name: _Namer) -> _Namer:
        return lambda ref: self._where_matched.get(name(ref), name(ref))

    def read(self, graph: Graph, predicate: Predicate, name: _Namer) -> _Reading | None:
        try:
            return _Reading(
                _Tracer(graph, self.everywhere(name)).predicate(predicate),
                _Tracer(graph, self.where_matched(name)).predicate(predicate),
            )
        except _Untraced:
            return None


class Misplaced(NamedTuple):
    mine: list[Predicate]
    theirs: list[Predicate]


def misplaced_filters(sides: Sides) -> Misplaced:
    """Filters are compared by their tables across the whole query, and by their sources within each pair of blocks."""
    graphs = graphs_of(sides.mine) + graphs_of(sides.theirs)
    equal = _EqualColumns([each for graph in graphs for each in graph.equalities], _table_column)
    my_readings, their_readings = _by_table(sides.mine, equal), _by_table(sides.theirs, equal)
    mine, theirs = _on_other_sources(my_readings, their_readings), _on_other_sources(their_readings, my_readings)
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


def _by_table(shape: Shape, equal: _EqualColumns) -> _Readings:
    """A threshold is left out: it is the same filter, however its value is computed."""
    readings = {}
    for graph in graphs_of(shape):
        for predicate in graph.filters:
            if not predicate.threshold and not predicate.subqueries:
                readings[predicate] = equal.read(graph, predicate, _table_column)
    return readings


@lru_cache(maxsize=16)
def _filter_counts(shape: Shape) -> Counter[str]:
    return Counter(each.spelling for graph in graphs_of(shape) for each in graph.filters)


def _filters_outside(graph: Graph, shape: Shape) -> Counter[str]:
    return _filter_counts(shape) - Counter(each.spelling for each in graph.filters)


def _filters_among(predicates: list[Predicate], graph: Graph, moved: Counter[str]) -> list[Predicate]:
    """The filters, less those that the other query may apply in another block."""
    return [each for each in predicates if _is_filter(each, graph) and each.spelling not in moved]


def _is_filter(predicate: Predicate, graph: Graph) -> bool:
    return bool(predicate.subqueries) or predicate in graph.filters


class _BlockPair:
    """Both blocks' columns are named after the nodes of theirs."""

    def __init__(self, pair: Pair) -> None:
        self._mine, self._theirs = pair.mine, pair.theirs
        self._pairings = _pairings(pair)
        self._numbers = {node: number for number, node in enumerate(pair.theirs.nodes)}
        self._their_name = partial(self._name, {node: node for node in self._pairings[0].values()})
        self._equal = _EqualColumns(pair.theirs.equalities, partial(self._name, {node: node for node in self._numbers}))
        self._their_readings = {
            each: self._equal.read(pair.theirs, each, self._their_name) for each in _tests(pair.theirs)
        }
        self._my_tests = {each: list(each.nodes) for each in _tests(pair.mine)}
        self._my_readings: dict[object, _Reading | None] = {}

    def misplaced(self) -> Misplaced:
        """The misplaced conditions, under the pairing that leaves the fewest."""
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
            raise _Untraced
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

    def _selected(self, graph: Graph, name: _Namer) -> list[str]:
        tracer = _Tracer(graph, self._equal.everywhere(name))
        try:
            starred = sorted(name(Ref(node, "*")) for node in graph.nodes if node.written in graph.block.stars)
            return starred + [tracer.output(output) for output in graph.block.outputs]
        except _Untraced:
            return []

    def _under(self, pairing: _Pairing) -> Misplaced:
        name = partial(self._name, pairing)
        readings = {}
        for predicate, nodes in self._my_tests.items():
            key = predicate, *map(pairing.get, nodes)
            if key not in self._my_readings:
                self._my_readings[key] = self._equal.read(self._mine, predicate, name)
            readings[predicate] = self._my_readings[key]
        mine = _on_other_sources(readings, self._their_readings) + self._other_equalities(pairing)
        return Misplaced(mine, _on_other_sources(self._their_readings, readings))

    def _other_equalities(self, pairing: _Pairing) -> list[Predicate]:
        """My equalities between columns that their block doesn't make equal."""
        name = self._equal.where_matched(partial(self._name, pairing))
        paired = [each for each in self._mine.equalities if each.nodes <= pairing.keys()]
        return [each for each in paired if len({name(ref) for ref in each.refs}) > 1]


def _tests(graph: Graph) -> list[Predicate]:
    """A threshold on the block's own aggregate is the same filter, however its value is computed."""
    return [each for each in graph.filters + graph.links if not (each.threshold and each.condition.clause == "having")]


def _pairings(pair: Pair) -> list[dict[Node, Node]]:
    """The ways to pair two blocks' sources where one is read more than once. The pair's own way is first.

    Copies are left out where one has no counterpart, or they are too many to try.
    """
    matched = {theirs: mine for mine, theirs in pair.nodes.items()}
    doubtful = {node for copies in _copies(pair.mine) if not pair.nodes.keys() >= set(copies) for node in copies}
    mine: list[Node] = []
    orders = []
    count = 1
    for copies in _copies(pair.theirs):
        if any(node not in matched or matched[node] in doubtful for node in copies):
            continue
        if count * factorial(len(copies)) <= _MOST_PAIRINGS:
            count *= factorial(len(copies))
            mine += [matched[node] for node in copies]
            orders.append(permutations(copies))
    found = []
    for chosen in product(*orders):
        theirs = [node for order in chosen for node in order]
        found.append(dict(zip(mine, theirs, strict=True)))
    return found


def _copies(graph: Graph) -> list[list[Node]]:
    groups = defaultdict(list)
    for node in graph.nodes:
        groups[what_it_reads(node), node.optional].append(node)
    return list(groups.values())


def _on_other_sources(own: _Readings, other: _Readings) -> list[Predicate]:
    """The conditions that the other query has by the columns' names, but surely not on the same sources."""
    namesakes = defaultdict(list)
    for predicate in other:
        namesakes[predicate.spelling].append(predicate)
    found = []
    for predicate, reading in own.items():
        candidates = namesakes[predicate.spelling]
        if candidates and not any(_may_match(predicate, reading, each, other[each]) for each in candidates):
            found.append(predicate)
    return found


def _may_match(first: Predicate, one: _Reading | None, second: Predicate, other: _Reading | None) -> bool:
    if one is None or other is None:
        return True
    if first.in_outer_join or second.in_outer_join:
        return one.where_matched == other.where_matched
    return one.everywhere == other.everywhere

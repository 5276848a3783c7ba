"""A condition with the sources of its columns, in terms that let it be looked for in the other query."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from review.sql.graph import Graph, Predicate, Ref, united
from review.sql.tracing import Tracer, Untraced

Namer = Callable[[Ref], str]


class Reading(NamedTuple):
    everywhere: str
    """With one name for the columns that inner joins make equal."""
    where_matched: str
    """With one for those that outer joins make equal, too."""


Readings = Mapping[Predicate, Reading | None]
"""None where the source of a column is not known."""


class EqualColumns:
    """After `t JOIN u ON t.k = u.k`, a filter on `t.k` is one on `u.k`."""

    def __init__(self, equalities: Iterable[Predicate], name: Namer) -> None:
        always: list[set[str]] = []
        where_matched: list[set[str]] = []
        for equality in equalities:
            with suppress(Untraced):
                columns = {name(ref) for ref in equality.refs}
                where_matched = united(where_matched, columns)
                if not equality.in_outer_join:
                    always = united(always, columns)
        self._always = {column: min(group) for group in always for column in group}
        self._where_matched = {column: min(group) for group in where_matched for column in group}

    def everywhere(self, name: Namer) -> Namer:
        return lambda ref: self._always.get(name(ref), name(ref))

    def where_matched(self, name: Namer) -> Namer:
        return lambda ref: self._where_matched.get(name(ref), name(ref))

    def read(self, graph: Graph, predicate: Predicate, name: Namer) -> Reading | None:
        try:
            return Reading(
                Tracer(graph, self.everywhere(name)).predicate(predicate),
                Tracer(graph, self.where_matched(name)).predicate(predicate),
            )
        except Untraced:
            return None


def on_other_sources(own: Readings, other: Readings) -> list[Predicate]:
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


def _may_match(first: Predicate, one: Reading | None, second: Predicate, other: Reading | None) -> bool:
    if one is None or other is None:
        return True
    if first.in_outer_join or second.in_outer_join:
        return one.where_matched == other.where_matched
    return one.everywhere == other.everywhere

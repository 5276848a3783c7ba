"""Filters that one query has and the other lacks, or applies somewhere else."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from review.sql.differences.difference import Difference, Sides
from review.sql.differences.naming import excerpt, subject
from review.sql.flatten import graphs_of
from review.sql.graph import Graph, Predicate
from review.sql.shape import Shape
from review.text.english import capital


class _Place(NamedTuple):
    """Where a filter takes effect, in terms that are the same for both queries."""

    graph: Graph
    """Theirs, where the block has a counterpart."""
    in_merged_block: bool
    after_grouping: bool
    after_outer_join: bool


class _Filter(NamedTuple):
    """One condition, wherever a query applies it."""

    uses: dict[_Place, Predicate]

    @property
    def first(self) -> Predicate:
        """The use that a message cites."""
        return next(iter(self.uses.values()))


def changed_filters(sides: Sides) -> Iterator[Difference]:
    twins = sides.twins
    mine = _filters_by_spelling(sides.mine, twins)
    theirs = _filters_by_spelling(sides.theirs, twins)
    _match_thresholds(mine, theirs)
    for spelling, my_filter in mine.items():
        if spelling not in theirs:
            yield _extra(my_filter.first, sides.other)
        elif _has_moved(my_filter, theirs[spelling]):
            yield _moved(my_filter.first, theirs[spelling].first, sides.other)
    for spelling, their_filter in theirs.items():
        if spelling not in mine:
            yield _missing(their_filter.first, sides.other)


def _filters_by_spelling(shape: Shape, twins: Mapping[Graph, Graph]) -> dict[str, _Filter]:
    filters: dict[str, _Filter] = {}
    for graph in graphs_of(shape):
        for predicate in graph.constant_filters:
            clause = predicate.condition.clause
            place = _Place(
                twins.get(graph, graph),
                in_merged_block=predicate.block is not graph.block,
                after_grouping=clause == "having",
                after_outer_join=clause == "where" and predicate.on_optional_node,
            )
            found = filters.setdefault(predicate.spelling, _Filter(uses={}))
            found.uses[place] = predicate
    return filters


def _match_thresholds(mine: dict[str, _Filter], theirs: dict[str, _Filter]) -> None:
    """File theirs under my spelling: a threshold is the same filter, however each query computes the value."""
    unmatched = {}
    for spelling, their_filter in theirs.items():
        if spelling not in mine and their_filter.first.threshold:
            unmatched[their_filter.first.threshold] = spelling
    for spelling, my_filter in mine.items():
        threshold = my_filter.first.threshold
        if spelling not in theirs and threshold in unmatched:
            their_spelling = unmatched.pop(threshold)
            theirs[spelling] = theirs.pop(their_spelling)


def _has_moved(mine: _Filter, theirs: _Filter) -> bool:
    if mine.uses.keys() & theirs.uses.keys():
        return False
    here, there = mine.first, theirs.first
    return here.condition.clause != there.condition.clause or here.block.name != there.block.name


def _moved(here: Predicate, there: Predicate, other: str) -> Difference:
    message = (
        f"The filter {excerpt(here.condition.node)} is in the {_clause_of(here)};"
        f" {other} has it in the {_clause_of(there)}."
    )
    return Difference("filter-moved", message, here.block.name, (here.condition, there.condition))


def _clause_of(predicate: Predicate) -> str:
    return f"{predicate.condition.clause.upper()} of {predicate.block.title}"


def _extra(here: Predicate, other: str) -> Difference:
    message = f"{subject(here.block)} filters on {excerpt(here.condition.node)}; {other} has no such filter."
    return Difference("extra-filter", message, here.block.name, (here.condition,))


def _missing(there: Predicate, other: str) -> Difference:
    message = (
        f"{capital(other)}'s {there.block.name} filters on {excerpt(there.condition.node)}; no filter here matches it."
    )
    return Difference("missing-filter", message, there.block.name, (there.condition,))

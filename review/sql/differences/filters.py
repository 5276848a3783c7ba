"""Filters that one query has and the other lacks, or applies somewhere else."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Set
from typing import Literal, NamedTuple

from sqlglot import exp

from review.sql.differences.match import Pair, Sides
from review.sql.differences.misplaced import misplaced_filters
from review.sql.differences.subqueries import purpose_of, subquery_conditions, tested_otherwise
from review.sql.graph import Graph, Node, Predicate, graphs_of, predicates_of
from review.sql.result import Difference
from review.sql.shape import Condition, Shape
from review.sql.spelling import equates_columns, operands_of
from review.text.english import capital

_Found = Literal["nothing", "part", "other source", "other test"]
"""What the other query has of a filter."""
_THEY_HAVE: dict[_Found, str] = {
    "nothing": "has no such filter",
    "part": "has only part of it",
    "other source": "has it only on another source",
    "other test": "has another condition on that subquery",
}
_I_HAVE: dict[_Found, str] = {
    "nothing": "no filter here matches it",
    "part": "only part of it is matched here",
    "other source": "here it is only on another source",
    "other test": "here that subquery is in another condition",
}


class _Place(NamedTuple):
    """Where a filter takes effect, in terms that are the same for both queries."""

    graph: Graph
    """Their graph, where the block has a counterpart."""
    in_merged_block: bool
    after_grouping: bool
    after_outer_join: bool
    keeps_failing_rows: bool


class _Filter(NamedTuple):
    """One condition, wherever a query applies it."""

    uses: dict[_Place, Predicate]
    tested: set[frozenset[Node]]
    """The sources of each use."""

    @property
    def first(self) -> Predicate:
        """The use that a message cites."""
        return next(iter(self.uses.values()))


class _Query(NamedTuple):
    shape: Shape
    filters: dict[str, _Filter]
    """The filters by their spelling."""


class _Unmatched(NamedTuple):
    predicate: Predicate
    found: _Found
    subquery: Predicate | None = None
    """The other query's subquery condition that does the same."""


def changed_filters(sides: Sides) -> Iterator[Difference]:
    """A condition is cited as it was written, and once, however many of its parts differ."""
    twins = sides.twins
    mine = _Query(sides.mine, _filters_by_spelling(sides.mine, twins))
    theirs = _Query(sides.theirs, _filters_by_spelling(sides.theirs, twins))
    _match_thresholds(mine.filters, theirs.filters)
    misplaced = misplaced_filters(sides)
    extra, missing = _unmatched(mine, theirs, misplaced.mine), _unmatched(theirs, mine, misplaced.theirs)
    for here in extra:
        if here.subquery:
            yield _rewritten(here.predicate, here.subquery, sides.other)
        else:
            yield _extra(here, missing, sides.other)
    for there in missing:
        if there.subquery:
            yield _rewritten(there.subquery, there.predicate, sides.other)
        else:
            yield _missing(there, extra, sides.other)
    reported = {*misplaced.mine, *misplaced.theirs}
    moves = {here.condition: (here, there) for here, there in _moves(mine, theirs, sides.pairs)}
    for my_use, their_use in moves.values():
        if my_use not in reported or their_use not in reported:
            yield _moved(my_use, their_use, sides.other)


def _filters_by_spelling(shape: Shape, twins: Mapping[Graph, Graph]) -> dict[str, _Filter]:
    filters: dict[str, _Filter] = {}
    for graph in graphs_of(shape):
        for predicate in graph.constant_filters:
            place = _Place(
                twins.get(graph, graph),
                in_merged_block=predicate.block is not graph.block,
                after_grouping=predicate.condition.clause == "having",
                after_outer_join=predicate.after_outer_join,
                keeps_failing_rows=predicate.keeps_failing_rows,
            )
            found = filters.setdefault(predicate.spelling, _Filter(uses={}, tested=set()))
            found.uses[place] = predicate
            found.tested.add(predicate.nodes)
    return filters


def _unmatched(query: _Query, other: _Query, misplaced: list[Predicate]) -> list[_Unmatched]:
    """The filters that the other query lacks, one for each condition."""
    lacking = [each.first for spelling, each in query.filters.items() if spelling not in other.filters]
    lacking = _without_correlations(lacking, query.shape, other.shape)
    in_part = _conditions_with(query.shape, other.filters.keys(), besides=set(misplaced))
    found = {}
    if lacking:
        own_subqueries, other_subqueries = subquery_conditions(query.shape), subquery_conditions(other.shape)
        instead = {purpose: each for purpose, each in other_subqueries.items() if purpose not in own_subqueries}
        for each in lacking:
            subquery = instead.get(purpose_of(each)) if instead else None
            found[each.condition] = _Unmatched(each, "part" if each.condition in in_part else "nothing", subquery)
    for each in [*misplaced, *_scattered(query, other)]:
        found.setdefault(each.condition, _Unmatched(each, "part" if each.condition in in_part else "other source"))
    for each in tested_otherwise(query.shape, other.shape):
        found.setdefault(each.condition, _Unmatched(each, "other test"))
    return list(found.values())


def _conditions_with(shape: Shape, spellings: Set[str], besides: Set[Predicate]) -> set[Condition]:
    filters = [each for graph in graphs_of(shape) for each in graph.constant_filters]
    return {each.condition for each in filters if each.spelling in spellings and each not in besides}


def _without_correlations(filters: list[Predicate], own: Shape, other: Shape) -> list[Predicate]:
    """With no schema, a subquery's key can look like a filter. It is none where the other query has it as a key."""
    only_own = _equality_counts(own) - _equality_counts(other)
    return [each for each in filters if each.spelling in only_own or not _may_correlate(each)]


def _equality_counts(shape: Shape) -> Counter[str]:
    return Counter(each.spelling for each in predicates_of(shape) if equates_columns(each.formula))


def _may_correlate(predicate: Predicate) -> bool:
    columns = [operand for operand in operands_of(predicate.formula) if isinstance(operand, exp.Column)]
    return equates_columns(predicate.formula) and any(map(predicate.block.may_be_outer, columns))


def _scattered(query: _Query, other: _Query) -> Iterator[Predicate]:
    """Conditions whose parts the other query has, but on different tables: a range needs both ends on one."""
    for graph in graphs_of(query.shape):
        together = defaultdict(list)
        for predicate in graph.constant_filters:
            together[predicate.condition, predicate.nodes].append(predicate)
        for parts in together.values():
            if len(parts) < 2 or any(part.spelling not in other.filters for part in parts):
                continue
            tested = [other.filters[part.spelling].tested for part in parts]
            only_tables = all(node.source.is_table for each in tested for nodes in each for node in nodes)
            if only_tables and not set.intersection(*tested):
                yield parts[0]


def _moves(mine: _Query, theirs: _Query, pairs: list[Pair]) -> Iterator[tuple[Predicate, Predicate]]:
    for spelling, my_filter in mine.filters.items():
        if spelling in theirs.filters and _has_moved(my_filter, theirs.filters[spelling]):
            yield my_filter.first, theirs.filters[spelling].first
    for pair in pairs:
        yield from _in_where_instead_of_on(pair.mine, pair.theirs)
        for there, here in _in_where_instead_of_on(pair.theirs, pair.mine):
            yield here, there


def _in_where_instead_of_on(graph: Graph, other: Graph) -> Iterator[tuple[Predicate, Predicate]]:
    """Join conditions that one block tests after an outer join, and the other only as part of it."""
    in_on = {each.spelling: each for each in other.joins if each.keeps_failing_rows}
    elsewhere = {each.spelling for each in other.joins if not each.keeps_failing_rows}
    for predicate in graph.joins:
        if predicate.after_outer_join and predicate.spelling in in_on and predicate.spelling not in elsewhere:
            yield predicate, in_on[predicate.spelling]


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
    message = f"The filter {here.excerpt()} is in the {_clause_of(here)}; {other} has it in the {_clause_of(there)}."
    return Difference("filter-moved", message, here.block.name, (here.condition, there.condition))


def _rewritten(here: Predicate, there: Predicate, other: str) -> Difference:
    mine, theirs = ("a subquery", "a join") if here.subqueries else ("a join", "a subquery")
    message = (
        f"{here.block.subject} filters through {mine}, with {here.excerpt()};"
        f" {other} filters through {theirs}, with {there.excerpt()}."
    )
    return Difference("filter-moved", message, here.block.name, (here.condition, there.condition))


def _clause_of(predicate: Predicate) -> str:
    return f"{predicate.condition.clause.upper()} of {predicate.block.title}"


def _extra(here: _Unmatched, missing: list[_Unmatched], other: str) -> Difference:
    predicate = here.predicate
    quoted = predicate.excerpt(*[each.predicate for each in missing])
    message = f"{predicate.block.subject} filters on {quoted}; {other} {_THEY_HAVE[here.found]}."
    return Difference("extra-filter", message, predicate.block.name, (predicate.condition,))


def _missing(there: _Unmatched, extra: list[_Unmatched], other: str) -> Difference:
    predicate = there.predicate
    quoted = predicate.excerpt(*[each.predicate for each in extra])
    message = f"{capital(other)}'s {predicate.block.name} filters on {quoted}; {_I_HAVE[there.found]}."
    return Difference("missing-filter", message, predicate.block.name, (predicate.condition,))

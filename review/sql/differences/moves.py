"""Conditions that both queries have, but in another clause or block, or in other words."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from sqlglot import exp

from review.sql.differences.match import Sides
from review.sql.differences.subqueries import key_of_in, purpose_of, tables_it_must_match
from review.sql.differences.uses import Conditions, Use, by_spelling
from review.sql.graph import Graph, graph_of
from review.sql.parse import as_written, own_nodes
from review.sql.result import Difference
from review.sql.shape import Block, Shape
from review.sql.spelling import partitions_of, rank_test, spell


class _Way(NamedTuple):
    """How a block goes about a condition."""

    block: Block
    words: str
    about: tuple[object, ...] = ()


def in_other_clauses(mine: Conditions, sides: Sides) -> Iterator[Difference]:
    for use, same in mine.matched:
        if (use.has_twin_sources or not use.is_key) and all(_has_moved(use, each) for each in same):
            here, there = use.predicate, same[0].predicate
            by_group_keys = not use.graph.block.windows and here.columns <= use.graph.grouping
            suits_either = here.condition.is_late == there.condition.is_late or by_group_keys
            yield _moved(use, same[0], sides, is_safe=suits_either and use.outer_effect == same[0].outer_effect)


def _has_moved(here: Use, there: Use) -> bool:
    first, second = here.predicate, there.predicate
    if here.outer_effect == there.outer_effect:
        is_in_another_block = not here.is_key and _precedes_a_join(here) != _precedes_a_join(there)
        return is_in_another_block or first.condition.is_late != second.condition.is_late
    # Another kind of join changes the effect of its conditions, and is the difference.
    same_kinds = here.pair and all(mine.optional == theirs.optional for mine, theirs in here.pair.nodes.items())
    return same_kinds or (first.condition.clause != second.condition.clause and not here.is_key)


def _precedes_a_join(use: Use) -> bool:
    """Whether it is written in a merged block that has only some of the sources."""
    prefix = use.predicate.prefix
    return any(node.path[: len(prefix)] != prefix for node in use.graph.nodes)


def in_other_blocks(mine: Conditions, theirs: Conditions, sides: Sides) -> Iterator[Difference]:
    their_left = by_spelling(theirs.left)
    for spelling, here in by_spelling(mine.left).items():
        there = their_left[spelling]
        is_on_another_source = {use.pair for use in here} & {use.pair for use in there} - {None}
        if there and not is_on_another_source:
            mine.settle(*here)
            theirs.settle(*there)
            if not any(use.is_key for use in here + there):
                is_safe = _sinks_to(here, there, sides) or _sinks_to(there, here, sides)
                yield _moved(here[0], there[0], sides, is_safe)


def _sinks_to(outside: list[Use], inside: list[Use], sides: Sides) -> bool:
    """Whether a filter keeps the same rows in the blocks below it, where the other query has it."""
    predicate = outside[0].predicate
    if len(outside) > 1 or len(predicate.nodes) != 1 or any(any(use.outer_effect) for use in outside + inside):
        return False
    (node,) = predicate.nodes
    targets = frozenset(twin for use in inside for twin in sides.twins_of(use.graph))
    reads = [source.block for shape in (sides.mine, sides.theirs) for block in shape.blocks for source in block.sources]
    is_shared = any(reads.count(graph.block) > 1 for graph in [*targets, *(use.graph for use in inside)])
    passes_windows = all(predicate.columns <= keys for use in inside for keys in partitions_of(use.graph.block))
    return (
        passes_windows and not (node.optional or is_shared) and _reaches(node.source.block, targets, predicate.columns)
    )


@lru_cache(maxsize=1024)
def _reaches(block: Block | None, targets: frozenset[Graph], columns: frozenset[str]) -> bool:
    """A filter passes a window by its partition's keys, and a group by its keys or what it computes."""
    if block is None or block.limit or not all(columns <= keys for keys in partitions_of(block)):
        return False
    graph = graph_of(block)
    if (block.group or block.aggregates) and not all("(" in each for each in columns - graph.grouping):
        return False
    if block.branches:
        return all(_reaches(each, targets, columns) for each in block.branches)
    below = (node.source.block for node in graph.nodes if not node.optional)
    return graph in targets or any(_reaches(each, targets, columns) for each in below)


def _moved(here: Use, there: Use, sides: Sides, is_safe: bool) -> Difference:
    first, second = here.predicate, there.predicate
    mine, theirs = (f"the {each.condition.clause.upper()} of {each.block.title}" for each in (first, second))
    there_words = "applies it at another step" if mine == theirs else f"has it in {theirs}"
    clause = f"the condition {first.excerpt()} is in {mine}, where {sides.other} {there_words}"
    return Difference("filter-moved", clause, first.block.name, (first.condition, second.condition), not is_safe)


def in_other_words(mine: Conditions, theirs: Conditions, sides: Sides) -> Iterator[Difference]:
    """Conditions whose work the other query does with a CASE, a join or another form of subquery."""
    for query, other in ((mine, theirs), (theirs, mine)):
        picks = _rank_picks(other.shape)
        for use in list(query.left):
            predicate = use.predicate
            if use not in query.left or _settles_an_exists(use, query, other):
                continue
            if instead := _join_instead(use, other, sides) if predicate.subqueries else picks.get(predicate.spelling):
                query.settle(use)
                how = "through a subquery, with" if predicate.subqueries else "on"
                own = _Way(predicate.block, f"filters {how} {predicate.excerpt()}", (predicate.condition,))
                here, there = (own, instead) if query is mine else (instead, own)
                clause = f"{here.block.title} {here.words}, where {sides.other} {there.words}"
                yield Difference("filter-moved", clause, here.block.name, here.about + there.about)


def _rank_picks(shape: Shape) -> dict[str, _Way]:
    """By the spelling of the test in each."""
    picks = {}
    for block in shape.blocks:
        for branch in filter(None, (rank_test(block, each) for each in own_nodes(block.node, exp.AggFunc))):
            words = f"tests {as_written(branch.this, block.dialect)} inside an aggregate"
            picks[spell(block, branch.this)] = _Way(block, words)
    return picks


def _settles_an_exists(use: Use, query: Conditions, other: Conditions) -> bool:
    """`a IN (SELECT k …)` is `EXISTS (… WHERE k = a)`."""
    spelling = key_of_in(use.predicate)
    for key in by_spelling(other.left)[spelling] if spelling else ():
        twin = next((each for each in other.left if key.graph.block in each.predicate.subqueries), None)
        if twin and twin.pair is use.pair and purpose_of(twin.predicate) == purpose_of(use.predicate):
            query.settle(use)
            other.settle(twin, key)
            return True
    return False


def _join_instead(use: Use, other: Conditions, sides: Sides) -> _Way | None:
    for twin in other.left:
        predicate = twin.predicate
        if not predicate.subqueries and purpose_of(predicate) >= purpose_of(use.predicate):
            other.settle(twin)
            sides.told.update(node for node in predicate.nodes if node.tables <= use.predicate.subqueries[0].tables)
            return _Way(predicate.block, f"filters through a join, with {predicate.excerpt()}", (predicate.condition,))
    for pair in [use.pair] if use.pair else sides.pairs:
        graph = pair.mine if other.shape is sides.mine else pair.theirs
        for node in pair.without_twin(graph) if graph.has_joins else ():
            if not node.optional and node not in sides.told and node.tables <= tables_it_must_match(use.predicate):
                sides.told.add(node)
                return _Way(graph.block, f"filters through a join to {node.label}", (node.written,))
    return None

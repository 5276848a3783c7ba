"""Conditions on bare columns, whose tables only a schema could tell. They are compared by the columns' names."""

from collections.abc import Iterator

from review.sql.differences.difference import Difference, Kind, Sides
from review.sql.differences.naming import excerpt, subject
from review.sql.flatten import graphs_of
from review.sql.graph import Graph, Predicate, united
from review.sql.lineage import spell
from review.sql.logic import equates_columns, operands_of
from review.sql.shape import Shape


def unplaced_conditions(sides: Sides) -> Iterator[Difference]:
    """Only between blocks with the same sources: a join that one lacks takes its conditions with it."""
    for mine, theirs, matched in sides.pairs:
        same_sources = len(mine.nodes) == len(theirs.nodes) == len(matched)
        if not same_sources or not (mine.uncertain or theirs.uncertain):
            continue
        block, their_block = mine.block, f"{sides.other}'s {theirs.block.name}"
        extra, missing = _lacking(mine, theirs, sides.theirs), _lacking(theirs, mine, sides.mine)
        for here in extra:
            lacks = "has only in part" if _has_part(theirs, here, mine) else "lacks"
            message = f"{subject(block)} has the condition {excerpt(here, missing)}, which {their_block} {lacks}."
            yield Difference(_kind(here, "extra-filter"), message, block.name, (here.condition,))
        for there in missing:
            lacks = "lacks part of" if _has_part(mine, there, theirs) else "lacks"
            message = f"{subject(block)} {lacks} the condition {excerpt(there, extra)} that {their_block} has."
            yield Difference(_kind(there, "missing-filter"), message, block.name, (there.condition,))


def _has_part(twin: Graph, predicate: Predicate, graph: Graph) -> bool:
    parts = {each.spelling for each in graph.predicates if each.condition is predicate.condition}
    return any(each.spelling in parts for each in twin.predicates)


def _kind(predicate: Predicate, as_a_filter: Kind) -> Kind:
    return "join-keys" if equates_columns(predicate.formula) else as_a_filter


def _lacking(graph: Graph, twin: Graph, twins_query: Shape) -> list[Predicate]:
    """One for each condition that may join the graph's sources, and that the other query doesn't have."""
    equal = _equal_columns(twin)
    anywhere = {each.spelling for other in graphs_of(twins_query) for each in other.predicates}
    lacking = {}
    for predicate in [*graph.equalities, *graph.links, *graph.unplaced]:
        if equates_columns(predicate.formula):
            is_there = any(_sides(predicate) <= columns for columns in equal)
        else:
            is_there = predicate.spelling in anywhere
        if not is_there and not predicate.subqueries:
            lacking[predicate.condition] = predicate
    return list(lacking.values())


def _equal_columns(graph: Graph) -> list[set[str]]:
    groups: list[set[str]] = []
    for predicate in graph.predicates:
        if equates_columns(predicate.formula):
            groups = united(groups, _sides(predicate))
    return groups


def _sides(equality: Predicate) -> set[str]:
    return {spell(equality.block, column) for column in operands_of(equality.formula)}

"""Filters that test the same subquery in different ways, such as IN against NOT IN."""

from collections import defaultdict
from collections.abc import Callable

from sqlglot import exp

from review.sql.differences.fingerprint import fingerprint
from review.sql.differences.unnesting import purpose_of
from review.sql.flatten import graph_of, graphs_of
from review.sql.graph import Predicate
from review.sql.logic import operands_of
from review.sql.shape import Block, Shape


def tested_otherwise(own: Shape, other: Shape) -> list[Predicate]:
    """Only where the other query has a test of its own in its place: it may have a join instead."""
    found = []
    for describe in (_what_it_does, _what_it_reads):
        others = _by_subqueries(other, describe)
        for subqueries, tests in _by_subqueries(own, describe).items():
            if _unmatched(others[subqueries], tests):
                found += _unmatched(tests, others[subqueries])
    return found


def _what_it_does(subquery: Block) -> str:
    return fingerprint(graph_of(subquery))


def _what_it_reads(subquery: Block) -> str:
    return ",".join(sorted(subquery.tables))


def _by_subqueries(shape: Shape, describe: Callable[[Block], str]) -> dict[frozenset[str], list[Predicate]]:
    tests = defaultdict(list)
    for graph in graphs_of(shape):
        for predicate in graph.predicates:
            if predicate.subqueries:
                tests[frozenset(map(describe, predicate.subqueries))].append(predicate)
    return tests


def _unmatched(tests: list[Predicate], others: list[Predicate]) -> list[Predicate]:
    """An EXISTS matches an IN that asks the same, though it has its key inside."""
    spellings = {each.spelling for each in others}
    exists_counts = defaultdict(set)
    for each in others:
        exists_counts[purpose_of(each)].add(_exists_count(each))
    unmatched = []
    for test in tests:
        if test.spelling in spellings:
            continue
        is_reworded = exists_counts[purpose_of(test)] - {_exists_count(test)}
        if not is_reworded:
            unmatched.append(test)
    return unmatched


def _exists_count(predicate: Predicate) -> int:
    return sum(isinstance(operand, exp.Exists) for operand in operands_of(predicate.formula))

"""How one query differs from another, in plain sentences, the likeliest cost first."""

from typing import get_args

from review.sql.differences import clauses, columns, conditions, narrowing, sources
from review.sql.differences.match import Sides, match_queries
from review.sql.result import Difference, Kind
from review.sql.shape import Shape

_CHECKS = (
    narrowing.narrowed_inputs,
    conditions.changed_conditions,
    sources.cartesian_products,
    sources.correlated_subqueries,
    sources.repeated_sources,
    sources.other_sources,
    sources.moved_groupings,
    sources.changed_kinds,
    columns.changed_columns,
    clauses.changed_clauses,
)
"""In order: a check leaves out what an earlier one has told."""


def compare_shapes(mine: Shape, theirs: Shape, other: str = "golden") -> tuple[list[Difference], Sides]:
    sides = match_queries(mine, theirs, other)
    differences = {each.clause: each for check in _CHECKS for each in check(sides)}
    by_likely_cost = get_args(Kind)
    return sorted(differences.values(), key=lambda each: by_likely_cost.index(each.kind)), sides

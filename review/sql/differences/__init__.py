"""How one query's join shape differs from another's, in plain sentences, the likeliest cost first."""

from typing import get_args

from review.sql.differences import filters, joins, subqueries, windows
from review.sql.differences.match import Pair, Sides, match_blocks
from review.sql.graph import graphs_of
from review.sql.result import Difference, Kind
from review.sql.shape import Shape

_CHECKS = (
    joins.cartesian_products,
    subqueries.correlated_subqueries,
    windows.unnarrowed_inputs,
    joins.changed_keys,
    joins.repeated_sources,
    joins.extra_and_missing_joins,
    joins.moved_groupings,
    filters.changed_filters,
    joins.unplaced_conditions,
    joins.changed_kinds,
)


def compare_shapes(mine: Shape, theirs: Shape, other: str = "golden") -> tuple[list[Difference], list[Pair]]:
    pairs = match_blocks(graphs_of(mine), graphs_of(theirs))
    sides = Sides(mine, theirs, pairs, other)
    differences = [difference for check in _CHECKS for difference in check(sides)]
    by_likely_cost = get_args(Kind)
    differences.sort(key=lambda difference: by_likely_cost.index(difference.kind))
    return differences, pairs

"""Subqueries that run again for each row, beyond those that the other query has."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from review.sql.differences.difference import Difference, Sides
from review.sql.differences.fingerprint import fingerprint
from review.sql.differences.naming import subject
from review.sql.flatten import graph_of
from review.sql.shape import Block, Shape
from review.text.english import listed


def correlated_subqueries(sides: Sides) -> Iterator[Difference]:
    mine, theirs = _correlated(sides.mine), _correlated(sides.theirs)
    if len(mine) <= len(theirs):
        return
    their_count = len(theirs) or "none"
    for host, subqueries in _unshared_by_host(mine, theirs).items():
        message = f"{subject(host)} has {_described(subqueries)}, run again for each row;"
        message += f" {sides.other} has {their_count}."
        yield Difference("correlated-subquery", message, host.name, tuple(subqueries))


def _correlated(shape: Shape) -> list[Block]:
    return [block for block in shape.blocks if block.role == "subquery" and block.correlated_with]


def _unshared_by_host(mine: list[Block], theirs: list[Block]) -> dict[Block, list[Block]]:
    """My subqueries that none of theirs equals, by the block that holds each."""
    unclaimed = Counter(fingerprint(graph_of(block)) for block in theirs)
    by_host = defaultdict(list)
    for block in mine:
        key = fingerprint(graph_of(block))
        if unclaimed[key]:
            unclaimed[key] -= 1
        elif block.outer:
            by_host[block.outer].append(block)
    return by_host


def _described(subqueries: list[Block]) -> str:
    tables = {table for block in subqueries for table in block.tables}
    names = listed(sorted(tables)) or "no table"
    if len(subqueries) == 1:
        return f"a correlated subquery on {names}"
    return f"{len(subqueries)} correlated subqueries on {names}"

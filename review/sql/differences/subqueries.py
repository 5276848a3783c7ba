"""Subqueries that run again for each row, that are tested in another way, or whose work a join does."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from sqlglot import exp

from review.sql.differences.match import Sides, fingerprint
from review.sql.graph import Predicate, predicates_of
from review.sql.result import Difference
from review.sql.shape import Block, Shape, Source
from review.sql.spelling import Check, Formula, Junction, Speller, Term, operands_of, origin, output_spellings, spell
from review.text.english import listed

Purpose = tuple[str, ...]
"""What a condition asks, in words that fit both a subquery and a join. One of them must hold."""


def correlated_subqueries(sides: Sides) -> Iterator[Difference]:
    mine, theirs = _correlated(sides.mine), _correlated(sides.theirs)
    if len(mine) <= len(theirs):
        return
    their_count = len(theirs) or "none"
    for host, subqueries in _unshared_by_host(mine, theirs).items():
        message = f"{host.subject} has {_described(subqueries)}, run again for each row;"
        message += f" {sides.other} has {their_count}."
        yield Difference("correlated-subquery", message, host.name, tuple(subqueries))


def _correlated(shape: Shape) -> list[Block]:
    return [block for block in shape.blocks if block.role == "subquery" and block.correlated_with]


def _unshared_by_host(mine: list[Block], theirs: list[Block]) -> dict[Block, list[Block]]:
    """My subqueries that none of theirs equals, by the block that holds each."""
    unclaimed = Counter(map(fingerprint, theirs))
    by_host = defaultdict(list)
    for block in mine:
        key = fingerprint(block)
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


def tested_otherwise(own: Shape, other: Shape) -> list[Predicate]:
    """Tests of one subquery that differ, such as IN and NOT IN.

    Only where the other query has a test of its own in its place: it may have a join instead.
    """
    found = []
    for describe in (fingerprint, _tables_read):
        others = _by_subqueries(other, describe)
        for subqueries, tests in _by_subqueries(own, describe).items():
            if _unmatched(others[subqueries], tests):
                found += _unmatched(tests, others[subqueries])
    return found


def _tables_read(subquery: Block) -> str:
    return ",".join(sorted(subquery.tables))


def _by_subqueries(shape: Shape, describe: Callable[[Block], str]) -> dict[frozenset[str], list[Predicate]]:
    tests = defaultdict(list)
    for predicate in predicates_of(shape):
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


def subquery_conditions(shape: Shape) -> dict[Purpose, Predicate]:
    return {purpose_of(each): each for each in predicates_of(shape) if each.subqueries}


def purpose_of(predicate: Predicate) -> Purpose:
    formula = predicate.formula
    tests = formula.parts if isinstance(formula, Junction) and formula.operator is exp.Or else (formula,)
    speller = Speller(predicate.block.dialect, partial(_looked_up, predicate.block))
    return tuple(sorted(_match_test(predicate.block, test) or speller.formula(test).spelling for test in tests))


def _match_test(block: Block, test: Formula) -> str:
    """EXISTS, IN, or whether a LEFT JOIN found a row. NOT IN is none of them: one NULL makes it drop every row."""
    if not isinstance(test, Check):
        return ""
    node = test.node
    if isinstance(node, exp.Exists) or (isinstance(node, exp.In) and not test.negated):
        subquery = _subquery_in(block, node.args.get("query") or node.this)
        if subquery:
            return _has_match(subquery.tables, wanted=not test.negated)
    if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
        source = _left_joined_on(block, node.this)
        if source:
            return _has_match(source.block.tables if source.block else frozenset({source.name}), wanted=test.negated)
    return ""


def _has_match(tables: frozenset[str], wanted: bool) -> str:
    return f"{'a' if wanted else 'no'} match in {sorted(tables)}"


def _left_joined_on(block: Block, node: exp.Expr) -> Source | None:
    """The source of which the node is a LEFT JOIN's key, which is NULL just where no row matched."""
    if not isinstance(node, exp.Column):
        return None
    column = block.resolve(node)
    if column.source is None or column.source.kind != "left":
        return None
    for condition in block.conditions:
        if condition.owner is column.source and isinstance(condition.node, exp.EQ):
            sides = [side for side in condition.node.unnest_operands() if isinstance(side, exp.Column)]
            if column in map(block.resolve, sides):
                return column.source
    return None


def _looked_up(block: Block, node: exp.Expr) -> Term | None:
    """A subquery's value, or the same value as a joined block's column. Under GROUP BY that takes a MAX or MIN."""
    if subquery := _subquery_in(block, node):
        return _value(subquery, ",".join(sorted(output_spellings(subquery))))
    bare = node.this if isinstance(node, exp.Max | exp.Min) and not node.expressions else node
    if isinstance(bare, exp.Column):
        column = block.resolve(bare)
        summary = column.source.block if column.source else None
        if column.source and summary and summary.single_row:
            return _value(summary, origin(column.source, column.name))
    if isinstance(node, exp.Column | exp.Query):
        return Term(spell(block, node))
    return None


def _value(block: Block, spelling: str) -> Term:
    return Term(f"{spelling} of {sorted(block.tables)}")


def _subquery_in(block: Block, node: exp.Expr) -> Block | None:
    if not isinstance(node, exp.Query):
        return None
    query = node.unnest()
    return next((each for each in block.subqueries if each.node is query), None)

"""Filters on a joined source that do what the other query does with a subquery."""

from functools import partial

from sqlglot import exp

from review.sql.flatten import graphs_of
from review.sql.graph import Predicate
from review.sql.lineage import origin, output_spellings, spell
from review.sql.logic import Check, Formula, Junction
from review.sql.shape import Block, Shape, Source
from review.sql.spelling import Speller, Term

Purpose = tuple[str, ...]
"""What a condition asks, in words that fit both a subquery and a join. One of them must hold."""


def subquery_conditions(shape: Shape) -> dict[Purpose, Predicate]:
    found = {}
    for graph in graphs_of(shape):
        for predicate in graph.predicates:
            if predicate.subqueries:
                found[purpose_of(predicate)] = predicate
    return found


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

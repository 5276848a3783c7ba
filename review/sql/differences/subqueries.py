"""What a condition on a subquery asks, in words that also fit a join that does the same."""

from functools import lru_cache, partial

from sqlglot import exp

from review.sql.graph import Predicate
from review.sql.shape import Block, Source
from review.sql.spelling import Check, Comparison, Formula, Junction, Speller, Term, origin, output_spellings, spell

Purpose = frozenset[str]
"""What a condition asks, in words that fit both a subquery and a join. One of them must hold."""


@lru_cache(maxsize=4096)
def purpose_of(predicate: Predicate) -> Purpose:
    formula = predicate.formula
    tests = formula.parts if isinstance(formula, Junction) and formula.operator is exp.Or else (formula,)
    speller = Speller(predicate.block.dialect, partial(_looked_up, predicate.block))
    return frozenset(_match_test(predicate.block, test) or speller.formula(test).spelling for test in tests)


def tables_it_must_match(predicate: Predicate) -> frozenset[str]:
    """Those of the subquery, where the predicate is an EXISTS, an IN or an `=`."""
    test = predicate.formula
    if isinstance(test, Check):
        is_a_match = not test.negated and _searched(predicate.block, test) is not None
    else:
        is_a_match = isinstance(test, Comparison) and test.operator is exp.EQ
    return predicate.subqueries[0].tables if is_a_match and predicate.subqueries else frozenset()


def key_of_in(predicate: Predicate) -> str:
    """The equality that `a IN (SELECT k …)` would have inside it as an EXISTS."""
    test = predicate.formula
    if not isinstance(test, Check) or not isinstance(test.node, exp.In) or not tables_it_must_match(predicate):
        return ""
    sides = sorted([spell(predicate.block, test.node.this), *output_spellings(predicate.subqueries[0])])
    return f"eq({','.join(sides)})"


def _searched(block: Block, test: Check) -> Block | None:
    """The subquery of an EXISTS or an IN. NOT IN is neither: one NULL makes it drop every row."""
    if isinstance(test.node, exp.Exists):
        return block.subquery_at(test.node.this)
    return (
        block.subquery_at(test.node.args.get("query")) if isinstance(test.node, exp.In) and not test.negated else None
    )


def _match_test(block: Block, test: Formula) -> str:
    """EXISTS, IN, or whether a LEFT JOIN found a row."""
    if not isinstance(test, Check):
        return ""
    if subquery := _searched(block, test):
        return _has_match(subquery.tables, wanted=not test.negated)
    tests_for_null = isinstance(test.node, exp.Is) and isinstance(test.node.expression, exp.Null)
    if tests_for_null and (source := _left_joined_on(block, test.node.this)):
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
    if subquery := block.subquery_at(node):
        return _value(subquery, ",".join(sorted(output_spellings(subquery))))
    bare = node.this if isinstance(node, exp.Max | exp.Min) and not node.expressions else node
    if isinstance(bare, exp.Column):
        column = block.resolve(bare)
        summary = column.source.block if column.source else None
        if column.source and summary and summary.aggregates:
            return _value(summary, origin(column.source, column.name))
    if isinstance(node, exp.Column | exp.Query):
        return Term(spell(block, node))
    return None


def _value(block: Block, spelling: str) -> Term:
    return Term(f"{spelling} of {sorted(block.tables)}")

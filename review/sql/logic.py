"""A condition as simple tests under AND and OR. Every step also holds where a test is NULL."""

from typing import NamedTuple

from sqlglot import exp
from sqlglot.optimizer.simplify import Simplifier

from review.sql.syntax import function_name, without_parentheses

_LONGEST_LIST = 32
"""A longer IN list stays one test."""
_IN_A_NUMBER_OR_TEXT = (exp.Literal, exp.Null, exp.Neg, exp.Add, exp.Sub, exp.Mul, exp.Paren)
_COMPARISONS = tuple(Simplifier.COMPLEMENT_COMPARISONS)
_VOLATILE_NAMES = ("randomblob", "nextval", "clock_timestamp")


class Comparison(NamedTuple):
    operator: type[exp.Binary]
    left: exp.Expr
    right: exp.Expr


class Check(NamedTuple):
    """Any other test, such as LIKE or EXISTS. `negated` takes in the node's own NOT, as in `a NOT LIKE b`."""

    node: exp.Expr
    negated: bool


class Junction(NamedTuple):
    operator: type[exp.And] | type[exp.Or]
    parts: "tuple[Formula, ...]"


Formula = Comparison | Check | Junction
"""It points into the query's tree, which stays as it was written."""


def formula_of(node: exp.Expr, negated: bool = False) -> Formula:
    """With NOT moved down to the tests, and with BETWEEN and IN lists spelled out."""
    node = without_parentheses(node)
    if isinstance(node, exp.Not):
        return formula_of(node.this, not negated)
    if isinstance(node, exp.And | exp.Or):
        parts = [formula_of(part, negated) for part in node.flatten(unnest=False)]
        return _joined(type(node), parts, negated)
    if isinstance(node, exp.Between) and not node.args.get("symmetric") and not is_volatile(node.this):
        low = _comparison(exp.GTE, node.this, node.args["low"], negated)
        high = _comparison(exp.LTE, node.this, node.args["high"], negated)
        return _joined(exp.And, [low, high], negated)
    if isinstance(node, exp.In) and _lists_constants(node) and not is_volatile(node.this):
        choices = [_comparison(exp.EQ, node.this, value, negated) for value in node.expressions]
        return _joined(exp.Or, choices, negated)
    if isinstance(node, _COMPARISONS) and not isinstance(node.expression, exp.All | exp.Any):
        return _comparison(type(node), node.this, node.expression, negated)
    return Check(node, negated != bool(node.args.get("negate")))


def junction(operator: type[exp.And] | type[exp.Or], parts: list[Formula]) -> Formula:
    """`a AND (b AND c)` has three parts, and one part needs no junction."""
    flat: list[Formula] = []
    for part in parts:
        if isinstance(part, Junction) and part.operator is operator:
            flat += part.parts
        else:
            flat.append(part)
    return flat[0] if len(flat) == 1 else Junction(operator, tuple(flat))


def operands_of(formula: Formula) -> list[exp.Expr]:
    """The pieces of the query that a formula reads."""
    if isinstance(formula, Comparison):
        return [formula.left, formula.right]
    if isinstance(formula, Check):
        return [formula.node]
    return [operand for part in formula.parts for operand in operands_of(part)]


def equates_columns(formula: Formula) -> bool:
    if not isinstance(formula, Comparison) or formula.operator is not exp.EQ:
        return False
    return isinstance(formula.left, exp.Column) and isinstance(formula.right, exp.Column)


def is_volatile(node: exp.Expr) -> bool:
    """It may give another value each time, so it matters how often it is written."""
    return any(
        isinstance(function, exp.NONDETERMINISTIC_FUNCTIONS) or function_name(function) in _VOLATILE_NAMES
        for function in node.find_all(exp.Func)
    )


def _joined(operator: type[exp.Expr], parts: list[Formula], negated: bool) -> Formula:
    """NOT turns AND into OR, and OR into AND."""
    needs_all = (operator is exp.And) != negated
    return junction(exp.And if needs_all else exp.Or, parts)


def _comparison(operator: type[exp.Binary], left: exp.Expr, right: exp.Expr, negated: bool) -> Formula:
    if negated:
        operator = Simplifier.COMPLEMENT_COMPARISONS[operator]
    return Comparison(operator, without_parentheses(left), without_parentheses(right))


def _lists_constants(node: exp.In) -> bool:
    """In SQLite, a column or a CAST compares differently in a list than after `=`."""
    if not 0 < len(node.expressions) <= _LONGEST_LIST:
        return False
    return all(isinstance(part, _IN_A_NUMBER_OR_TEXT) for value in node.expressions for part in value.walk())

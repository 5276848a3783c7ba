"""One spelling for the ways of writing the same expression."""

from collections.abc import Callable
from hashlib import blake2b
from typing import Literal, NamedTuple

from sqlglot import exp

from review.sql.constants import constant_text, folded
from review.sql.logic import Check, Comparison, Formula, formula_of, is_volatile
from review.sql.syntax import function_name, listed_in, without_parentheses

_SYMMETRIC = ("eq", "neq", "and", "or", "add", "mul")
_MIRRORED = {"lt": "gt", "lte": "gte"}
_USUAL_OPERANDS = ("this", "expression", "expressions")
_LONGEST = 200
_NULL = exp.null()


class Threshold(NamedTuple):
    """A comparison of an aggregate or a rank with a number, such as `count(*) >= 2`, less the aggregate."""

    operator: str
    number: str
    number_first: bool


class Term(NamedTuple):
    spelling: str
    kind: Literal["aggregate", "number", "other"] = "other"
    threshold: Threshold | None = None
    constant: exp.Expr | None = None


def digest(value: object) -> str:
    return blake2b(repr(value).encode(), digest_size=8).hexdigest()


class Speller:
    """`known` is asked about each node first. It spells the columns and subqueries, and returns None for the rest."""

    def __init__(self, dialect: str, known: Callable[[exp.Expr], Term | None]) -> None:
        self._dialect = dialect
        self._known = known
        self._terms: dict[int, Term] = {}
        """By the node's id. BETWEEN and IN read their left side several times."""

    def term(self, node: exp.Expr) -> Term:
        if id(node) not in self._terms:
            self._terms[id(node)] = self._known(node) or self._new_term(node)
        return self._terms[id(node)]

    def formula(self, formula: Formula) -> Term:
        if isinstance(formula, Comparison):
            return _operation(formula.operator.key, [self.term(formula.left), self.term(formula.right)])
        if isinstance(formula, Check):
            term = self._known(formula.node) or self._value(formula.node)
            return _operation("not", [term]) if formula.negated else term
        return _operation(formula.operator.key, [self.formula(part) for part in formula.parts])

    def _new_term(self, node: exp.Expr) -> Term:
        # As a value, `NOT NOT 5` is not 5.
        negates_once = isinstance(node, exp.Not) and not isinstance(without_parentheses(node.this), exp.Not)
        if negates_once or isinstance(node, exp.And | exp.Or | exp.Predicate):
            return self.formula(formula_of(node))
        return self._value(node)

    def _value(self, node: exp.Expr) -> Term:
        if isinstance(node, exp.Paren | exp.Alias):
            return self.term(node.this)
        if isinstance(node, exp.Window):
            return Term(self.term(node.this).spelling, "aggregate")
        if isinstance(node, exp.Count) and not node.find(exp.Column):
            return Term("count(*)", "aggregate")
        if isinstance(node, exp.Case) and not (node.this and is_volatile(node.this)):
            return self._case(node.this, listed_in(node, "ifs"), node.args.get("default"))
        if isinstance(node, exp.If):
            return self._case(None, [node], node.args.get("false"))
        operands = [self.term(child) for child in node.iter_expressions()]
        if not operands:
            return _leaf(node)
        constants = [operand.constant for operand in operands if operand.constant]
        if len(constants) == len(operands) and (value := folded(node, constants, self._dialect)):
            return _constant(value)
        return _call(node, operands)

    def _case(self, value: exp.Expr | None, branches: list[exp.Expr], default: exp.Expr | None) -> Term:
        """`CASE a WHEN 1` is `CASE WHEN a = 1`, and so is `iif(a = 1, …)`."""
        operands = []
        for branch in branches:
            test = self.term(branch.this)
            if value:
                test = _operation("eq", [self.term(value), test])
            result = self.term(branch.args.get("true") or _NULL)
            operands.append(_operation("if", [test, result]))
        operands.append(self.term(default or _NULL))
        return _operation("case", operands)


def _leaf(node: exp.Expr) -> Term:
    if isinstance(node, exp.Literal):
        return _constant(node)
    if isinstance(node, exp.DataType | exp.Var):
        return Term(node.sql(comments=False).lower(), constant=node)
    if isinstance(node, exp.Identifier | exp.HexString):
        return Term(node.sql(comments=False).lower())
    return Term(f"{_variant(node)}()")


def _variant(node: exp.Expr) -> str:
    """Its name, with what its operands don't show: settings such as TRIM's LEADING, and which operands it has."""
    words = [function_name(node)]
    for key, value in node.args.items():
        if value is None or value is False or value == [] or _is_only_wording(node, key):
            continue
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(each, exp.Expr) for each in values):
            words.append(f"{key}={value!r}")
        elif key not in _USUAL_OPERANDS or (key == "expression" and not node.this):
            words.append(key)
    return " ".join(words)


def _is_only_wording(node: exp.Expr, key: str) -> bool:
    """Or it is spelled elsewhere, as a function's name and a test's NOT are."""
    if isinstance(node, exp.Anonymous):
        return key == "this"
    if isinstance(node, exp.Trim) and key == "position":
        return node.text(key) == "BOTH"
    return key in ("negate", "is_nvl")


def _constant(value: exp.Expr) -> Term:
    return Term(constant_text(value), "number" if value.is_number else "other", constant=value)


def _call(node: exp.Expr, operands: list[Term]) -> Term:
    if isinstance(node, exp.In) and node.expressions:
        tested, *values = operands
        operands = [tested, *map(Term, sorted({value.spelling for value in values}))]
    term = _operation(_variant(node), operands)
    wraps_aggregate = isinstance(node, exp.Coalesce | exp.Filter) and operands[0].kind == "aggregate"
    if isinstance(node, exp.AggFunc) or wraps_aggregate:
        return term._replace(kind="aggregate")
    return term


def _operation(operator: str, operands: list[Term]) -> Term:
    """One spelling for `a < b` and `b > a`, and one for `a = b` and `b = a`."""
    if operator in _MIRRORED:
        operator = _MIRRORED[operator]
        operands.reverse()
    if operator in _SYMMETRIC:
        operands.sort(key=lambda operand: operand.spelling)
    arguments = ",".join([operand.spelling for operand in operands])
    spelling = f"{operator}({arguments})"
    if len(spelling) > _LONGEST:
        return Term(digest(spelling))
    return Term(spelling, threshold=_threshold(operator, operands))


def _threshold(operator: str, operands: list[Term]) -> Threshold | None:
    kinds = [operand.kind for operand in operands]
    if kinds == ["number", "aggregate"]:
        return Threshold(operator, operands[0].spelling, number_first=True)
    if kinds == ["aggregate", "number"]:
        return Threshold(operator, operands[1].spelling, number_first=False)
    return None

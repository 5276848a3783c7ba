"""One spelling for the ways of writing the same expression, whatever its names, its order and its NOTs."""

from collections.abc import Callable
from functools import lru_cache, partial
from hashlib import blake2b
from typing import Literal, NamedTuple

from sqlglot import exp
from sqlglot.optimizer.simplify import Simplifier

from review.sql.constants import constant_text, folded
from review.sql.parse import function_name, listed_in, without_parentheses
from review.sql.shape import Block, Column, Source

_LONGEST_LIST = 32
"""A longer IN list stays one test."""
_IN_A_NUMBER_OR_TEXT = (exp.Literal, exp.Null, exp.Neg, exp.Add, exp.Sub, exp.Mul, exp.Paren)
_COMPARISONS = tuple(Simplifier.COMPLEMENT_COMPARISONS)
_VOLATILE_NAMES = ("randomblob", "nextval", "clock_timestamp")

_SYMMETRIC = ("eq", "neq", "and", "or", "add", "mul")
_MIRRORED = {"lt": "gt", "lte": "gte"}
_USUAL_OPERANDS = ("this", "expression", "expressions")
_LONGEST = 200
_NULL = exp.null()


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
"""A condition as simple tests under AND and OR. It points into the query's tree, which stays as it was written."""


def formula_of(node: exp.Expr, negated: bool = False) -> Formula:
    """The condition with NOT moved down to the tests, and BETWEEN and IN spelled out. Each step holds for NULL too."""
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
    """Whether the node may give another value each time, so that it matters how often it is written."""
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
    """`known` is asked about each node first. It spells at least the columns, and returns None for the rest."""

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
        if isinstance(node, exp.Query):
            return Term("(subquery)")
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
    """The node's name, with what its operands don't show: settings such as TRIM's LEADING, and which it has."""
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
    """Whether an argument changes no value, or is spelled elsewhere, as a function's name and a test's NOT are."""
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


def speller_for(block: Block) -> Speller:
    return Speller(block.dialect, partial(_reference, block))


def spell(block: Block, node: exp.Expr) -> str:
    """The expression in terms of the tables' own column names."""
    return speller_for(block).term(node).spelling


def origin(source: Source, name: str) -> str:
    """What a source's column is, in terms of the tables' own column names."""
    return _source_term(source, name).spelling


def output_spellings(block: Block) -> set[str]:
    return {spell(block.first_select, output) for output in block.outputs.values()}


def _reference(block: Block, node: exp.Expr) -> Term | None:
    if isinstance(node, exp.Column):
        return _column_term(block, block.resolve(node))._replace(constant=None)
    return None


def _column_term(block: Block, column: Column) -> Term:
    if column.alias_of:
        return speller_for(block).term(column.alias_of)
    if column.source:
        return _source_term(column.source, column.name)
    return Term(column.name)


@lru_cache(maxsize=4096)
def _source_term(source: Source, name: str) -> Term:
    block = source.block
    if block is None:
        return Term(name)
    # A set operation's columns are those of its first branch.
    while block.branches and name not in block.outputs:
        block = block.branches[0]
    if name in block.outputs:
        return speller_for(block.first_select).term(block.outputs[name])
    if starred := block.among(block.stars, name):
        return _source_term(starred, name)
    return Term(name)

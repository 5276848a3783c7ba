"""One spelling for the ways of writing the same expression, whatever its names, its order and its NOTs.

Whatever depends on a column's unknown type stays different, such as `CAST(a AS DATE) <= …` and `a <= …`.
"""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from hashlib import blake2b
from typing import NamedTuple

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
_COUNT = "count(*)"
_WHOLE = re.compile(r"0|[1-9]\d{0,14}")
_COUNT_DISTINCT = "count distinct"
_OVER = "over "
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


class Term(NamedTuple):
    spelling: str
    constant: exp.Expr | None = None


def digest(value: object) -> str:
    return blake2b(repr(value).encode(), digest_size=8).hexdigest()


class Speller:
    """`known` is asked about each node first. It spells at least the columns, and returns None for the rest."""

    def __init__(self, dialect: str, known: Callable[[exp.Expr], Term | None]) -> None:
        self._dialect = dialect
        self._known = known
        self._terms: dict[int, Term] = {}
        """By the node's id, so the nodes must outlive it. BETWEEN and IN read their left side several times."""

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
        if isinstance(node, exp.Count) and isinstance(node.this, exp.Distinct):
            return _operation(_COUNT_DISTINCT, [self.term(each) for each in node.this.expressions])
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
    return Term(constant_text(value), value)


def _call(node: exp.Expr, operands: list[Term]) -> Term:
    if isinstance(node, exp.In) and node.expressions:
        tested, *values = operands
        operands = [tested, *map(Term, sorted({value.spelling for value in values}))]
    return _operation(_variant(node), operands)


def _operation(operator: str, operands: list[Term]) -> Term:
    """One spelling for `a < b` and `b > a`, and one for `a = b` and `b = a`."""
    if operator in _MIRRORED:
        operator = _MIRRORED[operator]
        operands.reverse()
    if operator in _SYMMETRIC:
        operands.sort(key=lambda operand: operand.spelling)
    arguments = ",".join([operand.spelling for operand in operands])
    spelling = f"{operator}({arguments})"
    return Term(digest(spelling) if len(spelling) > _LONGEST else spelling)


@lru_cache(maxsize=4096)
def speller_for(block: Block) -> Speller:
    """It spells by the tables' own column names, whichever source they are of."""
    return Speller(block.dialect, partial(_by_name, block))


def spell(block: Block, node: exp.Expr) -> str:
    return speller_for(block).term(node).spelling


def spell_column(block: Block, column: Column) -> str:
    if column.alias_of:
        return spell(block.first_select, column.alias_of)
    return origin(column.source, column.name) if column.source else column.name


@lru_cache(maxsize=4096)
def origin(source: Source, name: str) -> str:
    """What a source's column is, in terms of the tables' own column names."""
    if name in source.own_columns:
        return f"column {source.own_columns.index(name)}"
    return spell_column(source.block, source.block.output(name)) if source.block else name


def output_spellings(block: Block) -> set[str]:
    return {spell_column(block, each.value) for each in block.selected}


def partitions_of(block: Block) -> set[frozenset[str]]:
    """The keys of each window's PARTITION BY."""
    return {frozenset(spell(block, key) for key in block.window_keys(each, "partition_by")) for each in block.windows}


def rank_test(block: Block, node: exp.Expr) -> exp.If | None:
    """The branch of `max(CASE WHEN rn = 1 THEN x END)`, which picks from a group what `WHERE rn = 1` would keep."""
    if not isinstance(node, exp.Max | exp.Min) or not isinstance(node.this, exp.Case | exp.If):
        return None
    branches = list(node.this.find_all(exp.If))
    otherwise = node.this.args.get("default") or node.this.args.get("false") or _NULL
    if len(branches) != 1 or otherwise != _NULL or not spell(block, branches[0].this).startswith(f"eq(1,{_OVER}"):
        return None
    return branches[0]


def counts_rows(block: Block, node: exp.Expr) -> bool:
    """`count(*)` does, and so does the count of a column that can't be NULL."""
    if not isinstance(node, exp.Count) or not isinstance(node.this, exp.Column) or node.this.is_star:
        return isinstance(node, exp.Count) and isinstance(node.this, exp.Star | exp.Literal | None)
    declared = block.columns.declared(block.resolve(node.this))
    has_only_inner_joins = all(source.kind not in ("left", "right", "full") for source in block.sources)
    return bool(declared and declared.is_required and has_only_inner_joins)


def as_compared(block: Block, node: exp.Expr) -> Term | None:
    """Against a column that has a type, `'2014'` is `2014`."""
    test = node.parent
    if not (test and isinstance(node, exp.Literal) and isinstance(test, (*_COMPARISONS, exp.In, exp.Between))):
        return None
    declared = block.columns.declared(block.resolve(test.this)) if isinstance(test.this, exp.Column) else None
    return Term(node.name) if declared and declared.converts and _WHOLE.fullmatch(node.name) else None


def _count_of_rows(block: Block) -> Term:
    """Where a block regroups a summary by all of its keys but one, its rows are that key's distinct values."""
    summaries = [source.block for source in block.sources if source.block]
    while len(summaries) == 1 and not summaries[0].group and len(summaries[0].sources) == 1:
        summaries = [source.block for source in summaries[0].sources if source.block]
    keys = {spell(summaries[0], key) for key in summaries[0].group} if len(summaries) == 1 else set()
    keys -= {spell(block, key) for key in block.group}
    return _operation(_COUNT_DISTINCT, [*map(Term, keys)]) if len(keys) == 1 else Term(_COUNT)


def _by_name(block: Block, node: exp.Expr) -> Term | None:
    if isinstance(node, exp.Column):
        return Term(spell_column(block, block.resolve(node)))
    if isinstance(node, exp.Query):
        subquery = block.subquery_at(node)
        return Term(f"subquery of {sorted(subquery.tables) if subquery else ()}")
    if isinstance(node, exp.Window):
        return Term(_OVER + spell(block, node.this))
    if picked := rank_test(block, node):
        return Term(spell(block, picked.args["true"]))
    if isinstance(node, exp.Sum) and isinstance(node.this, exp.Column) and not isinstance(node.parent, exp.Window):
        summed = spell(block, node.this)  # A sum of the groups' counts or sums is the count or the sum of their rows.
        return Term(summed) if summed == _COUNT or summed.startswith("sum(") else None
    if counts_rows(block, node):
        return Term(_COUNT) if isinstance(node.parent, exp.Window) else _count_of_rows(block)
    return as_compared(block, node)

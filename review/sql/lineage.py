"""Expressions spelled by where their columns come from, so that names and formatting don't matter."""

import re
from functools import lru_cache
from hashlib import blake2b
from typing import Literal, NamedTuple

from sqlglot import exp

from review.sql.shape import Block, Column, Source
from review.sql.syntax import function_name

_SYMMETRIC = (exp.EQ, exp.NEQ, exp.And, exp.Or, exp.Add, exp.Mul)
_MIRRORED = {"lt": "gt", "lte": "gte"}
_PLAIN_NUMBER = re.compile(r"[\d.]+")
_LONGEST = 200


class Threshold(NamedTuple):
    """A comparison of a computed value with a number, such as `count(*) >= 2`, less the computed value."""

    operator: str
    number: str
    number_first: bool


class Term(NamedTuple):
    spelling: str
    kind: Literal["computed", "number", "other"] = "other"
    threshold: Threshold | None = None


def digest(value: object) -> str:
    return blake2b(repr(value).encode(), digest_size=8).hexdigest()


def spell(block: Block, node: exp.Expr) -> str:
    return term_of(block, node).spelling


def origin(source: Source, name: str) -> str:
    """What a source's column is, in terms of the tables' own column names."""
    return _source_term(source, name).spelling


def term_of(block: Block, node: exp.Expr) -> Term:
    if isinstance(node, exp.Column):
        return _column_term(block, block.resolve(node))
    if isinstance(node, exp.Paren | exp.Alias | exp.Window):
        return term_of(block, node.this)
    if isinstance(node, exp.Query):
        return Term("(subquery)")
    if isinstance(node, exp.Count) and not node.find(exp.Column):
        return Term("count(*)", "computed")
    operands = [term_of(block, child) for child in node.iter_expressions()]
    if operands:
        return _operation(node, operands)
    return _leaf(node)


def _leaf(node: exp.Expr) -> Term:
    text = node.sql(comments=False)
    if node.is_string:
        return Term(text)
    if _PLAIN_NUMBER.fullmatch(text):
        return Term(text, "number")
    if isinstance(node, exp.Func) and text.endswith(")"):
        return Term(text.lower(), "computed")
    return Term(text.lower())


def _operation(node: exp.Expr, operands: list[Term]) -> Term:
    """One spelling for `a < b` and `b > a`, and one for `a = b` and `b = a`."""
    operator = function_name(node)
    if operator in _MIRRORED:
        operator = _MIRRORED[operator]
        operands.reverse()
    if isinstance(node, _SYMMETRIC):
        operands.sort(key=lambda operand: operand.spelling)
    arguments = ",".join([operand.spelling for operand in operands])
    spelling = f"{operator}({arguments})"
    if len(spelling) > _LONGEST:
        return Term(digest(spelling))
    return Term(spelling, "computed", _threshold(operator, operands))


def _threshold(operator: str, operands: list[Term]) -> Threshold | None:
    computed = [operand for operand in operands if operand.kind == "computed"]
    if not computed or len(computed) != len(operands) - 1:
        return None
    if operands[0].kind == "number":
        return Threshold(operator, operands[0].spelling, number_first=True)
    if operands[-1].kind == "number":
        return Threshold(operator, operands[-1].spelling, number_first=False)
    return None


def _column_term(block: Block, column: Column) -> Term:
    if column.alias_of:
        return term_of(block, column.alias_of)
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
        output = block.outputs[name]
        while block.branches:
            block = block.branches[0]
        return term_of(block, output)
    if starred := block.among(block.stars, name):
        return _source_term(starred, name)
    return Term(name)

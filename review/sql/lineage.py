"""Expressions spelled by where their columns come from, so that names and formatting don't matter."""

from functools import lru_cache, partial

from sqlglot import exp

from review.sql.shape import Block, Column, Source
from review.sql.spelling import Speller, Term


def speller_for(block: Block) -> Speller:
    return Speller(block.dialect, partial(_reference, block))


def spell(block: Block, node: exp.Expr) -> str:
    return speller_for(block).term(node).spelling


def origin(source: Source, name: str) -> str:
    """What a source's column is, in terms of the tables' own column names."""
    return _source_term(source, name).spelling


def output_spellings(block: Block) -> set[str]:
    return {spell(block.first_select, output) for output in block.outputs.values()}


def _reference(block: Block, node: exp.Expr) -> Term | None:
    if isinstance(node, exp.Column):
        return _column_term(block, block.resolve(node))._replace(constant=None)
    if isinstance(node, exp.Query):
        return Term("(subquery)")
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

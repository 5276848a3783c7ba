"""Expressions spelled by where their columns come from, so that names and formatting don't matter."""

from functools import lru_cache
from hashlib import blake2b

from sqlglot import exp

from review.sql.shape import Block, Column, Source

_SYMMETRIC = (exp.EQ, exp.NEQ, exp.And, exp.Or, exp.Add, exp.Mul)
_MIRRORED = {"lt": "gt", "lte": "gte"}
_LONGEST = 200


def digest(text: object) -> str:
    return blake2b(repr(text).encode(), digest_size=8).hexdigest()


def spell(block: Block, node: exp.Expr) -> str:
    if isinstance(node, exp.Column):
        return spell_column(block, block.resolve(node))
    if isinstance(node, exp.Paren | exp.Alias | exp.Window):
        return spell(block, node.this)
    if isinstance(node, exp.Query):
        return "(subquery)"
    if isinstance(node, exp.Count) and not node.find(exp.Column):
        return "count(*)"
    parts = [spell(block, child) for child in node.iter_expressions()]
    if not parts:
        return node.sql(comments=False) if node.is_string else node.sql(comments=False).lower()
    name = node.name.lower() if isinstance(node, exp.Anonymous) else node.key
    if name in _MIRRORED:
        name, parts = _MIRRORED[name], parts[::-1]
    text = f"{name}({','.join(sorted(parts) if isinstance(node, _SYMMETRIC) else parts)})"
    return text if len(text) <= _LONGEST else digest(text)


def spell_column(block: Block, column: Column) -> str:
    if column.alias_of:
        return spell(block, column.alias_of)
    return origin(column.source, column.name) if column.source else column.name


@lru_cache(maxsize=4096)
def origin(source: Source, name: str) -> str:
    """What a source's column is, in terms of the tables' own column names."""
    block = source.block
    while block and block.branches and name not in block.outputs:
        block = block.branches[0]
    if block is None:
        return name
    if name in block.outputs:
        output = block.outputs[name]
        while block.branches:
            block = block.branches[0]
        return spell(block, output)
    starred = block.among(block.stars, name)
    return origin(starred, name) if starred else name

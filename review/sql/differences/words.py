"""Parts of a query in its own words, followed down through its blocks to where they are computed."""

from collections.abc import Iterable

from sqlglot import exp

from parsers.files.text import one_line
from review.sql.parse import as_written, own_nodes
from review.sql.shape import Block, Column

WIDTH = 90


def written(block: Block, *nodes: exp.Expr) -> str:
    return one_line(", ".join(as_written(node, block.dialect) for node in nodes), WIDTH)


def definition(block: Block, column: Column) -> str:
    block, column = _followed_down(block, column)
    if column.alias_of:
        return written(block, column.alias_of)
    return f"{column.source.name}.{column.name}" if column.source else column.name


def meanings(block: Block, columns: Iterable[Column]) -> dict[str, str]:
    """What each name in some expressions stands for, where an earlier block computes it."""
    found = {}
    for home, column in (_followed_down(block, each) for each in columns):
        for node in own_nodes(column.alias_of, exp.Column) if column.alias_of else ():
            inner, value = _followed_down(home, home.resolve(node))
            if value.alias_of:
                found[node.name] = written(inner, value.alias_of)
    return found


def explained(words: str, own: dict[str, str], other: dict[str, str]) -> str:
    """The words, with the first of their `meanings` that the other query's words don't have."""
    theirs = {each.lower() for each in other.values()}
    name = next((name for name, meaning in own.items() if meaning.lower() not in theirs), None)
    return f"{words} ({name} is {own[name]})" if name else words


def _followed_down(block: Block, column: Column) -> tuple[Block, Column]:
    while True:
        if isinstance(column.alias_of, exp.Column):
            column = block.resolve(column.alias_of)
        elif column.source and column.source.block and not column.source.block.branches:
            block = column.source.block
            column = block.output(column.name)
        else:
            return block, column

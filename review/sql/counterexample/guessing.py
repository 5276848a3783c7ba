"""A schema made up from the columns that the queries use, for tables whose own was not found."""

from collections import defaultdict
from collections.abc import Sequence, Set

from sqlglot import exp

from review.sql.parse import own_nodes
from review.sql.sandbox import quoted
from review.sql.shape import Block, Shape


def guessed_schema(shapes: Sequence[Shape], tables: Set[str]) -> tuple[str, ...]:
    """Those tables, with the columns that the queries use. One named `id` is taken for a key."""
    columns: dict[str, dict[str, None]] = defaultdict(dict)
    blocks = (block for shape in shapes for block in shape.blocks)
    for block in sorted(blocks, key=lambda block: len(block.sources)):  # A lone source leaves no doubt.
        for source in block.sources:
            if source.is_table:
                columns[source.name].update(dict.fromkeys(sorted(block.columns.of(source))))
        for table, name in _columns_used(block):
            columns[table][name] = None
    return tuple(
        f"CREATE TABLE {quoted(table)} ({', '.join(_declared(name) for name in names or ['id'])})"
        for table, names in columns.items()
        if table in tables
    )


def _declared(name: str) -> str:
    return f"{quoted(name)} NUMERIC" + (" PRIMARY KEY" if name == "id" else "")


def _columns_used(block: Block) -> list[tuple[str, str]]:
    """A column that no query ties to a table is given to the first that may have it."""
    found = []
    for node in own_nodes(block.node, exp.Column) if not block.branches else ():
        column = block.resolve(node)
        if node.is_star or column.alias_of:
            continue
        source = column.source or next(iter(block.sources), None)
        while source and source.block and column.name not in source.block.outputs:
            source = source.block.among(source.block.stars, column.name) or next(iter(source.block.stars), None)
        if source and source.is_table:
            block.columns.learn(source, column.name)
            found.append((source.name, column.name))
    return found

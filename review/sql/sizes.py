"""How many rows a source has, going by the counts that the agent printed."""

from itertools import islice

from review.sql.build import build_shape
from review.sql.flatten import graph_of
from review.sql.graph import Node
from review.sql.parse import SqlError, parse
from review.sql.printed import Printed
from review.sql.shape import Block, KnownColumns

_MAX_COUNTED_QUERIES = 20


class Sizes:
    def __init__(self, printed: Printed, columns: KnownColumns) -> None:
        self._tables = printed.counts
        self._counted: dict[Block, int] = {}
        for query, rows in islice(printed.query_counts.items(), _MAX_COUNTED_QUERIES):
            try:
                shape = build_shape(parse(query), columns)
            except SqlError:
                continue
            self._counted[shape.final] = rows

    def rows_of(self, node: Node) -> int | None:
        """A block has the rows of a query like it that the agent counted, or at most about its largest table's."""
        block = node.source.block
        if block and block.limit.isdigit():
            return int(block.limit)
        if block and block.group:
            for counted, rows in self._counted.items():
                if _makes_the_same_groups(counted, block):
                    return rows
        if not node.tables.issubset(self._tables):
            return None
        return max((self._tables[table] for table in node.tables), default=None)


def _makes_the_same_groups(counted: Block, block: Block) -> bool:
    if not counted.tables <= block.tables:
        return False
    return graph_of(counted).grouping == graph_of(block).grouping and _filters(counted) == _filters(block)


def _filters(block: Block) -> set[str]:
    return {each.spelling for each in graph_of(block).filters}

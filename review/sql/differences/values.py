"""Expressions in a form that compares between two queries: traced to their tables, or else by name."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlglot import exp

from review.sql.differences.pair import Pair
from review.sql.shape import Block, Column
from review.sql.spelling import spell_column


class Value(NamedTuple):
    """Some expressions of a block, as they are compared."""

    by_name: tuple[object, ...]
    traced: tuple[object, ...] | None = None

    def is_like(self, other: "Value") -> bool:
        return self.traced == other.traced if self.traced and other.traced else self.by_name == other.by_name


def value_of(block: Block, pair: Pair | None, columns: Sequence[Column], *settings: object) -> Value:
    """The columns in any order, each once."""
    is_paired = pair and block in (pair.mine.block, pair.theirs.block) and not block.branches
    traced = {pair.value(block, column) if pair and is_paired else None for column in columns}
    by_name = frozenset(spell_column(block, column) for column in columns)
    return Value((by_name, *settings), None if None in traced else (frozenset(traced), *settings))


def value_of_nodes(block: Block, pair: Pair | None, nodes: Sequence[exp.Expr]) -> Value:
    return value_of(block, pair, [Column.unnamed(node) for node in nodes])

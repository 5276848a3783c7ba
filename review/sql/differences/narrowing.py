"""Window functions that run over all rows in one query, where the other first cuts their input down."""

from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from sqlglot import exp

from parsers.files.text import one_line
from review.sql.differences.match import Sides
from review.sql.differences.subqueries import tables_it_must_match
from review.sql.graph import Graph, Node, Predicate, graph_of
from review.sql.parse import as_written
from review.sql.result import Difference
from review.sql.shape import Block, Shape
from review.sql.spelling import origin, partitions_of

_RANKING = (exp.RowNumber, exp.Rank, exp.DenseRank, exp.Ntile, exp.PercentRank, exp.CumeDist)


class _Strength(IntEnum):
    ALL_ROWS = 0
    BY_A_JOINED_FILTER = 1
    BY_GROUPS = 2


class _Narrowing(NamedTuple):
    strength: _Strength = _Strength.ALL_ROWS
    how: str = ""
    by: object = None
    """The condition or the node that does it."""
    keys: frozenset[str] = frozenset()
    """The columns by which it does."""


def narrowed_inputs(sides: Sides) -> Iterator[Difference]:
    for block, twin in _less_narrowed(sides.mine, sides.theirs, sides):
        clause = f"{block.title} {_over_all_rows(block)}, where {sides.other}'s {twin.name} {_narrows(twin)}"
        about = block.windows[0], twin.windows[0]
        yield Difference("unnarrowed-input", clause, block.name, about, changes_rows=False)
    for twin, block in _less_narrowed(sides.theirs, sides.mine, sides):
        if _narrowing(block).by in sides.told:
            clause = f"{block.title} {_narrows(block)}, where {sides.other} {_over_all_rows(twin)}"
            yield Difference(
                "filter-moved", clause, block.name, (block.windows[0], twin.windows[0]), changes_rows=False
            )


def _less_narrowed(shape: Shape, other: Shape, sides: Sides) -> Iterator[tuple[Block, Block]]:
    """A block for each partitioning, one that ranks if there is one, and its twin.

    To drop whole partitions early changes no row of the others, so the join or IN that does it is told here.
    """
    reported: set[frozenset[str]] = set()
    for block in sorted((block for block in shape.blocks if block.windows), key=lambda block: not _rankings(block)):
        twin = _least_narrowed_twin(block, other)
        if twin is None or partitions_of(block) & reported:
            continue
        narrowing = _narrowing(twin)
        if narrowing.strength > _narrowing(block).strength:
            reported |= partitions_of(block)
            if narrowing.keys and all(narrowing.keys <= keys for keys in partitions_of(twin)):
                sides.told.add(narrowing.by)
            yield block, twin


def _over_all_rows(block: Block) -> str:
    rankings = _rankings(block)
    function = one_line(as_written((rankings or block.windows)[0].this, block.dialect), 70)
    return f"ranks all rows with {function}" if rankings else f"runs {function} over all rows"


def _narrows(block: Block) -> str:
    return f"first narrows its input to the groups that qualify, {_narrowing(block).how}"


def _least_narrowed_twin(block: Block, theirs: Shape) -> Block | None:
    """The least narrowed of their blocks that share a table and a partitioning with this one."""
    partitions = partitions_of(block)
    twins = [each for each in theirs.blocks if each.tables & block.tables and partitions_of(each) & partitions]
    return min(twins, key=lambda twin: _narrowing(twin).strength, default=None)


def _rankings(block: Block) -> list[exp.Window]:
    return [window for window in block.windows if isinstance(window.this, _RANKING)]


@lru_cache(maxsize=1024)
def _narrowing(block: Block) -> _Narrowing:
    """The strongest way in which the block's input is narrowed."""
    graph = graph_of(block)
    found = [_Narrowing()]
    found += [_by_predicate(predicate, graph) for predicate in graph.filters + graph.links]
    found += [_by_source(node, graph) for node in graph.nodes]
    return max(found, key=lambda narrowing: narrowing.strength)


def _by_predicate(predicate: Predicate, graph: Graph) -> _Narrowing:
    if any(_is_selective(subquery) for subquery in _semi_joined(predicate)):
        how = "with an IN" if predicate.condition.node.find(exp.In) else "with a subquery"
        keys = predicate.columns if tables_it_must_match(predicate) else frozenset()
        return _Narrowing(_Strength.BY_GROUPS, how, predicate.condition, keys)
    if not predicate.constant or len(predicate.nodes) != 1 or predicate.on_optional_node:
        return _Narrowing()
    (node,) = predicate.nodes
    if node.source.block and node.source.block.group:
        return _Narrowing(_Strength.BY_GROUPS, f"by a filter on {node.written.name}")
    if graph.has_joins:
        return _Narrowing(_Strength.BY_A_JOINED_FILTER, f"by a join to the filtered {node.written.name}")
    return _Narrowing()


def _by_source(node: Node, graph: Graph) -> _Narrowing:
    inner = node.source.block
    if inner is None or node.optional or inner.single_row:
        return _Narrowing()
    drops_groups = inner.limit or inner.conditions_in("having")
    strength = _Strength.BY_GROUPS if drops_groups else _narrowing(inner).strength
    if not graph.has_joins:
        return _narrowing(inner)._replace(strength=strength, how=f"upstream, in {node.written.name}")
    if graph_of(inner).constant_filters:
        strength = max(strength, _Strength.BY_A_JOINED_FILTER)
    keys = frozenset(origin(node.source, name) for name in graph.key_columns(node, graph.nodes))
    is_one_row_each = inner.group and graph_of(inner).grouping >= keys
    return _Narrowing(strength, f"by a join to {node.written.name}", node, keys if is_one_row_each else frozenset())


def _semi_joined(predicate: Predicate) -> tuple[Block, ...]:
    if isinstance(predicate.condition.node, exp.Not | exp.Or):
        return ()
    return predicate.subqueries


@lru_cache(maxsize=1024)
def _is_selective(block: Block) -> bool:
    """Whether the block keeps only some of the rows or groups that it reads."""
    if block.limit or graph_of(block).filters:
        return True
    return any(map(_is_selective, block.inputs))

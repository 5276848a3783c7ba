"""Window functions that run over all rows, where the other query first cuts their input down."""

from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from sqlglot import exp

from parsers.files.text import one_line
from review.sql.differences.match import Sides
from review.sql.graph import Graph, Node, Predicate, graph_of
from review.sql.parse import as_written, listed_in
from review.sql.result import Difference
from review.sql.shape import Block, Shape
from review.sql.spelling import spell

_RANKING = (exp.RowNumber, exp.Rank, exp.DenseRank, exp.Ntile, exp.PercentRank, exp.CumeDist)


class _Strength(IntEnum):
    ALL_ROWS = 0
    BY_A_JOINED_FILTER = 1
    BY_GROUPS = 2


class _Narrowing(NamedTuple):
    strength: _Strength = _Strength.ALL_ROWS
    how: str = ""


def unnarrowed_inputs(sides: Sides) -> Iterator[Difference]:
    """A difference for each partitioning, on a block that ranks if there is one."""
    windowed = [block for block in sides.mine.blocks if block.windows]
    windowed.sort(key=lambda block: not _rankings(block))
    reported: set[frozenset[str]] = set()
    for block in windowed:
        twin = _least_narrowed_twin(block, sides.theirs)
        if twin is None or _partitions(block) & reported:
            continue
        if _narrowing(twin).strength > _narrowing(block).strength:
            reported |= _partitions(block)
            yield _unnarrowed(block, twin, sides.other)


def _unnarrowed(block: Block, twin: Block, other: str) -> Difference:
    if rankings := _rankings(block):
        window, verb = rankings[0], "ranks"
    else:
        window, verb = block.windows[0], "runs over"
    function = one_line(as_written(window.this, block.dialect), 70)
    message = (
        f"In {block.title}, {function} {verb} all rows, while"
        f" {other}'s {twin.name} first narrows its input to the groups that qualify, {_narrowing(twin).how}."
    )
    return Difference("unnarrowed-input", message, block.name, (window, twin.windows[0]))


def _least_narrowed_twin(block: Block, theirs: Shape) -> Block | None:
    """The least narrowed of their blocks that share a table and a partitioning with this one."""
    partitions = _partitions(block)
    twins = [each for each in theirs.blocks if each.tables & block.tables and _partitions(each) & partitions]
    return min(twins, key=lambda twin: _narrowing(twin).strength, default=None)


def _rankings(block: Block) -> list[exp.Window]:
    return [window for window in block.windows if isinstance(window.this, _RANKING)]


def _partitions(block: Block) -> set[frozenset[str]]:
    """The keys of each window's PARTITION BY."""
    named = {window.name.lower(): window for window in listed_in(block.node, "windows")}
    partitions = set()
    for window in block.windows:
        definition = named.get(window.alias.lower(), window)
        partitions.add(frozenset(spell(block, key) for key in listed_in(definition, "partition_by")))
    return partitions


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
        return _Narrowing(_Strength.BY_GROUPS, how)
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
        return _Narrowing(strength, f"upstream, in {node.written.name}")
    if graph_of(inner).constant_filters:
        strength = max(strength, _Strength.BY_A_JOINED_FILTER)
    return _Narrowing(strength, f"by a join to {node.written.name}")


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

"""A block's join graph. Blocks that only join and filter are merged in, as the planner merges them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import combinations, permutations
from typing import TypeVar

from sqlglot import exp

from review.sql.lineage import digest, origin, spell
from review.sql.shape import Block, Column, Condition, Shape, Source, own_nodes

_MAX_NODES = 64
_MAX_DEPTH = 6

_Member = TypeVar("_Member")
Path = tuple[Source, ...]


@dataclass(frozen=True, eq=False)
class Node:
    path: Path
    """From the source that the block names, through merged blocks, to what is really read."""
    optional: bool
    """An outer join may leave it empty."""

    @property
    def source(self) -> Source:
        return self.path[-1]

    @property
    def tables(self) -> frozenset[str]:
        source = self.source
        is_recursion = not source.is_table and isinstance(source.node.this, exp.Identifier)
        return source.block.tables if source.block else frozenset({"(itself)" if is_recursion else source.name})

    @property
    def label(self) -> str:
        return self.source.name + (f" (through {self.path[0].name})" if len(self.path) > 1 else "")

    @property
    def multiplies(self) -> bool:
        """Joined without a key, it would multiply the rows."""
        return not self.source.block.single_row if self.source.block else self.source.is_table


Ref = tuple[Node, str]


@dataclass(frozen=True, eq=False)
class Predicate:
    condition: Condition
    block: Block
    spelling: str
    refs: frozenset[Ref]
    constant: bool
    """It depends on nothing but its own block's columns."""

    @property
    def nodes(self) -> frozenset[Node]:
        return frozenset(node for node, _ in self.refs)


@dataclass(eq=False)
class Graph:
    block: Block
    nodes: list[Node] = field(default_factory=list)
    equal: list[set[Ref]] = field(default_factory=list)
    """Sets of columns that the joins make equal, directly or through each other."""
    links: list[Predicate] = field(default_factory=list)
    """Conditions between sources that are no plain equality."""
    filters: list[Predicate] = field(default_factory=list)
    subqueries: list[Block] = field(default_factory=list)
    uncertain: bool = False
    """A condition has a column whose source only a schema could tell."""

    def keys(self, first: Node, second: Node) -> frozenset[tuple[str, str]]:
        return self._keys.get((first, second), frozenset())

    def key_columns(self, node: Node, others: Iterable[Node]) -> set[str]:
        """The node's own columns that join it to any of the others."""
        wanted = set(others) - {node}
        groups = [*self.equal, *(link.refs for link in self.links)]
        return {name for refs in groups if any(n in wanted for n, _ in refs) for n, name in refs if n is node}

    @cached_property
    def _keys(self) -> dict[tuple[Node, Node], frozenset[tuple[str, str]]]:
        keys: dict[tuple[Node, Node], frozenset[tuple[str, str]]] = {}
        for refs in self.equal:
            for (first, mine), (second, theirs) in permutations(refs, 2):
                pair = (origin(first.source, mine), origin(second.source, theirs))
                keys[first, second] = keys.get((first, second), frozenset()) | {pair}
        for link in self.links:
            for first, second in permutations(link.nodes, 2):
                keys[first, second] = keys.get((first, second), frozenset()) | {(link.spelling, "")}
        return keys

    def groups_among(self, nodes: list[Node]) -> list[set[Node]]:
        """The nodes, grouped by the conditions that connect them."""
        groups = [{node} for node in nodes]
        for first, second in combinations(nodes, 2):
            if self.keys(first, second):
                merge(groups, {first, second})
        return groups

    @cached_property
    def islands(self) -> list[set[Node]]:
        """The groups of sources that no condition connects with each other."""
        groups = self.groups_among(self.nodes)
        groups.sort(key=lambda group: min(map(self.nodes.index, group)))
        return [group for group in groups if any(node.multiplies for node in group)]

    @cached_property
    def colours(self) -> dict[Node, str]:
        """For each node, a hash of what it is and how it is joined, whatever its name or position."""
        colours = {}
        for node in self.nodes:
            block = node.source.block
            what = graph_of(block).fingerprint if block else node.source.name if node.source.is_table else ""
            filters = sorted(each.spelling for each in self.filters if node in each.nodes)
            colours[node] = digest((what, node.optional, filters))
        for _ in range(2):
            around = {n: sorted((sorted(self.keys(n, m)), colours[m]) for m in self.nodes) for n in self.nodes}
            colours = {node: digest((colours[node], around[node])) for node in self.nodes}
        return colours

    @cached_property
    def grouping(self) -> frozenset[str]:
        return frozenset(spell(self.block, key) for key in self.block.group)

    @cached_property
    def fingerprint(self) -> str:
        parts = [sorted(self.colours.values()), sorted(self.grouping), sorted(f.spelling for f in self.filters)]
        parts += [sorted(graph_of(block).fingerprint for block in self.subqueries + self.block.branches)]
        return digest([*parts, sorted(spell(self.block, window) for window in self.block.windows)])


def merge(groups: list[set[_Member]], joined: set[_Member]) -> None:
    """Add a set to disjoint sets, uniting it with those that it overlaps."""
    touching = [group for group in groups if group & joined]
    groups[:] = [group for group in groups if not group & joined] + [joined.union(*touching)]


def graphs_of(shape: Shape) -> list[Graph]:
    """The graph of each block that is not merged into another."""
    needed = {shape.final}
    for graph in map(graph_of, reversed(shape.blocks)):
        if graph.block in needed:
            needed.update(filter(None, (node.source.block for node in graph.nodes)), graph.subqueries)
            needed.update(graph.block.branches)
    return [graph_of(block) for block in shape.blocks if block in needed]


@lru_cache(maxsize=4096)
def graph_of(block: Block, merged: bool = True) -> Graph:
    return _Builder(block, _MAX_DEPTH if merged else 0).graph


class _Builder:
    def __init__(self, block: Block, depth: int) -> None:
        self.graph = Graph(block)
        self._depth = depth
        self._nodes: dict[Path, Node] = {}
        self._add(block, (), optional=False)

    def _add(self, block: Block, prefix: Path, optional: bool) -> None:
        for index, source in enumerate(block.sources):
            path = (*prefix, source)
            later = {each.kind for each in block.sources[index + 1 :]}
            may_be_empty = optional or source.kind in ("left", "full") or bool(later & {"right", "full"})
            if source.block and source.block.plain and len(prefix) < self._depth and len(self._nodes) < _MAX_NODES:
                self._add(source.block, path, may_be_empty)
            else:
                self._nodes[path] = Node(path, may_be_empty)
                self.graph.nodes.append(self._nodes[path])
        self.graph.subqueries += [each for each in block.subqueries if each not in self.graph.subqueries]
        for condition in block.conditions:
            self._condition(block, prefix, condition)

    def _condition(self, block: Block, prefix: Path, condition: Condition) -> None:
        node = condition.node
        columns = [block.resolve(each) for each in own_nodes(node, exp.Column)]
        inside = [each for each in block.subqueries if condition.holds(each)]
        reached = [Column("", source) for each in inside for source in each.correlated_with]
        found = [self._refs(block, prefix, column) for column in columns + reached]
        refs = frozenset(ref for each in found for ref in each)
        nodes = {each for each, _ in refs}
        unplaced = [column for column, each in zip(columns, found, strict=False) if not each]
        is_outer = any(column.source and column.source not in block.sources for column in unplaced)
        constant = not inside and not is_outer and not (unplaced and len(columns) > 1)
        predicate = Predicate(condition, block, spell(block, node), refs, constant)
        plain_equality = isinstance(node, exp.EQ) and all(isinstance(s, exp.Column) for s in node.unnest_operands())
        if condition.clause != "having" and unplaced and not is_outer and len(columns) > 1:
            self.graph.uncertain = True
        if len(nodes) < 2 or condition.clause == "having":
            self.graph.filters.append(predicate)
        elif plain_equality and len(refs) == 2:
            merge(self.graph.equal, set(refs))
        else:
            self.graph.links.append(predicate)

    def _refs(self, block: Block, prefix: Path, column: Column) -> list[Ref]:
        """The columns of the graph's nodes that a column of one of its blocks stands for."""
        if column.alias_of:
            return self._in_expression(block, prefix, column.alias_of)
        if column.source is None or column.source not in block.sources:
            return []
        path, inner = (*prefix, column.source), column.source.block
        if path in self._nodes or inner is None:
            return [(self._nodes[path], column.name)]
        if column.name in inner.outputs:
            return self._in_expression(inner, path, inner.outputs[column.name])
        return self._refs(inner, path, Column(column.name, inner.among(inner.stars, column.name)))

    def _in_expression(self, block: Block, prefix: Path, node: exp.Expr) -> list[Ref]:
        resolved = dict.fromkeys(map(block.resolve, own_nodes(node, exp.Column)))
        return list(dict.fromkeys(ref for column in resolved for ref in self._refs(block, prefix, column)))

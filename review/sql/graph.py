"""A join graph: the sources that a block really reads, and the conditions on and between them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, permutations
from typing import NamedTuple, TypeVar

from sqlglot import exp

from review.sql.lineage import origin, spell
from review.sql.logic import Formula
from review.sql.shape import Block, Condition, Source
from review.sql.spelling import Threshold

_Member = TypeVar("_Member")
Key = tuple[str, str]
"""What joins two nodes: the origins of two equal columns, or another condition's spelling and an empty string."""


@dataclass(frozen=True, eq=False)
class Node:
    path: tuple[Source, ...]
    """From the source that the block names, through merged blocks, to what is really read."""
    optional: bool
    """An outer join may leave it empty."""

    @property
    def written(self) -> Source:
        """The source that the block names."""
        return self.path[0]

    @property
    def source(self) -> Source:
        """What is really read."""
        return self.path[-1]

    @property
    def tables(self) -> frozenset[str]:
        source = self.source
        if source.block:
            return source.block.tables
        is_recursion = not source.is_table and isinstance(source.node.this, exp.Identifier)
        if is_recursion:
            return frozenset({"(itself)"})
        return frozenset({source.name})

    @property
    def label(self) -> str:
        if len(self.path) > 1:
            return f"{self.source.name} (through {self.written.name})"
        return self.source.name

    @property
    def multiplies(self) -> bool:
        """Joined without a key, it would multiply the rows."""
        if self.source.block:
            return not self.source.block.single_row
        return self.source.is_table


class Ref(NamedTuple):
    node: Node
    column: str


@dataclass(frozen=True, eq=False)
class Predicate:
    """One thing that a condition requires. `a BETWEEN 1 AND 5` makes two."""

    condition: Condition
    formula: Formula
    block: Block
    """Where it is written: the graph's own block, or one merged into it."""
    prefix: tuple[Source, ...]
    """The path from the graph's block to that one."""
    spelling: str
    threshold: Threshold | None
    refs: frozenset[Ref]
    subqueries: tuple[Block, ...]
    constant: bool
    """It depends on nothing but its own block's columns."""

    @property
    def nodes(self) -> frozenset[Node]:
        return frozenset(ref.node for ref in self.refs)

    @property
    def on_optional_node(self) -> bool:
        return any(ref.node.optional for ref in self.refs)

    @property
    def in_outer_join(self) -> bool:
        owner = self.condition.owner
        return owner is not None and owner.kind in ("left", "right", "full")

    @property
    def after_outer_join(self) -> bool:
        """It also tests the rows that an outer join left empty."""
        return self.condition.clause == "where" and self.on_optional_node

    @property
    def keeps_failing_rows(self) -> bool:
        """It is in an outer join's ON, and tests the side whose rows are all kept."""
        owner = self.condition.owner
        if owner is None:
            return False
        if owner.kind == "left":
            return any(owner not in node.path for node in self.nodes)
        if owner.kind == "right":
            return any(owner in node.path for node in self.nodes)
        return owner.kind == "full"


@dataclass(eq=False)
class Graph:
    block: Block
    nodes: list[Node] = field(default_factory=list)
    equal: list[set[Ref]] = field(default_factory=list)
    """Sets of columns that the joins make equal, directly or through each other."""
    equalities: list[Predicate] = field(default_factory=list)
    """The conditions that make them so."""
    links: list[Predicate] = field(default_factory=list)
    """Conditions between sources that are no plain equality."""
    filters: list[Predicate] = field(default_factory=list)
    subqueries: list[Block] = field(default_factory=list)
    unplaced: list[Predicate] = field(default_factory=list)
    """The conditions that may be joins, with a column whose source only a schema could tell."""

    @property
    def uncertain(self) -> bool:
        return bool(self.unplaced)

    @property
    def predicates(self) -> list[Predicate]:
        return self.equalities + self.links + self.filters

    @property
    def has_joins(self) -> bool:
        return len(self.nodes) > 1

    @property
    def constant_filters(self) -> list[Predicate]:
        return [each for each in self.filters if each.constant]

    def keys(self, first: Node, second: Node) -> set[Key]:
        return self._keys.get((first, second), set())

    def key_columns(self, node: Node, others: Iterable[Node]) -> set[str]:
        """The node's own columns that join it to any of the others."""
        partners = set(others) - {node}
        joined_by_links = [link.refs for link in self.links]
        columns: set[str] = set()
        for refs in [*self.equal, *joined_by_links]:
            if any(ref.node in partners for ref in refs):
                columns.update(columns_of(node, refs))
        return columns

    @cached_property
    def _keys(self) -> dict[tuple[Node, Node], set[Key]]:
        keys: dict[tuple[Node, Node], set[Key]] = defaultdict(set)
        for refs in self.equal:
            origins = {ref: origin(ref.node.source, ref.column) for ref in refs}
            for one, other in permutations(refs, 2):
                keys[one.node, other.node].add((origins[one], origins[other]))
        for link in self.links:
            for first, second in permutations(link.nodes, 2):
                keys[first, second].add((link.spelling, ""))
        return keys

    def groups_among(self, nodes: list[Node]) -> list[set[Node]]:
        """The nodes, grouped by the conditions that connect them."""
        groups = [{node} for node in nodes]
        for first, second in combinations(nodes, 2):
            if self.keys(first, second):
                groups = united(groups, {first, second})
        return groups

    @cached_property
    def islands(self) -> list[list[Node]]:
        """The groups of sources that no condition connects with each other, in the order written."""
        groups = [sorted(group, key=self.nodes.index) for group in self.groups_among(self.nodes)]
        groups.sort(key=lambda group: self.nodes.index(group[0]))
        return [group for group in groups if any(node.multiplies for node in group)]

    @cached_property
    def grouping(self) -> frozenset[str]:
        return frozenset(spell(self.block, key) for key in self.block.group)


def columns_of(node: Node, refs: Iterable[Ref]) -> list[str]:
    return sorted(ref.column for ref in refs if ref.node is node)


def united(groups: list[set[_Member]], joined: set[_Member]) -> list[set[_Member]]:
    """Disjoint sets with one more, which takes in those that it overlaps."""
    touching = [group for group in groups if group & joined]
    apart = [group for group in groups if not group & joined]
    return [*apart, joined.union(*touching)]

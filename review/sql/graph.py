"""A block's join graph: the sources that it really reads, and the conditions on and between them.

Blocks that only join and filter are merged in, as the planner merges them.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import combinations, permutations
from os.path import commonprefix
from typing import NamedTuple, TypeVar

from sqlglot import exp

from parsers.files.text import one_line
from review.sql.parse import as_written, own_nodes
from review.sql.requirements import requirements_of
from review.sql.shape import Block, Column, Condition, Shape, Source
from review.sql.spelling import Formula, equates_columns, operands_of, origin, spell, speller_for

_Member = TypeVar("_Member")
Key = tuple[str, str]
"""What joins two nodes: the origins of two equal columns, or another condition's spelling and an empty string."""

_MAX_NODES = 64
_MAX_DEPTH = 6
_WIDTH = 70
_CONTEXT = 20
"""The characters kept of a long condition's start, and before the place where it differs."""

SourcePath = tuple[Source, ...]


@dataclass(frozen=True, eq=False)
class Node:
    path: SourcePath
    """From the source that the block names, through merged blocks, to what is really read."""
    outer_depth: int
    """How far along the path the last outer join is that may leave the node empty; 0 where there is none."""

    @property
    def optional(self) -> bool:
        return self.outer_depth > 0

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
        """Whether the node would multiply the rows, if joined without a key."""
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
    prefix: SourcePath
    """The path from the graph's block to that one."""
    spelling: str
    refs: frozenset[Ref]
    subqueries: tuple[Block, ...]
    constant: bool
    """Whether the predicate depends on nothing but its own block's columns."""
    is_correlated: bool

    @property
    def nodes(self) -> frozenset[Node]:
        return frozenset(ref.node for ref in self.refs)

    @property
    def columns(self) -> frozenset[str]:
        """The spellings of the columns that it reads, outside any subquery."""
        operands = [each for each in operands_of(self.formula) if not isinstance(each, exp.Query)]
        return frozenset(spell(self.block, column) for each in operands for column in own_nodes(each, exp.Column))

    @property
    def sides(self) -> set[str]:
        """The spellings of what it compares."""
        return {spell(self.block, operand) for operand in operands_of(self.formula)}

    @property
    def on_optional_node(self) -> bool:
        return any(ref.node.optional for ref in self.refs)

    @property
    def in_outer_join(self) -> bool:
        owner = self.condition.owner
        return owner is not None and owner.kind in ("left", "right", "full")

    @property
    def after_outer_join(self) -> bool:
        """Whether the predicate also tests the rows that an outer join left empty."""
        return not self.in_outer_join and any(node.outer_depth > len(self.prefix) for node in self.nodes)

    @property
    def keeps_failing_rows(self) -> bool:
        """Whether the predicate is in an outer join's ON, and tests the side whose rows are all kept."""
        owner = self.condition.owner
        if owner is None:
            return False
        if owner.kind == "left":
            return any(owner not in node.path for node in self.nodes)
        if owner.kind == "right":
            return any(owner in node.path for node in self.nodes)
        return owner.kind == "full"

    @property
    def text(self) -> str:
        return as_written(self.condition.node, self.block.dialect)

    def excerpt(self, *beside: "Predicate") -> str:
        """The condition as written. A long one skips to where it differs from the other query's, `beside` it."""
        text = self.text
        if len(text) > _WIDTH:
            others = {each.text for each in beside} - {text}
            shared = max((len(commonprefix([text, other])) for other in others), default=0)  # noqa: RUF071
            if shared >= _WIDTH - _CONTEXT:
                text = f"{text[:_CONTEXT]}…{text[shared - _CONTEXT :]}"
        return one_line(text, _WIDTH)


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
    uncertain: bool = False
    """A condition that may be a join has a column whose source only a schema could tell."""

    @property
    def predicates(self) -> list[Predicate]:
        return self.equalities + self.links + self.filters

    @property
    def has_joins(self) -> bool:
        return len(self.nodes) > 1

    @property
    def constant_filters(self) -> list[Predicate]:
        return [each for each in self.filters if each.constant]

    def home_of(self, node: Node) -> Block:
        """The block in which the node's source is written."""
        return (len(node.path) > 1 and node.path[-2].block) or self.block

    def name_of(self, node: Node) -> str:
        """The node's label, with its alias where the name alone would fit two nodes."""
        has_namesake = any(each is not node and each.source.name == node.source.name for each in self.nodes)
        if has_namesake and len(node.path) == 1:
            return f"{node.label} (as {node.source.alias})"
        return node.label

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


@lru_cache(maxsize=16)
def graphs_of(shape: Shape) -> list[Graph]:
    """The graph of each block that is not merged into another."""
    needed = {shape.final}
    for block in reversed(shape.blocks):
        if block in needed:
            graph = graph_of(block)
            needed.update(node.source.block for node in graph.nodes if node.source.block)
            needed.update(graph.subqueries, block.branches)
    return [graph_of(block) for block in shape.blocks if block in needed]


@lru_cache(maxsize=4096)
def graph_of(block: Block) -> Graph:
    return _Builder(block, _MAX_DEPTH).graph


@lru_cache(maxsize=4096)
def unmerged_graph_of(block: Block) -> Graph:
    """The graph with a node for each source as it is written."""
    return _Builder(block, depth=0).graph


class _Builder:
    """`prefix` is the path from the graph's block to a block that is merged into it."""

    def __init__(self, block: Block, depth: int) -> None:
        self.graph = Graph(block)
        self._depth = depth
        self._nodes: dict[SourcePath, Node] = {}
        self._add_block(block, (), outer_depth=0)

    def _add_block(self, block: Block, prefix: SourcePath, outer_depth: int) -> None:
        for index, source in enumerate(block.sources):
            path = (*prefix, source)
            depth = len(path) if _is_outer_joined(source, later=block.sources[index + 1 :]) else outer_depth
            has_room = len(prefix) < self._depth and len(self._nodes) < _MAX_NODES
            if source.block and source.block.plain and has_room:
                self._add_block(source.block, path, depth)
            else:
                self._nodes[path] = Node(path, depth)
                self.graph.nodes.append(self._nodes[path])
        for subquery in block.subqueries:
            if subquery not in self.graph.subqueries:
                self.graph.subqueries.append(subquery)
        for condition, formula in requirements_of(block):
            self._add_requirement(block, prefix, condition, formula)

    def _add_requirement(self, block: Block, prefix: SourcePath, condition: Condition, formula: Formula) -> None:
        columns, subqueries = _read_by(block, formula)
        # A source that a subquery refers to counts as read, with an empty column name.
        correlations = [Column("", source) for subquery in subqueries for source in subquery.correlated_with]
        placed = {column: self._refs(block, prefix, column) for column in columns + correlations}
        refs = frozenset[Ref]().union(*placed.values())
        unplaced = [column for column in columns if not placed[column]]
        is_correlated = any(column.source and column.source not in block.sources for column in unplaced)
        may_be_a_join = bool(unplaced) and len(columns) > 1 and not is_correlated
        constant = not (subqueries or is_correlated or may_be_a_join)
        spelling = speller_for(block).formula(formula).spelling
        self._record(
            Predicate(condition, formula, block, prefix, spelling, refs, tuple(subqueries), constant, is_correlated)
        )
        self.graph.uncertain |= may_be_a_join and not condition.is_late

    def _record(self, predicate: Predicate) -> None:
        """File the predicate as a filter, an equality or a link."""
        if len(predicate.nodes) < 2 or predicate.condition.is_late:
            self.graph.filters.append(predicate)
        elif _equates_its_refs(predicate):
            self.graph.equalities.append(predicate)
            self.graph.equal = united(self.graph.equal, set(predicate.refs))
        else:
            self.graph.links.append(predicate)

    def _refs(self, block: Block, prefix: SourcePath, column: Column) -> set[Ref]:
        """The columns of the graph's nodes that a column of one of its blocks stands for."""
        if column.alias_of:
            return {ref for each in set(block.columns_in(column.alias_of)) for ref in self._refs(block, prefix, each)}
        if column.source is None or column.source not in block.sources:
            return set()
        path = (*prefix, column.source)
        merged = column.source.block
        if path in self._nodes or merged is None:
            return {Ref(self._nodes[path], column.name)}
        return self._refs(merged, path, merged.output(column.name))


def _equates_its_refs(predicate: Predicate) -> bool:
    """`t.a = u.b` doesn't, where `t` is a merged block and `a` is an expression there."""
    if not equates_columns(predicate.formula) or len(predicate.refs) != 2:
        return False
    return predicate.sides == {origin(ref.node.source, ref.column) for ref in predicate.refs}


def _is_outer_joined(source: Source, later: list[Source]) -> bool:
    return source.kind in ("left", "full") or any(each.kind in ("right", "full") for each in later)


def _read_by(block: Block, formula: Formula) -> tuple[list[Column], list[Block]]:
    """The columns and the subqueries, each once."""
    columns: list[Column] = []
    queries: set[int] = set()
    for operand in operands_of(formula):
        if not isinstance(operand, exp.Query):
            columns += block.columns_in(operand)
        if block.subqueries:
            queries.update(id(query) for query in operand.find_all(exp.Query))
    return list(dict.fromkeys(columns)), [each for each in block.subqueries if id(each.node) in queries]

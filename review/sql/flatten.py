"""A block into its join graph. Blocks that only join and filter are merged in, as the planner merges them."""

from functools import lru_cache

from sqlglot import exp

from review.sql.graph import Graph, Node, Predicate, Ref, united
from review.sql.lineage import speller_for
from review.sql.logic import Formula, equates_columns, operands_of
from review.sql.requirements import Requirement, requirements_of
from review.sql.shape import Block, Column, Shape, Source
from review.sql.spelling import Term

_MAX_NODES = 64
_MAX_DEPTH = 6

_Path = tuple[Source, ...]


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
    """With a node for each source as it is written."""
    return _Builder(block, depth=0).graph


class _Builder:
    """`prefix` is the path from the graph's block to a block that is merged into it."""

    def __init__(self, block: Block, depth: int) -> None:
        self.graph = Graph(block)
        self._depth = depth
        self._nodes: dict[_Path, Node] = {}
        self._add_block(block, (), optional=False)

    def _add_block(self, block: Block, prefix: _Path, optional: bool) -> None:
        for index, source in enumerate(block.sources):
            path = (*prefix, source)
            may_be_empty = optional or _is_outer_joined(source, later=block.sources[index + 1 :])
            has_room = len(prefix) < self._depth and len(self._nodes) < _MAX_NODES
            if source.block and source.block.plain and has_room:
                self._add_block(source.block, path, may_be_empty)
            else:
                self._nodes[path] = Node(path, may_be_empty)
                self.graph.nodes.append(self._nodes[path])
        for subquery in block.subqueries:
            if subquery not in self.graph.subqueries:
                self.graph.subqueries.append(subquery)
        speller = speller_for(block)
        for requirement in requirements_of(block):
            self._add_requirement(block, prefix, requirement, speller.formula(requirement.formula))

    def _add_requirement(self, block: Block, prefix: _Path, requirement: Requirement, term: Term) -> None:
        condition, formula, is_whole = requirement
        columns, subqueries = _read_by(block, formula)
        refs, unplaced = self._place(block, prefix, columns)
        refs |= self._correlations(block, prefix, subqueries)
        is_correlated = any(column.source and column.source not in block.sources for column in unplaced)
        may_be_a_join = bool(unplaced) and len(columns) > 1 and not is_correlated
        constant = not (subqueries or is_correlated or may_be_a_join)
        threshold = term.threshold if is_whole else None
        predicate = Predicate(
            condition, formula, block, prefix, term.spelling, threshold, frozenset(refs), tuple(subqueries), constant
        )
        self._record(predicate)
        if may_be_a_join and condition.clause != "having":
            self.graph.unplaced.append(predicate)

    def _record(self, predicate: Predicate) -> None:
        """As a filter, an equality or a link."""
        if len(predicate.nodes) < 2 or predicate.condition.clause == "having":
            self.graph.filters.append(predicate)
        elif equates_columns(predicate.formula) and len(predicate.refs) == 2:
            self.graph.equalities.append(predicate)
            self.graph.equal = united(self.graph.equal, set(predicate.refs))
        else:
            self.graph.links.append(predicate)

    def _place(self, block: Block, prefix: _Path, columns: list[Column]) -> tuple[set[Ref], list[Column]]:
        """What the columns stand for in the graph, and those that stand for nothing in it."""
        refs: set[Ref] = set()
        unplaced = []
        for column in columns:
            if found := self._refs(block, prefix, column):
                refs |= found
            else:
                unplaced.append(column)
        return refs, unplaced

    def _correlations(self, block: Block, prefix: _Path, subqueries: list[Block]) -> set[Ref]:
        """The nodes that the subqueries refer to, each with an empty column name."""
        refs: set[Ref] = set()
        for subquery in subqueries:
            for source in subquery.correlated_with:
                refs |= self._refs(block, prefix, Column("", source))
        return refs

    def _refs(self, block: Block, prefix: _Path, column: Column) -> set[Ref]:
        """The columns of the graph's nodes that a column of one of its blocks stands for."""
        if column.alias_of:
            return self._refs_in(block, prefix, column.alias_of)
        if column.source is None or column.source not in block.sources:
            return set()
        path = (*prefix, column.source)
        merged = column.source.block
        if path in self._nodes or merged is None:
            return {Ref(self._nodes[path], column.name)}
        if column.name in merged.outputs:
            return self._refs_in(merged, path, merged.outputs[column.name])
        starred = merged.among(merged.stars, column.name)
        return self._refs(merged, path, Column(column.name, starred))

    def _refs_in(self, block: Block, prefix: _Path, expression: exp.Expr) -> set[Ref]:
        refs: set[Ref] = set()
        for column in set(block.columns_in(expression)):
            refs |= self._refs(block, prefix, column)
        return refs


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

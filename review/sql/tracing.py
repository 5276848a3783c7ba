"""Expressions spelled with the source of each column, where `lineage` spells only the column's name."""

from collections.abc import Callable
from functools import lru_cache, partial

from sqlglot import exp

from review.sql.flatten import graph_of
from review.sql.graph import Graph, Predicate, Ref
from review.sql.shape import Block, Column, Source
from review.sql.spelling import Speller, Term

_Path = tuple[Source, ...]


class Untraced(Exception):
    """A column's source is not known."""


class Tracer:
    """`name` spells a column of one of the graph's nodes, or raises `Untraced`."""

    def __init__(self, graph: Graph, name: Callable[[Ref], str]) -> None:
        self._graph = graph
        self._name = name
        self._nodes = {node.path: node for node in graph.nodes}
        self._spellers: dict[_Path, Speller] = {}

    def predicate(self, predicate: Predicate) -> str:
        return self._speller(predicate.block, predicate.prefix).formula(predicate.formula).spelling

    def output(self, name: str) -> str:
        return self._output(self._graph.block, (), name).spelling

    def _speller(self, block: Block, prefix: _Path) -> Speller:
        if prefix not in self._spellers:
            self._spellers[prefix] = Speller(block.dialect, partial(self._reference, block, prefix))
        return self._spellers[prefix]

    def _reference(self, block: Block, prefix: _Path, node: exp.Expr) -> Term | None:
        if isinstance(node, exp.Column):
            return self._column(block, prefix, block.resolve(node))
        if isinstance(node, exp.Query):
            return Term("(subquery)")
        return None

    def _column(self, block: Block, prefix: _Path, column: Column) -> Term:
        if column.alias_of:
            return self._speller(block, prefix).term(column.alias_of)
        if column.source is None or column.source not in block.sources:
            raise Untraced
        path = (*prefix, column.source)
        merged = column.source.block
        if path in self._nodes or merged is None:
            return Term(self._name(Ref(self._nodes[path], column.name)))
        return self._output(merged, path, column.name)

    def _output(self, block: Block, prefix: _Path, name: str) -> Term:
        if name in block.outputs:
            return self._speller(block, prefix).term(block.outputs[name])
        return self._column(block, prefix, Column(name, block.among(block.stars, name)))


def table_column(ref: Ref) -> str:
    """Such as `orders.total`, through any blocks but a set operation, whose columns have several sources."""
    source = ref.node.source
    if source.is_table:
        return f"{source.name}.{ref.column}"
    if source.block is None or source.block.branches:
        raise Untraced
    return _table_tracer(source.block).output(ref.column)


@lru_cache(maxsize=4096)
def _table_tracer(block: Block) -> Tracer:
    return Tracer(graph_of(block), table_column)

"""Two blocks that stand for each other, and a spelling that also says which of their sources each column is of.

`spelling` goes by the columns' names, so `t.a` is `u.a` there. Here they differ, unless a join makes them equal.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Concatenate, ParamSpec

from sqlglot import exp

from review.sql.graph import Graph, Node, Predicate, Ref, SourcePath, united
from review.sql.parse import own_nodes
from review.sql.shape import Block, Column, Output
from review.sql.spelling import Speller, Term, as_compared, counts_rows, digest, origin, rank_test

_P = ParamSpec("_P")
_UNKNOWN = "?"
"""What the name of a column starts with, where it is not traced."""


class _Untraced(Exception):
    """A column's source is not known, or has no counterpart."""


def _if_traced(read: Callable[Concatenate["Pair", _P], str]) -> Callable[Concatenate["Pair", _P], str | None]:
    def attempt(pair: "Pair", /, *args: _P.args, **options: _P.kwargs) -> str | None:
        try:
            return read(pair, *args, **options)
        except _Untraced:
            return None

    return attempt


class Pair:
    """Its methods take a part of either block. They give None where only the columns' names can be compared."""

    def __init__(self, mine: Graph, theirs: Graph, nodes: dict[Node, Node], outer: "Pair | None") -> None:
        self.mine, self.theirs = mine, theirs
        self.nodes = nodes
        """Each of my nodes that has a counterpart, and that counterpart."""
        self.below: dict[Node | Block, Pair] = {}
        """The pair that a node's block, a subquery or a branch of either side is in."""
        self.outer = outer
        self._numbers = {node: theirs.nodes.index(twins[1]) for twins in nodes.items() for node in twins}
        self._at = {node.path: node for node in mine.nodes + theirs.nodes}
        self._prefixes = {source: path[:depth] for path in self._at for depth, source in enumerate(path)}
        self._spellers: dict[tuple[Block, SourcePath], Speller] = {}
        self._names: dict[Ref, str] = {}
        self._tag = f"{id(theirs)}:"

    def has_twin(self, node: Node) -> bool:
        return node in self._numbers

    def without_twin(self, graph: Graph) -> list[Node]:
        return [node for node in graph.nodes if not self.has_twin(node)]

    def twin_of(self, graph: Graph) -> Graph:
        return self.theirs if graph is self.mine else self.mine

    def lined_up(self, operation: Block, branch: Block) -> list[Output]:
        """A branch's columns, so that they face those of its twin.

        Where two set operations are read by their columns' names, only the names that both have count.
        """
        mine, theirs = ([each.name for each in graph.block.selected] for graph in (self.mine, self.theirs))
        shared = [name for name in theirs if name in mine]
        needs_all = operation.node.args.get("distinct") and len(mine) != len(theirs)
        if operation.role not in ("cte", "derived") or needs_all or len(shared) != min(len(mine), len(theirs)):
            return branch.selected
        by_name = dict(zip((each.name for each in operation.selected), branch.selected, strict=False))
        return [by_name[name] for name in shared if name in by_name]

    def columns(self, refs: Iterable[Ref]) -> frozenset[str] | None:
        """Each column by its own source, whatever it is equal to."""
        names = frozenset(map(self._name, refs))
        return None if any(name.startswith(_UNKNOWN) for name in names) else names

    @_if_traced
    def condition(self, predicate: Predicate) -> str:
        return self._speller(predicate.block, predicate.prefix).formula(predicate.formula).spelling

    @_if_traced
    def value(self, block: Block, column: Column) -> str:
        return self._column(block, (), column)

    def _speller(self, block: Block, prefix: SourcePath) -> Speller:
        if (block, prefix) not in self._spellers:
            self._spellers[block, prefix] = Speller(block.dialect, partial(self._known, block, prefix))
        return self._spellers[block, prefix]

    def _known(self, block: Block, prefix: SourcePath, node: exp.Expr) -> Term | None:
        if isinstance(node, exp.Column):
            return Term(self._column(block, prefix, block.resolve(node)))
        if isinstance(node, exp.Query):
            subquery = block.subquery_at(node)
            if subquery is None or subquery not in self.below:
                raise _Untraced
            return Term(digest(self.below[subquery].theirs.block.node.sql()))
        if isinstance(node, exp.Window):
            return Term(self._tag + self._window(block, node))
        if rank_test(block, node) and not self._both_pick_by_rank:
            raise _Untraced
        if counts_rows(block, node):
            return Term(f"{self._tag}count")
        return as_compared(block, node)

    def _window(self, block: Block, window: exp.Window) -> str:
        """Windows are compared on their own, so this only has to tell apart those of one block."""
        counts = {len(self.mine.block.windows), len(self.theirs.block.windows)}
        if counts == {1}:
            return "window"
        if len(counts) > 1:
            raise _Untraced
        keys = [key for clause in ("partition_by", "order", "spec") for key in block.window_keys(window, clause)]
        return digest([self._speller(block, ()).term(each).spelling for each in (window.this, *keys)])

    @cached_property
    def _both_pick_by_rank(self) -> bool:
        blocks = self.mine.block, self.theirs.block
        return all(any(rank_test(block, each) for each in own_nodes(block.node, exp.AggFunc)) for block in blocks)

    def _column(self, block: Block, prefix: SourcePath, column: Column) -> str:
        if column.alias_of:
            return self._speller(block, prefix).term(column.alias_of).spelling
        if column.source is None:
            raise _Untraced
        if column.source not in block.sources:
            return f"outer {self._outer_column(column)}"
        return self._from_source((*prefix, column.source), column.name)

    def _outer_column(self, column: Column) -> str:
        if column.source in self._prefixes:
            return self._from_source((*self._prefixes[column.source], column.source), column.name)
        if self.outer is None:
            raise _Untraced
        return self.outer._outer_column(column)

    def _from_source(self, path: SourcePath, name: str) -> str:
        merged = path[-1].block
        if path not in self._at and merged:
            return self._column(merged, path, merged.output(name))
        own_name = self._name(Ref(self._at[path], name))
        shared_name = self._equal.get(own_name, own_name)
        if shared_name.startswith(_UNKNOWN):
            raise _Untraced
        return shared_name

    def _name(self, ref: Ref) -> str:
        """A block's column is what it is inside, so it makes no difference in which block an expression is worked out.

        It does where the block is read twice, or where an outer join may leave it empty.
        """
        if ref not in self._names:
            node = ref.node
            inside = self._inside(*ref) if self.has_twin(node) else None
            if inside is None:
                self._names[ref] = f"{_UNKNOWN}{id(node)}.{ref.column}"
            elif node.source.block and not node.source.block.branches and node not in self._marked:
                self._names[ref] = inside
            else:
                self._names[ref] = f"{self._tag}{self._numbers[node]}.{inside}"
        return self._names[ref]

    def _inside(self, node: Node, name: str) -> str | None:
        """A set operation's branches are compared by place, so that will do for its columns."""
        block = node.source.block
        if block is None:
            return None if node in self._facing_a_block else origin(node.source, name)
        if node not in self.below:
            return None
        if block.branches:
            names = self.below[node].lined_up(block, block)
            return next((f"column {place}" for place, each in enumerate(names) if each.name == name), None)
        return self.below[node].value(block, block.output(name))

    @cached_property
    def _marked(self) -> set[Node]:
        reads = Counter(node.source.block for node in self._at.values())
        marked = (
            twins
            for twins in self.nodes.items()
            if any(each.optional or reads[each.source.block] > 1 for each in twins)
        )
        return {node for twins in marked for node in twins}

    @cached_property
    def _facing_a_block(self) -> set[Node]:
        return {node for twins in self.nodes.items() if any(each.source.block for each in twins) for node in twins}

    @cached_property
    def _equal(self) -> dict[str, str]:
        """After `t JOIN u ON t.k = u.k`, `u.k` is `t.k`. After an outer join it is not, nor where only one is text."""
        groups: list[set[str]] = []
        for equality in self.mine.equalities + self.theirs.equalities:
            declared = (equality.block.columns.declared(Column(name, node.source)) for node, name in equality.refs)
            if not equality.in_outer_join and len({each.is_text for each in declared if each}) < 2:
                groups = united(groups, set(map(self._name, equality.refs)))
        return {
            name: min(group, key=lambda each: (each.startswith(_UNKNOWN), each)) for group in groups for name in group
        }

"""A query as blocks, each with its sources, conditions, grouping and windows, as they were written."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeVar

from sqlglot import exp

_Node = TypeVar("_Node")
Role = Literal["final", "cte", "derived", "subquery", "branch"]
JoinKind = Literal["from", "inner", "comma", "cross", "left", "right", "full"]


@dataclass(eq=False)
class Source:
    name: str
    alias: str
    kind: JoinKind
    node: exp.Expr
    block: "Block | None" = None
    is_table: bool = True
    """False for a block, a table-valued function, VALUES, and a recursive CTE's reference to itself."""


@dataclass(frozen=True)
class Column:
    name: str
    source: Source | None = None
    """None where no schema says which source has it."""
    alias_of: exp.Expr | None = None


@dataclass(eq=False)
class Condition:
    clause: Literal["on", "where", "having"]
    node: exp.Expr
    owner: Source | None = None

    def holds(self, subquery: "Block") -> bool:
        return any(query is subquery.node for query in self.node.find_all(exp.Query))


@dataclass(eq=False)
class Block:
    name: str
    role: Role
    node: exp.Expr
    columns: "KnownColumns"
    ctes: tuple[exp.CTE, ...] = ()
    """The CTEs that its text can refer to."""
    outer: "Block | None" = None
    sources: list[Source] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    outputs: dict[str, exp.Expr] = field(default_factory=dict)
    stars: list[Source] = field(default_factory=list)
    subqueries: list["Block"] = field(default_factory=list)
    branches: list["Block"] = field(default_factory=list)
    group: list[exp.Expr] = field(default_factory=list)
    windows: list[exp.Window] = field(default_factory=list)
    aggregates: bool = False
    tables: frozenset[str] = frozenset()
    """Every table that it reads, through any blocks."""
    _has: dict[str, bool | None] = field(default_factory=dict)

    @property
    def limit(self) -> str:
        limit = self.node.args.get("limit")
        return limit.expression.sql() if limit and limit.expression else ""

    @property
    def plain(self) -> bool:
        """It only joins, filters and projects, so the planner merges it into the block that reads it."""
        reshapes = self.group or self.aggregates or self.windows or self.limit or self.node.args.get("distinct")
        return bool(self.sources) and not reshapes

    @cached_property
    def single_row(self) -> bool:
        if self.plain:
            return all(source.block and source.block.single_row for source in self.sources[:2])
        return (self.aggregates and not self.group) or self.limit == "1" or not (self.sources or self.branches)

    @property
    def inputs(self) -> list["Block"]:
        return [source.block for source in self.sources if source.block] + self.subqueries + self.branches

    @cached_property
    def correlated_with(self) -> list[Source]:
        """The enclosing blocks' sources that it refers to."""
        inside = [self, *self.subqueries, *self.branches]
        own = {source for block in inside for source in block.sources}
        used = (block.resolve(column).source for block in inside for column in own_nodes(block.node, exp.Column))
        return list(dict.fromkeys(source for source in used if source and source not in own))

    def has(self, name: str) -> bool | None:
        """Whether it outputs the column; None where that depends on a schema."""
        if name not in self._has:
            starred = {self.columns.has(source, name) for source in self.stars}
            self._has[name] = name in self.outputs or True in starred or (None if None in starred else False)
        return self._has[name]

    def resolve(self, column: exp.Column) -> Column:
        name, qualifier = column.name.lower(), column.table.lower()
        if qualifier:
            source = next((source for source in self.sources if source.alias == qualifier), None)
            return Column(name, source) if source or not self.outer else self.outer.resolve(column)
        found = self.among(self.sources, name)
        if found and self.columns.has(found, name):
            return Column(name, found)
        named = self.outputs.get(name)
        if named and not isinstance(named, exp.Column) and not self._in_select_list(column):
            return Column(name, alias_of=named)
        if isinstance(named, exp.Column) and named.name.lower() != name and not self._in_select_list(column):
            return self.resolve(named)
        if self.outer and all(self.columns.has(source, name) is False for source in self.sources):
            return self.outer.resolve(column)
        return Column(name, found)

    def among(self, sources: list[Source], name: str) -> Source | None:
        """The source that has the column, or the only one that can."""
        certain = next((source for source in sources if self.columns.has(source, name)), None)
        possible = [source for source in sources if self.columns.has(source, name) is None]
        return certain or (possible[0] if len(possible) == 1 else None)

    def _in_select_list(self, node: exp.Expr) -> bool:
        while node.parent and node.parent is not self.node:
            node = node.parent
        return node.arg_key == "expressions"


class KnownColumns:
    """Which table has which column: by the schema or, without one, by how the queries qualify them."""

    def __init__(self, schema: Mapping[str, frozenset[str]], queries: list[exp.Query]) -> None:
        self._schema = schema
        self._seen: dict[str, set[str]] = defaultdict(set)
        for select in (select for query in queries for select in query.find_all(exp.Select)):
            tables = {table.alias_or_name.lower(): table.name.lower() for table in own_nodes(select, exp.Table)}
            for column in select.find_all(exp.Column):
                if column.table.lower() in tables and _alias_scope(column) is select:
                    self._seen[tables[column.table.lower()]].add(column.name.lower())

    def learn(self, source: Source, name: str) -> None:
        self._seen[source.name].add(name)

    def of(self, source: Source) -> set[str]:
        """The columns that a source is known to have."""
        names, sources = set[str](), [source]
        for each in sources:
            if each.block:
                names.update(each.block.outputs)
                sources += [star for star in each.block.stars if star not in sources]
            else:
                names.update(self._schema.get(each.name) or self._seen[each.name])
        return names

    def has(self, source: Source, name: str) -> bool | None:
        if source.block:
            return source.block.has(name)
        if source.is_table and source.name in self._schema:
            return name in self._schema[source.name]
        return True if name in self._seen[source.name] else None


@dataclass(frozen=True)
class Shape:
    blocks: tuple[Block, ...]
    """Each after those that it reads, so the final block is last."""

    @property
    def final(self) -> Block:
        return self.blocks[-1]


def own_nodes(root: exp.Expr, kind: type[_Node]) -> Iterator[_Node]:
    """The nodes of a kind that belong to this block, and not to one nested in it."""
    for node in root.dfs(prune=lambda node: node is not root and isinstance(node, exp.UNWRAPPED_QUERIES)):
        if isinstance(node, kind):
            yield node


def _alias_scope(column: exp.Column) -> exp.Select | None:
    select = column.parent_select
    while select and column.table.lower() not in {source.alias_or_name.lower() for source, _ in from_clause(select)}:
        select = select.parent_select
    return select


def from_clause(holder: exp.Expr) -> Iterator[tuple[exp.Expr, exp.Join | None]]:
    """Each source in the order written, with the join that brings it in."""
    first = holder.args["from_"].this if holder.args.get("from_") else None
    for node, join in [(first, None)] * bool(first) + [(join.this, join) for join in holder.args.get("joins") or ()]:
        while isinstance(node, exp.Subquery) and isinstance(node.this, exp.Table | exp.Subquery) and not node.alias:
            node = node.this  # A parenthesised join.
        if node:
            yield node, join
            yield from from_clause(node)

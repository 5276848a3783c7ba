"""A query as blocks, each with its sources, conditions, grouping and windows, as they were written."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeVar

from sqlglot import exp

from review.sql.parse import Parsed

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
    while select and column.table.lower() not in {source.alias_or_name.lower() for source, _ in _from_clause(select)}:
        select = select.parent_select
    return select


def _from_clause(holder: exp.Expr) -> Iterator[tuple[exp.Expr, exp.Join | None]]:
    first = holder.args["from_"].this if holder.args.get("from_") else None
    for node, join in [(first, None)] * bool(first) + [(join.this, join) for join in holder.args.get("joins") or ()]:
        while isinstance(node, exp.Subquery) and isinstance(node.this, exp.Table | exp.Subquery) and not node.alias:
            node = node.this  # A parenthesised join.
        if node:
            yield node, join
            yield from _from_clause(node)


def build_shape(parsed: Parsed, columns: KnownColumns) -> Shape:
    builder = _Builder(columns)
    named: dict[str, Block | None] = {}
    for name, query in parsed.made:
        named[name.lower()] = builder.block(query, name.lower(), "cte", dict(named), ())
    final = builder.block(parsed.query, "final SELECT", "final", named, ())
    used = {final}
    for block in reversed(builder.blocks):
        used.update(block.inputs if block in used else ())
    return Shape(tuple(block for block in builder.blocks if block in used))


class _Builder:
    def __init__(self, columns: KnownColumns) -> None:
        self._columns = columns
        self.blocks: list[Block] = []

    def block(
        self,
        node: exp.Expr,
        name: str,
        role: Role,
        named: dict[str, Block | None],
        ctes: tuple[exp.CTE, ...],
        outer: Block | None = None,
    ) -> Block:
        while isinstance(node, exp.Subquery) and node.this:
            node = node.this
        named = dict(named)
        for cte in node.ctes if isinstance(node, exp.Query) else ():
            alias, ctes = cte.alias.lower(), (*ctes, cte)
            own = {**named, alias: None} if isinstance(cte.this, exp.SetOperation) else named
            named[alias] = inner = self.block(cte.this, alias, "cte", own, ctes)
            renamed = dict(zip(map(str.lower, cte.alias_column_names), inner.outputs.values(), strict=False))
            inner.outputs = renamed or inner.outputs
        block = Block(name, role, node, self._columns, ctes, outer)
        if isinstance(node, exp.SetOperation):
            for number, side in enumerate((node.this, node.expression), 1):
                block.branches.append(self.block(side, f"{name}, part {number}", "branch", named, ctes, outer))
            block.outputs, block.stars = block.branches[0].outputs, block.branches[0].stars
        elif isinstance(node, exp.Select):
            self._sources(block, named)
            self._clauses(block, node)
            taken = {id(source.block.node) for source in block.sources if source.block}
            nested = [query for query in own_nodes(node, exp.Query) if isinstance(query, exp.UNWRAPPED_QUERIES)][1:]
            nested = [query for query in nested if id(query) not in taken and not _defines_cte(query)]
            for number, query in enumerate(nested, 1):
                block.subqueries.append(
                    self.block(query, f"subquery {number} of {name}", "subquery", named, ctes, block)
                )
        own_tables = frozenset(source.name for source in block.sources if source.is_table)
        block.tables = own_tables.union(*(each.tables for each in block.inputs))
        self.blocks.append(block)
        return block

    def _sources(self, block: Block, named: dict[str, Block | None]) -> None:
        for node, join in _from_clause(block.node):
            alias = node.alias_or_name.lower() or f"subquery_{len(self.blocks) + 1}"
            source = Source(alias, alias, _kind(join), node, is_table=False)
            if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
                source.name = node.name.lower()
                source.is_table = bool(node.db) or source.name not in named
                source.block = None if source.is_table else named[source.name]
            elif isinstance(node, exp.Subquery):
                source.block = self.block(node, alias, "derived", named, block.ctes, block.outer)
            elif function := node.find(exp.Func):
                source.name = (function.name if isinstance(function, exp.Anonymous) else function.key).lower()
                source.alias = node.alias.lower() or source.name
            if join:
                on = _conjuncts(join.args.get("on")) + self._using(block, source, join)
                block.conditions += [Condition("on", each, source) for each in on]
            block.sources.append(source)

    def _using(self, block: Block, source: Source, join: exp.Join) -> list[exp.Expr]:
        """USING and NATURAL, spelled out as equalities."""
        names = [each.name.lower() for each in join.args.get("using") or ()]
        if join.method.upper() == "NATURAL":
            shared = self._columns.of(source) & set().union(*map(self._columns.of, block.sources))
            names = sorted(shared) or ["(shared columns)"]
        equalities: list[exp.Expr] = []
        for name in names:
            left = block.among(block.sources, name)
            for each in filter(None, (left, source)):
                self._columns.learn(each, name)
            theirs = exp.column(name, table=left.alias if left else "?")
            equalities.append(exp.EQ(this=exp.column(name, table=source.alias), expression=theirs))
        return equalities

    def _clauses(self, block: Block, select: exp.Select) -> None:
        for index, projection in enumerate(select.expressions):
            if isinstance(projection, exp.Star | exp.Column) and projection.is_star:
                block.stars += [each for each in block.sources if projection.text("table").lower() in ("", each.alias)]
            else:
                block.outputs[projection.output_name.lower() or f"column {index + 1}"] = projection.unalias()
        where, having, group = (select.args.get(key) for key in ("where", "having", "group"))
        block.conditions += [Condition("where", each) for each in _conjuncts(where and where.this)]
        block.conditions += [Condition("having", each) for each in _conjuncts(having and having.this)]
        for key in group.expressions if group else ():
            by_position = key.is_int and 0 < int(key.to_py()) <= len(select.expressions)
            block.group.append(select.expressions[int(key.to_py()) - 1].unalias() if by_position else key)
        block.windows = [window for window in own_nodes(select, exp.Window) if isinstance(window.this, exp.Func)]
        block.aggregates = any(_aggregates(function) for function in own_nodes(select, exp.AggFunc))


def _defines_cte(query: exp.Expr) -> bool:
    return isinstance(query.find_ancestor(exp.CTE, exp.Select), exp.CTE)


def _aggregates(function: exp.AggFunc) -> bool:
    call = function.parent if isinstance(function.parent, exp.Filter) else function
    is_scalar = isinstance(function, exp.Max | exp.Min) and function.expressions
    return not is_scalar and not (isinstance(call.parent, exp.Window) and call.arg_key == "this")


def _kind(join: exp.Join | None) -> JoinKind:
    if join is None:
        return "from"
    kinds: dict[str, JoinKind] = {"LEFT": "left", "RIGHT": "right", "FULL": "full", "CROSS": "cross"}
    spelled = join.kind or join.method or join.args.get("on") or join.args.get("using")
    return kinds.get(join.side or join.kind, "inner" if spelled else "comma")


def _conjuncts(condition: exp.Expr | None) -> list[exp.Expr]:
    found, pending = [], [condition] if condition else []
    while pending:
        node = pending.pop().unnest() if isinstance(pending[-1], exp.Paren) else pending.pop()
        if isinstance(node, exp.And):
            pending += [node.expression, node.this]
        elif node.find(exp.Column, exp.Query, exp.Func):  # `ON TRUE` and `1 = 1` say nothing.
            found.append(node)
    return found

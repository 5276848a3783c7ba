"""A query as blocks, each with its sources, conditions, grouping and windows, as they were written."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from sqlglot import exp

from review.sql.parse import Parsed, as_written, from_clause, listed_in, own_nodes

Role = Literal["final", "cte", "derived", "subquery", "branch"]
JoinKind = Literal["from", "inner", "comma", "cross", "left", "right", "full"]
Clause = Literal["on", "where", "having", "qualify"]

_ROLE_WORDS: dict[Role, str] = {"final": "the ", "cte": "CTE ", "derived": "derived table "}
JOIN_KEYWORDS: dict[JoinKind, str] = {
    "from": "JOIN",  # The first source inside a parenthesised join.
    "inner": "JOIN",
    "comma": "JOIN",
    "cross": "CROSS JOIN",
    "left": "LEFT JOIN",
    "right": "RIGHT JOIN",
    "full": "FULL JOIN",
}


@dataclass(eq=False)
class Source:
    name: str
    alias: str
    kind: JoinKind
    node: exp.Expr
    block: "Block | None" = None
    is_table: bool = True
    """False for a block, a table-valued function, VALUES, and a recursive CTE's reference to itself."""
    own_columns: tuple[str, ...] = ()
    """The names of the columns, for such a reference."""


@dataclass(frozen=True)
class Column:
    name: str
    source: Source | None = None
    """None where no schema says which source has it."""
    alias_of: exp.Expr | None = None
    """The expression in the block's own select list that the name stands for."""

    @classmethod
    def unnamed(cls, expression: exp.Expr) -> "Column":
        """Any expression, so that it can be spelled and traced as a column is."""
        return cls("", alias_of=expression)


class Declared(NamedTuple):
    """What the schema says of a table's column."""

    type: str
    """In upper case."""
    is_required: bool
    is_key: bool
    is_generated: bool

    @property
    def is_text(self) -> bool:
        return "INT" not in self.type and any(word in self.type for word in ("CHAR", "CLOB", "TEXT"))

    @property
    def converts(self) -> bool:
        """Whether SQLite makes `'1'` and `1` the same where they are compared with it."""
        return self.type not in ("", "BLOB", "ANY")


class Output(NamedTuple):
    """A column that a block selects. It is named `*` where a star's columns are not known."""

    name: str
    value: Column
    node: exp.Expr
    """The item of the select list that gives it."""


@dataclass(eq=False)
class Condition:
    clause: Clause
    node: exp.Expr
    owner: Source | None = None
    """The source whose join it is written on."""

    @property
    def is_late(self) -> bool:
        """Whether it tests the groups or the windows, and not the sources' rows."""
        return self.clause in ("having", "qualify")

    def holds(self, subquery: "Block") -> bool:
        return any(query is subquery.node for query in self.node.find_all(exp.Query))


@dataclass(eq=False)
class Block:
    name: str
    role: Role
    node: exp.Expr
    columns: "KnownColumns"
    dialect: str
    ctes: tuple[exp.CTE, ...] = ()
    """The CTEs that its text can refer to."""
    outer: "Block | None" = None
    sources: list[Source] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    selected: list[Output] = field(default_factory=list)
    """For a set operation, those of its first branch."""
    outputs: dict[str, Column] = field(default_factory=dict)
    """The same by name."""
    stars: list[Source] = field(default_factory=list)
    """The sources that it selects `*` from."""
    subqueries: list["Block"] = field(default_factory=list)
    branches: list["Block"] = field(default_factory=list)
    group: list[exp.Expr] = field(default_factory=list)
    windows: list[exp.Window] = field(default_factory=list)
    aggregates: bool = False
    tables: frozenset[str] = frozenset()
    """Every table that it reads, through any blocks."""
    _has: dict[str, bool | None] = field(default_factory=dict)

    @property
    def title(self) -> str:
        """The block's name in the middle of a sentence."""
        return ("the " if self.name.startswith("subquery in ") else _ROLE_WORDS.get(self.role, "")) + self.name

    @property
    def first_select(self) -> "Block":
        """The block in which its outputs are written: for a set operation, the first branch."""
        block = self
        while block.branches:
            block = block.branches[0]
        return block

    @property
    def limit(self) -> str:
        """Its LIMIT and OFFSET, as in `10 OFFSET 5`."""
        rows, skipped = self._number_in("limit"), self._number_in("offset")
        return f"{rows or 'ALL'} OFFSET {skipped}" if skipped not in ("", "0") else rows

    @property
    def used_in(self) -> exp.Expr | None:
        """The node around its text and its parentheses, such as an IN, an EXISTS or a UNION."""
        node = self.node.parent
        while isinstance(node, exp.Subquery):
            node = node.parent
        return node

    @property
    def is_read_by_position(self) -> bool:
        """Whether the block around it takes its columns in their order, whatever their names."""
        return self.role == "branch" or (self.role == "subquery" and not isinstance(self.used_in, exp.Exists))

    @property
    def order(self) -> list[exp.Expr]:
        order = self.node.args.get("order")
        return order.expressions if order else []

    @property
    def set_operation(self) -> str:
        if not self.branches:
            return ""
        return self.node.key.upper() + ("" if self.node.args.get("distinct") else " ALL")

    @property
    def plain(self) -> bool:
        """Whether the block only joins, filters and projects, so that the planner merges it into its reader."""
        reshapes = self.group or self.aggregates or self.windows or self.limit or self.node.args.get("distinct")
        return bool(self.sources) and not reshapes

    @cached_property
    def single_row(self) -> bool:
        if self.plain:
            return all(source.block and source.block.single_row for source in self.sources[:2])
        if self.aggregates and not self.group:
            return True
        reads_nothing = not self.sources and not self.branches
        return reads_nothing or self.limit == "1"

    @property
    def inputs(self) -> list["Block"]:
        return [source.block for source in self.sources if source.block] + self.subqueries + self.branches

    @cached_property
    def correlated_with(self) -> list[Source]:
        """The enclosing blocks' sources that it refers to."""
        inside = [self, *self.subqueries, *self.branches]
        own = {source for block in inside for source in block.sources}
        outside: list[Source] = []
        for block in inside:
            for column in block.columns_in(block.node):
                if column.source and column.source not in own and column.source not in outside:
                    outside.append(column.source)
        return outside

    def select(self, selected: list[Output]) -> None:
        self.selected = selected
        self.outputs = {each.name: each.value for each in reversed(selected)}

    def conditions_in(self, clause: Clause) -> list[Condition]:
        return [condition for condition in self.conditions if condition.clause == clause]

    def columns_in(self, node: exp.Expr) -> list[Column]:
        """The columns that a part of the block uses, outside any subquery."""
        return [self.resolve(column) for column in own_nodes(node, exp.Column)]

    def subquery_at(self, node: exp.Expr | None) -> "Block | None":
        if not isinstance(node, exp.Query):
            return None
        return next((each for each in self.subqueries if each.node is node.unnest()), None)

    def window_keys(self, window: exp.Window, clause: str) -> list[exp.Expr]:
        """A window's `partition_by`, `order` or `spec`, which may be in the WINDOW clause."""
        found: exp.Expr | list[exp.Expr] = next(
            (each.args[clause] for each in self._with_those_it_names(window) if each.args.get(clause)), []
        )
        return found if isinstance(found, list) else [found]

    def window_words(self, window: exp.Window) -> str:
        """The window as it is written, with the one in the WINDOW clause that it names."""
        return ", with ".join(as_written(each, self.dialect) for each in self._with_those_it_names(window))

    def ordered_by(self, key: exp.Expr) -> Column:
        """In ORDER BY, a number or a bare name is first of all a column of the select list."""
        node = key.this
        if node.is_int and 0 < int(node.to_py()) <= len(self.selected):
            return self.selected[int(node.to_py()) - 1].value
        if isinstance(node, exp.Column) and not node.table and node.name.lower() in self.outputs:
            return self.outputs[node.name.lower()]
        return Column.unnamed(node)

    def has(self, name: str) -> bool | None:
        """Whether it outputs the column; None where that depends on a schema."""
        if name not in self._has:
            starred = {self.columns.has(source, name) for source in self.stars}
            if name in self.outputs or True in starred:
                self._has[name] = True
            elif None in starred:
                self._has[name] = None
            else:
                self._has[name] = False
        return self._has[name]

    def resolve(self, column: exp.Column) -> Column:
        """What a column refers to: a source's column, else a name in the select list, else an outer block's."""
        if column.table:
            return self._resolve_qualified(column)
        name = column.name.lower()
        source = self.among(self.sources, name)
        if source and self.columns.has(source, name):
            return Column(name, source)
        output = self.outputs[name].alias_of if name in self.outputs else None
        if output and not self._in_select_list(column):
            if not isinstance(output, exp.Column):
                return Column(name, alias_of=output)
            if output.name.lower() != name:
                return self.resolve(output)
        if self.outer and self._no_source_has(name):
            return self.outer.resolve(column)
        return Column(name, source)

    def output(self, name: str) -> Column:
        """What a column that the block outputs is, inside the block."""
        return self.outputs.get(name) or Column(name, self.among(self.stars, name))

    def may_be_outer(self, column: exp.Expr) -> bool:
        """The column is bare, and only an enclosing block's source is known to have it."""
        name = column.name.lower()
        if column.text("table") or self.outer is None or any(self.columns.has(each, name) for each in self.sources):
            return False
        return any(self.columns.has(source, name) for source in self.outer.sources) or self.outer.may_be_outer(column)

    def among(self, sources: list[Source], name: str) -> Source | None:
        """The source that has the column, or the only one that can."""
        answers = {source: self.columns.has(source, name) for source in sources}
        for source, has_it in answers.items():
            if has_it:
                return source
        possible = [source for source in sources if answers[source] is None]
        return possible[0] if len(possible) == 1 else None

    def _number_in(self, clause: str) -> str:
        node = self.node.args.get(clause)
        return as_written(node.args.get("expression") or node.args.get("count") or node, self.dialect) if node else ""

    def _with_those_it_names(self, window: exp.Window) -> list[exp.Expr]:
        named = [each for each in listed_in(self.node, "windows") if each.name.lower() == window.alias.lower()]
        return [window, *named]

    def _resolve_qualified(self, column: exp.Column) -> Column:
        name, qualifier = column.name.lower(), column.table.lower()
        for source in self.sources:
            if source.alias == qualifier:
                return Column(name, source)
        if self.outer:
            return self.outer.resolve(column)
        return Column(name)

    def _no_source_has(self, name: str) -> bool:
        return all(self.columns.has(source, name) is False for source in self.sources)

    def _in_select_list(self, node: exp.Expr) -> bool:
        while node.parent and node.parent is not self.node:
            node = node.parent
        return node.arg_key == "expressions"


class KnownColumns:
    """Which table has which column: by the schema or, without one, by how the queries qualify them."""

    def __init__(self, schema: Mapping[str, Mapping[str, Declared]], queries: list[exp.Query]) -> None:
        self._schema = schema
        self._seen: dict[str, set[str]] = defaultdict(set)
        for query in queries:
            for select in query.find_all(exp.Select):
                self._learn_from(select)

    def _learn_from(self, select: exp.Select) -> None:
        tables = {table.alias_or_name.lower(): table.name.lower() for table in own_nodes(select, exp.Table)}
        for column in select.find_all(exp.Column):
            qualifier = column.table.lower()
            if qualifier in tables and _alias_scope(column) is select:
                self._seen[tables[qualifier]].add(column.name.lower())

    def learn(self, source: Source, name: str) -> None:
        self._seen[source.name].add(name)

    @property
    def tables(self) -> set[str]:
        """Those of the schema."""
        return set(self._schema)

    def declared(self, column: Column) -> Declared | None:
        source = column.source
        return self._schema.get(source.name, {}).get(column.name) if source and source.is_table else None

    def in_order(self, source: Source) -> list[str]:
        """The names that `*` gives. A `*` stands for those that are not known."""
        if source.block:
            return [each.name for each in source.block.selected]
        return list(self._schema[source.name]) if source.is_table and source.name in self._schema else ["*"]

    def of(self, source: Source) -> set[str]:
        """The columns that a source is known to have."""
        tables = source.block.tables if source.block else {source.name}
        names = set(self.in_order(source))
        return names.union(*(self._seen[table] for table in tables)) - {"*"} if "*" in names else names

    def has(self, source: Source, name: str) -> bool | None:
        """Whether the source has the column; None where only a schema could tell."""
        if source.block:
            return source.block.has(name)
        if source.own_columns:
            return name in source.own_columns
        if source.is_table and source.name in self._schema:
            return name in self._schema[source.name]
        if name in self._seen[source.name]:
            return True
        return None


@dataclass(frozen=True)
class Shape:
    blocks: tuple[Block, ...]
    """Each block comes after those that it reads, so the final one is last."""
    parsed: Parsed = field(compare=False)

    @property
    def final(self) -> Block:
        return self.blocks[-1]


def _alias_scope(column: exp.Column) -> exp.Select | None:
    """The nearest SELECT around a column that has a source by the column's qualifier."""
    select = column.parent_select
    while select:
        aliases = {source.alias_or_name.lower() for source, _ in from_clause(select)}
        if column.table.lower() in aliases:
            return select
        select = select.parent_select
    return None

"""A parsed query into its `Shape`."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlglot import exp

from review.sql.parse import Parsed, conjuncts, from_clause, function_name, listed_in, own_nodes
from review.sql.shape import Block, Clause, Column, Condition, JoinKind, KnownColumns, Output, Role, Shape, Source

_JOIN_KINDS: dict[str, JoinKind] = {"LEFT": "left", "RIGHT": "right", "FULL": "full", "CROSS": "cross"}
_FILTER_CLAUSES: tuple[Clause, ...] = ("where", "having", "qualify")
_MOST_COLUMNS = 2000


class _Scope(NamedTuple):
    """What a block's text can refer to."""

    named: Mapping[str, Block | None]
    """The CTEs and views. Inside itself, a recursive CTE has no block yet."""
    ctes: tuple[exp.CTE, ...] = ()
    outer: Block | None = None

    def naming(self, name: str, block: Block | None) -> "_Scope":
        return self._replace(named={**self.named, name: block})


def build_shape(parsed: Parsed, columns: KnownColumns) -> Shape:
    builder = _Builder(columns, parsed.dialect)
    scope = _Scope(named={})
    for name, query in parsed.made:
        view = builder.build(query, name.lower(), "cte", scope)
        scope = scope.naming(view.name, view)
    final = builder.build(parsed.query, "final SELECT", "final", scope)
    used = {final}
    for block in reversed(builder.blocks):
        if block in used:
            used.update(block.inputs)
    return Shape(tuple(block for block in builder.blocks if block in used), parsed)


class _Builder:
    def __init__(self, columns: KnownColumns, dialect: str) -> None:
        self._columns = columns
        self._dialect = dialect
        self.blocks: list[Block] = []

    def build(self, node: exp.Expr, name: str, role: Role, scope: _Scope) -> Block:
        """The block, which is added to `blocks` after all those inside it."""
        while isinstance(node, exp.Subquery) and node.this:
            node = node.this
        if isinstance(node, exp.Query):
            for cte in node.ctes:
                scope = self._define(cte, scope)
        block = Block(name, role, node, self._columns, self._dialect, scope.ctes, scope.outer)
        if isinstance(node, exp.SetOperation):
            for number, branch in enumerate(_branches_of(node), 1):
                block.branches.append(self.build(branch, f"part {number} of {block.title}", "branch", scope))
            block.select(block.branches[0].selected)
            block.stars = block.branches[0].stars
        elif isinstance(node, exp.Select):
            self._add_sources(block, scope)
            _add_outputs(block, node)
            _add_clauses(block, node)
            self._add_subqueries(block, scope)
        block.tables = _tables_read(block)
        self.blocks.append(block)
        return block

    def _define(self, cte: exp.CTE, scope: _Scope) -> _Scope:
        """Build a CTE's block. Returns the scope of the text after it."""
        name = cte.alias.lower()
        scope = scope._replace(ctes=(*scope.ctes, cte))
        inside = scope._replace(outer=None)
        if isinstance(cte.this, exp.SetOperation):  # It may be recursive.
            inside = inside.naming(name, None)
        block = self.build(cte.this, name, "cte", inside)
        _rename_outputs(block, cte.alias_column_names)
        return scope.naming(name, block)

    def _add_sources(self, block: Block, scope: _Scope) -> None:
        for node, join in from_clause(block.node):
            source = self._source(node, _join_kind(join), scope, block)
            if join:
                on = conjuncts(join.args.get("on")) + self._implied_equalities(block, source, join)
                block.conditions += [Condition("on", each, source) for each in on]
            block.sources.append(source)

    def _source(self, node: exp.Expr, kind: JoinKind, scope: _Scope, host: Block) -> Source:
        alias = node.alias_or_name.lower() or f"subquery_{len(self.blocks) + 1}"
        if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
            name = node.name.lower()
            if node.db or name not in scope.named:
                return Source(name, alias, kind, node)
            itself = [cte for cte in scope.ctes if cte.alias.lower() == name and scope.named[name] is None]
            columns = tuple(each.lower() for cte in itself for each in cte.alias_column_names or cte.this.named_selects)
            return Source(name, alias, kind, node, scope.named[name], is_table=False, own_columns=columns)
        if isinstance(node, exp.Subquery):
            derived = self.build(node, node.alias.lower() or f"subquery in {host.title}", "derived", scope)
            _rename_outputs(derived, node.alias_column_names)
            return Source(derived.name, alias, kind, node, derived, is_table=False)
        if function := node.find(exp.Func):
            name = function_name(function)
            return Source(name, node.alias.lower() or name, kind, node, is_table=False)
        return Source(alias, alias, kind, node, is_table=False)

    def _implied_equalities(self, block: Block, source: Source, join: exp.Join) -> list[exp.Expr]:
        """USING and NATURAL, spelled out."""
        equalities: list[exp.Expr] = []
        for name in self._shared_columns(block, source, join):
            left = block.among(block.sources, name)
            left_alias = "?"
            if left:
                left_alias = left.alias
                self._columns.learn(left, name)
            self._columns.learn(source, name)
            equalities.append(exp.EQ(this=exp.column(name, source.alias), expression=exp.column(name, left_alias)))
        return equalities

    def _shared_columns(self, block: Block, source: Source, join: exp.Join) -> list[str]:
        if join.method.upper() != "NATURAL":
            return [column.name.lower() for column in listed_in(join, "using")]
        on_the_left = {name for earlier in block.sources for name in self._columns.of(earlier)}
        return sorted(self._columns.of(source) & on_the_left) or ["(shared columns)"]

    def _add_subqueries(self, block: Block, scope: _Scope) -> None:
        inside = scope._replace(outer=block)
        for number, query in enumerate(_subqueries_of(block), 1):
            block.subqueries.append(self.build(query, f"subquery {number} of {block.title}", "subquery", inside))


def _branches_of(operation: exp.SetOperation) -> list[exp.Expr]:
    """`a UNION b UNION c` has three."""
    later = [operation.expression]
    first = operation.this
    while type(first) is type(operation) and first.args.get("distinct") == operation.args.get("distinct"):
        later.append(first.expression)
        first = first.this
    return [first, *reversed(later)]


def _add_outputs(block: Block, select: exp.Select) -> None:
    selected = []
    for position, projection in enumerate(select.expressions, 1):
        if isinstance(projection, exp.Star | exp.Column) and projection.is_star:
            qualifier = projection.text("table").lower()
            starred = [source for source in block.sources if qualifier in ("", source.alias)]
            block.stars += starred
            columns = (Column(name, source) for source in starred for name in block.columns.in_order(source))
            selected += [Output(column.name, column, projection) for column in columns]
        else:
            name = projection.output_name.lower() or f"column {position}"
            selected.append(Output(name, Column(name, alias_of=projection.unalias()), projection))
        del selected[_MOST_COLUMNS:]  # `SELECT *, *` doubles them with each block.
    block.select(selected)


def _rename_outputs(block: Block, names: list[str]) -> None:
    if names:
        block.select([each._replace(name=name.lower()) for name, each in zip(names, block.selected, strict=False)])


def _add_clauses(block: Block, select: exp.Select) -> None:
    for clause in _FILTER_CLAUSES:
        if written := select.args.get(clause):
            block.conditions += [Condition(clause, each) for each in conjuncts(written.this)]
    if group := select.args.get("group"):
        block.group = [_group_key(key, select) for key in group.iter_expressions()]
    block.windows = [window for window in own_nodes(select, exp.Window) if isinstance(window.this, exp.Func)]
    block.aggregates = any(_aggregates(function) for function in own_nodes(select, exp.AggFunc))


def _group_key(key: exp.Expr, select: exp.Select) -> exp.Expr:
    """`GROUP BY 2` means the second expression in the select list."""
    outputs: list[exp.Expr] = select.expressions
    if key.is_int:
        position = int(key.to_py())
        if 0 < position <= len(outputs):
            return outputs[position - 1].unalias()
    return key


def _aggregates(function: exp.AggFunc) -> bool:
    if isinstance(function, exp.Max | exp.Min) and function.expressions:
        return False  # With several arguments, these compare values within a row.
    call = function.parent if isinstance(function.parent, exp.Filter) else function
    is_windowed = isinstance(call.parent, exp.Window) and call.arg_key == "this"
    return not is_windowed


def _subqueries_of(block: Block) -> list[exp.Expr]:
    """The queries in a block's expressions: neither its sources nor its CTEs."""
    already_built = {id(source.block.node) for source in block.sources if source.block}
    found: list[exp.Expr] = []
    for query in own_nodes(block.node, exp.Query):
        if query is block.node or not isinstance(query, exp.UNWRAPPED_QUERIES):
            continue
        defines_cte = isinstance(query.find_ancestor(exp.CTE, exp.Select), exp.CTE)
        if id(query) not in already_built and not defines_cte:
            found.append(query)
    return found


def _tables_read(block: Block) -> frozenset[str]:
    tables = {source.name for source in block.sources if source.is_table}
    for each in block.inputs:
        tables |= each.tables
    return frozenset(tables)


def _join_kind(join: exp.Join | None) -> JoinKind:
    if join is None:
        return "from"
    keyword = join.side or join.kind
    if keyword in _JOIN_KINDS:
        return _JOIN_KINDS[keyword]
    if join.kind or join.method or join.args.get("on") or join.args.get("using"):
        return "inner"
    return "comma"

"""A parsed query into its `Shape`."""

from sqlglot import exp

from review.sql.parse import Parsed
from review.sql.shape import Block, Condition, JoinKind, KnownColumns, Role, Shape, Source, from_clause, own_nodes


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
        for node, join in from_clause(block.node):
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

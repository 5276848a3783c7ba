"""SQL for timing one part of a query: a block, some of its sources, or the block without its subqueries."""

from collections.abc import Collection, Sequence

from sqlglot import exp

from review.sql.graph import graph_of
from review.sql.parse import AsWritten
from review.sql.plan import quoted
from review.sql.shape import Block, Source, own_nodes

_KEYWORDS = {"cross": "CROSS JOIN", "left": "LEFT JOIN", "right": "RIGHT JOIN", "full": "FULL JOIN"}


def block_sql(block: Block, without: Collection[Block] = ()) -> str:
    """The block by itself, with the given subqueries of it replaced by constants."""
    if block.role == "cte" and not without:
        return _with(block, f"SELECT * FROM {quoted(block.name)}")
    copy = block.node.copy()
    twins = {id(node): twin for node, twin in zip(block.node.dfs(), copy.dfs(), strict=True)}
    for subquery in without:
        host = next((c for c in block.conditions if c.clause != "on" and c.holds(subquery)), None)
        twin = twins[id(host.node if host else subquery.node)]
        twin.replace(exp.true() if host else exp.select(exp.null()))
    copy.set("with_", None)
    return _with(block, _text(copy))


def join_sql(block: Block, kept: Sequence[Source]) -> str | None:
    """The join of some of a block's sources, in the same order and kinds; None where nothing would connect them."""
    graph = graph_of(block, False)
    nodes = [node for node in graph.nodes if node.source in kept]
    if len(graph.islands) < 2 and len(graph.groups_among(nodes)) > 1:
        return None
    on: dict[Source | None, list[str]] = {source: [] for source in (None, *kept)}
    for condition in block.conditions:
        columns = [block.resolve(column) for column in own_nodes(condition.node, exp.Column)]
        correlated = any(each.correlated_with and condition.holds(each) for each in block.subqueries)
        if condition.clause != "having" and not correlated and all(column.source in kept for column in columns):
            owner = condition.owner if condition.owner in kept[1:] else None
            on[owner].append(f"({_qualified(block, condition.node)})")
    for refs in graph.equal:  # Sources that shared a key through one that is left out now share it directly.
        members = [(source, name) for source in kept for node, name in sorted(refs, key=str) if node.source is source]
        if len(members) < len(refs):
            for source, name in members[1:]:
                equality = f"{_column(source, name)} = {_column(*members[0])}"
                on[source if source is not kept[0] else None].append(equality)
    used = (block.resolve(column) for column in own_nodes(block.node, exp.Column) if not column.is_star)
    columns_used = [_column(each.source, each.name) for each in used if each.source and each.source in kept]
    columns_used += [f"{quoted(source.alias)}.*" for source in block.stars if source in kept]
    text = f"SELECT {', '.join(dict.fromkeys(columns_used)) or 1} FROM {_source(kept[0])}"
    for source in kept[1:]:
        text += f" {_KEYWORDS.get(source.kind, 'JOIN')} {_source(source)}"
        text += f" ON {' AND '.join(on[source])}" if on[source] else ""
    return _with(block, text + (f" WHERE {' AND '.join(on[None])}" if on[None] else ""))


def _text(node: exp.Expr) -> str:
    return node.sql(dialect=AsWritten, comments=False)


def _with(block: Block, query: str) -> str:
    ctes = {cte.alias.lower(): _text(cte) for cte in block.ctes}
    return f"WITH {', '.join(ctes.values())} {query}" if ctes else query


def _column(source: Source, name: str) -> str:
    return f"{quoted(source.alias)}.{quoted(name)}"


def _source(source: Source) -> str:
    copy = source.node.copy()
    copy.set("joins", None)
    return _text(copy) + ("" if source.node.alias_or_name or not source.block else f" AS {quoted(source.alias)}")


def _qualified(block: Block, node: exp.Expr) -> str:
    copy = node.copy()
    for column, twin in zip(own_nodes(node, exp.Column), list(own_nodes(copy, exp.Column)), strict=True):
        if source := (found := block.resolve(column)).source:
            twin.set("this", exp.to_identifier(found.name, quoted=True))
            twin.set("table", exp.to_identifier(source.alias, quoted=True))
    return _text(copy)

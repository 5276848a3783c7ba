"""SQL for timing one part of a query: a block, some of its sources, or the block without its subqueries."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sqlglot import exp

from review.sql.flatten import unmerged_graph_of
from review.sql.graph import Graph, Ref, columns_of
from review.sql.parse import AsWritten
from review.sql.sandbox import quoted
from review.sql.shape import JOIN_KEYWORDS, Block, Condition, Source
from review.sql.syntax import own_nodes


class _Test(NamedTuple):
    """A condition of a probe."""

    owner: Source | None
    """The source whose join it belongs on."""
    sql: str


def block_sql(block: Block, without: Collection[Block] = ()) -> str:
    """The block by itself, with the given subqueries of it replaced by constants."""
    if block.role == "cte" and not without:
        return _with_ctes(block, f"SELECT * FROM {quoted(block.name)}")
    copy = block.node.copy()
    copied = {id(node): twin for node, twin in zip(block.node.dfs(), copy.dfs(), strict=True)}
    for subquery in without:
        hosts = [each for each in block.conditions if each.clause != "on" and each.holds(subquery)]
        if hosts:
            copied[id(hosts[0].node)].replace(exp.true())
        else:
            copied[id(subquery.node)].replace(exp.select(exp.null()))
    copy.set("with_", None)
    return _with_ctes(block, _text(copy))


def join_sql(block: Block, kept: Sequence[Source]) -> str | None:
    """The join of some of a block's sources, in the same order and kinds; None where nothing would connect them."""
    graph = unmerged_graph_of(block)
    nodes = [node for node in graph.nodes if node.source in kept]
    if len(graph.islands) < 2 and len(graph.groups_among(nodes)) > 1:
        return None
    tests = [*_written_tests(block, kept), *_bridging_tests(graph, kept)]
    outputs = ", ".join(_used_columns(block, kept)) or "1"
    return _with_ctes(block, f"SELECT {outputs} {_from_and_where(kept, tests)}")


def _written_tests(block: Block, kept: Sequence[Source]) -> Iterator[_Test]:
    for condition in block.conditions:
        if condition.clause == "having" or _is_correlated(condition, block):
            continue
        if all(column.source in kept for column in block.columns_in(condition.node)):
            yield _Test(condition.owner, f"({_qualified(block, condition.node)})")


def _is_correlated(condition: Condition, block: Block) -> bool:
    return any(subquery.correlated_with and condition.holds(subquery) for subquery in block.subqueries)


def _bridging_tests(graph: Graph, kept: Sequence[Source]) -> Iterator[_Test]:
    """Sources that shared a key through one that is left out now share it directly."""
    node_of = {node.source: node for node in graph.nodes}
    kept_nodes = [node_of[source] for source in kept]
    for refs in graph.equal:
        remaining = [Ref(node, column) for node in kept_nodes for column in columns_of(node, refs)]
        if not remaining or len(remaining) == len(refs):
            continue
        first, *others = remaining
        anchor = _column(first.node.source, first.column)
        for node, column in others:
            yield _Test(node.source, f"{_column(node.source, column)} = {anchor}")


def _used_columns(block: Block, kept: Sequence[Source]) -> list[str]:
    used = []
    for node in own_nodes(block.node, exp.Column):
        if node.is_star:
            continue
        column = block.resolve(node)
        if column.source and column.source in kept:
            used.append(_column(column.source, column.name))
    used += [f"{quoted(source.alias)}.*" for source in block.stars if source in kept]
    return list(dict.fromkeys(used))


def _from_and_where(kept: Sequence[Source], tests: list[_Test]) -> str:
    """Each test goes on its owner's join or, where that join is gone, in the WHERE clause."""
    first, *joined = kept
    on = defaultdict(list)
    where = []
    for test in tests:
        if test.owner in joined:
            on[test.owner].append(test.sql)
        else:
            where.append(test.sql)
    text = f"FROM {_source(first)}"
    for source in joined:
        text += f" {JOIN_KEYWORDS[source.kind]} {_source(source)}"
        if on[source]:
            text += " ON " + " AND ".join(on[source])
    if where:
        text += " WHERE " + " AND ".join(where)
    return text


def _text(node: exp.Expr) -> str:
    return node.sql(dialect=AsWritten, comments=False)


def _with_ctes(block: Block, query: str) -> str:
    by_name = {cte.alias.lower(): _text(cte) for cte in block.ctes}  # An inner CTE hides an outer one of its name.
    if not by_name:
        return query
    return f"WITH {', '.join(by_name.values())} {query}"


def _column(source: Source, name: str) -> str:
    return f"{quoted(source.alias)}.{quoted(name)}"


def _source(source: Source) -> str:
    copy = source.node.copy()
    copy.set("joins", None)
    if source.block and not source.node.alias_or_name:
        return f"{_text(copy)} AS {quoted(source.alias)}"
    return _text(copy)


def _qualified(block: Block, node: exp.Expr) -> str:
    copy = node.copy()
    copied_columns = list(own_nodes(copy, exp.Column))
    for column, copied in zip(block.columns_in(node), copied_columns, strict=True):
        if column.source:
            copied.set("this", exp.to_identifier(column.name, quoted=True))
            copied.set("table", exp.to_identifier(column.source.alias, quoted=True))
    return _text(copy)

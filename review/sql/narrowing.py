"""Whether a window function's input is cut down before the window runs."""

from functools import lru_cache

from sqlglot import exp

from review.sql.graph import Graph, Predicate, graph_of
from review.sql.lineage import spell
from review.sql.shape import Block

_RANKING = (exp.RowNumber, exp.Rank, exp.DenseRank, exp.Ntile, exp.PercentRank, exp.CumeDist)
_ALL_ROWS, _BY_A_JOINED_FILTER, _BY_GROUPS = range(3)


def ranks(block: Block) -> list[exp.Window]:
    return [window for window in block.windows if isinstance(window.this, _RANKING)]


def partitions(block: Block) -> set[frozenset[str]]:
    named = {window.name.lower(): window for window in block.node.args.get("windows") or ()}
    specs = [named.get(window.alias.lower(), window) for window in block.windows]
    return {frozenset(spell(block, key) for key in spec.args.get("partition_by") or ()) for spec in specs}


@lru_cache(maxsize=1024)
def narrowing(block: Block) -> tuple[int, str]:
    """How strongly the block's input is narrowed, and by what."""
    graph = graph_of(block)
    found = [(_ALL_ROWS, "")]
    for each in graph.filters + graph.links:
        if any(_selects(inner) for inner in _semi_joined(each, graph)):
            found.append((_BY_GROUPS, "with an IN" if each.condition.node.find(exp.In) else "with a subquery"))
        elif each.constant and len(each.nodes) == 1 and not any(node.optional for node in each.nodes):
            (node,) = each.nodes
            if node.source.block and node.source.block.group:
                found.append((_BY_GROUPS, f"by a filter on {node.path[0].name}"))
            elif len(graph.nodes) > 1:
                found.append((_BY_A_JOINED_FILTER, f"by a join to the filtered {node.path[0].name}"))
    for node in graph.nodes:
        inner = node.source.block
        if inner and not node.optional and not inner.single_row:
            cut = inner.limit or any(condition.clause == "having" for condition in inner.conditions)
            level = _BY_GROUPS if cut else narrowing(inner)[0]
            if len(graph.nodes) > 1 and any(each.constant for each in graph_of(inner).filters):
                level = max(level, _BY_A_JOINED_FILTER)
            how = "by a join to" if len(graph.nodes) > 1 else "upstream, in"
            found.append((level, f"{how} {node.path[0].name}"))
    return max(found, key=lambda each: each[0])


def _semi_joined(predicate: Predicate, graph: Graph) -> list[Block]:
    if isinstance(predicate.condition.node, exp.Not | exp.Or):
        return []
    return [block for block in graph.subqueries if predicate.condition.holds(block)]


@lru_cache(maxsize=1024)
def _selects(block: Block) -> bool:
    """It keeps only some of the rows or groups that it reads."""
    return bool(block.limit or graph_of(block).filters) or any(map(_selects, block.inputs))

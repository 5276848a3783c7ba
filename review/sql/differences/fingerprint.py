"""Hashes of a join graph and of its nodes, which no name or position changes."""

from functools import lru_cache

from review.sql.flatten import graph_of
from review.sql.graph import Graph, Node
from review.sql.lineage import spell
from review.sql.spelling import digest

_ROUNDS = 2
"""How many joins away a node's colour looks."""


@lru_cache(maxsize=4096)
def fingerprint(graph: Graph) -> str:
    block = graph.block
    inner_blocks = graph.subqueries + block.branches
    parts = [
        sorted(colours(graph).values()),
        sorted(graph.grouping),
        sorted(each.spelling for each in graph.filters),
        sorted(fingerprint(graph_of(inner)) for inner in inner_blocks),
        sorted(spell(block, window) for window in block.windows),
    ]
    return digest(parts)


@lru_cache(maxsize=4096)
def colours(graph: Graph) -> dict[Node, str]:
    """For each node, a hash of what it is and how it is joined."""
    coloured = {}
    for node in graph.nodes:
        filters = sorted(each.spelling for each in graph.filters if node in each.nodes)
        coloured[node] = digest((what_it_reads(node), node.optional, filters))
    for _ in range(_ROUNDS):
        coloured = {node: _with_neighbours(graph, node, coloured) for node in graph.nodes}
    return coloured


def what_it_reads(node: Node) -> str:
    if node.source.block:
        return fingerprint(graph_of(node.source.block))
    if node.source.is_table:
        return node.source.name
    return ""


def _with_neighbours(graph: Graph, node: Node, coloured: dict[Node, str]) -> str:
    neighbours = [(sorted(graph.keys(node, other)), coloured[other]) for other in graph.nodes]
    return digest((coloured[node], sorted(neighbours)))

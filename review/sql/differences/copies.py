"""The ways to pair two blocks' sources, where a block reads the same thing more than once."""

from collections import defaultdict
from itertools import permutations, product
from math import factorial

from review.sql.differences.fingerprint import what_it_reads
from review.sql.differences.match import Pair
from review.sql.graph import Graph, Node

_MOST_PAIRINGS = 720


def pairings(pair: Pair) -> list[dict[Node, Node]]:
    """The pair's own is first. Copies are left out where one has no counterpart, or they are too many to try."""
    matched = {theirs: mine for mine, theirs in pair.nodes.items()}
    doubtful = {node for copies in _copies(pair.mine) if not pair.nodes.keys() >= set(copies) for node in copies}
    mine: list[Node] = []
    orders = []
    count = 1
    for copies in _copies(pair.theirs):
        if any(node not in matched or matched[node] in doubtful for node in copies):
            continue
        if count * factorial(len(copies)) <= _MOST_PAIRINGS:
            count *= factorial(len(copies))
            mine += [matched[node] for node in copies]
            orders.append(permutations(copies))
    found = []
    for chosen in product(*orders):
        theirs = [node for order in chosen for node in order]
        found.append(dict(zip(mine, theirs, strict=True)))
    return found


def _copies(graph: Graph) -> list[list[Node]]:
    groups = defaultdict(list)
    for node in graph.nodes:
        groups[what_it_reads(node), node.optional].append(node)
    return list(groups.values())

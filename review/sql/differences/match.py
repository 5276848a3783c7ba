"""Pairing the blocks and sources of two queries by what they read and do, never by name."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from functools import lru_cache, partial
from itertools import islice, permutations, product
from typing import NamedTuple, TypeVar

from sqlglot import exp

from review.sql.differences.pair import Pair
from review.sql.graph import Graph, Node, graph_of, graphs_of
from review.sql.shape import Block, Shape
from review.sql.spelling import digest, origin, output_spellings, spell

_T = TypeVar("_T")
_IDENTICAL = 10.0
_LEAST_ALIKE = 1.5
_MOST_COPIES = 5
_MOST_PAIRINGS = 120

_ROUNDS = 2
"""How many joins away a node's colour looks."""


class Sides(NamedTuple):
    mine: Shape
    theirs: Shape
    pairs: list[Pair]
    """The first is of the blocks that give the result."""
    other: str
    """What the messages call the other query."""
    told: set[object]
    """The nodes and conditions that a difference already accounts for."""

    def unpaired(self, shape: Shape) -> list[Graph]:
        paired = {graph for pair in self.pairs for graph in (pair.mine, pair.theirs)}
        return [graph for graph in graphs_of(shape) if graph not in paired]

    def spare(self, shape: Shape) -> list[Graph]:
        """The unpaired blocks but the final one, whose clauses count as those of the first pair."""
        return [graph for graph in self.unpaired(shape) if graph.block is not shape.final]

    def twins_of(self, graph: Graph) -> list[Graph]:
        return [pair.twin_of(graph) for pair in self.pairs if graph in (pair.mine, pair.theirs)]


def match_queries(mine: Shape, theirs: Shape, other: str) -> Sides:
    """From the final blocks down. Those that this leaves alone are then paired wherever they are."""
    matcher, sides = _Matcher(mine, theirs), Sides(mine, theirs, [], other, set())
    my_final, their_final = graph_of(mine.final), graph_of(theirs.final)
    my_main, their_main = _main(my_final, their_final), _main(their_final, my_final)
    next_twins = [(_branch_for(my_main, their_main), _branch_for(their_main, my_main))]
    while next_twins:
        reached = [matcher.pair(*next_twins[0], None)]
        for pair in reached:  # The list grows as the loop follows each pair below.
            reached += [each for each in dict.fromkeys(pair.below.values()) if each not in reached]
        sides.pairs.extend(pair for pair in reached if pair not in sides.pairs)
        next_twins = list(_best_pairs(sides.spare(mine), sides.spare(theirs), _block_score).items()) or _copies(sides)
    return sides


def _copies(sides: Sides) -> list[tuple[Graph, Graph]]:
    """Where one query repeats a block that the other has once, each copy is that one's twin."""
    twins = []
    my_spare, their_spare = sides.spare(sides.mine), sides.spare(sides.theirs)
    for pair in (each for each in sides.pairs[1:] if "branch" not in (each.mine.block.role, each.theirs.block.role)):
        mine, theirs = (fingerprint(graph.block) for graph in (pair.mine, pair.theirs))
        twins += [(each, pair.theirs) for each in my_spare if fingerprint(each.block) == mine]
        twins += [(pair.mine, each) for each in their_spare if fingerprint(each.block) == theirs]
    return twins


def _main(final: Graph, other: Graph) -> Graph:
    """Look into a final block that only selects from one other, where the other query does it all in one."""
    block = final.block
    inner = final.nodes[0].source.block if len(final.nodes) == 1 else None
    if inner is None or block.aggregates or block.group or block.windows or (inner.limit and block.order):
        return final
    reads_tables = not any(node.source.block for node in other.nodes)
    return graph_of(inner) if reads_tables or _is_nearer(graph_of(inner), final, other) else final


def _branch_for(graph: Graph, other: Graph) -> Graph:
    """Against one SELECT, a set operation is compared by its nearest branch."""
    branches = graph.block.branches
    if not branches or other.block.branches:
        return graph
    kept = branches[:1] if isinstance(graph.block.node, exp.Except) else branches
    return max(map(graph_of, kept), key=partial(_likeness, other))


def _is_nearer(inner: Graph, final: Graph, other: Graph) -> bool:
    """Only a block that does some work is held against an inner one, or both queries would look inside."""
    does_work = other.has_joins or not other.block.plain
    return does_work and _likeness(inner, other) > _likeness(final, other)


class _Matcher:
    def __init__(self, mine: Shape, theirs: Shape) -> None:
        self._pairs: dict[tuple[Graph, Graph], Pair] = {}
        my_blocks, their_blocks = ({fingerprint(each.block) for each in graphs_of(shape)} for shape in (mine, theirs))
        self._in_both = my_blocks & their_blocks

    def pair(self, mine: Graph, theirs: Graph, outer: Pair | None) -> Pair:
        if (mine, theirs) not in self._pairs:
            options = [self._with_sources_paired(Pair(mine, theirs, nodes, outer)) for nodes in _pairings(mine, theirs)]
            pair = min(options, key=_mismatch) if len(options) > 1 else options[0]
            for first, second in _inner_twins(mine, theirs).items():
                pair.below[first.block] = pair.below[second.block] = self.pair(first, second, pair)
            self._pairs[mine, theirs] = pair
        return self._pairs[mine, theirs]

    def _with_sources_paired(self, pair: Pair) -> Pair:
        for mine, theirs in pair.nodes.items():
            if mine.source.block and theirs.source.block:
                graphs = graph_of(mine.source.block), graph_of(theirs.source.block)
                prints = {fingerprint(graph.block) for graph in graphs}
                has_a_better_twin = len(prints) > 1 and prints & self._in_both
                has_no_rival = len(pair.mine.nodes) == len(pair.theirs.nodes) == len(pair.nodes)
                if not has_a_better_twin and (has_no_rival or _block_score(*graphs)):
                    pair.below[mine] = pair.below[theirs] = self.pair(*graphs, pair.outer)
        return pair


def _inner_twins(mine: Graph, theirs: Graph) -> dict[Graph, Graph]:
    """The subqueries, or the branches. Only EXCEPT depends on the order of those."""
    my_branches, their_branches = ([*map(graph_of, each.block.branches)] for each in (mine, theirs))
    if isinstance(mine.block.node, exp.Except) and isinstance(theirs.block.node, exp.Except):
        return dict(zip(my_branches, their_branches, strict=False))
    branches = _best_pairs(my_branches, their_branches, lambda first, second: 1 + _likeness(first, second))
    return branches | _best_pairs([*map(graph_of, mine.subqueries)], [*map(graph_of, theirs.subqueries)], _likeness)


def _pairings(mine: Graph, theirs: Graph) -> Iterator[dict[Node, Node]]:
    """The likeliest pairing of the nodes and, where one thing is read more than once, others."""
    likeliest = _best_pairs(mine.nodes, theirs.nodes, partial(_node_score, mine, theirs))
    copies = defaultdict(list)
    for node in likeliest:
        copies[_what_it_reads(node), node.optional].append(node)
    groups = [group for group in copies.values() if 1 < len(group) <= _MOST_COPIES]
    for orders in islice(product(*map(permutations, groups)), _MOST_PAIRINGS):
        swaps = (swap for group, order in zip(groups, orders, strict=True) for swap in zip(group, order, strict=True))
        yield likeliest | {node: likeliest[instead] for node, instead in swaps}


def _mismatch(pair: Pair) -> tuple[bool, int]:
    """What is selected tells the sides of a self-join apart, and failing that, the conditions."""
    selected, required = [], []
    for graph in (pair.mine, pair.theirs):
        values = [pair.value(graph.block, each.value) or "" for each in graph.block.selected]
        selected.append(values if graph.block.role == "final" else sorted(values))
        required.append({*map(pair.columns, graph.equal), *map(pair.condition, graph.links + graph.filters)})
    return selected[0] != selected[1], len(required[0] ^ required[1])


def _best_pairs(mine: Sequence[_T], theirs: Sequence[_T], score: Callable[[_T, _T], float]) -> dict[_T, _T]:
    """Pair greedily, the highest score first. A score of 0 or less never pairs."""
    scores = {(first, second): score(first, second) for first in mine for second in theirs}
    pairs: dict[_T, _T] = {}
    taken = set()
    for first, second in sorted(scores, key=lambda pair: scores[pair], reverse=True):
        if scores[first, second] > 0 and first not in pairs and second not in taken:
            pairs[first] = second
            taken.add(second)
    return pairs


def _block_score(first: Graph, second: Graph) -> float:
    likeness = _likeness(first, second)
    return likeness if likeness >= _LEAST_ALIKE else 0


def _likeness(first: Graph, second: Graph) -> float:
    mine, theirs = first.block, second.block
    if fingerprint(mine) == fingerprint(theirs):
        alike = _overlap(output_spellings(mine), output_spellings(theirs))
        return _IDENTICAL + alike + (mine.role == theirs.role) + (mine.limit == theirs.limit)
    if not mine.tables & theirs.tables or bool(mine.branches) != bool(theirs.branches):
        return 0.0
    score = _overlap(mine.tables, theirs.tables)
    score += _overlap(first.grouping, second.grouping)
    score += _overlap(output_spellings(mine), output_spellings(theirs))
    score += _window_score(mine, theirs)
    if (mine.role == "subquery") == (theirs.role == "subquery"):
        score += 0.25
    else:
        score -= 1
    if mine.aggregates == theirs.aggregates:
        score += 0.25
    return score


def _window_score(mine: Block, theirs: Block) -> float:
    my_functions = {window.this.key for window in mine.windows}
    their_functions = {window.this.key for window in theirs.windows}
    if my_functions & their_functions:
        return 1.5
    if bool(my_functions) == bool(their_functions):
        return 0.25
    return -0.5


def _node_score(first: Graph, second: Graph, mine: Node, theirs: Node) -> float:
    if _colours(first)[mine] == _colours(second)[theirs]:
        return 3 * _IDENTICAL
    shared_keys = _overlap(_key_origins(first, mine), _key_origins(second, theirs))
    my_block, their_block = mine.source.block, theirs.source.block
    if my_block and their_block:
        likeness = _likeness(graph_of(my_block), graph_of(their_block))
        if likeness <= 0:
            return 0
        return likeness + shared_keys / 10
    if mine.tables != theirs.tables:
        return 0
    if my_block or their_block:  # A table in one query, and a summary of just that table in the other.
        return 0.1
    score = _IDENTICAL + shared_keys
    if mine.optional == theirs.optional:
        score += 0.5
    return score


def _overlap(first: Set[str], second: Set[str]) -> float:
    if not first and not second:
        return 0.0
    return len(first & second) / len(first | second)


def _key_origins(graph: Graph, node: Node) -> set[str]:
    return {origin(node.source, name) for name in graph.key_columns(node, graph.nodes)}


@lru_cache(maxsize=4096)
def fingerprint(block: Block) -> str:
    """A hash of the block's join graph, which no name or position changes."""
    graph = graph_of(block)
    parts = [
        sorted(_colours(graph).values()),
        sorted(graph.grouping),
        sorted(each.spelling for each in graph.filters),
        sorted(map(fingerprint, graph.subqueries + block.branches)),
        sorted(spell(block, window) for window in block.windows),
        sorted(spell(block, key) for each in block.windows for key in block.window_keys(each, "order")),
    ]
    return digest(parts)


@lru_cache(maxsize=4096)
def _colours(graph: Graph) -> dict[Node, str]:
    """For each node, a hash of what it is and how it is joined."""
    coloured = {}
    for node in graph.nodes:
        filters = sorted(each.spelling for each in graph.filters if node in each.nodes)
        coloured[node] = digest((_what_it_reads(node), node.optional, filters))
    for _ in range(_ROUNDS):
        coloured = {node: _with_neighbours(graph, node, coloured) for node in graph.nodes}
    return coloured


def _what_it_reads(node: Node) -> str:
    if node.source.block:
        return fingerprint(node.source.block)
    if node.source.is_table:
        return node.source.name
    return ""


def _with_neighbours(graph: Graph, node: Node, coloured: dict[Node, str]) -> str:
    neighbours = [(sorted(graph.keys(node, other)), coloured[other]) for other in graph.nodes]
    return digest((coloured[node], sorted(neighbours)))

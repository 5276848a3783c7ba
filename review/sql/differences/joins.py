"""Sources that are joined differently: on nothing, on other keys, or by another kind of join."""

from collections.abc import Iterator
from itertools import combinations, product
from typing import Literal

from review.sql.differences.difference import Difference, Sides
from review.sql.differences.fingerprint import colours
from review.sql.differences.match import Pair
from review.sql.differences.misplaced import misplaced_keys
from review.sql.differences.naming import excerpt, node_name, subject
from review.sql.flatten import graphs_of
from review.sql.graph import Graph, Node, columns_of
from review.text.english import listed

_Kind = Literal["inner", "outer", "full"]
_KIND_NAMES: dict[_Kind, str] = {"inner": "an inner join", "outer": "an outer (LEFT) join", "full": "a FULL JOIN"}


def cartesian_products(sides: Sides) -> Iterator[Difference]:
    twins = sides.twins
    for graph in graphs_of(sides.mine):
        if graph.uncertain or len(graph.islands) < 2:
            continue
        twin = twins.get(graph)
        if twin and not twin.uncertain and len(twin.islands) >= len(graph.islands):
            continue
        firsts = [island[0] for island in graph.islands]
        names = listed([node_name(node, graph) for node in firsts])
        message = (
            f"{subject(graph.block)} has no condition between {names}: every row of one meets every row of the other."
        )
        yield Difference("cartesian", message, graph.block.name, tuple(node.written for node in firsts[1:]))


def changed_keys(sides: Sides) -> Iterator[Difference]:
    for pair in sides.pairs:
        if pair.mine.uncertain or pair.theirs.uncertain:
            continue
        changed = []
        if sorted(colours(pair.mine).values()) != sorted(colours(pair.theirs).values()):
            changed = list(_changed_keys_in(pair, sides.other))
        yield from changed or _swapped_keys(pair, sides.other)


def _swapped_keys(pair: Pair, other: str) -> Iterator[Difference]:
    """The same columns by name, from other sources: `t.a < u.b` and `u.a < t.b`."""
    if not len(pair.mine.nodes) == len(pair.theirs.nodes) == len(pair.nodes):
        return
    found = misplaced_keys(pair)
    block = pair.mine.block
    namesakes = {each.spelling: each for each in pair.theirs.equalities + pair.theirs.links + found.theirs}
    swapped = {here.condition: here for here in found.mine if here.spelling in namesakes}
    for here in swapped.values():
        there = namesakes[here.spelling]
        message = (
            f"{subject(block)} joins on {excerpt(here, [there])};"
            f" {other} takes those columns from other sources, in {excerpt(there, [here])}."
        )
        yield Difference("join-keys", message, block.name, (here.condition, there.condition))
    reported = {each.spelling for each in found.mine}
    for there in {each.condition: each for each in found.theirs if each.spelling not in reported}.values():
        message = f"{subject(block)} lacks the condition {excerpt(there)} that {other}'s {pair.theirs.block.name} has."
        yield Difference("join-keys", message, block.name, (there.condition,))


def _changed_keys_in(pair: Pair, other: str) -> Iterator[Difference]:
    mine, theirs = pair.mine, pair.theirs
    matched = [node for node in mine.nodes if node in pair.nodes]
    reported = set()
    for first, second in combinations(matched, 2):
        if second in reported or not _keys_differ(pair, first, second):
            continue
        reported.add(second)
        their_first, their_second = pair.nodes[first], pair.nodes[second]
        message = (
            f"{subject(mine.block)} joins {node_name(first, mine)} and {node_name(second, mine)}"
            f" {_how_joined(mine, first, second, theirs)};"
            f" {other} joins them {_how_joined(theirs, their_first, their_second, mine)}."
        )
        yield Difference("join-keys", message, mine.block.name, (second.written, their_second.written))


def _keys_differ(pair: Pair, first: Node, second: Node) -> bool:
    my_keys = pair.mine.keys(first, second)
    their_keys = pair.theirs.keys(pair.nodes[first], pair.nodes[second])
    if my_keys == their_keys:
        return False
    if my_keys and their_keys:
        return True
    # One query has no key between them. An unmatched source or a cartesian product would explain that.
    same_sources = len(pair.mine.nodes) == len(pair.theirs.nodes) == len(pair.nodes)
    return same_sources and len(pair.mine.islands) < 2


def _how_joined(graph: Graph, first: Node, second: Node, twin: Graph) -> str:
    equalities = []
    for refs in graph.equal:
        for left, right in product(columns_of(first, refs), columns_of(second, refs)):
            equalities.append(left if left == right else f"{left} = {right}")
    conditions = {link.condition: link for link in graph.links if {first, second} <= link.nodes}
    links = [excerpt(link, twin.links) for link in conditions.values()]
    if not equalities and not links:
        return "only through other sources"
    return f"on {listed(sorted(equalities) + links)}"


def changed_kinds(sides: Sides) -> Iterator[Difference]:
    for pair in sides.pairs:
        if not pair.mine.has_joins or not pair.theirs.has_joins:
            continue
        for mine, theirs in pair.nodes.items():
            my_kind, their_kind = _kind(mine), _kind(theirs)
            if my_kind != their_kind:
                message = (
                    f"{subject(pair.mine.block)} joins {node_name(mine, pair.mine)} with {_KIND_NAMES[my_kind]},"
                    f" where {sides.other} uses {_KIND_NAMES[their_kind]}."
                    " They differ in whether rows with no match are kept."
                )
                yield Difference("join-kind", message, pair.mine.block.name, (mine.written, theirs.written))


def _kind(node: Node) -> _Kind:
    if any(source.kind == "full" for source in node.path):
        return "full"
    if node.optional:
        return "outer"
    return "inner"

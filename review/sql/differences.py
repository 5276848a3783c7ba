"""How one query's join shape differs from another's, in plain sentences, the likeliest cost first."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from sqlglot import exp

from parsers.files.text import one_line
from review.sql.graph import Graph, Node, Predicate, graph_of, graphs_of
from review.sql.match import Pair, match_blocks
from review.sql.narrowing import narrowing, partitions, ranks
from review.sql.shape import Block, Shape
from review.text.english import capital, listed

BY_LIKELY_COST = (
    "cartesian",
    "correlated-subquery",
    "unnarrowed-input",
    "join-keys",
    "repeated-source",
    "extra-join",
    "grouping-moved",
    "filter-moved",
    "join-kind",
    "missing-join",
    "missing-filter",
    "extra-filter",
)


@dataclass(frozen=True)
class Difference:
    kind: str
    message: str
    block: str
    about: tuple[object, ...] = ()
    """The sources, conditions and blocks of either query to mark in the drawing."""


@dataclass(frozen=True)
class _Sides:
    mine: Shape
    theirs: Shape
    pairs: list[Pair]
    other: str


def compare_shapes(mine: Shape, theirs: Shape, other: str = "golden") -> tuple[list[Difference], list[Pair]]:
    sides = _Sides(mine, theirs, match_blocks(graphs_of(mine), graphs_of(theirs)), other)
    found = [difference for check in _CHECKS for difference in check(sides)]
    return sorted(found, key=lambda difference: BY_LIKELY_COST.index(difference.kind)), sides.pairs


def where(block: Block) -> str:
    return "the final SELECT" if block.role == "final" else block.name


def _opening(block: Block) -> str:
    return "The final SELECT" if block.role == "final" else block.name


def _text(node: exp.Expr) -> str:
    return one_line(node.sql(comments=False), 70)


def _named(node: Node, graph: Graph) -> str:
    twice = any(each is not node and each.source.name == node.source.name for each in graph.nodes)
    return f"{node.label} (as {node.source.alias})" if twice and len(node.path) == 1 else node.label


def _elsewhere(node: Node, graph: Graph, shape: Shape) -> str:
    """The other block in which a query reads the node's table."""
    hosts = (
        each.block for each in graphs_of(shape) if each is not graph for other in each.nodes if _same_table(node, other)
    )
    return next(map(where, hosts), "")


def _same_table(first: Node, second: Node) -> bool:
    return first.source.is_table and second.source.is_table and first.source.name == second.source.name


def _joins(sides: _Sides) -> Iterator[Difference]:
    for pair in sides.pairs:
        mine, theirs = pair.mine, pair.theirs
        for node in mine.nodes if len(mine.nodes) > 1 else ():
            if node not in pair.nodes:
                host = _elsewhere(node, theirs, sides.theirs)
                message = f"{_opening(mine.block)} has an extra join, to {_named(node, mine)}, which"
                message += (
                    f" {sides.other}'s {theirs.block.name} lacks{f'; it reads that table in {host}' * bool(host)}."
                )
                yield Difference("extra-join", message, mine.block.name, (node.path[0],))
        for node in theirs.nodes if len(theirs.nodes) > 1 else ():
            joined_upstream = len(mine.nodes) == 1 and node.source.is_table and node.tables < mine.nodes[0].tables
            if node not in pair.nodes.values() and not joined_upstream:
                host = _elsewhere(node, mine, sides.mine)
                message = f"{_opening(mine.block)} lacks the join to {_named(node, theirs)} that {sides.other}'s"
                message += f" {theirs.block.name} has{f'; that table is read in {host}' * bool(host)}."
                yield Difference("missing-join", message, mine.block.name, (node.path[0],))


def _kinds(sides: _Sides) -> Iterator[Difference]:
    def kind(node: Node) -> str:
        full = any(source.kind == "full" for source in node.path)
        return "a FULL JOIN" if full else "an outer (LEFT) join" if node.optional else "an inner join"

    for pair in sides.pairs:
        for mine, theirs in pair.nodes.items() if min(len(pair.mine.nodes), len(pair.theirs.nodes)) > 1 else ():
            if kind(mine) != kind(theirs):
                message = (
                    f"{_opening(pair.mine.block)} joins {_named(mine, pair.mine)} with {kind(mine)}, where"
                    f" {sides.other} uses {kind(theirs)}. They differ in whether rows with no match are kept."
                )
                yield Difference("join-kind", message, pair.mine.block.name, (mine.path[0], theirs.path[0]))


def _summaries(sides: _Sides) -> Iterator[Difference]:
    def read(node: Node) -> str:
        return (
            f"{node.label}, a summary of {listed(sorted(node.tables))}" if node.source.block else f"{node.label} itself"
        )

    for pair in sides.pairs:
        for mine, theirs in pair.nodes.items() if len(pair.nodes) > 1 else ():
            if bool(mine.source.block) != bool(theirs.source.block):
                message = f"{_opening(pair.mine.block)} joins {read(mine)}; {sides.other} joins {read(theirs)}."
                yield Difference("grouping-moved", message, pair.mine.block.name, (mine.path[0], theirs.path[0]))


def _keys(sides: _Sides) -> Iterator[Difference]:
    def spelled(graph: Graph, first: Node, second: Node) -> str:
        equal = [
            mine if mine == theirs else f"{mine} = {theirs}"
            for refs in graph.equal
            for mine in sorted(name for node, name in refs if node is first)
            for theirs in sorted(name for node, name in refs if node is second)
        ]
        loose = [_text(link.condition.node) for link in graph.links if {first, second} <= link.nodes]
        return f"on {listed(sorted(equal) + loose)}" if equal or loose else "only through other sources"

    for pair in sides.pairs:
        mine, theirs = pair.mine, pair.theirs
        if mine.uncertain or theirs.uncertain or sorted(mine.colours.values()) == sorted(theirs.colours.values()):
            continue
        same_sources = len(mine.nodes) == len(theirs.nodes) == len(pair.nodes) and len(mine.islands) < 2
        reported = set()
        for first, second in combinations([node for node in mine.nodes if node in pair.nodes], 2):
            twins = pair.nodes[first], pair.nodes[second]
            keys = mine.keys(first, second), theirs.keys(*twins)
            if keys[0] != keys[1] and (all(keys) or same_sources) and second not in reported:
                reported.add(second)
                message = (
                    f"{_opening(mine.block)} joins {_named(first, mine)} and {_named(second, mine)}"
                    f" {spelled(mine, first, second)}; {sides.other} joins them {spelled(theirs, *twins)}."
                )
                yield Difference("join-keys", message, mine.block.name, (second.path[0], twins[1].path[0]))


def _cartesian(sides: _Sides) -> Iterator[Difference]:
    twins = {pair.mine: pair.theirs for pair in sides.pairs}
    for graph in graphs_of(sides.mine):
        twin = twins.get(graph)
        shared = twin and (len(twin.islands) >= len(graph.islands) and not twin.uncertain)
        if len(graph.islands) > 1 and not graph.uncertain and not shared:
            firsts = [next(node for node in graph.nodes if node in island) for island in graph.islands]
            message = (
                f"{_opening(graph.block)} has no condition between {listed([_named(n, graph) for n in firsts])}:"
                " every row of one meets every row of the other."
            )
            yield Difference("cartesian", message, graph.block.name, tuple(node.path[0] for node in firsts[1:]))


def _correlated(sides: _Sides) -> Iterator[Difference]:
    def correlated(shape: Shape) -> list[Block]:
        return [block for block in shape.blocks if block.role == "subquery" and block.correlated_with]

    mine, theirs = correlated(sides.mine), correlated(sides.theirs)
    shared = Counter(graph_of(block).fingerprint for block in theirs)
    by_host: dict[Block, list[Block]] = {}
    for block in mine if len(mine) > len(theirs) else ():
        shared[graph_of(block).fingerprint] -= 1
        if block.outer and shared[graph_of(block).fingerprint] < 0:
            by_host.setdefault(block.outer, []).append(block)
    for host, blocks in by_host.items():
        tables = listed(sorted(frozenset().union(*(block.tables for block in blocks)))) or "no table"
        what = "a correlated subquery" if len(blocks) == 1 else f"{len(blocks)} correlated subqueries"
        message = f"{_opening(host)} has {what} on {tables}, run again for each row; {sides.other} has"
        yield Difference("correlated-subquery", f"{message} {len(theirs) or 'none'}.", host.name, tuple(blocks))


def _repeated(sides: _Sides) -> Iterator[Difference]:
    def times(count: int) -> str:
        return {0: "never", 1: "once", 2: "twice"}.get(count, f"{count} times")

    said = set()
    for pair in sides.pairs:
        for name, count in Counter(node.source.name for node in pair.mine.nodes).items():
            copies = [node for node in pair.mine.nodes if node.source.name == name]
            matched = sum(node in pair.nodes for node in copies)
            if count > max(matched, 1):
                said.add(name)
                message = f"{_opening(pair.mine.block)} reads {name} {times(count)}; {sides.other}'s"
                message += f" {pair.theirs.block.name} reads its counterpart {times(matched)}."
                yield Difference("repeated-source", message, pair.mine.block.name, tuple(n.path[0] for n in copies[1:]))
    mine, theirs = (
        Counter(node.source.name for graph in graphs_of(shape) for node in graph.nodes if node.source.is_table)
        for shape in (sides.mine, sides.theirs)
    )
    for name, count in mine.items():
        sources = [source for block in sides.mine.blocks for source in block.sources if source.name == name]
        if count > max(theirs[name], 1) and len(sources) > 1 and name not in said:
            message = f"The query reads {name} {times(count)}; {sides.other} reads it {times(theirs[name])}."
            yield Difference("repeated-source", message, sides.mine.final.name, tuple(sources[1:]))


def _unnarrowed(sides: _Sides) -> Iterator[Difference]:
    said: set[frozenset[str]] = set()
    for block in sorted((each for each in sides.mine.blocks if each.windows), key=lambda each: not ranks(each)):
        twins = [each for each in sides.theirs.blocks if partitions(each) & partitions(block)]
        twins = [each for each in twins if each.tables & block.tables]
        level, how, twin = min(((*narrowing(each), each) for each in twins), key=lambda n: n[0], default=(0, "", block))
        if level > narrowing(block)[0] and not partitions(block) & said:
            said |= partitions(block)
            window = next(iter(ranks(block)), block.windows[0])
            message = (
                f"In {where(block)}, {_text(window.this)} {'ranks' if ranks(block) else 'runs over'} all rows, while"
                f" {sides.other}'s {twin.name} first narrows its input to the groups that qualify, {how}."
            )
            yield Difference("unnarrowed-input", message, block.name, (window, *twin.windows[:1]))


def _threshold(spelling: str) -> tuple[str, ...]:
    """The comparison and the number, for a filter such as `count(…) >= 2`."""
    found = re.fullmatch(r"(\w+)\((?:([\d.]+),\w+\(.*\)|\w+\(.*\),([\d.]+))\)", spelling)
    return found.groups() if found else ()


def _filters(sides: _Sides) -> Iterator[Difference]:
    twins = {pair.mine: pair.theirs for pair in sides.pairs}

    def places(shape: Shape) -> dict[str, dict[object, Predicate]]:
        found: dict[str, dict[object, Predicate]] = {}
        for graph in graphs_of(shape):
            for each in (each for each in graph.filters if each.constant):
                outer_where = each.condition.clause == "where" and any(node.optional for node in each.nodes)
                place = (twins.get(graph, graph), each.block is graph.block, each.condition.clause == "having")
                found.setdefault(each.spelling, {})[*place, outer_where] = each
        return found

    def place(each: Predicate) -> str:
        return f"{each.condition.clause.upper()} of {where(each.block)}"

    mine, theirs = places(sides.mine), places(sides.theirs)
    # A threshold on a computed value is the same filter, however each query computes the value.
    unmatched = {_threshold(spelling): spelling for spelling in theirs if spelling not in mine}
    for spelling in [each for each in mine if each not in theirs and _threshold(each)]:
        if twin := unmatched.pop(_threshold(spelling), None):
            theirs[spelling] = theirs.pop(twin)
    for spelling in {**mine, **theirs}:
        here, there = (next(iter(side.get(spelling, {}).values()), None) for side in (mine, theirs))
        if here and there and not mine[spelling].keys() & theirs[spelling].keys() and place(here) != place(there):
            message = f"The filter {_text(here.condition.node)} is in the {place(here)}; {sides.other} has it in the"
            yield Difference(
                "filter-moved", f"{message} {place(there)}.", here.block.name, (here.condition, there.condition)
            )
        elif here and not there:
            message = (
                f"{_opening(here.block)} filters on {_text(here.condition.node)}; {sides.other} has no such filter."
            )
            yield Difference("extra-filter", message, here.block.name, (here.condition,))
        elif there and not here:
            message = f"{capital(sides.other)}'s {there.block.name} filters on {_text(there.condition.node)}"
            yield Difference(
                "missing-filter", f"{message}; no filter here matches it.", there.block.name, (there.condition,)
            )


_CHECKS = (_cartesian, _correlated, _unnarrowed, _keys, _repeated, _joins, _summaries, _filters, _kinds)

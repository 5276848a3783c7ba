"""Join loops in a plan that revisit the same rows for every outer row."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from review.sql.build import build_shape
from review.sql.graph import Graph, Node, graph_of
from review.sql.parse import SqlError, parse
from review.sql.printed import PlanSteps, Printed
from review.sql.shape import Block, Shape, Source
from review.text.english import listed

_LOOP = re.compile(r"(SCAN|SEARCH) (?:TABLE )?(?:\S+ AS )?(?:main\.)?(\S+)(.*)")
_INDEXED = re.compile(r"(\w+)[=<>]")
_FINDS_ONE_ROW = re.compile(r"(?:PRIMARY KEY|sqlite_autoindex\w+) \([^<>]*\)")
_FEW_ROWS = 100
_FEW_VISITS = 1_000_000


class Hazard(NamedTuple):
    step: str
    name: str
    source: Source
    message: str
    small: bool
    """The row counts show that it is cheap all the same."""


def find_hazards(steps: PlanSteps, shape: Shape, printed: Printed) -> list[Hazard]:
    graphs = [graph_of(block, merged) for merged in (True, False) for block in reversed(shape.blocks)]
    sizes = _Sizes(shape, printed)
    hazards = []
    for loops in _nests(steps):
        names = [loop[2].lower() for loop in loops]
        graph = max(graphs, key=lambda each: _fit(each, names))
        nodes = [next((node for node in graph.nodes if node.source.alias == name), None) for name in names]
        driving: list[Node] = []
        for index, (loop, node) in enumerate(zip(loops, nodes, strict=True)):
            if node is None:
                continue
            outer = [each for each in nodes[:index] if each]
            if driving and node.multiplies and (problem := _problem(graph, node, outer, loop)):
                size, small = sizes.of_loop(driving[0], node)
                message = f"{problem} for every row of {driving[0].source.name}: quadratic{size}."
                hazards.append(Hazard(loop[0], node.source.name, node.path[0], message, small))
            if node.multiplies and (driving or not _FINDS_ONE_ROW.search(loop[3])):
                driving.append(node)
    return hazards


def _nests(steps: PlanSteps) -> Iterator[list[re.Match[str]]]:
    """Each run of loops that are nested in each other, outermost first."""
    open_nests: dict[int, list[re.Match[str]]] = {}
    for depth, text in [*steps, (-1, "")]:
        for deeper in [level for level in open_nests if level > depth]:
            if len(loops := open_nests.pop(deeper)) > 1:
                yield loops
        if loop := _LOOP.fullmatch(text):
            open_nests.setdefault(depth, []).append(loop)


def _fit(graph: Graph, names: list[str]) -> tuple[int, int]:
    aliases = {node.source.alias for node in graph.nodes}
    return len(aliases.intersection(names)), -len(aliases)


def _problem(graph: Graph, node: Node, outer: list[Node], loop: re.Match[str]) -> str:
    name = node.source.name
    keys = sorted(filter(None, graph.key_columns(node, outer)))
    if sum(each.source.alias == node.source.alias for each in graph.nodes) > 1 or "VIRTUAL TABLE" in loop[3]:
        return ""
    if loop[1] == "SCAN":
        unused = f", with no index for its join on {listed(keys)}," if keys else ""
        return f"The plan scans all of {name}{unused}"
    indexed = {column.lower() for column in _INDEXED.findall(loop[3])}
    constant = {column for each in graph.filters if each.constant for owner, column in each.refs if owner is node}
    if not indexed or not keys or not indexed <= constant - set(keys) or _FINDS_ONE_ROW.search(loop[3]):
        return ""
    return (
        f"The plan searches {name} through an index on {listed(sorted(indexed))} alone, which is compared with a"
        f" constant, and leaves the join key {listed(keys)} as a filter. So it revisits every such row"
    )


class _Sizes:
    def __init__(self, shape: Shape, printed: Printed) -> None:
        self._tables: Mapping[str, int] = printed.counts
        self._counted: list[tuple[Block, int]] = []
        for query, rows in list(printed.query_counts.items())[:20]:
            try:
                self._counted.append((build_shape(parse(query), shape.final.columns).final, rows))
            except SqlError:
                continue

    def of_loop(self, outer: Node, inner: Node) -> tuple[str, bool]:
        first, second = self._rows(outer), self._rows(inner)
        small = min(first or _FEW_ROWS + 1, second or _FEW_ROWS + 1) <= _FEW_ROWS
        if first is None or second is None:
            return "", small
        text = (
            f", up to about {first:,} × {second:,} = {_rough(first * second)} row visits by the transcript's row counts"
        )
        return text, small or first * second < _FEW_VISITS

    def _rows(self, node: Node) -> int | None:
        """A block has the rows of a query like it that the agent counted, or at most about its largest table's."""
        block = node.source.block
        if block and block.limit.isdigit():
            return int(block.limit)
        for counted, rows in self._counted if block and block.group else ():
            if block and counted.tables <= block.tables and _grouping(counted) == _grouping(block):
                return rows
        known = [self._tables[table] for table in node.tables if table in self._tables]
        return max(known) if known and len(known) == len(node.tables) else None


def _rough(count: int) -> str:
    scale, name = next(
        (each for each in ((10**12, " trillion"), (10**9, " billion"), (10**6, " million")) if count >= each[0]),
        (1, ""),
    )
    return f"{float(f'{count / scale:.2g}'):,g}{name}"


def _grouping(block: Block) -> tuple[frozenset[str], set[str]]:
    graph = graph_of(block)
    return graph.grouping, {each.spelling for each in graph.filters}

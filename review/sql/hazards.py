"""Join loops in a plan that revisit the same rows for every outer row."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from review.sql.flatten import graph_of, unmerged_graph_of
from review.sql.graph import Graph, Node, columns_of
from review.sql.printed import Printed
from review.sql.result import PlanSteps
from review.sql.shape import Shape, Source
from review.sql.sizes import Sizes
from review.text.english import listed

_LOOP = re.compile(r"(?P<verb>SCAN|SEARCH) (?:TABLE )?(?:\S+ AS )?(?:main\.)?(?P<alias>\S+)(?P<access>.*)")
_INDEXED = re.compile(r"(\w+)[=<>]")
_FINDS_ONE_ROW = re.compile(r"(?:PRIMARY KEY|sqlite_autoindex\w+) \([^<>]*\)")
_FEW_ROWS = 100
_FEW_VISITS = 1_000_000
_SCALES = {"trillion": 10**12, "billion": 10**9, "million": 10**6}


class Hazard(NamedTuple):
    step: str
    name: str
    source: Source
    message: str
    small: bool
    """The row counts show that it is cheap all the same."""


class _Loop(NamedTuple):
    """A SCAN or SEARCH step of a plan."""

    step: str
    scans: bool
    alias: str
    access: str
    """The rest of the step, such as `USING INDEX i (a=?)`."""

    @property
    def finds_one_row(self) -> bool:
        return bool(_FINDS_ONE_ROW.search(self.access))


def find_hazards(steps: PlanSteps, shape: Shape, printed: Printed) -> list[Hazard]:
    # The planner may or may not have merged a block, so each nest is read against the graph that fits it best.
    blocks = shape.blocks[::-1]
    graphs = [graph_of(block) for block in blocks] + [unmerged_graph_of(block) for block in blocks]
    sizes = Sizes(printed, shape.final.columns)
    hazards: list[Hazard] = []
    for nest in _nests(steps):
        graph = max(graphs, key=lambda each: _fit(each, nest))
        hazards += _hazards_in(nest, graph, sizes)
    return hazards


def _nests(steps: PlanSteps) -> Iterator[list[_Loop]]:
    """Each run of loops that are nested in each other, outermost first."""
    open_nests: dict[int, list[_Loop]] = {}
    closes_all = (-1, "")
    for depth, text in [*steps, closes_all]:
        ended = [level for level in open_nests if level > depth]
        for level in ended:
            nest = open_nests.pop(level)
            if len(nest) > 1:
                yield nest
        if found := _LOOP.fullmatch(text):
            loop = _Loop(text, found["verb"] == "SCAN", found["alias"].lower(), found["access"])
            open_nests.setdefault(depth, []).append(loop)


def _fit(graph: Graph, nest: list[_Loop]) -> tuple[int, int]:
    """The more of the loops' aliases the better, and then the fewer others."""
    aliases = {node.source.alias for node in graph.nodes}
    looped_over = {loop.alias for loop in nest}
    return len(aliases & looped_over), -len(aliases)


def _hazards_in(nest: list[_Loop], graph: Graph, sizes: Sizes) -> Iterator[Hazard]:
    outer: list[Node] = []
    driver = None  # The outermost loop that gives many rows.
    for loop in nest:
        candidates = _nodes_called(loop.alias, graph)
        if not candidates:
            continue
        node = candidates[0]
        if driver is None:
            if node.multiplies and not loop.finds_one_row:
                driver = node
        elif node.multiplies and len(candidates) == 1:
            problem = _problem(loop, node, outer, graph)
            if problem:
                yield _hazard(loop, node, driver, problem, sizes)
        outer.append(node)


def _nodes_called(alias: str, graph: Graph) -> list[Node]:
    """Merged blocks may use the same alias, and a plan doesn't say which it means."""
    return [node for node in graph.nodes if node.source.alias == alias]


def _problem(loop: _Loop, node: Node, outer: list[Node], graph: Graph) -> str:
    """How an inner loop comes to revisit rows, as the start of a sentence. Empty where it doesn't."""
    if "VIRTUAL TABLE" in loop.access:
        return ""
    name = node.source.name
    keys = graph.key_columns(node, outer) - {""}  # A correlated subquery names no column.
    if loop.scans:
        if keys:
            return f"The plan scans all of {name}, with no index for its join on {listed(sorted(keys))},"
        return f"The plan scans all of {name}"
    indexed = {column.lower() for column in _INDEXED.findall(loop.access)}
    if not indexed or not keys or loop.finds_one_row:
        return ""
    if indexed & keys or not indexed <= _filtered_columns(node, graph):
        return ""
    return (
        f"The plan searches {name} through an index on {listed(sorted(indexed))} alone, which is compared with a"
        f" constant, and leaves the join key {listed(sorted(keys))} as a filter. So it revisits every such row"
    )


def _filtered_columns(node: Node, graph: Graph) -> set[str]:
    return {column for each in graph.constant_filters for column in columns_of(node, each.refs)}


def _hazard(loop: _Loop, node: Node, driver: Node, problem: str, sizes: Sizes) -> Hazard:
    outer_rows, inner_rows = sizes.rows_of(driver), sizes.rows_of(node)
    small = any(rows and rows <= _FEW_ROWS for rows in (outer_rows, inner_rows))
    message = f"{problem} for every row of {driver.source.name}: quadratic"
    if outer_rows is not None and inner_rows is not None:
        visits = outer_rows * inner_rows
        small = small or visits < _FEW_VISITS
        message += f", up to about {outer_rows:,} × {inner_rows:,} = {_roughly(visits)} row visits"
        message += " by the transcript's row counts"
    return Hazard(loop.step, node.source.name, node.written, f"{message}.", small)


def _roughly(count: int) -> str:
    for word, scale in _SCALES.items():
        if count >= scale:
            return f"{_two_digits(count / scale)} {word}"
    return _two_digits(count)


def _two_digits(number: float) -> str:
    rounded = float(f"{number:.2g}")
    return f"{rounded:,g}"

"""Query plans, the agent's and our own, and the join loops in them that revisit the same rows for every outer row."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import NamedTuple

import apsw

from parsers.model import Call
from parsers.shell.programs import files_named, given_to, only_plans
from parsers.shell.script import Command, parse_script
from review.sql.build import build_shape
from review.sql.graph import Graph, Node, columns_of, graph_of, unmerged_graph_of
from review.sql.parse import SqlError, is_definition, is_query, parse, statements
from review.sql.printed import Printed
from review.sql.result import Hazard, Plan, PlanSteps, Submission, squeezed
from review.sql.sandbox import VERSION, explain_error
from review.sql.schema import Schema
from review.sql.shape import Block, KnownColumns, Shape
from review.text.english import listed

_ASKS_FOR_PLAN = re.compile(r"explain\s+query\s+plan", re.I)
_PLAN_LINE = re.compile(r"^(?P<indent>(?:[| ]  )*)[|`]--(?P<text>.+)$")
_PLAN_ROW = re.compile(r"^\(?(?P<id>\d+)[|,] ?(?P<parent>\d+)[|,] ?\d+[|,] ?['\"]?(?P<text>[A-Z].+?)['\"]?\)?$")
_ONLY_PRINTS = ("echo", "printf", "cat")

_LOOP = re.compile(r"(?P<verb>SCAN|SEARCH) (?:TABLE )?(?:\S+ AS )?(?:main\.)?(?P<alias>\S+)(?P<access>.*)")
_INDEXED = re.compile(r"(\w+)[=<>]")
_FINDS_ONE_ROW = re.compile(r"(?:PRIMARY KEY|sqlite_autoindex\w+) \([^<>]*\)")
_FEW_ROWS = 100
_FEW_VISITS = 1_000_000
_SCALES = {"trillion": 10**12, "billion": 10**9, "million": 10**6}

_MAX_COUNTED_QUERIES = 20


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


class _Sizes:
    """How many rows a source has, going by the counts that the agent printed."""

    def __init__(self, printed: Printed, columns: KnownColumns) -> None:
        self._tables = printed.counts
        self._counted: dict[Block, int] = {}
        for query, rows in islice(printed.query_counts.items(), _MAX_COUNTED_QUERIES):
            try:
                shape = build_shape(parse(query), columns)
            except SqlError:
                continue
            self._counted[shape.final] = rows

    def rows_of(self, node: Node) -> int | None:
        """A block has the rows of a query like it that the agent counted, or at most about its largest table's."""
        block = node.source.block
        if block and block.limit.isdigit():
            return int(block.limit)
        if block and block.group:
            for counted, rows in self._counted.items():
                if _makes_the_same_groups(counted, block):
                    return rows
        if not node.tables.issubset(self._tables):
            return None
        return max((self._tables[table] for table in node.tables), default=None)


def make_plan(text: str, schema: Schema) -> Plan:
    """Plan the last query in the text, exactly as it was written."""
    written = list(statements(text))
    queries = [each for each in written if is_query(each)]
    definitions = [each for each in written if is_definition(each)]
    if not queries:
        return Plan((), VERSION, schema.origin, error="none of its statements is a SELECT")
    with closing(schema.open(definitions).connection) as connection:
        try:
            rows = connection.execute(f"EXPLAIN QUERY PLAN {queries[-1]}").fetchall()
        except (apsw.Error, MemoryError, ValueError) as error:
            return Plan((), VERSION, schema.origin, error=explain_error(error))
    depths: dict[object, int] = {}
    steps = []
    for step, parent, _, detail in rows:
        depths[step] = depths.get(parent, -1) + 1
        steps.append((depths[step], str(detail)))
    return Plan(tuple(steps), VERSION, schema.origin)


def seen_plan(calls: tuple[Call, ...], submission: Submission, version: str) -> Plan | None:
    """The last plan that the agent printed for the final version of its file."""
    final_text = squeezed(submission.text or "")
    file_is_final = True
    for call in reversed(calls):
        for command, steps in _plans_printed_by(call):
            of_the_file = file_is_final and files_named(command) == {submission.name}
            if of_the_file or (final_text and final_text in squeezed(given_to(command))):
                return Plan(steps, version, f"call {call.n}", call)
        if call is submission.last_change:
            file_is_final = False
    return None


def _plans_printed_by(call: Call) -> list[tuple[Command, PlanSteps]]:
    """Each plan with the command that asked for it. Unless there are as many of each, they can't be paired."""
    if not _ASKS_FOR_PLAN.search(call.command):
        return []
    asking = [command for command in parse_script(call.command).commands if _prints_a_plan(command)]
    plans = plans_in(call.output.read())
    if len(plans) != len(asking):
        return []
    return list(zip(asking, plans, strict=True))


def plans_in(output: str) -> list[PlanSteps]:
    """The plans in an output, as the sqlite3 shell draws them or as rows."""
    plans: list[list[tuple[int, str]]] = [[]]
    depths: dict[str, int] = {}
    for line in output.splitlines():
        if drawn := _PLAN_LINE.match(line):
            plans[-1].append((len(drawn["indent"]) // 3, drawn["text"].strip()))
        elif row := _PLAN_ROW.match(line):
            depth = depths.get(row["parent"], -1) + 1
            depths[row["id"]] = depth
            plans[-1].append((depth, row["text"]))
        elif plans[-1]:  # Any other line ends a plan.
            plans.append([])
    return [tuple(plan) for plan in plans if plan]


def _prints_a_plan(command: Command) -> bool:
    return only_plans(command) and not command.outputs and command.program not in _ONLY_PRINTS


def find_hazards(steps: PlanSteps, shape: Shape, printed: Printed) -> list[Hazard]:
    # The planner may or may not have merged a block, so each nest is read against the graph that fits it best.
    blocks = shape.blocks[::-1]
    graphs = [graph_of(block) for block in blocks] + [unmerged_graph_of(block) for block in blocks]
    sizes = _Sizes(printed, shape.final.columns)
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


def _hazards_in(nest: list[_Loop], graph: Graph, sizes: _Sizes) -> Iterator[Hazard]:
    outer: list[Node] = []
    driver = None  # The outermost loop that gives many rows.
    for loop in nest:
        # Merged blocks may use the same alias, and a plan doesn't say which it means.
        candidates = [node for node in graph.nodes if node.source.alias == loop.alias]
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


def _hazard(loop: _Loop, node: Node, driver: Node, problem: str, sizes: _Sizes) -> Hazard:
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


def _makes_the_same_groups(counted: Block, block: Block) -> bool:
    if not counted.tables <= block.tables:
        return False
    return graph_of(counted).grouping == graph_of(block).grouping and _filters(counted) == _filters(block)


def _filters(block: Block) -> set[str]:
    return {each.spelling for each in graph_of(block).filters}

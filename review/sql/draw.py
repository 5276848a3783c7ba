"""Join shapes as lines of text, ready to stand side by side."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

from sqlglot import exp

from parsers.files.text import one_line
from review.sql.parse import as_written, dialect_named, listed_in, without_subqueries
from review.sql.result import Difference, Hazard, Kind, Line
from review.sql.shape import JOIN_KEYWORDS, Block, Condition, Shape, Source

Marks = Mapping[int, str]
"""The mark for a source, condition, window or block, by its `id`."""

_BLANK: Line = ("", "")
_MARKS: dict[Kind, str] = {
    "extra-join": "+",
    "extra-filter": "+",
    "repeated-source": "+",
    "missing-join": "-",
    "missing-filter": "-",
}


def marks_for(differences: Sequence[Difference], hazards: Sequence[Hazard]) -> Marks:
    """A hazard's mark wins, and then the earliest difference's."""
    marks = {id(hazard.source): "!" for hazard in hazards}
    for difference in differences:
        for part in difference.about:
            marks.setdefault(id(part), _MARKS.get(difference.kind, "~"))
    return marks


def draw_shapes(
    mine: Shape, theirs: Shape | None, twins: Mapping[Block, Block], marks: Marks
) -> tuple[tuple[Line, Line], ...]:
    rows: list[tuple[Line, Line]] = []
    for left, right in _side_by_side(mine, theirs, twins):
        if rows:
            rows.append((_BLANK, _BLANK))
        rows += zip_longest(_block_lines(left, marks), _block_lines(right, marks), fillvalue=_BLANK)
    return tuple(rows)


def _side_by_side(
    mine: Shape, theirs: Shape | None, twins: Mapping[Block, Block]
) -> Iterator[tuple[Block | None, Block | None]]:
    """The matching blocks, then mine alone, then theirs alone. In each part the final block is first."""
    for block in reversed(mine.blocks):
        if block in twins:
            yield block, twins[block]
    for block in reversed(mine.blocks):
        if block not in twins:
            yield block, None
    if theirs:
        for block in reversed(theirs.blocks):
            if block not in twins.values():
                yield None, block


def _block_lines(block: Block | None, marks: Marks) -> Iterator[Line]:
    if block is None:
        return
    yield "#", block.name
    if block.role == "subquery" and block.correlated_with:
        outer_names = ", ".join(source.name for source in block.correlated_with)
        yield _marked(block, marks, f"↻ for each row of {outer_names}")
    for source in block.sources:
        yield from _source_lines(source, block, marks)
    if block.branches:
        yield "", f"{block.node.key.upper()} of its parts"
    yield from _condition_lines(block, block.conditions_in("where"), "where", marks)
    if block.group:
        yield "", f"group by {_sql_list(block.group, block)}"
    yield from _condition_lines(block, block.conditions_in("having"), "having", marks)
    for window in block.windows:
        yield _marked(window, marks, f"window {_sql(window.this, block)} per {_partition(window, block)}")
    if block.limit:
        yield "", f"limit {block.limit}"


def _source_lines(source: Source, block: Block, marks: Marks) -> Iterator[Line]:
    if source is block.sources[-1]:
        branch, indent = "└─", "    "
    else:
        branch, indent = "├─", "│   "
    stem = "●" if source.kind == "from" else f"{branch} {JOIN_KEYWORDS[source.kind]}"
    text = f"{stem} {source.name}"
    if source.alias != source.name:
        text += f" {source.alias}"
    yield _marked(source, marks, text)
    conditions = [condition for condition in block.conditions if condition.owner is source]
    yield from _condition_lines(block, conditions, "on", marks, indent)


def _condition_lines(
    block: Block, conditions: list[Condition], keyword: str, marks: Marks, indent: str = ""
) -> Iterator[Line]:
    for condition in conditions:
        yield _marked(condition, marks, f"{indent}{keyword} {_sql(condition.node, block)}")
        keyword = "and"


def _marked(part: object, marks: Marks, text: str) -> Line:
    return marks.get(id(part), ""), text


def _partition(window: exp.Window, block: Block) -> str:
    if keys := listed_in(window, "partition_by"):
        return _sql_list(keys, block)
    return window.alias or "all rows"


def _sql_list(nodes: list[exp.Expr], block: Block) -> str:
    return ", ".join(_sql(node, block) for node in nodes)


def _sql(node: exp.Expr, block: Block) -> str:
    """On one line, and without its subqueries, which are drawn as blocks."""
    words = as_written(node, block.dialect)
    if node.find(exp.Select):
        words = without_subqueries(words, dialect_named(block.dialect).tokenize(words))
    return one_line(words, 120)

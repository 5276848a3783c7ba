"""Join shapes as lines of text, ready to stand side by side."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

from sqlglot import exp

from parsers.files.text import one_line
from review.sql.parse import as_written, dialect_named, listed_in, without_subqueries
from review.sql.result import Difference, Hazard, Kind, Line
from review.sql.shape import JOIN_KEYWORDS, Block, Condition, Shape, Source

Marks = Mapping[int, str]
"""The mark for a part of a query, by its `id`."""

_WIDTH = 120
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
    if block.branches:
        yield _marked(block.node, marks, f"{block.set_operation} of its parts")
    else:
        yield from _select_lines(block, marks)
    for source in block.sources:
        yield from _source_lines(source, block, marks)
    yield from _condition_lines(block, block.conditions_in("where"), "where", marks)
    if block.group:
        yield _marked(block.node.args["group"], marks, f"group by {_sql_list(block.group, block)}")
    yield from _condition_lines(block, block.conditions_in("having"), "having", marks)
    for window in block.windows:
        yield _marked(window, marks, f"window {one_line(block.window_words(window), _WIDTH)}")
    yield from _condition_lines(block, block.conditions_in("qualify"), "qualify", marks)
    if block.order:
        yield _marked(block.node.args["order"], marks, f"order by {_sql_list(block.order, block)}")
    if block.limit:
        yield _marked(block.node.args.get("limit") or block.node.args["offset"], marks, f"limit {block.limit}")


def _select_lines(block: Block, marks: Marks) -> Iterator[Line]:
    """Of the columns, only those that differ are drawn."""
    if distinct := block.node.args.get("distinct"):
        yield _marked(distinct, marks, "distinct")
    for item in listed_in(block.node, "expressions"):
        if id(item) in marks:
            yield _marked(item, marks, f"select {_sql(item.unalias(), block)}")


def _source_lines(source: Source, block: Block, marks: Marks) -> Iterator[Line]:
    if source is block.sources[-1]:
        branch, indent = "└─", "    "
    else:
        branch, indent = "├─", "│   "
    stem = "●" if source.kind == "from" else f"{branch} {JOIN_KEYWORDS[source.kind]}"
    text = f"{stem} {source.name}"
    if source.node.alias and source.alias != source.name:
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


def _sql_list(nodes: list[exp.Expr], block: Block) -> str:
    return ", ".join(_sql(node, block) for node in nodes)


def _sql(node: exp.Expr, block: Block) -> str:
    """On one line, and without its subqueries, which are drawn as blocks."""
    words = as_written(node, block.dialect)
    if node.find(exp.Select):
        words = without_subqueries(words, dialect_named(block.dialect).tokenize(words))
    return one_line(words, _WIDTH)

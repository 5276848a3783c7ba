"""Join shapes as lines of text, ready to stand side by side."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest

from sqlglot import exp

from parsers.files.text import one_line
from review.sql.shape import Block, Condition, Shape

Line = tuple[str, str]
"""A mark (`+`, `-`, `~`, `!`, or `#` for a heading) and the text."""

_JOINS = {"inner": "JOIN", "comma": "JOIN", "cross": "CROSS JOIN", "left": "LEFT JOIN", "right": "RIGHT JOIN"}


def draw_shapes(
    mine: Shape, theirs: Shape | None, twins: Mapping[Block, Block], marks: Mapping[int, str]
) -> tuple[tuple[Line, Line], ...]:
    """Matching blocks share rows, the final ones first. `marks` is keyed by the `id` of what to mark."""
    pairs: list[tuple[Block | None, Block | None]] = [(block, twins.get(block)) for block in reversed(mine.blocks)]
    pairs += [(None, block) for block in reversed(theirs.blocks if theirs else ()) if block not in twins.values()]
    pairs.sort(key=lambda pair: None in pair)
    rows: list[tuple[Line, Line]] = []
    for pair in pairs:
        left, right = (list(_block(block, marks)) if block else [] for block in pair)
        rows += [*zip_longest(left, right, fillvalue=("", "")), (("", ""), ("", ""))]
    return tuple(rows[:-1])


def _sql(node: exp.Expr) -> str:
    copy = node.copy()
    for query in list(copy.find_all(exp.Select)):
        query.replace(exp.Var(this="…"))
    return one_line(copy.sql(comments=False), 120)


def _block(block: Block, marks: Mapping[int, str]) -> Iterator[Line]:
    def conditions(each: list[Condition], indent: str, word: str) -> Iterator[Line]:
        for index, condition in enumerate(each):
            yield marks.get(id(condition), ""), f"{indent}{'and' if index else word} {_sql(condition.node)}"

    yield "#", block.name
    if outer := block.correlated_with if block.role == "subquery" else []:
        yield marks.get(id(block), ""), f"↻ for each row of {', '.join(source.name for source in outer)}"
    for source in block.sources:
        last = source is block.sources[-1]
        stem = "● " if source.kind == "from" else f"{'└' if last else '├'}─ {_JOINS.get(source.kind, 'FULL JOIN')} "
        yield marks.get(id(source), ""), stem + source.name + (f" {source.alias}" * (source.alias != source.name))
        yield from conditions([c for c in block.conditions if c.owner is source], "    " if last else "│   ", "on")
    if block.branches:
        yield "", f"{block.node.key.upper()} of its parts"
    yield from conditions([each for each in block.conditions if each.clause == "where"], "", "where")
    if block.group:
        yield "", "group by " + ", ".join(map(_sql, block.group))
    yield from conditions([each for each in block.conditions if each.clause == "having"], "", "having")
    for window in block.windows:
        keys = ", ".join(map(_sql, window.args.get("partition_by") or ())) or window.alias or "all rows"
        yield marks.get(id(window), ""), f"window {_sql(window.this)} per {keys}"
    if block.limit:
        yield "", f"limit {block.limit}"

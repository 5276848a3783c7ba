"""One submission against golden: shapes, differences and plans."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import apsw

from parsers.model import Call
from review.sql.build import build_shape
from review.sql.differences import compare_shapes
from review.sql.draw import draw_shapes, marks_for
from review.sql.parse import MAX_ANALYSED, Parsed, SqlError, parse
from review.sql.plans import find_hazards, make_plan, seen_plan
from review.sql.printed import Printed, read_printed
from review.sql.quoted_strings import read_quoted_strings
from review.sql.result import Golden, Search, SqlAnalysis, Submission
from review.sql.sandbox import explain_error
from review.sql.schema import Schema, find_schema
from review.sql.shape import Declared, KnownColumns, Shape
from review.sql_options import SqlOptions

MAX_SOURCES = 200

_NO_SCHEMA = "No schema was found to plan with. Give one with --schema FILE or --db FILE."


def analyse_sql(
    submission: Submission,
    golden: Golden | None,
    calls: tuple[Call, ...],
    options: SqlOptions,
    other: str,
    is_unchanged: bool,
) -> SqlAnalysis:
    bare = SqlAnalysis(submission, golden)
    if submission.text is None:
        return replace(bare, error="its text could not be recovered")
    other = other or bare.other
    printed = read_printed(calls)
    if is_unchanged:
        printed.index_calls.clear()
    found = replace(bare, schema_calls=tuple(call.n for call in printed.schema_calls), row_counts=printed.counts)
    try:
        schema = find_schema(printed, options.schema, options.db) if options.is_sqlite else None
        found = _with_plans(found, calls, printed, schema, options)
        texts = [submission.text, golden.text if golden else ""]
        mine, theirs = shapes_of(texts, options.dialect, schema.columns if schema else {})
        found = _with_shapes(found, mine, theirs, printed, other)
        if isinstance(mine, Shape) and isinstance(theirs, Shape) and options.is_sqlite:
            return replace(found, searcher=partial(_search, mine, theirs, schema, other))
        return found
    except RecursionError:
        return replace(bare, error="it is nested too deeply")


def _search(mine: Shape, theirs: Shape, schema: Schema | None, other: str) -> Search:
    from review.sql.counterexample import search  # A scan doesn't pay for the import.

    try:
        return search(mine, theirs, schema.definitions if schema else (), other)
    except RecursionError:
        return Search(why_not="a query is nested too deeply")
    except (apsw.Error, MemoryError) as error:
        return Search(why_not=explain_error(error))


def shapes_of(texts: list[str], dialect: str, columns: Mapping[str, Mapping[str, Declared]]) -> list[Shape | str]:
    """Each text's shape, or why it has none. What one query shows of the tables' columns helps with the others."""
    parsed: list[Parsed | str] = []
    for text in texts:
        try:
            parsed.append(parse(text, dialect))
        except SqlError as error:
            parsed.append(str(error))
    queries = [each for each in parsed if isinstance(each, Parsed)]
    read_quoted_strings(queries, columns)
    known = KnownColumns(columns, [each.query for each in queries])
    return [_shape_or_error(each, known) for each in parsed]


def _shape_or_error(parsed: Parsed | str, known: KnownColumns) -> Shape | str:
    if isinstance(parsed, str):
        return parsed
    shape = build_shape(parsed, known)
    sources = sum(max(len(block.sources), 1) for block in shape.blocks)
    if sources > MAX_SOURCES:
        return f"it reads more sources than the limit of {MAX_SOURCES}"
    return shape


def _with_plans(
    found: SqlAnalysis, calls: tuple[Call, ...], printed: Printed, schema: Schema | None, options: SqlOptions
) -> SqlAnalysis:
    if not options.is_sqlite:
        return replace(found, plan_remark=f"Plans and measurements are for SQLite only, and this is {options.dialect}.")
    text = found.submission.text or ""
    if len(text) > MAX_ANALYSED:
        return found
    found = replace(found, seen_plan=seen_plan(calls, found.submission, printed.version))
    if schema is None:
        return replace(found, plan_remark=_NO_SCHEMA)
    found = replace(found, own_plan=make_plan(text, schema), plan_doubt=schema.doubt)
    if found.golden and len(found.golden.text) <= MAX_ANALYSED:
        found = replace(found, golden_plan=make_plan(found.golden.text, schema))
    return found


def _with_shapes(
    found: SqlAnalysis, mine: Shape | str, theirs: Shape | str, printed: Printed, other: str
) -> SqlAnalysis:
    """Add what the shapes show or, for a query that has none, why."""
    if found.golden and isinstance(theirs, str):
        found = replace(found, golden_error=theirs)
    if isinstance(mine, str):
        return replace(found, error=mine)
    if found.plan:
        found = replace(found, hazards=tuple(find_hazards(found.plan.steps, mine, printed)))
    if isinstance(theirs, str):
        return replace(found, drawing=draw_shapes(mine, None, {}, marks_for([], found.hazards)))
    differences, sides = compare_shapes(mine, theirs, other)
    twins = {pair.mine.block: pair.theirs.block for pair in reversed(sides.pairs)}
    drawing = draw_shapes(mine, theirs, twins, marks_for(differences, found.hazards))
    return replace(found, differences=tuple(differences), drawing=drawing)

"""One submission against golden: shapes, differences and plans."""

from collections.abc import Mapping
from dataclasses import replace

from parsers.model import Call
from review.sql.build import build_shape
from review.sql.differences import compare_shapes
from review.sql.draw import draw_shapes
from review.sql.hazards import find_hazards
from review.sql.parse import MAX_ANALYSED, Parsed, SqlError, parse
from review.sql.plan import find_schema, make_plan, seen_plan
from review.sql.printed import read_printed
from review.sql.recover import Submission
from review.sql.result import Golden, SqlAnalysis, SqlOptions
from review.sql.shape import KnownColumns, Shape

MAX_SOURCES = 200

_MARKS = {"extra-join": "+", "extra-filter": "+", "repeated-source": "+", "missing-join": "-", "missing-filter": "-"}


def analyse_sql(
    submission: Submission, golden: Golden | None, calls: tuple[Call, ...], options: SqlOptions, other: str = "golden"
) -> SqlAnalysis:
    try:
        return _analyse(submission, golden, calls, options, other)
    except RecursionError:
        return SqlAnalysis(submission, golden, error="it is nested too deeply")


def shapes_of(texts: list[str], dialect: str, columns: Mapping[str, frozenset[str]]) -> list[Shape | str]:
    """Each text's shape, or why it has none. What one query shows of the tables' columns helps with the others."""
    parsed: list[Parsed | str] = []
    for text in texts:
        try:
            parsed.append(parse(text, dialect))
        except SqlError as error:
            parsed.append(str(error))
    known = KnownColumns(columns, [each.query for each in parsed if isinstance(each, Parsed)])
    shapes = [build_shape(each, known) if isinstance(each, Parsed) else each for each in parsed]
    too_many = f"it reads more sources than the limit of {MAX_SOURCES}"
    return [
        too_many if isinstance(each, Shape) and sum(len(b.sources) or 1 for b in each.blocks) > MAX_SOURCES else each
        for each in shapes
    ]


def _analyse(
    submission: Submission, golden: Golden | None, calls: tuple[Call, ...], options: SqlOptions, other: str
) -> SqlAnalysis:
    if submission.text is None:
        return SqlAnalysis(submission, golden, error="its text could not be recovered")
    printed, is_sqlite = read_printed(calls), options.dialect.lower() == "sqlite"
    schema = find_schema(printed, options.schema, options.db) if is_sqlite else None
    texts = [submission.text, golden.text if golden else ""]
    mine, theirs = shapes_of(texts, options.dialect, schema.columns if schema else {})
    found = SqlAnalysis(
        submission,
        golden,
        error=mine if isinstance(mine, str) else "",
        golden_error=theirs if golden and isinstance(theirs, str) else "",
        row_counts=printed.counts,
        schema_calls=tuple(call.n for call in printed.schema_calls),
    )
    if not is_sqlite:
        found = replace(
            found, plan_remark=f"Plans and measurements are for SQLite only, and this is {options.dialect}."
        )
    elif len(submission.text) <= MAX_ANALYSED:
        found = replace(
            found,
            seen_plan=seen_plan(calls, submission, printed.version),
            own_plan=make_plan(submission.text, schema) if schema else None,
            golden_plan=make_plan(golden.text, schema) if schema and golden and len(texts[1]) <= MAX_ANALYSED else None,
            plan_remark="" if schema else "No schema was found to plan with. Give one with --schema FILE or --db FILE.",
            plan_doubt=schema.doubt if schema else "",
        )
    if isinstance(mine, str):
        return found
    hazards = find_hazards(found.plan.steps, mine, printed) if found.plan else []
    reference = theirs if isinstance(theirs, Shape) else None
    differences, pairs = compare_shapes(mine, reference, other) if reference else ([], [])
    marks = {id(part): _MARKS.get(each.kind, "~") for each in reversed(differences) for part in each.about}
    marks.update({id(hazard.source): "!" for hazard in hazards})
    drawing = draw_shapes(mine, reference, {pair.mine.block: pair.theirs.block for pair in pairs}, marks)
    return replace(found, differences=tuple(differences), drawing=drawing, hazards=tuple(hazards))

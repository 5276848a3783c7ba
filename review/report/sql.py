"""The SQL analysis as a document."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from parsers.files.text import one_line
from review.report.document import (
    Bullets,
    Code,
    Columns,
    Document,
    Inline,
    MarkedLine,
    Mono,
    Para,
    Strong,
    Table,
    Words,
    section,
)
from review.rules.sql_unselective_index import ID as PLAN_RULE
from review.sql import Difference, FailedOn, Measurement, Plan, Row, SqlAnalysis, Submission
from review.text.english import capital, counted, listed
from review.text.files import text_diff
from review.verdict.projection import Projection

NO_GOLDEN = (
    "No golden query was found, and no pass in this job or the jobs beside it could stand in. Give one with --golden"
    " FILE, or the folder of tasks with --tasks DIR."
)
_EFFECTS = {True: "These may change the rows:", False: "These change only the cost:"}
_MOST_ROWS = 12
_MARKS = "+ only here   - only in the other   ~ differs   ! the plan's quadratic loop"
_MOST_SHOWN = 100_000
_MOST_VERSIONS = 20


def sql_document(
    sql: SqlAnalysis, measurement: Measurement | None, projection: Projection | None = None, failed_on: FailedOn = ""
) -> Document:
    """The analysis and the measurement, without the SQL's own text."""
    hazards = [Para([f"{hazard.message} ", Mono(PLAN_RULE)]) for hazard in sql.hazards]
    times = measured(measurement, sql)
    if projection:
        times.append(Para(projection.message))
    document = [
        *provenance(sql),
        *about_the_stand_in(sql),
        *section("Plan", *hazards),
        *section("Measurement", *times),
        *section(f"Differences from {sql.other}", *differences(sql, sql.differences_to_report(failed_on or "rows"))),
        *section("On a tiny database", *counterexample(sql)),
        *section("Join shapes", *shapes(sql)),
        *section("Query plans", *plans(sql)),
    ]
    if sql.error:
        document += section("Submitted SQL", *submitted_text(sql))
    return document


def provenance(sql: SqlAnalysis) -> Document:
    submission = sql.submission
    document: Document = [Para([Strong(submission.path), f": {submission.origin}."])]
    if submission.stale:
        document.append(_warning(submission.stale))
    if sql.error:
        document.append(_warning(f"The submission can't be analysed: {sql.error}"))
    if sql.golden_error:
        document.append(_warning(f"{capital(sql.other)} can't be analysed: {sql.golden_error}"))
    return document


def about_the_stand_in(sql: SqlAnalysis) -> Document:
    if not sql.stand_in:
        return []
    words: list[Inline] = [
        "The task's golden query is not in the files. The stand-in is the submission of ",
        Mono(sql.stand_in),
    ]
    return [Para([*words, ", which passed."])]


def _warning(text: str) -> Para:
    return Para([Strong("!", "medium"), f" {text}"])


def differences(sql: SqlAnalysis, found: Sequence[Difference]) -> Document:
    """In two groups, of which that of the first difference leads."""
    if not sql.golden:
        return [Para(NO_GOLDEN)]
    if not found:
        return [Para("No difference was found.")] if sql.compared else []
    document: Document = []
    for changes_rows in dict.fromkeys(each.changes_rows for each in found):
        group = [each for each in found if each.changes_rows == changes_rows]
        document += [Para(_EFFECTS[changes_rows]), difference_list(group)]
    return document


def difference_list(found: Sequence[Difference]) -> Bullets:
    return Bullets([[Strong(each.kind), f": {each.message}"] for each in found])


def counterexample(sql: SqlAnalysis) -> Document:
    search, example = sql.search, sql.search.example
    if search.why_not:
        return [Para(f"No database was tried: {search.why_not}.", quiet=True)]
    if example is None:
        tried = f"{counted(search.tried, 'small database')} gave no example of other rows"
        if any(each.kind == "limit" for each in sql.differences):
            tried += ", but they may be too small to reach a LIMIT"
        limits = "Ties and the order of the columns don't count, and other data may still tell the queries apart."
        return [Para(f"{tried}. {limits}")] if search.tried else []
    mine, theirs = example.submitted_rows, example.golden_rows
    data = {0: "With empty tables", 1: "With this row"}.get(example.size, f"With these {example.size} rows")
    outcome = f"returns {counted(len(mine), 'row')}, and {sql.other} {len(theirs):,}"
    if len(mine) == len(theirs):
        how = "its rows in another order" if Counter(mine) == Counter(theirs) else "other values"
        outcome = f"returns {how} than {sql.other}"
    document: Document = [Para(Strong(f"{data} the submission {outcome}."))]
    if script := "\n".join([*(f"{each};" for each in search.guessed_schema), example.inserts]).strip():
        document.append(Code(script, "sql"))
    rows = zip_longest(_result_lines(mine, theirs, "+"), _result_lines(theirs, mine, "-"), fillvalue=("", ""))
    document.append(Columns(("submitted", sql.other), list(rows)))
    if search.guessed_schema:
        document.append(
            Para("No schema was found for these tables, so they are made up and may lack its keys.", quiet=True)
        )
    elif search.keyless:
        remark = f"The schema has no key for {listed(search.keyless)}, so the task's own data may have no such rows."
        document.append(Para(remark, quiet=True))
    return document


def _result_lines(rows: list[Row], others: list[Row], mark: str) -> list[MarkedLine]:
    """Each row that the other result lacks is marked."""
    unclaimed = Counter(others)
    lines = []
    for row in rows[:_MOST_ROWS]:
        unclaimed[row] -= 1
        values = ("NULL" if value is None else one_line(repr(value), 40) for value in row)
        lines.append((mark if unclaimed[row] < 0 else "", ", ".join(values)))
    if len(rows) > _MOST_ROWS:
        lines.append(("#", f"and {len(rows) - _MOST_ROWS:,} more"))
    return lines or [("#", "no rows")]


def shapes(sql: SqlAnalysis, titles: tuple[str, str] | None = None) -> Document:
    if not sql.drawing:
        return []
    titles = titles or ("submitted", sql.other)
    document: Document = [Columns((titles[0], titles[1] if sql.compared else ""), sql.drawing)]
    if any(mark not in ("", "#") for row in sql.drawing for mark, _ in row):
        document.append(Para(_MARKS, quiet=True))
    return document


def plans(sql: SqlAnalysis) -> Document:
    document: Document = []
    if submitted := sql.seen_plan or sql.own_plan:
        document.append(_plans_side_by_side(submitted, sql))
    if sql.seen_plan and sql.own_plan:
        document += _cross_check(sql.seen_plan, sql.own_plan)
    return document + [Para(remark, quiet=True) for remark in (sql.plan_remark, sql.plan_doubt) if remark]


def _plans_side_by_side(submitted: Plan, sql: SqlAnalysis) -> Columns:
    left = _plan_lines(submitted, flagged={hazard.step for hazard in sql.hazards})
    right: list[MarkedLine] = []
    right_title = ""
    if sql.golden_plan:
        right = _plan_lines(sql.golden_plan, flagged=set())
        right_title = sql.other
    return Columns(("submitted", right_title), list(zip_longest(left, right, fillvalue=("", ""))))


def _plan_lines(plan: Plan, flagged: set[str]) -> list[MarkedLine]:
    version = plan.version or "version not shown"
    lines = [("#", f"SQLite {version}; {plan.origin}")]
    for depth, text in plan.steps:
        mark = "!" if text in flagged else ""
        lines.append((mark, "  " * depth + text))
    if not plan.steps:
        lines.append(("", f"No plan: {plan.error}"))
    return lines


def _cross_check(seen: Plan, own: Plan) -> Document:
    opening = f"The agent's own plan is the evidence. As a cross-check, SQLite {own.version} on {own.origin} gives"
    if own.error:
        return [Para(f"{opening} no plan: {own.error}.")]
    if own.loops == seen.loops:
        return [Para(f"{opening} the same join loops.")]
    return [Para(f"{opening} other join loops; plans vary with the version:"), Code("\n".join(own.loops))]


def measured(measurement: Measurement | None, sql: SqlAnalysis, with_probes: bool = True) -> Document:
    if measurement is None:
        return []
    document: Document = []
    if measurement.golden or measurement.submitted:
        document.append(_query_times(measurement))
    if measurement.conclusion:
        document.append(Para(measurement.conclusion))
    if measurement.doing:
        document.append(Para([Strong("Now:", "medium"), f" {measurement.doing}…"]))
    if measurement.probes and with_probes:
        document.append(probe_table(measurement))
    document.append(Para(_method(measurement, sql), quiet=True))
    return document


def _query_times(measurement: Measurement) -> Para:
    queries = [probe for probe in (measurement.golden, measurement.submitted) if probe]
    times = ", ".join(f"{probe.label} {measurement.time_of(probe)}" for probe in queries)
    if measurement.ratio:
        times += f": {measurement.against_golden}"
    return Para([Strong(f"{capital(times)}."), f" {measurement.rows_remark}"])


def probe_table(measurement: Measurement) -> Table:
    rows: list[list[Words]] = []
    for probe in measurement.probes:
        count = "" if probe.rows is None else f"{probe.rows:,}"
        flag = "slow" if probe.slow else ""
        rows.append([probe.label, measurement.time_of(probe), count, Strong(flag, "high")])
    return Table(("probe", "time", "rows", ""), rows, frozenset({1, 2}))


def _method(measurement: Measurement, sql: SqlAnalysis) -> str:
    method = (
        f"Measured on {measurement.database} with SQLite {measurement.sqlite_version}, on the reviewer's machine:"
        f" medians of {counted(measurement.repeats, 'alternating run')} after a warm-up"
    )
    if measurement.pragmas:
        method += f", with {', '.join(measurement.pragmas)}"
    if not sql.row_counts or measurement.doing:
        return f"{method}."
    if measurement.matches(sql.row_counts):
        return f"{method}. Its row counts match the transcript's."
    return f"{method}. Its row counts are not the transcript's."


def submitted_text(sql: SqlAnalysis) -> Document:
    text = sql.submission.text
    if not text:
        return []
    document: Document = [Code(text[:_MOST_SHOWN], "sql")]
    if len(text) > _MOST_SHOWN:
        document.append(Para("The rest is left out."))
    return document


def text_document(sql: SqlAnalysis) -> Document:
    """The text diff against golden, the text, and what each earlier version changed."""
    submission = sql.submission
    document = provenance(sql) + about_the_stand_in(sql)
    if sql.golden and submission.text:
        diff = text_diff(sql.golden.text, submission.text, (sql.other, "submitted"))
        document += section("Text diff", Code(diff, "diff") if diff else Para("The texts are the same."))
    document += section("Submitted SQL", *submitted_text(sql))
    document += _versions(submission)
    if sql.golden:
        title = "The stand-in's SQL" if sql.stand_in else "Golden SQL"
        document += section(title, Para(Mono(sql.golden.origin)), Code(sql.golden.text[:_MOST_SHOWN], "sql"))
    return document


def _versions(submission: Submission) -> Document:
    if len(submission.versions) < 2:
        return []
    document: Document = []
    before = ""
    for number, version in enumerate(submission.versions[-_MOST_VERSIONS:], 1):
        text = version.text
        change = Code(text_diff(before, text), "diff") if before else Code(text, "sql")
        document += section(f"Version {number}: call {version.call.n} ({version.how})", change)
        before = text
    return document

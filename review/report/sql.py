"""The SQL analysis as a document."""

import difflib
from itertools import zip_longest
from typing import TYPE_CHECKING

from review.report.document import Bullets, Code, Columns, Document, Mono, Para, Strong, Table, Words, section
from review.sql.measurement import Measurement, Projection
from review.sql.result import SqlAnalysis
from review.text.english import counted

if TYPE_CHECKING:
    from review.sql.plan import Plan

NO_GOLDEN = "No golden query was found. Give it with --golden FILE, or the folder of tasks with --tasks DIR."
_NOT_A_CAUSE = "Listed by likely cost. Only a plan or a measurement can show that a difference is the cause."
_MARKS = "+ only here   - only in the other   ~ differs   ! the plan's quadratic loop"
_MOST_SHOWN = 100_000


def sql_document(sql: SqlAnalysis, measurement: Measurement | None, projection: Projection | None = None) -> Document:
    """All but the SQL's own text."""
    return [
        *provenance(sql),
        *section("Plan", *(Para([f"{each.message} ", Mono("sql-unselective-index")]) for each in sql.hazards)),
        *section("Measurement", *measured(measurement, sql), Para(projection.message) if projection else None),
        *section("Join shapes", *shapes(sql)),
        *section("Differences from golden", *differences(sql)),
        *section("Query plans", *plans(sql)),
        *(section("Submitted SQL", *submitted_text(sql)) if sql.error else []),
    ]


def provenance(sql: SqlAnalysis) -> Document:
    submission = sql.submission
    document: Document = [Para([Strong(submission.path), f": {submission.origin}."])]
    problems = [
        submission.stale,
        sql.error and f"The submission can't be analysed: {sql.error}",
        sql.golden_error and f"Golden can't be analysed: {sql.golden_error}",
    ]
    return document + [Para([Strong("!", "medium"), f" {problem}"]) for problem in problems if problem]


def differences(sql: SqlAnalysis, most: int | None = None) -> Document:
    if not sql.compared:
        return [] if sql.golden else [Para(NO_GOLDEN)]
    if not sql.differences:
        return [Para("The join shapes are the same.")]
    items: list[Words] = [[Strong(each.kind), f": {each.message}"] for each in sql.differences[:most]]
    more = len(sql.differences) - len(items)
    return [Bullets(items), Para(_NOT_A_CAUSE + f" The appendix has {more} more." * bool(more), quiet=True)]


def shapes(sql: SqlAnalysis, titles: tuple[str, str] = ("submitted", "golden")) -> Document:
    if not sql.drawing:
        return []
    marked = any(line[0] not in ("", "#") for row in sql.drawing for line in row)
    columns = Columns((titles[0], titles[1] if sql.compared else ""), sql.drawing)
    return [columns, Para(_MARKS, quiet=True)] if marked else [columns]


def plans(sql: SqlAnalysis) -> Document:
    def lines(plan: "Plan | None") -> list[tuple[str, str]]:
        if plan is None:
            return []
        flagged = {hazard.step for hazard in sql.hazards} if plan is not sql.golden_plan else set()
        steps = [("!" if text in flagged else "", "  " * depth + text) for depth, text in plan.steps]
        version = f"SQLite {plan.version}" if plan.version else "SQLite version not shown"
        return [("#", f"{version}; {plan.origin}"), *(steps or [("", f"No plan: {plan.error}")])]

    document: Document = []
    if first := sql.seen_plan or sql.own_plan:
        rows = list(zip_longest(lines(first), lines(sql.golden_plan), fillvalue=("", "")))
        document.append(Columns(("submitted", "golden" if sql.golden_plan else ""), rows))
    if sql.seen_plan and (own := sql.own_plan):
        check = f"The agent's own plan is the evidence. As a cross-check, SQLite {own.version} on {own.origin} gives"
        if own.error or own.loops == sql.seen_plan.loops:
            document.append(Para(f"{check} {f'no plan: {own.error}' if own.error else 'the same join loops'}."))
        else:
            document += [Para(f"{check} other join loops; plans vary with the version:"), Code("\n".join(own.loops))]
    return document + [Para(remark, quiet=True) for remark in (sql.plan_remark, sql.plan_doubt) if remark]


def measured(measurement: Measurement | None, sql: SqlAnalysis, with_probes: bool = True) -> Document:
    if measurement is None:
        return []
    queries = [probe for probe in (measurement.golden, measurement.submitted) if probe]
    times = ", ".join(f"{probe.label} {measurement.time_of(probe)}" for probe in queries)
    if measurement.ratio:
        times += f": {measurement.against_golden}"
    method = f"Measured on {measurement.database} with SQLite {measurement.sqlite_version}, on the reviewer's machine:"
    method += f" medians of {counted(measurement.repeats, 'alternating run')} after a warm-up"
    method += f", with {', '.join(measurement.pragmas)}." if measurement.pragmas else "."
    if sql.row_counts and not measurement.doing:
        same = measurement.matches(sql.row_counts)
        method += " Its row counts match the transcript's." if same else " Its row counts are not the transcript's."
    rows: list[list[Words]] = [
        [
            probe.label,
            measurement.time_of(probe),
            "" if probe.rows is None else f"{probe.rows:,}",
            Strong("slow" * probe.slow, "high"),
        ]
        for probe in measurement.probes
    ]
    blocks = [
        Para([Strong(f"{times[:1].upper()}{times[1:]}."), f" {measurement.rows_remark}"]) if queries else None,
        Para(measurement.conclusion) if measurement.conclusion else None,
        Para([Strong("Now:", "medium"), f" {measurement.doing}…"]) if measurement.doing else None,
        Table(("probe", "time", "rows", ""), rows, frozenset({1, 2})) if rows and with_probes else None,
        Para(method, quiet=True),
    ]
    return [block for block in blocks if block]


def submitted_text(sql: SqlAnalysis) -> Document:
    text = sql.submission.text
    if not text:
        return []
    return [Code(text[:_MOST_SHOWN], "sql"), *([Para("The rest is left out.")] if len(text) > _MOST_SHOWN else [])]


def text_document(sql: SqlAnalysis) -> Document:
    """The text diff against golden, the text, and what each earlier version changed."""
    submission = sql.submission
    document = provenance(sql)
    if sql.golden and submission.text:
        diff = text_diff(sql.golden.text, submission.text, ("golden", "submitted"))
        document += section("Text diff", Code(diff, "diff") if diff else Para("The texts are the same."))
    document += section("Submitted SQL", *submitted_text(sql))
    before = ""
    for number, version in enumerate(submission.versions[-20:] if len(submission.versions) > 1 else (), 1):
        change = Code(text_diff(before, version.text), "diff") if before else Code(version.text, "sql")
        document += section(f"Version {number}: call {version.call.n} ({version.how})", change)
        before = version.text
    if sql.golden:
        document += section("Golden SQL", Para(Mono(sql.golden.origin)), Code(sql.golden.text[:_MOST_SHOWN], "sql"))
    return document


def text_diff(before: str, after: str, names: tuple[str, str] | None = None) -> str:
    old, new = (text[:_MOST_SHOWN].splitlines() for text in (before, after))
    lines = list(difflib.unified_diff(old, new, *names or ("", ""), lineterm=""))
    return "\n".join(lines if names else lines[2:])

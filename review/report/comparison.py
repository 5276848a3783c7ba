"""Two trials side by side."""

from collections.abc import Callable

from review.facts.budget import PARTS, Budget, PartName
from review.report import sql as sql_parts
from review.report.divergence import trajectories
from review.report.document import (
    Bar,
    Document,
    Heading,
    Para,
    Strong,
    Table,
    Words,
    section,
    with_code,
)
from review.report.other_trials import deliverable_diffs, deliverables
from review.report.time_budget import SHORTEST_UNSPLIT
from review.review import Review
from review.sql import Golden, analyse
from review.text.times import length, took

_SHORTEST_SHOWN = 0.05


def comparison(first: Review, second: Review) -> Document:
    return [
        Heading(f"A: {first.trial.name} against B: {second.trial.name}", 1),
        _overview(first, second),
        *section("Where the time went", *_bars(first, second), _times(first, second)),
        *section("Findings", _findings(first, second)),
        *section("Deliverables: B to A", *_deliverables(first, second)),
        *section("Trajectories", *trajectories(first.case.workspace, second.case.workspace)),
        *section("SQL: A against B", *_sql(first, second)),
    ]


def _overview(first: Review, second: Review) -> Table:
    def row(label: str, cell: Callable[[Review], Words]) -> list[Words]:
        return [label, cell(first), cell(second)]

    rows = [
        row("trial", lambda each: each.trial.name),
        row("job", lambda each: each.trial.job),
        row("model", lambda each: each.trial.model),
        row("verdict", lambda each: Strong(each.verdict.summary, each.verdict.actual)),
        row("in short", lambda each: each.title),
        row("cause", lambda each: with_code(each.cause.summary) if each.cause else ""),
        row("calls", lambda each: f"{len(each.trial.calls):,}" if each.trial.session else "unknown"),
        row("tokens", _tokens),
    ]
    return Table(("", "A", "B"), rows)


def _tokens(review: Review) -> str:
    tokens = review.trial.usage.input + review.trial.usage.output
    return f"{tokens:,}" if tokens else "unknown"


def _deliverables(first: Review, second: Review) -> Document:
    if first.trial.session is None or second.trial.session is None:
        return []
    diffs = deliverable_diffs(deliverables(first.case.workspace.made), second.case.workspace, "A", "B")
    return [block._replace(level=3) if isinstance(block, Heading) else block for block in diffs]


def _bars(first: Review, second: Review) -> Document:
    """The two trials' time bars, on one scale."""
    mine, theirs = first.case.budget, second.case.budget
    if mine is None or theirs is None:
        return []
    longest = max(mine.wall, theirs.wall)
    return [_bar(mine, "A", longest), _bar(theirs, "B", longest)]


def _bar(budget: Budget, label: str, scale: float) -> Bar:
    parts = [(part.name, part.duration.seconds or 0) for part in budget.parts]
    blank = ("", scale - budget.wall)
    return Bar([*parts, blank], label)


def _times(first: Review, second: Review) -> Table:
    rows = []
    for name, label in PARTS.items():
        mine, theirs = _part(first, name), _part(second, name)
        if mine or theirs:
            rows.append([label, mine, theirs])
    rows.append(["wall time", _wall(first), _wall(second)])
    rows.append(["lost to the harness", _loss(first), _loss(second)])
    return Table(("part", "A", "B"), rows, frozenset({1, 2}))


def _part(review: Review, name: PartName) -> str:
    budget = review.case.budget
    if budget is None:
        return ""
    shortest = SHORTEST_UNSPLIT if name == "agent" else _SHORTEST_SHOWN
    for part in budget.parts:
        if part.name == name and (part.duration.seconds or 0) >= shortest:
            return took(part.duration)
    return ""


def _wall(review: Review) -> str:
    budget = review.case.budget
    return length(budget.wall) if budget else "?"


def _loss(review: Review) -> str:
    budget = review.case.budget
    if budget is None or review.trial.session is None:
        return "?"
    return length(budget.harness_loss) if budget.harness_loss else "0"


def _findings(first: Review, second: Review) -> Table | Para:
    rules = dict.fromkeys(finding.rule for finding in first.standing + second.standing)
    if not rules:
        return Para("None was found in either.")
    rows = [[rule, _severity(first, rule), _severity(second, rule)] for rule in rules]
    return Table(("rule", "A", "B"), rows)


def _severity(review: Review, rule: str) -> Words:
    found = [finding for finding in review.standing if finding.rule == rule]
    if not found:
        return "not checked" if rule in review.ruled.unchecked else "none"
    severity = found[0].severity
    if len(found) == 1:
        return Strong(severity, severity)
    return Strong(f"{severity} ×{len(found)}", severity)


def _sql(first: Review, second: Review) -> Document:
    mine, theirs = first.case.workspace.submission, second.case.workspace.submission
    if mine is None and theirs is None:
        return []
    if mine is None:
        return [Para("A has no recovered SQL.")]
    if theirs is None or not theirs.text:
        return [Para("B has no recovered SQL.")]
    sql = analyse(mine, Golden(theirs.text, "B"), first.trial.calls, first.settings.sql, other="B")
    document: Document = []
    if sql.error:
        document.append(Para(f"A's SQL can't be analysed: {sql.error}"))
    if sql.golden_error:
        document.append(Para(f"B's SQL can't be analysed: {sql.golden_error}"))
    return [*document, *sql_parts.differences(sql, sql.differences), *sql_parts.shapes(sql, ("A", "B"))]

"""Two trials side by side."""

from collections.abc import Callable

from parsers.model import Call
from review.evidence.budget import PARTS
from review.report import sql as sql_parts
from review.report.alignment import Aligned, align
from review.report.document import Bar, Columns, Document, Heading, Para, Strong, Table, Words, section
from review.report.parts import cause
from review.review import Review
from review.sql.result import Golden
from review.text.english import capital
from review.text.steps import what
from review.text.times import TIMING_LEGEND, length, took

_MOST_ROWS = 2000


def comparison(first: Review, second: Review) -> Document:
    def row(label: str, cell: Callable[[Review], Words]) -> list[Words]:
        return [label, cell(first), cell(second)]

    verdicts = [
        row("trial", lambda each: each.trial.name),
        row("job", lambda each: each.trial.job),
        row("model", lambda each: each.trial.model),
        row("verdict", lambda each: Strong(each.verdict.summary, each.verdict.actual)),
        row("in short", cause),
        row("calls", lambda each: f"{len(each.trial.calls):,}"),
        row("tokens", lambda each: f"{each.trial.usage.input + each.trial.usage.output:,}"),
    ]
    names = [name for name in PARTS if _part(first, name) or _part(second, name)]
    times: list[list[Words]] = [[PARTS[name], _part(first, name), _part(second, name)] for name in names]
    times.append(row("wall time", lambda each: length(each.analysis.budget.wall) if each.analysis.budget else "?"))
    times.append(row("lost to the harness", _loss))
    rules = dict.fromkeys(finding.rule for finding in first.standing + second.standing)
    findings = [[rule, _severity(first, rule), _severity(second, rule)] for rule in rules]
    return [
        Heading(f"A: {first.trial.name} against B: {second.trial.name}", 1),
        Table(("", "A", "B"), verdicts),
        *section("Where the time went", *_bars(first, second), Table(("part", "A", "B"), times, frozenset({1, 2}))),
        *section("Findings", Table(("rule", "A", "B"), findings) if findings else Para("Neither has any.")),
        *section("Trajectories", *_trajectories(first, second)),
        *section("SQL: A against B", *_sql(first, second)),
    ]


def _part(review: Review, name: str) -> str:
    parts = review.analysis.budget.parts if review.analysis.budget else ()
    return next(
        (took(part.duration) for part in parts if part.name == name and (part.duration.seconds or 0) >= 0.05), ""
    )


def _loss(review: Review) -> str:
    budget = review.analysis.budget
    return "?" if not (budget and review.trial.session) else length(budget.harness_loss) if budget.harness_loss else "0"


def _bars(*reviews: Review) -> Document:
    """Both on one scale."""
    budgets = [budget for review in reviews if (budget := review.analysis.budget)]
    longest = max((budget.wall for budget in budgets), default=0)
    return [
        Bar([*((part.name, part.duration.seconds or 0) for part in budget.parts), ("", longest - budget.wall)], label)
        for label, budget in zip("AB", budgets, strict=False)
        if len(budgets) == len(reviews)
    ]


def _severity(review: Review, rule: str) -> Words:
    found = [finding for finding in review.standing if finding.rule == rule]
    if not found:
        return "not checked" if rule in review.analysis.unchecked else "none"
    return Strong(found[0].severity + f" ×{len(found)}" * (len(found) > 1), found[0].severity)


def _trajectories(first: Review, second: Review) -> Document:
    if not (first.trial.session and second.trial.session):
        return [Para(f"{'B' if first.trial.session else 'A'} has no transcript.")]
    aligned = align(first.trial.session.calls, second.trial.session.calls)
    split = next((index for index, pair in enumerate(aligned) if not pair.same), None)
    if split is None:
        return [Para(f"Both make the same {len(aligned)} calls, so they never diverge.")]

    def at(call: Call | None, side: str) -> str:
        return f"{side}'s call {call.n} is {call.tool} {what(call, 60)}" if call else f"{side} has no call there"

    start = max(split - 20, 0)
    rows = [_lines(pair) for pair in aligned[start : start + _MOST_ROWS]]
    rows.insert(split - start, (("#", "first divergence"), ("#", "first divergence")))
    opening = f"after {split} equal calls" if split else "at the start"
    return [
        Para(f"The first divergence is {opening}: {at(aligned[split].first, 'A')}; {at(aligned[split].second, 'B')}."),
        Columns(("A", "B"), rows, wrap=False),
        Para(f"= the same call   ~ different calls   + only here. {TIMING_LEGEND}", quiet=True),
    ]


def _lines(pair: Aligned) -> tuple[tuple[str, str], tuple[str, str]]:
    mark = "=" if pair.same else "~" if pair.first and pair.second else "+"

    def line(call: Call | None) -> tuple[str, str]:
        return (mark, f"{call.n:>3} {took(call.duration):>6} {call.tool} {what(call, 56)}") if call else ("", "")

    return line(pair.first), line(pair.second)


def _sql(first: Review, second: Review) -> Document:
    mine, theirs = first.context.submission, second.context.submission
    if not (mine and theirs and theirs.text):
        return [Para(f"{'B' if mine else 'A'} has no recovered SQL.")] if mine or theirs else []
    from review.sql.analysis import analyse_sql

    sql = analyse_sql(mine, Golden(theirs.text, "B"), first.trial.calls, first.settings.sql, other="B")
    problems = [
        Para(capital(f"{side}'s SQL can't be analysed: {e}"))
        for side, e in (("A", sql.error), ("B", sql.golden_error))
        if e
    ]
    return [*problems, *sql_parts.differences(sql), *sql_parts.shapes(sql, ("A", "B"))]

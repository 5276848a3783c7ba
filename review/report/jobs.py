"""The report on a job or a folder of jobs: the corrected scoreboard, the ledger and the reviewed trials."""

from parsers.files.text import one_line
from review.board.ledger import in_time_order, ledger_of
from review.board.row import Row, RowNote
from review.board.totals import Totals, by_job, totals_of
from review.report.document import (
    Bullets,
    Document,
    Heading,
    Link,
    Mono,
    Para,
    Strong,
    Table,
    Words,
    section,
    with_code,
)
from review.text.english import capital, counted, ordinal
from review.text.times import iso, length


def jobs_report(name: str, rows: list[Row]) -> Document:
    summaries: Document = []
    for row in in_time_order(rows):
        if _has_summary(row):
            summaries += row_summary(row)
    return [
        Heading(f"{name}: {counted(len(rows), 'trial')}", 1),
        *scoreboard(rows),
        *section("Trials", trials_table(rows)),
        *section("Ledger", *ledger(rows)),
        *section("Reviewed trials", *summaries),
    ]


def scoreboard(rows: list[Row]) -> Document:
    jobs = [totals_of(members, job) for job, members in by_job(rows).items()]
    overall = totals_of(rows)
    if len(jobs) > 1:
        jobs.append(overall)
    verdicts = ("job", "trials", "recorded", "corrected", "fail", "unscored", "running")
    costs = ("job", "delegated", "harness loss", "tokens", "cost", "reviewed")
    return section(
        "Scoreboard",
        Para(f"{capital(overall.sentence)}."),
        Table(verdicts, [_verdicts(each) for each in jobs], frozenset(range(1, 7))),
        Table(costs, [_costs(each) for each in jobs], frozenset(range(1, 6))),
        Para(
            "Corrected passes, fails, unscored and running trials add up to the trials. Delegation is counted among"
            " the trials that have a transcript.",
            quiet=True,
        ),
    )


def _rate(count: int, among: int) -> str:
    return f"{count}/{among} ({count / among:.0%})" if among else "?"


def _verdicts(totals: Totals) -> list[Words]:
    return [
        totals.job,
        str(totals.trials),
        _rate(totals.recorded_passes, totals.trials),
        _rate(totals.buckets["PASS"], totals.trials),
        str(totals.buckets["FAIL"]),
        str(totals.buckets["UNKNOWN"]),
        str(totals.buckets["RUNNING"]),
    ]


def _costs(totals: Totals) -> list[Words]:
    return [
        totals.job,
        _rate(totals.delegated, totals.with_transcript),
        _harness_loss(totals),
        f"{totals.tokens:,}" if totals.tokens else "?",
        f"${totals.cost:.2f}" if totals.cost else "?",
        str(totals.reviewed),
    ]


def _harness_loss(totals: Totals) -> str:
    if not totals.with_transcript:
        return "?"
    return length(totals.harness_loss) if totals.harness_loss else "0"


def top_findings(row: Row) -> str:
    if row.error:
        return f"unreadable: {row.error}"
    return ", ".join(dict.fromkeys(finding.rule for finding in row.serious))


def trials_table(rows: list[Row]) -> Table:
    headers = ("trial", "job", "verdict", "took", "lost", "cause", "findings", "reviewed")
    return Table(headers, [_trial_cells(row) for row in rows], frozenset({3, 4}))


def _trial_cells(row: Row) -> list[Words]:
    return [
        _name(row),
        row.job or "",
        Strong(row.change, row.bucket),
        length(row.seconds) if row.seconds else "?",
        length(row.harness_loss_seconds) if row.harness_loss_seconds else "",
        row.cause.kind if row.cause else "",
        top_findings(row),
        "yes" if row.reviewed else "",
    ]


def ledger(rows: list[Row]) -> Document:
    document: Document = []
    for name, occurrences in ledger_of(rows).items():
        items: list[Words] = []
        for n, each in enumerate(occurrences, 1):
            day = (iso(each.row.started_at) or "")[:10]
            items.append([Strong(ordinal(n)), f" {day} ", _name(each.row), f": {one_line(each.text, 240)}"])
        document += section(f"{name} ({len(occurrences)})", Bullets(items), level=3)
    return document


def _has_summary(row: Row) -> bool:
    return bool(row.reviewed or row.notes or row.verdict.basis == "reviewer")


def _name(row: Row) -> Link | str:
    return Link(row.trial, row.trial) if _has_summary(row) else row.trial


def row_summary(row: Row, brief: bool = False) -> Document:
    """`brief` is for the board, which has little room and shows trials that are not reviewed yet."""
    if row.title is None:
        return section(row.trial, Para(row.error or "Not read yet."), level=3)
    return _brief_summary(row) if brief else _full_summary(row)


def _brief_summary(row: Row) -> Document:
    items: list[Words] = []
    for finding in row.serious[:20]:
        items.append([Strong(f"{capital(finding.title)}.", finding.severity), f" {finding.message}"])
    items += [f"{_note_label(note)} {note.text}" for note in row.notes]
    items += row.warnings[:5]
    if not items and not row.cause:
        items.append(" ".join(row.verdict.reasons))
    about = ", ".join(name for name in (row.trial, row.model, row.job) if name)
    opening = Para([Strong(f"{row.change}:", row.bucket), " ", *with_code(row.in_short)])
    document: Document = [opening, Para(about, quiet=True)]
    return [*document, Bullets(items)] if items else document


def _full_summary(row: Row) -> Document:
    reasons = row.in_short if row.cause or row.diagnosis else " ".join(row.verdict.reasons)
    if row.verdict.attribution:
        reasons += f" Attribution: {row.verdict.attribution}."
    items: list[Words] = []
    for finding in row.serious:
        items.append([Mono(finding.rule), f" ({finding.severity}): {finding.message}"])
    for note in row.notes:
        items.append([Strong(_note_label(note)), f" {note.text}", *(f" #{tag}" for tag in note.tags)])
    opening = Para([Strong(f"{row.change}: {row.title}.", row.bucket), " ", *with_code(reasons)])
    return section(row.trial, opening, Bullets(items), level=3)


def _note_label(note: RowNote) -> str:
    label = "Note"
    if note.call:
        label += f" on call {note.call}"
    if note.doubt:
        label += f", {note.doubt}"
    return f"{label}:"

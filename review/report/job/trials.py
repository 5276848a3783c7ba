"""The trials of a job one by one: their table, the ledger, their summaries and a search's matches."""

from pathlib import Path

from parsers.files.text import one_line
from review.jobs.ledger import in_time_order, ledger_of
from review.jobs.row import Row, RowNote
from review.jobs.search import MAX_HITS_PER_TRIAL, Searched
from review.report.document import Bullets, Document, Link, Mono, Para, Strong, Table, Words, section, with_code
from review.report.job.score import models_in_words
from review.text.english import capital, ordinal
from review.text.files import shown
from review.text.times import iso, length

_MOST_SHOWN = 3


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
        row.time_lost,
        row.cause.kind if row.cause and row.is_lost else "",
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


def summaries(rows: list[Row]) -> Document:
    return [block for row in in_time_order(rows) if _has_summary(row) for block in row_summary(row)]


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
    told = [] if row.diagnosis else row.doubts[:1]
    for finding in [each for each in row.serious if each not in told][:20]:
        items.append([Strong(f"{capital(finding.title)}.", finding.severity), f" {finding.message}"])
    items += [f"{_note_label(note)} {note.text}" for note in row.notes]
    if len(row.models) > 1:
        items.append(models_in_words(dict(row.models)))
    items += row.warnings[:5]
    items += [f"Its copy in {shown(Path(path))} is left out." for path in row.copies[:5]]
    if not (items or row.cause or told):
        items.append(" ".join(row.verdict.reasons))
    about = ", ".join(name for name in (row.trial, row.model or row.control, row.job) if name)
    opening = Para([Strong(f"{row.change}:", row.bucket), " ", *with_code(row.in_short)])
    document: Document = [opening, Para(about, quiet=True)]
    return [*document, Bullets(items)] if items else document


def _full_summary(row: Row) -> Document:
    reasons = row.in_short if row.cause or row.diagnosis else " ".join(row.verdict.reasons)
    if row.verdict.attribution:
        reasons += f" Attribution: {row.verdict.attribution}."
    items: list[Words] = [[Mono(each.rule), f" ({each.severity}): {each.message}"] for each in row.serious]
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


def trial_matches(row: Row, searched: Searched) -> Document:
    hits = searched.hits
    items: list[Words] = [[Strong(f"{hit.place}:", "accent"), f" {hit.excerpt}"] for hit in hits[:_MOST_SHOWN]]
    if more := len(hits[_MOST_SHOWN:]):
        items.append(f"and {'at least ' if len(hits) == MAX_HITS_PER_TRIAL else ''}{more} more")
    return [Para([Strong(row.trial), "  ", Strong(row.change, row.bucket), f"  {row.job or ''}"]), Bullets(items)]

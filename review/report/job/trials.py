"""The trials of a job one by one: their table, the ledger, their summaries and a search's matches."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from parsers.files.text import one_line
from review.cause import KINDS
from review.jobs.ledger import in_time_order, ledger_of
from review.jobs.row import Row, RowNote
from review.jobs.search import MAX_HITS_PER_TRIAL, Searched
from review.report.document import Bullets, Document, Link, Mono, Para, Strong, Table, Words, section, with_code
from review.report.job.score import models_in_words
from review.text.english import capital, ordinal
from review.text.files import shown
from review.text.times import iso, length

_MOST_SHOWN = 3
_CLAUSE_END = re.compile(r"`[^`]*`?|“[^”]*”?|\([^)]*\)?|([:;,.] )")
"""Its group is empty for code, quotations and brackets, in which no clause ends."""


def top_findings(row: Row) -> str:
    if row.error:
        return f"unreadable: {row.problem}"
    return ", ".join(dict.fromkeys(finding.rule for finding in row.serious))


def opening_in_common(rows: Sequence[Row]) -> str:
    """The clauses that all their sentences begin with, or else their one cause's words."""
    if len(rows) < 2 or not all(row.sentence for row in rows):
        return ""
    alike = os.path.commonprefix([f"{row.sentence} " for row in rows])  # noqa: RUF071
    if ends := [found.end() for found in _CLAUSE_END.finditer(alike) if found[1]]:
        return alike[: ends[-1] - 1]
    kinds = {row.lost_to for row in rows}
    return capital(KINDS[kind].words) if len(kinds) == 1 and (kind := kinds.pop()) else ""


def own_words(row: Row, opening: str) -> str:
    """Its sentence, after the opening that others have too. A reviewer's diagnosis is left whole."""
    return row.diagnosis or row.in_short.removeprefix(opening).lstrip(": ")


def trials_table(rows: list[Row]) -> Table:
    """Without the columns that are empty, or a model or job that tells no trials apart."""
    models, jobs = {row.model for row in rows} - {None}, {row.job for row in rows}
    columns: dict[str, list[Words]] = {
        "trial": [_name(row) for row in rows],
        "model": [row.model or "" for row in rows if len(models) > 1],
        "job": [row.job or "" for row in rows if len(jobs) > 1],
        "verdict": [Strong(row.change, row.bucket) for row in rows],
        "took": [length(row.seconds) if row.seconds else "?" for row in rows],
        "wasted": [row.time_lost for row in rows],
        "cause": [row.cause.kind if row.cause and row.is_lost else "" for row in rows],
        "findings": [top_findings(row) for row in rows],
        "reviewed": ["yes" if row.reviewed else "" for row in rows],
    }
    columns = {header: cells for header, cells in columns.items() if any(cells) or header == "trial"}
    times = frozenset(place for place, header in enumerate(columns) if header in ("took", "wasted"))
    return Table(list(columns), list(zip(*columns.values(), strict=True)), times)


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
        return section(row.trial, Para(row.problem or "Not read yet."), level=3)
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
        reasons += f" At fault: {row.verdict.attribution}."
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

"""Filtering and sorting the board, and the review queue."""

from collections.abc import Callable, Iterable
from typing import Any

from review.board.row import Row

FILTER_HELP = "words, verdict:fail, recorded:err, rule:loop, tag:…, job:…, model:…, is:reviewed; - negates"

SORTS: dict[str, Callable[[Row], Any]] = {
    "most suspect": lambda row: -row.suspicion,
    "task": lambda row: row.task or "",
    "job": lambda row: row.job or "",
    "model": lambda row: row.model or "",
    "verdict": lambda row: (row.bucket, row.verdict.recorded),
    "duration": lambda row: -(row.seconds or 0),
    "time lost": lambda row: -(row.harness_loss_seconds or 0),
    "newest": lambda row: -(row.started_at or 0),
    "review state": lambda row: (row.reviewed, -len(row.notes)),
}
_FIELDS: dict[str, Callable[[Row], Iterable[str | None]]] = {
    "verdict": lambda row: (row.bucket, "ERR" if row.verdict.recorded == "ERR" else None),
    "recorded": lambda row: (row.verdict.recorded,),
    "rule": lambda row: (finding.rule for finding in row.standing),
    "tag": lambda row: row.tags,
    "task": lambda row: (row.task,),
    "job": lambda row: (row.job,),
    "model": lambda row: (row.model,),
    "trial": lambda row: (row.trial, row.verdict.exception),
}


def matches(row: Row, query: str) -> bool:
    for term in query.lower().split():
        negated = term.startswith("-")
        if _matches_term(row, term.lstrip("-")) == negated:
            return False
    return True


def _matches_term(row: Row, term: str) -> bool:
    name, colon, wanted = term.partition(":")
    if name == "is":
        return any(state.startswith(wanted) for state in _states(row))
    if colon and name in _FIELDS:
        return _holds(row, name, wanted)
    return any(_holds(row, each, term) for each in _FIELDS)


def _holds(row: Row, field: str, wanted: str) -> bool:
    return any(wanted in value.lower() for value in _FIELDS[field](row) if value)


def _states(row: Row) -> list[str]:
    states = ["reviewed" if row.reviewed else "unreviewed", row.bucket.lower()]
    if row.error:
        states.append("broken")
    return states


def arranged(rows: Iterable[Row], query: str, sort: str) -> list[Row]:
    if query.strip():
        rows = [row for row in rows if matches(row, query)]
    return sorted(rows, key=lambda row: (SORTS[sort](row), row.path))


def next_to_review(rows: Iterable[Row], besides: str = "") -> Row | None:
    waiting = [row for row in rows if row.path != besides and _awaits_review(row)]
    return max(waiting, key=lambda row: row.suspicion, default=None)


def _awaits_review(row: Row) -> bool:
    cannot_be_opened = row.error and not row.title
    return not (row.reviewed or row.running or cannot_be_opened)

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
    "verdict": lambda row: (row.bucket, row.verdict["recorded"]),
    "duration": lambda row: -(row.seconds or 0),
    "time lost": lambda row: -(row.harness_loss_seconds or 0),
    "newest": lambda row: -(row.started_at or 0),
    "review state": lambda row: (row.reviewed, -len(row.notes)),
}
_FIELDS: dict[str, Callable[[Row], Iterable[str | None]]] = {
    "verdict": lambda row: (row.bucket, "ERR" if row.verdict["recorded"] == "ERR" else None),
    "recorded": lambda row: (row.verdict["recorded"],),
    "rule": lambda row: (finding["rule"] for finding in row.standing),
    "tag": lambda row: row.tags,
    "task": lambda row: (row.task,),
    "job": lambda row: (row.job,),
    "model": lambda row: (row.model,),
    "trial": lambda row: (row.trial, row.verdict["exception"]),
    "is": lambda row: ("reviewed" if row.reviewed else "unreviewed", row.bucket, "broken" if row.error else None),
}


def matches(row: Row, query: str) -> bool:
    return all(_matches_term(row, term.lstrip("-")) != term.startswith("-") for term in query.lower().split())


def _matches_term(row: Row, term: str) -> bool:
    name, _, wanted = term.partition(":")
    if name == "is":
        return any(value.lower().startswith(wanted) for value in _FIELDS[name](row) if value)
    if name in _FIELDS and ":" in term:
        return any(wanted in value.lower() for value in _FIELDS[name](row) if value)
    return any(
        term in value.lower() for each, field in _FIELDS.items() if each != "is" for value in field(row) if value
    )


def arranged(rows: Iterable[Row], query: str, sort: str) -> list[Row]:
    kept = [row for row in rows if matches(row, query)] if query.strip() else rows
    return sorted(kept, key=lambda row: (SORTS[sort](row), row.path))


def next_to_review(rows: Iterable[Row], besides: str = "") -> Row | None:
    waiting = [row for row in rows if not (row.reviewed or row.running or row.path == besides)]
    return max((row for row in waiting if not row.error or row.title), key=lambda row: row.suspicion, default=None)

"""Sorting the board, and the review queue."""

from collections.abc import Callable, Iterable
from typing import Any

from review.jobs.row import Row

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


def in_order(rows: Iterable[Row], sort: str = "most suspect") -> list[Row]:
    return sorted(rows, key=lambda row: (SORTS[sort](row), row.path))


def next_to_review(rows: Iterable[Row], besides: str = "") -> Row | None:
    waiting = [row for row in rows if row.path != besides and _awaits_review(row)]
    return max(waiting, key=lambda row: row.suspicion, default=None)


def _awaits_review(row: Row) -> bool:
    cannot_be_opened = row.error and not row.title
    return not (row.reviewed or row.running or cannot_be_opened)

"""Trials that are in a folder more than once."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from review.jobs.row import Row, grouped


def without_copies(rows: Iterable[Row]) -> list[Row]:
    """Each trial once, in the same order, with the paths of its copies."""
    rows = list(rows)
    finished = {row.transcript_digest: row for row in rows if row.transcript_digest and _result_id(row)}
    same = grouped(rows, lambda row: _identity(row, finished))
    if len(same) == len(rows):
        return rows
    job_sizes = Counter(row.job_folder for row in rows)
    kept = {}
    for members in same.values():
        original, *copies = sorted(members, key=lambda row: _likeliest_first(row, job_sizes))
        kept[original.path] = replace(original, copies=tuple(row.path for row in copies)) if copies else original
    return [kept[row.path] for row in rows if row.path in kept]


def _result_id(row: Row) -> str:
    return row.scoring.result_id if row.scoring else ""


def _identity(row: Row, finished: dict[str, Row]) -> object:
    """A running trial with a finished one's transcript is its regrade, and no copy."""
    if _result_id(row):
        return _result_id(row), row.task
    if row.scoring or not row.transcript_digest:
        return row.path
    if row.transcript_digest in finished and not row.running:
        return _identity(finished[row.transcript_digest], finished)
    return row.transcript_digest


def _likeliest_first(row: Row, job_sizes: Counter[str]) -> tuple[bool, bool, bool, int, int, str]:
    """The whole one, in the job that ran it or else in the largest."""
    is_at_home = os.path.basename(row.config.get("trials_dir", "")) == os.path.basename(row.job_folder)
    return not row.scoring, bool(row.error), not is_at_home, -job_sizes[row.job_folder], len(row.path), row.path

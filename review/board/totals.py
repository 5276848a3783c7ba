"""Totals for each job, and the task-by-job grid."""

import os
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from parsers.model import Usage
from review.board.row import Bucket, Row

NO_JOB = "(no job)"


class Totals(NamedTuple):
    job: str
    trials: int
    recorded_passes: int
    buckets: Counter[Bucket]
    with_transcript: int
    delegated: int
    harness_loss: float
    tokens: int
    cost: float
    reviewed: int

    @property
    def sentence(self) -> str:
        words = f"{self.recorded_passes} of {self.trials} passed as recorded"
        words += f", {self.buckets['PASS']} of {self.trials} corrected"
        if self.buckets["UNKNOWN"]:
            words += f", {self.buckets['UNKNOWN']} unscored"
        if self.buckets["RUNNING"]:
            words += f", {self.buckets['RUNNING']} running"
        return words


def totals_of(rows: list[Row], job: str = "all") -> Totals:
    usage = Usage.total(row.usage for row in rows if row.usage)
    return Totals(
        job=job,
        trials=len(rows),
        recorded_passes=sum(row.verdict.recorded == "PASS" for row in rows),
        buckets=Counter(row.bucket for row in rows),
        with_transcript=sum(row.delegated is not None for row in rows),
        delegated=sum(bool(row.delegated) for row in rows),
        harness_loss=sum(row.harness_loss_seconds or 0 for row in rows),
        tokens=usage.input + usage.output,
        cost=usage.cost,
        reviewed=sum(row.reviewed for row in rows),
    )


def by_job(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """Jobs in name order. Two jobs with one name are told apart by the folders above them."""
    folders: dict[str, list[Row]] = {}
    for row in rows:
        folders.setdefault(os.path.dirname(row.path) if row.job else "", []).append(row)
    names = Counter(map(os.path.basename, folders))
    top = os.path.commonpath([folder for folder in folders if folder] or ["."])
    jobs = {}
    for folder, members in folders.items():
        name = os.path.basename(folder)
        if names[name] > 1:
            name = os.path.relpath(folder, top)
        jobs[name or NO_JOB] = members
    return dict(sorted(jobs.items()))


def grid_of(rows: Iterable[Row]) -> tuple[list[str], dict[str, dict[str, list[Row]]]]:
    """The jobs, and for each task the trials of it in each job."""
    jobs = by_job(rows)
    tasks: dict[str, dict[str, list[Row]]] = {}
    for job, members in jobs.items():
        for row in members:
            tasks.setdefault(row.task or row.trial, {}).setdefault(job, []).append(row)
    return list(jobs), dict(sorted(tasks.items()))

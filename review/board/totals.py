"""Totals for each job, and the task-by-job grid."""

import os
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from review.board.row import Row

NO_JOB = "(no job)"


class Totals(NamedTuple):
    job: str
    trials: int
    recorded_passes: int
    buckets: Counter[str]
    with_transcript: int
    delegated: int
    harness_loss: float
    tokens: int
    cost: float
    reviewed: int

    @property
    def sentence(self) -> str:
        apart = [f"{self.buckets[name]} {name.lower()}" for name in ("UNKNOWN", "RUNNING") if self.buckets[name]]
        return (
            f"{self.recorded_passes} of {self.trials} passed as recorded, {self.buckets['PASS']} of {self.trials}"
            f" corrected{''.join(f', {each}' for each in apart)}"
        )


def totals_of(rows: list[Row], job: str = "all") -> Totals:
    return Totals(
        job=job,
        trials=len(rows),
        recorded_passes=sum(row.verdict["recorded"] == "PASS" for row in rows),
        buckets=Counter(row.bucket for row in rows),
        with_transcript=sum(row.delegated is not None for row in rows),
        delegated=sum(bool(row.delegated) for row in rows),
        harness_loss=sum(row.harness_loss_seconds or 0 for row in rows),
        tokens=sum(row.usage.get("input", 0) + row.usage.get("output", 0) for row in rows),
        cost=sum(row.usage.get("cost", 0) for row in rows),
        reviewed=sum(row.reviewed for row in rows),
    )


def by_job(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """Jobs in name order. Two jobs with one name are told apart by the folders above them."""
    folders: dict[str, list[Row]] = {}
    for row in rows:
        folders.setdefault(os.path.dirname(row.path) if row.job else "", []).append(row)
    names = Counter(map(os.path.basename, folders))
    top = os.path.commonpath([folder for folder in folders if folder] or ["."])

    def name(folder: str) -> str:
        return (
            os.path.relpath(folder, top) if names[os.path.basename(folder)] > 1 else os.path.basename(folder) or NO_JOB
        )

    return dict(sorted(((name(folder), members) for folder, members in folders.items()), key=lambda job: job[0]))


def grid_of(rows: Iterable[Row]) -> tuple[list[str], dict[str, dict[str, list[Row]]]]:
    """The jobs, and for each task the trials of it in each job."""
    jobs = by_job(rows)
    tasks: dict[str, dict[str, list[Row]]] = {}
    for job, members in jobs.items():
        for row in members:
            tasks.setdefault(row.task or row.trial, {}).setdefault(job, []).append(row)
    return list(jobs), dict(sorted(tasks.items()))

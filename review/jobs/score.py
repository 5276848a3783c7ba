"""Our score for some trials, with its interval and what it leaves open."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from review.jobs.row import Bucket, Row
from review.jobs.statistics import Interval, effective_trials, pass_at, wilson
from review.jobs.tasks import by_task

_USUAL_KS = (1, 2, 3, 4, 5, 10)


class Score(NamedTuple):
    buckets: Counter[Bucket]
    errors: Counter[Bucket]
    """What the trials that were recorded as ERR really are."""
    partial: int
    """How many failed with a partial reward."""
    tasks: int
    mean: float | None
    """Over the trials that have ended, an unscored one as 0. None where none has."""
    interval: Interval | None
    at_best: float | None
    """If every unscored trial had passed."""
    pass_at: dict[int, float]

    @property
    def trials(self) -> int:
        """Those that have ended."""
        return self.buckets.total() - self.buckets["RUNNING"]

    @property
    def passed(self) -> int:
        return self.buckets["PASS"]

    @property
    def unscored(self) -> int:
        return self.buckets["UNKNOWN"]


def score_of(rows: Sequence[Row]) -> Score:
    ended = [row for row in rows if not row.running]
    tasks = list(by_task(ended).values())
    buckets = Counter(row.bucket for row in rows)
    errors = Counter(row.bucket for row in ended if row.verdict.recorded == "ERR")
    if not ended:
        return Score(buckets, errors, 0, 0, None, None, None, {})
    credits = [[row.credit for row in task] for task in tasks]
    mean = sum(map(sum, credits)) / len(ended)
    return Score(
        buckets=buckets,
        errors=errors,
        partial=sum(0 < credit < 1 for task in credits for credit in task),
        tasks=len(tasks),
        mean=mean,
        interval=wilson(mean, effective_trials(credits)),
        at_best=mean + buckets["UNKNOWN"] / len(ended),
        pass_at=_passes_at(tasks),
    )


def _passes_at(tasks: list[list[Row]]) -> dict[int, float]:
    """Up to the fewest trials that any task has."""
    fewest = min(map(len, tasks))
    if fewest < 2:
        return {}
    counts = [(len(task), sum(row.bucket == "PASS" for row in task)) for task in tasks]
    ks = sorted({fewest, *(k for k in _USUAL_KS if k < fewest)})
    return {k: fmean(pass_at(k, trials, passes) for trials, passes in counts) for k in ks}

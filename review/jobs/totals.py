"""What some trials used up: time, tokens and money."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from review.jobs.row import Row


class Sum(NamedTuple):
    total: float
    among: int
    """How many trials record it."""

    @property
    def each(self) -> float | None:
        return self.total / self.among if self.among else None


class Totals(NamedTuple):
    trials: int
    seconds: Sum
    harness_loss: Sum
    delegated: Sum
    tokens_in: Sum
    tokens_out: Sum
    cost: Sum
    reviewed: int
    cached_share: float | None
    """Of the input of the trials that record a cache."""


def totals_of(rows: Sequence[Row]) -> Totals:
    """A count of 0 tokens or dollars is one that was not recorded."""
    usages = [row.usage for row in rows if row.usage]
    return Totals(
        trials=len(rows),
        seconds=sum_of(row.seconds for row in rows),
        harness_loss=sum_of(row.harness_loss_seconds for row in rows),
        delegated=sum_of(row.delegated for row in rows),
        tokens_in=sum_of(usage.input or None for usage in usages),
        tokens_out=sum_of(usage.output or None for usage in usages),
        cost=sum_of(usage.cost or None for usage in usages),
        reviewed=sum(row.reviewed for row in rows),
        cached_share=_cached_share(rows),
    )


def _cached_share(rows: Sequence[Row]) -> float | None:
    counts = [(row.cached_tokens, row.usage.input) for row in rows if row.cached_tokens and row.usage]
    cached, whole = sum(part for part, _ in counts), sum(each for _, each in counts)
    return cached / whole if 0 < cached <= whole else None


def sum_of(values: Iterable[float | None]) -> Sum:
    known = [value for value in values if value is not None]
    return Sum(sum(known), len(known))

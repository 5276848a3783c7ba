"""The true verdict beside the recorded one, with its basis and reasons."""

from typing import Literal, NamedTuple

from parsers.model import Result
from review.evidence.harbor_exceptions import reward_counts
from review.finding import Party
from review.store.notes import Actual

Recorded = Literal["PASS", "FAIL", "ERR", "NONE"]
Basis = Literal["reward", "tests", "measured", "inferred", "reviewer", "none"]


class Verdict(NamedTuple):
    recorded: Recorded
    actual: Actual
    basis: Basis
    reward: float | None = None
    exception: str = ""
    reasons: tuple[str, ...] = ()
    margin: str = ""
    near_miss: bool = False
    too_slow: bool = False
    """It failed, or is taken to fail, a test of its speed."""
    hung_test: str = ""
    attribution: Party | Literal[""] = ""
    attribution_reason: str = ""
    failures: tuple[str, ...] = ()
    """Those of the reasons that each tell of one failing test."""

    @property
    def summary(self) -> str:
        if self.recorded == self.actual:
            return f"{self.actual} (reviewer)" if self.basis == "reviewer" else self.actual
        if self.basis == "none":
            return f"{self.recorded} → {self.actual}"
        return f"{self.recorded} → {self.actual} ({self.basis})"

    def because(self, *reasons: str) -> "Verdict":
        return self._replace(reasons=(*self.reasons, *reasons))


def scored(reward: float) -> Literal["PASS", "FAIL"]:
    return "PASS" if reward >= 1 else "FAIL"


def verdict_by_result(result: Result | None) -> Verdict:
    """As much as `result.json` alone decides."""
    if result is None:
        return Verdict("NONE", "UNKNOWN", "none")
    if result.reward is not None and reward_counts(result):
        return Verdict(_recorded(result), scored(result.reward), "reward", result.reward, result.exception)
    return Verdict(_recorded(result), "UNKNOWN", "none", result.reward, result.exception)


def _recorded(result: Result) -> Recorded:
    if result.exception:
        return "ERR"
    if result.reward is None:
        return "NONE"
    return scored(result.reward)


def overruled(verdict: Verdict, ruling: Actual) -> Verdict:
    reason = f"The reviewer set the verdict to {ruling}; by the files it is {verdict.actual}."
    return verdict._replace(actual=ruling, basis="reviewer", reasons=(reason, *verdict.reasons))

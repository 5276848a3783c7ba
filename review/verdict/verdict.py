"""The true verdict beside the recorded one, with its basis and reasons."""

from typing import Literal, NamedTuple, TypeVar

from parsers.files.text import one_line
from parsers.model import Result, Rewards, Verifier
from review.finding import Party
from review.store.notes import Actual
from review.store.settings import Settings
from review.text.english import listed

Recorded = Literal["PASS", "FAIL", "ERR", "NONE"]
Basis = Literal["reward", "tests", "measured", "inferred", "reviewer", "none"]
_Rewarded = TypeVar("_Rewarded", Result, Verifier)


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


def scored(reward: float, pass_mark: float) -> Literal["PASS", "FAIL"]:
    return "PASS" if reward >= pass_mark else "FAIL"


def verdict_by_result(result: Result | None) -> Verdict:
    if result is None:
        return Verdict("NONE", "UNKNOWN", "none")
    if rewards_disagree(result):
        return Verdict("ERR" if result.is_an_error else "NONE", "UNKNOWN", "none", None, result.exception)
    if result.reward is not None and result.reward_counts:
        actual = scored(result.reward, result.pass_mark)
        return Verdict(_recorded(result), actual, "reward", result.reward, result.exception)
    return Verdict(_recorded(result), "UNKNOWN", "none", result.reward, result.exception)


def counting(source: _Rewarded, settings: Settings) -> _Rewarded:
    """With the settings' pass mark and, if it has the reward that they name, with that as the one that counts."""
    source = source._replace(pass_mark=settings.pass_mark)
    rewards, name = dict(source.rewards), settings.reward
    return source._replace(reward=rewards[name], counted=name) if name in rewards else source


def rewards_disagree(source: Result | Verifier) -> bool:
    """Some pass and some fail, and none is named as the one that counts."""
    if source.counted or "reward" in dict(source.rewards):
        return False
    return len({scored(value, source.pass_mark) for _, value in source.rewards}) > 1


def rewards_in_words(rewards: Rewards) -> str:
    return listed([f"{one_line(name, 40)} {value:g}" for name, value in rewards])


def _recorded(result: Result) -> Recorded:
    if result.is_an_error:
        return "ERR"
    if result.reward is None:
        return "NONE"
    return scored(result.reward, result.pass_mark)


def overruled(verdict: Verdict, ruling: Actual) -> Verdict:
    reason = f"The reviewer set the verdict to {ruling}; by the files it is {verdict.actual}."
    return verdict._replace(actual=ruling, basis="reviewer", reasons=(reason, *verdict.reasons))


def untested(verdict: Verdict, by_reviewer: bool) -> Verdict:
    """For a loss that was never fairly tested, whatever the verifier went on to record."""
    if verdict.actual == "UNKNOWN":
        return verdict
    reason = "The work was never fairly tested, so that decides nothing."
    basis: Basis = "reviewer" if by_reviewer else "none"
    return verdict._replace(actual="UNKNOWN", basis=basis, margin="", near_miss=False, too_slow=False).because(reason)

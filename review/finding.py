"""What a rule reports."""

from typing import Literal, NamedTuple

from parsers.model import Call, Duration

Severity = Literal["high", "medium", "info"]
SEVERITIES: tuple[Severity, ...] = ("high", "medium", "info")
MINUTES = 120.0
"""A finding that cost this many seconds "cost minutes"."""


class Finding(NamedTuple):
    rule: str
    severity: Severity
    title: str
    """A few lower-case words that can stand in a heading."""
    message: str
    calls: tuple[Call, ...] = ()
    files: tuple[str, ...] = ()
    cost: Duration = Duration()
    quote: str = ""
    """The agent's or the harness's own words."""
    background: int = 0
    """How many of its first calls only set the scene."""
    state: str = ""
    """`confirmed` or `dismissed`, once a reviewer has said."""

    @property
    def numbers(self) -> list[str]:
        return [call.n for call in self.calls]

    @property
    def flagged(self) -> tuple[Call, ...]:
        """The calls that show the problem, without those that are cited only as its background."""
        return self.calls[self.background :] or self.calls

    @property
    def anchors(self) -> list[str]:
        """The call ids that a reviewer's mark on it may be saved under."""
        return [call.id for call in self.calls] or [""]


class Unchecked(NamedTuple):
    """A rule could not tell, which is not the same as finding nothing."""

    reason: str


def by_cost(seconds: float | None) -> Severity:
    return "high" if (seconds or 0) >= MINUTES else "medium"

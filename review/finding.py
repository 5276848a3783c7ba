"""What a rule reports: a finding, or that it could not tell."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from parsers.model import Call, Duration, Trial

Severity = Literal["high", "medium", "info"]
Party = Literal["model", "harness", "provider", "task", "infrastructure"]
Section = Literal["trajectory", "sql", "verifier"]
SEVERITIES: tuple[Severity, ...] = ("high", "medium", "info")
MINUTES = 120.0
"""A finding that cost this many seconds "cost minutes"."""


class Blame(NamedTuple):
    party: Party
    reason: str
    """A lower-case clause, such as "the run ended on the provider's error"."""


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

    # What it means for the conclusion, for as long as it is not dismissed.
    blame: Blame | None = None
    """The trial's attribution. The most severe finding that has one decides."""
    headline: str = ""
    """The post-mortem's whole title. The most severe finding that has one decides."""
    is_culprit: bool = False
    """It names the bug itself, so the title names it in place of other findings."""
    casts_doubt: bool = False
    """It makes a pass doubtful."""
    supersedes: tuple[str, ...] = ()
    """The rules whose findings are only its consequences, and so stay out of the title."""
    plural: str = ""
    """Where the title should count its rule's findings, what to call them."""

    # How it is shown.
    section: Section = "trajectory"
    """Where its evidence is. The post-mortem tells a finding on the SQL beside the SQL."""
    quote_is_code: bool = False
    command: str = ""
    """A command to show beside it where its call is not in view."""

    shows: str = ""
    """The kind of cause that it is the evidence for. Dismissing it rules that kind out."""
    step: int | None = None
    """Where its evidence is in the session's `walk()`, if that is not a call."""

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
    warning: str = ""
    """What to tell the reviewer, where the fault is the rule's."""


class NotApplicable:
    """The trial has nothing of the kind that a rule looks at, so its silence is not worth telling."""


def doubt_words(title: str, message: str) -> str:
    return f"A doubtful pass, after {title}. {message}"


def by_cost(seconds: float | None) -> Severity:
    return "high" if (seconds or 0) >= MINUTES else "medium"


Results = Iterator[Finding | Unchecked | NotApplicable]

NO_TRANSCRIPT = Unchecked("no transcript was read")
STILL_RUNNING = Unchecked("the trial is still running")


def not_over(trial: Trial) -> Unchecked | None:
    """Why the agent's closing words can't be judged yet, if they can't."""
    if trial.session is None:
        return NO_TRANSCRIPT
    return STILL_RUNNING if trial.running and trial.session.ending.kind != "answer" else None

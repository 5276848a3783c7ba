"""A story of where the time went, and the measures that all of them use."""

from typing import NamedTuple

from parsers.model import Call, Duration
from review.causes.loss import Loss
from review.evidence.budget import Budget, PartName
from review.evidence.idle import unrecorded_end
from review.finding import Party
from review.text.times import length

TOLD_ALONE = 0.4
"""One wait that took this share of the time is the story by itself."""
WORTH_TELLING = 0.2


class Story(NamedTuple):
    title: str
    words: str
    calls: list[Call | None]
    parties: tuple[Party, ...]
    reason: str


def spent_on(budget: Budget, name: PartName) -> Duration:
    return next((part.duration for part in budget.parts if part.name == name), Duration(0.0, "measured"))


def seconds(duration: Duration) -> float:
    return duration.known or 0


def unrecorded(loss: Loss, budget: Budget) -> float:
    """The time after the transcript's last stamp, less any that is estimated to be its last response's or call's."""
    return min(unrecorded_end(loss.trial), seconds(spent_on(budget, "agent")))


def whole(loss: Loss) -> str:
    """The time that the agent had: its limit, unless it had several steps or outlived it by far."""
    limit, phase = loss.trial.task.agent_limit, loss.budget.agent_phase if loss.budget else 0
    if limit and (not phase or abs(phase - limit) < 0.1 * limit):
        return length(limit)
    return length(phase) if phase else "time"

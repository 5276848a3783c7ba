"""Whether a run was stopped by its limit of turns or of cost."""

from typing import NamedTuple

from parsers.model import Allowance, Trial
from review.evidence.ending import has_answered


class UsedUp(NamedTuple):
    allowance: Allowance
    source: str
    """The file that shows it."""


def allowance_used_up(trial: Trial) -> UsedUp | None:
    """By the agent's own last words, or else by its configured limits."""
    if trial.exit.used_up:
        return UsedUp(trial.exit.used_up, trial.exit.error_source)
    session, task = trial.session, trial.task
    if session is None or has_answered(trial):
        return None
    if task.turn_limit and session.responses >= task.turn_limit:
        return UsedUp("turns", "config.json")
    if task.cost_limit and trial.usage.cost >= task.cost_limit:
        return UsedUp("cost", "config.json")
    return None

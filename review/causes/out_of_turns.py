"""The agent was still working at its limit of turns or cost."""

from review.case import Case
from review.cause import Cause, Kind, Told
from review.causes.phrases import (
    numbers,
    printed,
    sentence,
    spaced,
    what_was_left,
    when,
)
from review.finding import Finding
from review.text.english import counted

KIND: Kind = "out-of-turns"


def find(case: Case, culprit: Finding | None) -> Cause | None:
    trial = case.trial
    if not (used := case.termination.used_up):
        return None
    if used.allowance == "cost":
        title = "ran out of budget"
        limit = f"of ${trial.task.cost_limit:.2f}" if trial.task.cost_limit else "of cost"
    else:
        title = "ran out of turns"
        limit = f"of {counted(trial.task.turn_limit, 'turn')}" if trial.task.turn_limit else "of turns"
    stopped = spaced("it was stopped", when(case), "at its limit", limit)
    summary = sentence(title.capitalize(), stopped, printed(case) if trial.exit.used_up else "", what_was_left(case))
    reason = "it had not finished within the limit that the harness set"
    told: tuple[Told, ...] = ("what-was-left", "printed") if trial.exit.used_up else ("what-was-left",)
    files = (used.source,) if used.source else case.trial.transcript_names
    return Cause(KIND, title, summary, numbers([case.timeline.last_call]), files, ("model",), reason, told=told)

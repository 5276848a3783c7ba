"""The agent was still working at its limit of turns or cost."""

from review.cause import Cause, Kind
from review.causes.loss import Loss, numbers, sentence, spaced
from review.evidence.allowance import allowance_used_up
from review.text.english import counted
from review.text.quoting import quote

KIND: Kind = "out-of-turns"


def find(loss: Loss) -> Cause | None:
    trial = loss.trial
    if not (used := allowance_used_up(trial)):
        return None
    if used.allowance == "cost":
        title = "ran out of budget"
        limit = f"of ${trial.task.cost_limit:.2f}" if trial.task.cost_limit else "of cost"
    else:
        title = "ran out of turns"
        limit = f"of {counted(trial.task.turn_limit, 'turn')}" if trial.task.turn_limit else "of turns"
    stopped = spaced("it was stopped", loss.when(), "at its limit", limit)
    printed = f"it printed {quote(trial.exit.error)}" if trial.exit.used_up else ""
    summary = sentence(title.capitalize(), stopped, printed, loss.what_was_left())
    reason = "it had not finished within the limit that the harness set"
    files = (used.source,) if used.source else loss.facts.transcript
    return Cause(KIND, title, summary, numbers([loss.last_call]), files, ("model",), reason)

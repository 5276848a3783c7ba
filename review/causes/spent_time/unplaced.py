"""Neither the model nor its calls can be shown to have taken most of the time."""

from collections import Counter

from parsers.model import Call
from review.causes.loss import Loss
from review.causes.spent_time.story import TOLD_ALONE, WORTH_TELLING, Story, seconds, spent_on, unrecorded, whole
from review.evidence.budget import Budget, PartName
from review.evidence.ending import calls_in_time, running_at_the_end, tokens_not_in_transcript
from review.finding import Party
from review.text.english import listed
from review.text.quoting import code
from review.text.times import length

_ANYONES: tuple[Party, ...] = ("model", "provider", "harness")
_LABELS: dict[PartName, str] = {"model": "the model", "tools": "commands", "subagents": "subagents"}
_LITTLE = 0.1
_WORTH_OPENING = 0.05
_MANY_CALLS = 10


def untold(loss: Loss) -> Story:
    why = "the transcript doesn't show" if loss.trial.session else "there is no transcript to show"
    words = f"the agent used all of its {whole(loss)}, and {why} on what"
    return Story("", words, [], _ANYONES, f"{why} where the time went")


def of_an_unrecorded_end(loss: Loss, budget: Budget) -> Story | None:
    gap, calls = unrecorded(loss, budget), calls_in_time(loss.trial)
    largest_part = max(seconds(spent_on(budget, name)) for name in _LABELS)
    if not calls or gap < max(largest_part, WORTH_TELLING * budget.agent_phase):
        return None
    words = f"the transcript has nothing for the last {length(gap)} of {whole(loss)}, after call {calls[-1].n}"
    if tokens_not_in_transcript(loss.trial):
        words += ", though the result counts more tokens than it holds"
    return Story("", words, [calls[-1]], _ANYONES, "the steps that took the time are not recorded")


def of_one_tool(loss: Loss, budget: Budget) -> Story | None:
    """Many calls of a tool other than the shell, whose time can't be told from that of their responses."""
    others = [call for call in calls_in_time(loss.trial) if call.kind != "shell"]
    if not others:
        return None
    [(tool, count)] = Counter(call.tool for call in others).most_common(1)
    calls = [call for call in others if call.tool == tool]
    # The calls of one response share their end.
    took = sum({call.ended_at: _with_its_response(call) for call in calls}.values())
    if count < _MANY_CALLS or took < TOLD_ALONE * budget.agent_phase:
        return None
    words = (
        f"about {length(took)} of {whole(loss)} went to {count} {code(tool)} calls, from call {calls[0].n} to"
        f" call {calls[-1].n}, and the responses that made them"
    )
    reason = "the time went to calls that it chose to make, one after another"
    return Story(" on many small calls", words, [calls[0], calls[-1]], ("model",), reason)


def _with_its_response(call: Call) -> float:
    """An upper bound on a call's time includes its response."""
    if call.duration.timing == "at-most":
        return call.duration.seconds or 0
    return seconds(call.duration) + seconds(call.response)


def of_a_mix(loss: Loss, budget: Budget) -> Story | None:
    spent = {label: seconds(spent_on(budget, name)) for name, label in _LABELS.items()}
    shares = [f"about {length(took)} to {label}" for label, took in spent.items() if took >= 1]
    if not shares:
        return None
    words = f"of {whole(loss)}, {listed(shares).replace(' to ', ' went to ', 1)}"
    unsplit = seconds(spent_on(budget, "agent"))
    if unsplit >= 1:
        words += f", and {length(unsplit)} can't be placed"
    calls = [*_may_have_been_long(loss, budget)[:2], running_at_the_end(loss.context)]
    if unsplit < _LITTLE * budget.agent_phase:
        return Story("", words, calls, ("model",), "the time went to its own responses and commands, about evenly")
    return Story("", words, calls, _ANYONES, "too much of the time can't be placed")


def _may_have_been_long(loss: Loss, budget: Budget) -> list[Call]:
    """The longest first, by a bound where there is nothing better."""
    least = _WORTH_OPENING * budget.agent_phase
    calls = [call for call in calls_in_time(loss.trial) if not call.waits_for and (call.duration.seconds or 0) >= least]
    return sorted(calls, key=lambda call: -(call.duration.seconds or 0))

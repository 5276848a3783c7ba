"""The time went to commands or subagents."""

from parsers.model import Call, Duration
from review.causes.loss import Loss, call_words
from review.causes.spent_time.story import TOLD_ALONE, Story, seconds, spent_on, whole
from review.evidence.budget import Budget
from review.evidence.ending import calls_in_time, running_at_the_end
from review.text.english import counted
from review.text.times import about


def longest_calls(loss: Loss, delegating: bool) -> list[Call]:
    calls = [call for call in calls_in_time(loss.trial) if not call.waits_for and seconds(_took(loss, call)) >= 1]
    wanted = [call for call in calls if (call.kind == "delegate") == delegating]
    return sorted(wanted, key=lambda call: -seconds(_took(loss, call)))


def _took(loss: Loss, call: Call) -> Duration:
    """A background job of unknown length counts for as long as the agent kept polling it."""
    polls = loss.context.polls.get(call.n)
    if call.duration.known is None and polls and call.started_at and polls[-1].ended_at:
        return Duration(polls[-1].ended_at - call.started_at, "estimated")
    return call.duration


def of_failed_subagents(loss: Loss, budget: Budget) -> Story:
    calls = [
        call
        for call in longest_calls(loss, delegating=True)
        if any(child.status == "failed" for child in call.children)
    ]
    failed = [child for child in loss.trial.children if child.status == "failed"]
    words = f"{about(budget.failed_children)} of {whole(loss)} went to {counted(len(failed), 'subagent')} that failed"
    if calls:
        words += f", the longest in call {calls[0].n}" if len(failed) > 1 else f", in call {calls[0].n}"
    reason = f"{about(budget.failed_children)} of the agent's time was lost to failed subagents"
    return Story(" after failed subagents", words, [*calls], ("harness",), reason)


def of_calls(loss: Loss, budget: Budget, delegating: bool) -> Story:
    name = "subagents" if delegating else "commands"
    calls = longest_calls(loss, delegating)
    running = running_at_the_end(loss.context)
    spent = spent_on(budget, "subagents" if delegating else "tools")
    title, words = f" on {name}", f"they took {about(spent)} of {whole(loss)}"
    longest = _took(loss, calls[0]) if calls else Duration()
    if seconds(longest) >= TOLD_ALONE * budget.agent_phase:
        title = f" on one {name.removesuffix('s')}"
        words = f"{about(longest)} of {whole(loss)} went to {call_words(calls[0])}"
    elif calls:
        words += f", the longest {about(longest)} in {call_words(calls[0])}"
    if calls and running is calls[0]:
        words += ", which was still running"
    elif running:
        words += f", and call {running.n} was still running"
    reason = f"most of the time went to {name} that it chose to run and wait for"
    return Story(title, words, [*calls[:2], running, *calls[2:3]], ("model",), reason)

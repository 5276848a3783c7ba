"""The agent was still working at its time limit."""

from parsers.model import Session
from review.cause import Cause, Detail, Kind
from review.causes.loss import Loss, numbers, sentence
from review.causes.spent_time.on_calls import of_calls, of_failed_subagents
from review.causes.spent_time.on_model import of_one_request, of_responses, unanswered
from review.causes.spent_time.story import TOLD_ALONE, WORTH_TELLING, Story, seconds, spent_on
from review.causes.spent_time.unplaced import of_a_mix, of_an_unrecorded_end, of_one_tool, untold
from review.evidence.budget import Budget, PartName
from review.evidence.ending import has_answered, timed_out
from review.evidence.idle import hang_of_process

KIND: Kind = "out-of-time"
_DETAILS: dict[PartName, Detail] = {"model": "model", "tools": "commands", "subagents": "subagents"}


def find(loss: Loss) -> Cause | None:
    trial, budget = loss.trial, loss.budget
    if not timed_out(trial) or hang_of_process(trial).seconds is not None:
        return None
    detail: Detail = ""
    story = untold(loss)
    if trial.session and budget and budget.agent_phase:
        detail = _what_took_most(budget)
        story = _story(loss, trial.session, budget, detail) or story
    just_done = "it had only just said that it was done" if has_answered(trial) else ""
    return Cause(
        KIND,
        f"ran out of time{story.title}",
        sentence(f"Ran out of time{story.title}", story.words, just_done, loss.what_was_left()),
        numbers([*story.calls, loss.last_call]),
        (loss.result.exception_source,),
        story.parties,
        story.reason,
        detail,
    )


def _what_took_most(budget: Budget) -> Detail:
    """Nothing where the unsplit time could change the answer. A silence at the end is part of that, and the model's."""
    spent = {name: seconds(spent_on(budget, name)) for name in _DETAILS}
    unsplit = seconds(spent_on(budget, "agent"))
    spent["model"] += min(budget.silence, unsplit)
    first, second, _ = sorted(spent, key=lambda name: -spent[name])
    return _DETAILS[first] if spent[first] - spent[second] > max(unsplit - budget.silence, 0) else ""


def _story(loss: Loss, session: Session, budget: Budget, detail: Detail) -> Story | None:
    if seconds(budget.failed_children) >= WORTH_TELLING * budget.agent_phase:
        return of_failed_subagents(loss, budget)
    if seconds(last_request := unanswered(loss, session)) >= TOLD_ALONE * budget.agent_phase:
        return of_one_request(loss, last_request)
    if detail in ("commands", "subagents"):
        return of_calls(loss, budget, delegating=detail == "subagents")
    if story := of_an_unrecorded_end(loss, budget):
        return story
    if detail == "model":
        return of_responses(loss, session, budget)
    return of_one_tool(loss, budget) or of_a_mix(loss, budget)

"""The agent was still working at its time limit."""

from typing import NamedTuple

from parsers.model import Call, Duration, Session
from review.cause import Cause, Detail, Kind
from review.causes.loss import Loss, call_words, numbers, sentence
from review.evidence.budget import Budget, PartName
from review.evidence.ending import awaited_response, calls_in_time, has_answered, running_at_the_end, timed_out
from review.evidence.idle import hang_of_process, silence_at_the_end
from review.finding import Party
from review.text.english import counted, listed
from review.text.times import about, length

KIND: Kind = "out-of-time"
_DETAILS: dict[PartName, Detail] = {"model": "model", "tools": "commands", "subagents": "subagents"}
_TOLD_ALONE = 0.4
"""One wait that took this share of the time is the story by itself."""
_WORTH_TELLING = 0.2
_LITTLE = 0.1


class _Story(NamedTuple):
    title: str
    words: str
    calls: list[Call | None]
    parties: tuple[Party, ...]
    reason: str


def find(loss: Loss) -> Cause | None:
    trial, budget = loss.trial, loss.budget
    if not timed_out(trial) or hang_of_process(trial).seconds is not None:
        return None
    detail: Detail = ""
    story = _untold(loss)
    if trial.session and budget and budget.agent_phase:
        detail = _what_took_most(budget, _seconds(silence_at_the_end(trial)))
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


def _spent(budget: Budget, name: PartName) -> Duration:
    return next((part.duration for part in budget.parts if part.name == name), Duration(0.0, "measured"))


def _seconds(duration: Duration) -> float:
    return duration.known or 0


def _what_took_most(budget: Budget, silence: float) -> Detail:
    """Nothing where the unsplit time could change the answer. A silence at the end is part of that, and the model's."""
    spent = {name: _seconds(_spent(budget, name)) for name in _DETAILS}
    unsplit = _seconds(_spent(budget, "agent"))
    spent["model"] += min(silence, unsplit)
    first, second, _ = sorted(spent, key=lambda name: -spent[name])
    return _DETAILS[first] if spent[first] - spent[second] > max(unsplit - silence, 0) else ""


def _whole(loss: Loss) -> str:
    """The time that the agent had: its limit, unless it had several steps or outlived it by far."""
    limit, phase = loss.trial.task.agent_limit, loss.budget.agent_phase if loss.budget else 0
    if limit and (not phase or abs(phase - limit) < 0.1 * limit):
        return length(limit)
    return length(phase) if phase else "time"


def _story(loss: Loss, session: Session, budget: Budget, detail: Detail) -> _Story | None:
    if _seconds(budget.failed_children) >= _WORTH_TELLING * budget.agent_phase:
        return _of_failed_subagents(loss, budget)
    if _seconds(_unanswered(loss, session)) >= _TOLD_ALONE * budget.agent_phase:
        return _of_one_request(loss, _unanswered(loss, session))
    if detail == "model":
        return _of_responses(loss, session, budget)
    if detail:
        return _of_calls(loss, budget, "tools" if detail == "commands" else "subagents")
    return _of_a_mix(loss, budget)


def _unanswered(loss: Loss, session: Session) -> Duration:
    """The time of a last request that has no response. It is estimated where only a silence shows it."""
    awaited = awaited_response(session)
    return awaited if awaited.known else silence_at_the_end(loss.trial)


def _untold(loss: Loss) -> _Story:
    why = "the transcript doesn't show" if loss.trial.session else "there is no transcript to show"
    words = f"the agent used all of its {_whole(loss)}, and {why} on what"
    return _Story("", words, [], ("model", "provider", "harness"), f"{why} where the time went")


def _longest_calls(loss: Loss, delegating: bool) -> list[Call]:
    calls = [call for call in calls_in_time(loss.trial) if not call.waits_for and _seconds(_took(loss, call)) >= 1]
    wanted = [call for call in calls if (call.kind == "delegate") == delegating]
    return sorted(wanted, key=lambda call: -_seconds(_took(loss, call)))


def _took(loss: Loss, call: Call) -> Duration:
    """A background job of unknown length counts for as long as the agent kept polling it."""
    polls = loss.context.polls.get(call.n)
    if call.duration.known is None and polls and call.started_at and polls[-1].ended_at:
        return Duration(polls[-1].ended_at - call.started_at, "estimated")
    return call.duration


def _of_failed_subagents(loss: Loss, budget: Budget) -> _Story:
    calls = [call for call in _longest_calls(loss, True) if any(child.status == "failed" for child in call.children)]
    failed = [child for child in loss.trial.children if child.status == "failed"]
    words = f"{about(budget.failed_children)} of {_whole(loss)} went to {counted(len(failed), 'subagent')} that failed"
    if calls:
        words += f", the longest in call {calls[0].n}" if len(failed) > 1 else f", in call {calls[0].n}"
    reason = f"{about(budget.failed_children)} of the agent's time was lost to failed subagents"
    return _Story(" after failed subagents", words, [*calls], ("harness",), reason)


def _of_one_request(loss: Loss, awaited: Duration) -> _Story:
    calls = calls_in_time(loss.trial)
    after = f"after call {calls[-1].n}" if calls else "before any call"
    last = f"the last {length(_seconds(awaited))} of {_whole(loss)}, {after},"
    words = f"{last} went to one request that never finished"
    if awaited.timing == "estimated" and calls and calls[-calls[-1].batch :][0].response.known is None:
        words = (
            f"the last {length(_seconds(awaited))} of {_whole(loss)} went to the response that made call {calls[-1].n}"
            " and, probably, to one more that never finished"
        )
    elif awaited.timing == "estimated":
        words = f"nothing is recorded in {last} which probably went to one request that never finished"
    reason = "the model may have been writing all that time, or the provider may have stalled"
    return _Story(" waiting for the model", words, [*calls[-1:]], ("provider", "model"), reason)


def _of_responses(loss: Loss, session: Session, budget: Budget) -> _Story:
    spent, unanswered = _spent(budget, "model"), _unanswered(loss, session)
    answering = max(_seconds(spent) - _seconds(awaited_response(session)), 0)
    words = f"about {length(answering)} of {_whole(loss)} went to {counted(session.responses, 'response')}"
    slowest = sorted(calls_in_time(loss.trial), key=lambda call: -_seconds(call.response))[:2]
    slow = [call for call in slowest if loss.context.is_slow_response(call)]
    if slow:
        words += f" (the longest {about(slow[0].response)}, before call {slow[0].n})"
    if _seconds(unanswered) >= _WORTH_TELLING * budget.agent_phase:
        probably = "probably " if unanswered.timing == "estimated" else ""
        words += f", and the last {length(_seconds(unanswered))} {probably}to one that never finished"
    long = list(filter(loss.context.is_long, _longest_calls(loss, False)[:1]))
    calls: list[Call | None] = [*slow[:1], *long, *loss.last_changes()[:1], *slowest]
    if not session.usage.output or _seconds(unanswered) > answering:
        reason = "nothing shows whether the model wrote much or the provider was slow"
        return _Story(" on model responses", words, calls, ("model", "provider"), reason)
    rate = session.usage.output / max(answering, 1)
    reason = (
        f"its responses used most of the time, for {counted(session.usage.output, 'token')} at about {rate:.0f} a"
        " second; the files can't tell how much a faster provider would have helped"
    )
    return _Story(" on model responses", words, calls, ("model",), reason)


def _of_calls(loss: Loss, budget: Budget, part: PartName) -> _Story:
    name = _DETAILS[part]
    calls = _longest_calls(loss, delegating=part == "subagents")
    running = running_at_the_end(loss.context)
    title, words = f" on {name}", f"they took {about(_spent(budget, part))} of {_whole(loss)}"
    longest = _took(loss, calls[0]) if calls else Duration()
    if _seconds(longest) >= _TOLD_ALONE * budget.agent_phase:
        title = f" on one {name.removesuffix('s')}"
        words = f"{about(longest)} of {_whole(loss)} went to {call_words(calls[0])}"
    elif calls:
        words += f", the longest {about(longest)} in {call_words(calls[0])}"
    if calls and running is calls[0]:
        words += ", which was still running"
    elif running:
        words += f", and call {running.n} was still running"
    reason = f"most of the time went to {name} that it chose to run and wait for"
    return _Story(title, words, [*calls[:2], running, *calls[2:3]], ("model",), reason)


def _of_a_mix(loss: Loss, budget: Budget) -> _Story | None:
    labels: dict[PartName, str] = {"model": "the model", "tools": "commands", "subagents": "subagents"}
    shares = [
        f"{about(spent)} to {label}" for name, label in labels.items() if _seconds(spent := _spent(budget, name)) >= 1
    ]
    if not shares:
        return None
    words = f"of {_whole(loss)}, {listed(shares).replace(' to ', ' went to ', 1)}"
    unsplit = _seconds(_spent(budget, "agent"))
    if unsplit >= 1:
        words += f", and {length(unsplit)} can't be placed"
    calls = [*_longest_calls(loss, False)[:2], running_at_the_end(loss.context)]
    if unsplit < _LITTLE * budget.agent_phase:
        return _Story("", words, calls, ("model",), "the time went to its own responses and commands, about evenly")
    return _Story("", words, calls, ("model", "provider", "harness"), "too much of the time can't be placed")

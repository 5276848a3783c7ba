"""The agent was still working at its time limit, and the story of where its time went."""

from collections import Counter
from typing import NamedTuple

from parsers.model import Call, Duration, Session, last_batch
from review.case import Case
from review.cause import Cause, Detail
from review.causes.phrases import after_which_call, call_words, last_changes, last_logged, numbers, sentence
from review.facts.budget import Budget, PartName
from review.finding import Finding, Party
from review.prose.messages import gist_of_error
from review.text.english import counted, listed
from review.text.gaps import lacking
from review.text.quoting import code, quote
from review.text.times import about, length

_TOLD_ALONE = 0.4
"""One wait that took this share of the time is the story by itself."""
_WORTH_TELLING = 0.2
_DETAILS: dict[PartName, Detail] = {"model": "model", "tools": "commands", "subagents": "subagents"}
_BRIEF_RESPONSE = 1000
"""In tokens. A response this brief accounts for little of a long silence."""
_STALLED_PACE = 0.2
"""Of the other responses' tokens a second."""
_ANYONES: tuple[Party, ...] = ("model", "provider", "harness")
_LABELS: dict[PartName, str] = {"model": "the model", "tools": "tool calls", "subagents": "subagents"}
_LITTLE = 0.1
_WORTH_OPENING = 0.05
_MANY_CALLS = 10


class _Story(NamedTuple):
    title: str
    words: str
    calls: list[Call | None]
    parties: tuple[Party, ...]
    reason: str


def out_of_time(case: Case, culprit: Finding | None) -> Cause | None:
    trial, budget = case.trial, case.budget
    if not case.termination.timed_out or case.termination.hang.seconds is not None:
        return None
    detail: Detail = ""
    story = _untold(case)
    limit, installing = trial.task.agent_limit, case.result.install_seconds or 0
    if limit and installing >= _TOLD_ALONE * limit:
        words = f"installing the agent took {length(installing)}, and counted against its limit of {length(limit)}"
        parties: tuple[Party, ...] = ("harness", "infrastructure") if installing >= limit else ("harness", "model")
        story = _Story(" being installed", words, [], parties, "much of its time went to its installation")
    elif trial.session and budget and budget.agent_phase:
        detail = _what_took_most(budget)
        story = _story(case, trial.session, budget, detail) or story
    answered_in_time = case.termination.answered and case.termination.idle.seconds is not None
    just_done = "it had only just said that it was done" if answered_in_time else ""
    return Cause(
        "out-of-time",
        f"ran out of time{story.title}",
        sentence(f"Ran out of time{story.title}", story.words, just_done),
        numbers([*story.calls, case.timeline.last_call]),
        (case.termination.source,),
        story.parties,
        story.reason,
        detail,
        told=("exception",) if limit and _whole(case) == length(limit) and not trial.verifier.killed else (),
    )


def _what_took_most(budget: Budget) -> Detail:
    """Nothing where the unsplit time could change the answer. A silence at the end is part of that, and the model's."""
    spent = {name: _seconds(_spent_on(budget, name)) for name in _DETAILS}
    unsplit = _seconds(_spent_on(budget, "agent"))
    spent["model"] += min(budget.silence, unsplit)
    first, second, _ = sorted(spent, key=lambda name: -spent[name])
    return _DETAILS[first] if spent[first] - spent[second] > max(unsplit - budget.silence, 0) else ""


def _story(case: Case, session: Session, budget: Budget, detail: Detail) -> _Story | None:
    if _seconds(budget.failed_children) >= _WORTH_TELLING * budget.agent_phase:
        return _of_failed_subagents(case, budget)
    if story := _of_failed_requests(case, budget):
        return story
    if _seconds(last_request := _unanswered(case)) >= _TOLD_ALONE * budget.agent_phase:
        return _of_one_request(case, last_request)
    if detail in ("commands", "subagents"):
        return _of_calls(case, budget, delegating=detail == "subagents")
    if story := _of_an_unrecorded_end(case, budget):
        return story
    if detail == "model":
        return _of_responses(case, session, budget)
    return _of_one_tool(case, budget) or _of_a_mix(case, budget)


# The time went to commands or subagents.


def _longest_calls(case: Case, delegating: bool) -> list[Call]:
    calls = [call for call in case.timeline.in_time if not call.waits_for and _seconds(_took(case, call)) >= 1]
    wanted = [call for call in calls if (call.kind == "delegate") == delegating]
    return sorted(wanted, key=lambda call: -_seconds(_took(case, call)))


def _took(case: Case, call: Call) -> Duration:
    """A background job of unknown length counts for as long as the agent kept polling it."""
    polls = case.timeline.polls.get(call.n)
    if call.duration.known is None and polls and call.started_at and polls[-1].ended_at:
        return Duration(polls[-1].ended_at - call.started_at, "estimated")
    return call.duration


def _of_failed_subagents(case: Case, budget: Budget) -> _Story:
    delegations = _longest_calls(case, delegating=True)
    calls = [call for call in delegations if any(child.status == "failed" for child in call.children)]
    failed = [child for child in case.trial.children if child.status == "failed"]
    words = f"{about(budget.failed_children)} of {_whole(case)} went to {counted(len(failed), 'subagent')} that failed"
    if calls:
        words += f", the longest in call {calls[0].n}" if len(failed) > 1 else f", in call {calls[0].n}"
    reason = f"{about(budget.failed_children)} of the agent's time was lost to failed subagents"
    return _Story(" after failed subagents", words, [*calls], ("harness",), reason)


def _of_calls(case: Case, budget: Budget, delegating: bool) -> _Story:
    calls = _longest_calls(case, delegating)
    name = "subagents" if delegating else "tool calls" if calls and calls[0].kind == "other" else "commands"
    running = case.termination.running
    spent = _spent_on(budget, "subagents" if delegating else "tools")
    title, words = f" on {name}", f"they took {about(spent)} of {_whole(case)}"
    longest = _took(case, calls[0]) if calls else Duration()
    if _seconds(longest) >= max(_TOLD_ALONE * budget.agent_phase, 2 / 3 * _seconds(spent)):
        title = f" on one {name.removesuffix('s')}"
        words = f"{about(longest)} of {_whole(case)} went to {call_words(calls[0])}"
    elif calls:
        words += f", the longest {about(longest)} in {call_words(calls[0])}"
    if calls and running is calls[0]:
        words += ", which was still running"
    elif running:
        words += f", and call {running.n} was still running"
    reason = f"most of the time went to {name} that it chose to run and wait for"
    return _Story(title, words, [*calls[:2], running, *calls[2:3]], ("model",), reason)


# The time went to the model's responses, or to waiting for one.


def _unanswered(case: Case) -> Duration:
    """The time of a last request that has no response. It is estimated where only a silence shows it."""
    awaited = case.termination.awaited_response
    return awaited if awaited.known else case.termination.sure_silence


def _of_failed_requests(case: Case, budget: Budget) -> _Story | None:
    failed, seconds = case.termination.retried_requests, budget.retrying
    if not _TOLD_ALONE * budget.agent_phase <= seconds <= budget.agent_phase:
        return None
    words = (
        f"about {length(seconds)} of {_whole(case)} went to {counted(len(failed), 'request')} that failed, and to the"
        f" waits before their retries; the last error was {quote(gist_of_error(failed[-1].error))}"
    )
    calls: list[Call | None] = [each.following for each in failed if isinstance(each.following, Call)]
    reason = "much of the time went to the provider's errors, and to waiting to retry"
    return _Story(" on retried requests", words, calls[:1], ("provider",), reason)


def _of_one_request(case: Case, awaited: Duration) -> _Story:
    calls = case.timeline.in_time
    last = f"the last {length(_seconds(awaited))} of {_whole(case)}"
    after = f", {place}," if (place := after_which_call(case)) else ""
    if awaited.timing != "estimated":
        words = f"{last}{after} went to one request that never finished"
    elif calls and _response_may_have_been_long(last_batch(calls)[0]):
        words = (
            f"{last} went to the response that made call {calls[-1].n} and, probably, to one more that never finished"
        )
    else:
        words = f"{last}{after} probably went to one request that never finished"
    reason = "the model may have been writing all that time, or the provider may have stalled"
    return _Story(" waiting for the model", words, [*calls[-1:]], ("provider", "model"), reason)


def _response_may_have_been_long(call: Call) -> bool:
    return call.response.known is None and not (call.usage and 0 < call.usage.output < _BRIEF_RESPONSE)


def _of_responses(case: Case, session: Session, budget: Budget) -> _Story:
    answering = max(_seconds(_spent_on(budget, "model")) - _seconds(case.termination.awaited_response), 0)
    ran_on = any(call.too_late for call in session.calls)  # Its count and its tokens then hold later responses too.
    responses = "its responses" if ran_on else counted(session.responses, "response")
    words = f"about {length(answering)} of {_whole(case)} went to {responses}"
    slowest = sorted(case.timeline.in_time, key=lambda call: -_seconds(call.response))[:2]
    slow = [call for call in slowest if case.timeline.is_slow_response(call)]
    stalled_tokens = _tokens_of_a_stall(slow[0], session, budget, answering) if slow else 0
    if slow and session.responses > 1:
        for_little = f" for only {counted(stalled_tokens, 'token')}" if stalled_tokens else ""
        words += f" (the longest {about(slow[0].response)}{for_little}, before call {slow[0].n})"
    last_request = _unanswered(case)
    words += _about_the_end(case, budget, last_request)
    long = list(filter(case.timeline.is_long, _longest_calls(case, delegating=False)[:1]))
    calls: list[Call | None] = [*slow[:1], *long, *last_changes(case)[:1], case.timeline.last_at_work, *slowest]
    parties, reason = _whose(session, answering, last_request, stalled=bool(stalled_tokens))
    if ran_on and parties == ("model",):
        reason = "its responses used most of the time"
    return _Story(" on model responses", words, calls, parties, reason)


def _about_the_end(case: Case, budget: Budget, last_request: Duration) -> str:
    """A clause, where much of the time came after the last response."""
    if _seconds(last_request) >= _WORTH_TELLING * budget.agent_phase:
        probably = "probably " if last_request.timing == "estimated" else ""
        return f", and the last {length(_seconds(last_request))} {probably}to one that never finished"
    if (gap := _unrecorded(case, budget)) >= _WORTH_TELLING * budget.agent_phase:
        return f", and the last {length(gap)} came after the last step that was read"
    return ""


def _whose(session: Session, answering: float, last_request: Duration, stalled: bool) -> tuple[tuple[Party, ...], str]:
    if stalled:
        reason = "one response came far more slowly than the others, as when a request stalls or is retried"
        return ("provider", "model"), reason
    if not session.usage.output or _seconds(last_request) > answering:
        return ("model", "provider"), "the model may have written much, or the provider may have been slow"
    rate = session.usage.output / max(answering, 1)
    reason = (
        f"its responses used most of the time, for {counted(session.usage.output, 'token')} at about {rate:.0f} a"
        " second"
    )
    return ("model",), reason


def _tokens_of_a_stall(call: Call, session: Session, budget: Budget, answering: float) -> int:
    """Zero unless the response before the call took much of the time, at a fraction of the others' pace."""
    took, tokens = _seconds(call.response), call.usage.output if call.usage else 0
    if took < _WORTH_TELLING * budget.agent_phase:
        return 0
    usual_pace = (session.usage.output - tokens) / max(answering - took, 1)
    return tokens if tokens < _STALLED_PACE * usual_pace * took else 0


# Neither can be shown to have taken most of it.


def _untold(case: Case) -> _Story:
    limit = case.trial.task.agent_limit
    allowed = length(limit) if limit and not case.result.steps else _whole(case)
    if case.trial.session:
        words = f"the agent used all of its {allowed}"
        return _Story("", words, [], _ANYONES, "where the time went was not worked out")
    gap = lacking(case.trial, "transcript")
    words = "; ".join(filter(None, (f"the agent used all of its {allowed}, and {gap}", last_logged(case))))
    return _Story("", words, [], _ANYONES, f"{gap}, so where the time went is not known")


def _of_an_unrecorded_end(case: Case, budget: Budget) -> _Story | None:
    gap, calls = _unrecorded(case, budget), case.timeline.in_time
    largest_part = max(_seconds(_spent_on(budget, name)) for name in _LABELS)
    if not calls or gap < max(largest_part, _WORTH_TELLING * budget.agent_phase):
        return None
    words = f"the last {length(gap)} of {_whole(case)} came after call {calls[-1].n}, the last that was read"
    if case.termination.unrecorded_tokens:
        words += ", though the result counts more tokens than the transcript"
    return _Story("", words, [calls[-1]], _ANYONES, "what took that time was not worked out")


def _of_one_tool(case: Case, budget: Budget) -> _Story | None:
    """Many calls of a tool other than the shell, whose time can't be told from that of their responses."""
    others = [call for call in case.timeline.in_time if call.kind != "shell"]
    if not others:
        return None
    [(tool, count)] = Counter(call.tool for call in others).most_common(1)
    calls = [call for call in others if call.tool == tool]
    # The calls of one response share their end.
    took = sum({call.ended_at: _with_its_response(call) for call in calls}.values())
    if count < _MANY_CALLS or took < _TOLD_ALONE * budget.agent_phase:
        return None
    words = (
        f"about {length(took)} of {_whole(case)} went to {count} {code(tool)} calls, from call {calls[0].n} to"
        f" call {calls[-1].n}, and the responses that made them"
    )
    reason = "the time went to calls that it chose to make, one after another"
    return _Story(" on many small calls", words, [calls[0], calls[-1]], ("model",), reason)


def _with_its_response(call: Call) -> float:
    """An upper bound on a call's time includes its response."""
    if call.duration.timing == "at-most":
        return call.duration.seconds or 0
    return _seconds(call.duration) + _seconds(call.response)


def _of_a_mix(case: Case, budget: Budget) -> _Story | None:
    spent = {label: _seconds(_spent_on(budget, name)) for name, label in _LABELS.items()}
    unsplit = _seconds(_spent_on(budget, "agent"))
    roughly = "about" if unsplit < _LITTLE * budget.agent_phase else "at least"
    shares = [f"{roughly} {length(took)} to {label}" for label, took in spent.items() if took >= 1]
    if not shares:
        return None
    words = f"of {_whole(case)}, {listed(shares).replace(' to ', ' went to ', 1)}"
    calls = [*_may_have_been_long(case, budget)[:2], case.termination.running]
    if unsplit < _LITTLE * budget.agent_phase:
        return _Story("", words, calls, ("model",), "the time went to its own responses and commands, about evenly")
    return _Story("", words, calls, _ANYONES, "much of the time was not split between the model and its commands")


def _may_have_been_long(case: Case, budget: Budget) -> list[Call]:
    """The longest first, by a bound where there is nothing better."""
    least = _WORTH_OPENING * budget.agent_phase
    calls = [call for call in case.timeline.in_time if not call.waits_for and (call.duration.seconds or 0) >= least]
    return sorted(calls, key=lambda call: -(call.duration.seconds or 0))


# What every story measures by.


def _spent_on(budget: Budget, name: PartName) -> Duration:
    return next((part.duration for part in budget.parts if part.name == name), Duration(0.0, "measured"))


def _seconds(duration: Duration) -> float:
    return duration.known or 0


def _unrecorded(case: Case, budget: Budget) -> float:
    """The time after the transcript's last stamp, less any that is estimated to be its last response's or call's."""
    return min(case.termination.unrecorded_seconds, _seconds(_spent_on(budget, "agent")))


def _whole(case: Case) -> str:
    """The time that the agent had: its limit, unless it had several steps or outlived it by far."""
    limit, phase = case.trial.task.agent_limit, case.budget.agent_phase if case.budget else 0
    if limit and (not phase or abs(phase - limit) < 0.1 * limit):
        return length(limit)
    return length(phase) if phase else "time"

"""The time went to the model's responses, or to waiting for one."""

from parsers.model import Call, Duration, Session
from review.causes.loss import Loss
from review.causes.spent_time.on_calls import longest_calls
from review.causes.spent_time.story import WORTH_TELLING, Story, seconds, spent_on, unrecorded, whole
from review.evidence.budget import Budget
from review.evidence.ending import awaited_response, calls_in_time, silence_in_a_whole_transcript
from review.finding import Party
from review.text.english import counted
from review.text.times import about, length

_BRIEF_RESPONSE = 1000
"""In tokens. A response this brief accounts for little of a long silence."""
_STALLED_PACE = 0.2
"""Of the other responses' tokens a second."""


def unanswered(loss: Loss, session: Session) -> Duration:
    """The time of a last request that has no response. It is estimated where only a silence shows it."""
    awaited = awaited_response(session)
    if awaited.known:
        return awaited
    return silence_in_a_whole_transcript(loss.trial)


def of_one_request(loss: Loss, awaited: Duration) -> Story:
    calls = calls_in_time(loss.trial)
    after = f"after call {calls[-1].n}" if calls else "before any call"
    last = f"the last {length(seconds(awaited))} of {whole(loss)}"
    if awaited.timing != "estimated":
        words = f"{last}, {after}, went to one request that never finished"
    elif calls and _response_may_have_been_long(calls[-calls[-1].batch :][0]):
        words = (
            f"{last} went to the response that made call {calls[-1].n} and, probably, to one more that never finished"
        )
    else:
        words = f"nothing is recorded in {last}, {after}, which probably went to one request that never finished"
    reason = "the model may have been writing all that time, or the provider may have stalled"
    return Story(" waiting for the model", words, [*calls[-1:]], ("provider", "model"), reason)


def _response_may_have_been_long(call: Call) -> bool:
    return call.response.known is None and not (call.usage and 0 < call.usage.output < _BRIEF_RESPONSE)


def of_responses(loss: Loss, session: Session, budget: Budget) -> Story:
    answering = max(seconds(spent_on(budget, "model")) - seconds(awaited_response(session)), 0)
    words = f"about {length(answering)} of {whole(loss)} went to {counted(session.responses, 'response')}"
    slowest = sorted(calls_in_time(loss.trial), key=lambda call: -seconds(call.response))[:2]
    slow = [call for call in slowest if loss.context.is_slow_response(call)]
    stalled_tokens = _tokens_of_a_stall(slow[0], session, budget, answering) if slow else 0
    if slow and session.responses > 1:
        for_little = f" for only {counted(stalled_tokens, 'token')}" if stalled_tokens else ""
        words += f" (the longest {about(slow[0].response)}{for_little}, before call {slow[0].n})"
    last_request = unanswered(loss, session)
    words += _about_the_end(loss, budget, last_request)
    long = list(filter(loss.context.is_long, longest_calls(loss, delegating=False)[:1]))
    calls: list[Call | None] = [*slow[:1], *long, *loss.last_changes()[:1], *slowest]
    parties, reason = _whose(session, answering, last_request, stalled=bool(stalled_tokens))
    return Story(" on model responses", words, calls, parties, reason)


def _about_the_end(loss: Loss, budget: Budget, last_request: Duration) -> str:
    """A clause, where much of the time came after the last response."""
    if seconds(last_request) >= WORTH_TELLING * budget.agent_phase:
        probably = "probably " if last_request.timing == "estimated" else ""
        return f", and the last {length(seconds(last_request))} {probably}to one that never finished"
    if (gap := unrecorded(loss, budget)) >= WORTH_TELLING * budget.agent_phase:
        return f", and the transcript has nothing for the last {length(gap)}"
    return ""


def _whose(session: Session, answering: float, last_request: Duration, stalled: bool) -> tuple[tuple[Party, ...], str]:
    if stalled:
        reason = "one response came far more slowly than the others, as when a request stalls or is retried"
        return ("provider", "model"), reason
    if not session.usage.output or seconds(last_request) > answering:
        return ("model", "provider"), "nothing shows whether the model wrote much or the provider was slow"
    rate = session.usage.output / max(answering, 1)
    reason = (
        f"its responses used most of the time, for {counted(session.usage.output, 'token')} at about {rate:.0f} a"
        " second; the files can't tell how much a faster provider would have helped"
    )
    return ("model",), reason


def _tokens_of_a_stall(call: Call, session: Session, budget: Budget, answering: float) -> int:
    """Zero unless the response before the call took much of the time, at a fraction of the others' pace."""
    took, tokens = seconds(call.response), call.usage.output if call.usage else 0
    if took < WORTH_TELLING * budget.agent_phase:
        return 0
    usual_pace = (session.usage.output - tokens) / max(answering - took, 1)
    return tokens if tokens < _STALLED_PACE * usual_pace * took else 0

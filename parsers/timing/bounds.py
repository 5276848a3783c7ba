"""The one check on every estimate: it must fit between its neighbours' stamps, and in the agent's phase."""

from bisect import bisect_left, bisect_right
from dataclasses import replace

from parsers.model import Call, Duration, Message, Session, Span, Step

_CONTRADICTED = 60.0
"""An estimate that runs so far past the end shows that the stamps were misread."""


def within_bounds(session: Session, phase: Span | None) -> Session:
    """An agent may outlive its phase. With no phase, a last response can't be thought longer than all the rest."""
    if not session.span:
        return session
    first, last = session.span
    start, end = (min(first, phase[0]), max(last, phase[1])) if phase else (first, last + max(last - first, 60))
    stamps = sorted({start, end, *filter(None, map(_stamp, session.steps))})
    steps = [_bounded(step, stamps) for step in session.steps]
    responding = list(session.responding)
    if responding and (excess := responding[-1][1] - end) > 0:
        _shorten_the_last(steps, responding, excess)
    return session._replace(steps=tuple(steps), responding=tuple(responding))


def _stamp(step: Step) -> float | None:
    return step.requested_at if isinstance(step, Call) else step.requested_at or step.at


def _bounded(step: Step, stamps: list[float]) -> Step:
    whole = stamps[-1] - stamps[0]
    if step.response.timing == "estimated":
        room = whole
        if at := _stamp(step):
            room = stamps[min(bisect_right(stamps, at), len(stamps) - 1)] - stamps[max(bisect_left(stamps, at) - 1, 0)]
        if (step.response.seconds or 0) > room:
            step = _with_response(step, step.response._replace(seconds=room))
    if not isinstance(step, Call):
        return step
    # A command may go on beside later steps, so only the whole bounds it.
    if step.duration.timing == "estimated" and (step.duration.seconds or 0) > whole:
        step = replace(step, duration=Duration(whole, "at-most", "the agent's whole time"))
    if step.children:
        phase = stamps[0], stamps[-1]
        children = tuple(each._replace(session=within_bounds(each.session, phase)) for each in step.children)
        step = replace(step, children=children)
    return step


def _shorten_the_last(steps: list[Step], responding: list[Span], excess: float) -> None:
    """An answer that is far from fitting after its stamp may lie in the gap before, so that is in doubt too."""
    timed = [place for place, step in enumerate(steps) if step.response.known]
    if not timed or steps[timed[-1]].response.timing != "estimated":
        return
    began_at, ended_at = responding.pop()
    last, room = steps[timed[-1]], ended_at - excess - began_at
    fits = room > 0 and excess < max(room, _CONTRADICTED)
    steps[timed[-1]] = _with_response(last, last.response._replace(seconds=room) if fits else Duration())
    if fits:
        responding.append((began_at, began_at + room))
    elif isinstance(last, Message) and timed[1:] and responding and steps[timed[-2]].response.timing == "estimated":
        steps[timed[-2]] = _with_response(steps[timed[-2]], Duration())
        responding.pop()


def _with_response(step: Step, response: Duration) -> Step:
    return replace(step, response=response) if isinstance(step, Call) else step._replace(response=response)

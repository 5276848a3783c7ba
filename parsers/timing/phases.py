"""A session against its trial's phases: their zone, what was under way at their end, and what came too late."""

from dataclasses import replace

from parsers.model import Call, Child, Duration, Message, Result, Session, Span, Step
from parsers.timing.bounds import within_bounds
from parsers.timing.quick import command_could_be_slow
from parsers.timing.stamps import CLOCK_DRIFT, WIDEST_ZONE

_STOPPING = 2.0
"""Stopping an agent or a command takes a moment, and stamps are a little apart."""
_WINDING_DOWN = 30.0
"""A phase may go on for this long after a harness that crashed on a quick command's result."""
_FILE_TOOLS = ("look", "write", "edit")
_AFTER_THE_AGENT = ("", "verifier-timed-out", "verifier-files", "no-reward", "tests-unread")
_ZONE_STEP = 15 * 60
_LONGEST_START_UP = 180.0


def within_phases(session: Session | None, result: Result | None, running: bool) -> Session | None:
    if session:
        spans = result.agent_spans if result and not running else ()
        session = within_bounds(session, (spans[0][0], spans[-1][1]) if on_one_clock(session, spans) else None)
    if running or not (session and result):
        return session
    if result.exception_kind in _AFTER_THE_AGENT and result.agent_spans and session.drops_running_call:
        session = _not_killed(session)
    if not on_one_clock(session, result.agent_spans):
        return session
    stopped_at = result.agent_spans[-1][1]
    if result.exception_kind == "agent-timed-out" and session.span and session.span[1] > stopped_at + _STOPPING:
        return _with_late_calls(session, stopped_at)
    return _stopped(session, stopped_at)


def _not_killed(session: Session) -> Session:
    """Last words that were only suspected of having lost their call at a kill are the answer, where there was none."""
    ending = session.ending
    if ending.stop != "tool-use" or ending.stop_word or ending.made_calls or not ending.words or session.cut:
        return session
    return session._replace(ending=ending._replace(kind="answer", text=ending.words, stop="unrecorded"))


def on_one_clock(session: Session, phases: tuple[Span, ...]) -> bool:
    """Whether the transcript's times can be compared with the harness's."""
    if not session.span or not phases:
        return False
    return phases[0][0] - CLOCK_DRIFT <= session.span[0] <= phases[-1][1]


def _with_late_calls(session: Session, limit: float) -> Session:
    """The agent outlived its phase. Every call after one that was too late is too late as well."""
    steps: list[Step] = []
    is_late = False
    for step in session.steps:
        if isinstance(step, Call):
            is_late = is_late or _earliest_start(step) > limit + _STOPPING
            children = tuple(each._replace(session=_with_late_calls(each.session, limit)) for each in step.children)
            step = replace(step, too_late=is_late, children=children)
        steps.append(step)
    return session._replace(steps=tuple(steps))


def _earliest_start(call: Call) -> float:
    if call.started_at and (call.clocked or (call.duration.timing == "at-most" and call.requested_at is None)):
        return call.started_at  # An upper bound begins at the earliest that the call can have.
    if call.kind in _FILE_TOOLS and call.batch == 1 and call.duration.timing != "unknown" and call.started_at:
        return call.started_at
    return call.requested_at or 0


def _stopped(session: Session, stopped_at: float) -> Session:
    """The session, with the time of whatever it was waiting for when it was stopped."""
    if session.ending.kind != "cut-off":
        return session
    if waiting := _open_at_the_end(session):
        steps = list(session.steps)
        for place, call in waiting.items():
            duration = _time_without_result(call, list(waiting.values()), session, stopped_at)
            started_at = (
                call.requested_at if (call.started_at or 0) > stopped_at and not call.clocked else call.started_at
            )
            children = tuple(_stopped_child(child, stopped_at) for child in call.children)
            steps[place] = replace(call, started_at=started_at, duration=duration, children=children)
            if call.waits_for and duration.timing == "at-least":
                steps = [_still_awaited(step, call.waits_for, stopped_at) for step in steps]
        return session._replace(steps=tuple(steps))
    return _with_awaited_response(session, stopped_at)


def _still_awaited(step: Step, number: str, stopped_at: float) -> Step:
    """A poll returns when its command ends, so the command outlasted one that never returned."""
    if not (isinstance(step, Call) and step.n == number and step.process.still_running and step.started_at):
        return step
    duration = Duration(
        stopped_at - step.started_at, "at-least", "a poll was waiting for it when the agent was stopped"
    )
    return replace(step, duration=duration, ended_at=stopped_at)


def _stopped_child(child: Child, stopped_at: float) -> Child:
    if child.status != "unknown":
        return child
    return child._replace(session=_stopped(child.session, stopped_at))


def _open_at_the_end(session: Session) -> dict[int, Call]:
    """The last batch's calls that have no result, by their places among the steps."""
    batch: dict[int, Call] = {}
    for place in reversed(range(len(session.steps))):
        step = session.steps[place]
        if isinstance(step, Call):
            batch[place] = step
            if len(batch) >= step.batch:
                break
    return {place: call for place, call in batch.items() if call.state == "open" and not call.abandoned}


def _time_without_result(call: Call, waiting: list[Call], session: Session, stopped_at: float) -> Duration:
    if call.duration.known or not call.started_at or call.started_at >= stopped_at:
        return call.duration
    seconds = stopped_at - call.started_at
    outlived_its_limit = call.limit is not None and seconds > call.limit + CLOCK_DRIFT
    may_have_ended = session.cut or outlived_its_limit or (seconds < _WINDING_DOWN and not _may_be_slow(call))
    if _is_the_slow_one(call, waiting) and not may_have_ended:
        return Duration(seconds, "at-least", "it had no result when the agent was stopped")
    if call.clocked:
        return Duration(seconds, "at-most", "the time until the agent was stopped")
    return call.duration


def _is_the_slow_one(call: Call, waiting: list[Call]) -> bool:
    """A batch's results may all be held back until its slowest call ends."""
    if len(waiting) == 1:
        return True
    return [each.n for each in waiting if _may_be_slow(each)] == [call.n]


def _may_be_slow(call: Call) -> bool:
    if call.kind != "shell":
        return call.kind not in _FILE_TOOLS and not call.intent.keeps_notes
    return command_could_be_slow(call.command)


def _with_awaited_response(session: Session, stopped_at: float) -> Session:
    """What a cut file lost may be a response and a call that never returned."""
    if not session.awaiting_model or session.cut or not session.span:
        return session
    asked_at = session.span[1]
    if stopped_at - asked_at < _STOPPING:
        return session
    waited = Duration(stopped_at - asked_at, "at-least", "from the last record until the agent was stopped")
    text = "No whole response is recorded before the agent was stopped."
    message = Message("response", text, asked_at, requested_at=asked_at, response=waited)
    return session._replace(steps=(*session.steps, message), responding=(*session.responding, (asked_at, stopped_at)))


def in_utc(result: Result, session: Session | None) -> Result:
    """For a result in local time: moved by the one offset that makes the session begin with the agent's phase."""
    if not (session and session.span and result.agent_spans):
        return result
    first, last = session.span
    start, end = result.agent_spans[0][0], result.agent_spans[-1][1]
    if start - CLOCK_DRIFT <= first and last <= end + CLOCK_DRIFT:
        return result
    offset = round((first - start) / _ZONE_STEP) * _ZONE_STEP
    begins_with_it = -CLOCK_DRIFT <= first - (start + offset) <= _LONGEST_START_UP
    if abs(offset) > WIDEST_ZONE or not begins_with_it or last > end + offset + CLOCK_DRIFT:
        return result
    return result._replace(
        started_at=result.started_at and result.started_at + offset,
        finished_at=result.finished_at and result.finished_at + offset,
        setup=_moved(result.setup, offset),
        agent_spans=_moved(result.agent_spans, offset),
        verifier_spans=_moved(result.verifier_spans, offset),
    )


def _moved(spans: tuple[Span, ...], offset: float) -> tuple[Span, ...]:
    return tuple((start + offset, end + offset) for start, end in spans)

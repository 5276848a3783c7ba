"""Older releases of Harbor write the host's local time with no zone. The transcript's stamps show which it was."""

from parsers.model import Result, Session, Span
from parsers.timing.stamps import CLOCK_DRIFT, WIDEST_ZONE

_ZONE_STEP = 15 * 60
_LONGEST_START_UP = 180.0


def in_utc(result: Result, session: Session | None) -> Result:
    """The result, moved by the one zone's offset that makes the session begin with the agent's phase and fit in it."""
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

"""The whole duration of a command that outlived its call."""

from typing import NamedTuple

from parsers.draft import DraftCall
from parsers.formats.sightings import sighting_by
from parsers.model import Duration, Timing
from parsers.timing.durations import Timed

_SHORTEST_WAIT = 1.0
"""A poll that returns sooner may have found the command over already."""
_NEGLIGIBLE_DOUBT = 5.0
"""An end that is known to within this many seconds is estimated. Any other is only bounded."""


class _Seen(NamedTuple):
    """The calls that show how long a command ran."""

    running: list[Timed]
    """Those that it ran throughout: the call that started it, and then its polls."""
    ending: Timed | None = None
    """The poll that found it over, or stopped it."""
    ran_until_then: bool = False


def time_polled(timed: dict[DraftCall, Timed]) -> dict[DraftCall, Timed]:
    """Given each of a session's calls timed alone, in order, the new times of those that outlived their calls."""
    polls: dict[DraftCall, list[DraftCall]] = {}
    for call in timed:
        if call.waits_for in polls:
            polls[call.waits_for].append(call)
        elif call.outcome and _needs_timing(call):
            polls[call] = []
    return {starter: _whole(_seen(starter, its_polls, timed)) for starter, its_polls in polls.items()}


def _needs_timing(call: DraftCall) -> bool:
    """A run that goes on past the call's result is the whole command's already."""
    if call.waits_for or call.intent.typed:
        return False
    return not (call.run and (call.run.ended_at or 0) > (call.ended_at or 0))


def _seen(starter: DraftCall, polls: list[DraftCall], timed: dict[DraftCall, Timed]) -> _Seen:
    running = [timed[starter]]
    for poll in polls:
        state = sighting_by(poll).state
        if state == "running":
            running.append(timed[poll])
        elif state != "unknown":
            ran_until_then = state == "stopped" or (state == "exited" and _waited(poll, timed[poll].duration))
            return _Seen(running, timed[poll], ran_until_then)
    return _Seen(running)


def _waited(poll: DraftCall, duration: Duration) -> bool:
    """Whether the poll was kept waiting, and so returned because the command ended."""
    if (duration.known or 0) < _SHORTEST_WAIT:
        return False
    could_wait = poll.intent.limit is not None or poll.intent.sends_input
    return duration.timing == "measured" or could_wait


def _whole(seen: _Seen) -> Timed:
    first, last = seen.running[0], seen.ending
    started_by = _latest_start(first)
    if last and seen.ran_until_then and (dated := _dated(first, last, seen)):
        return dated
    certain = [*seen.running, last] if last and seen.ran_until_then else seen.running
    seen_at = _earliest_end(certain[-1])
    seconds = max(sum(map(_measured, certain)), _between(started_by, seen_at) or 0)
    doubt = _between(seen_at, _latest_end(last)) if last else None
    if doubt is not None and doubt <= _NEGLIGIBLE_DOUBT and first.clocked:
        duration = Duration(seconds + doubt / 2, "estimated", "it ended between two polls")
    elif last:
        duration = Duration(seconds, "at-least", "it ended at some time after it was last seen running")
    else:
        duration = Duration(seconds, "at-least", "it was still running when it was last seen")
    return Timed(duration, started_by, seen_at, first.clocked)


def _dated(first: Timed, last: Timed, seen: _Seen) -> Timed | None:
    """From the start of one call to the end of the other, where the stamps give both."""
    started_at = first.started_at if first.duration.known is not None else _latest_start(first)
    ended_at = last.ended_at or last.started_at
    seconds = _between(started_at, ended_at)
    if seconds is None or seconds + _NEGLIGIBLE_DOUBT < sum(map(_measured, [*seen.running, last])):
        return None
    clocked = first.clocked and last.clocked
    timing: Timing = "measured" if clocked else "estimated"
    return Timed(Duration(seconds, timing, "from its start to the poll that saw it end"), started_at, ended_at, clocked)


def _measured(call: Timed) -> float:
    return (call.duration.seconds or 0) if call.duration.timing == "measured" else 0


def _latest_start(call: Timed) -> float | None:
    if call.clocked:
        return call.started_at
    end = _latest_end(call)
    return None if end is None else end - _measured(call)


def _earliest_end(call: Timed) -> float | None:
    is_worked_out = call.duration.timing == "estimated" and not call.clocked
    if call.ended_at and not is_worked_out:
        return call.ended_at
    return call.started_at


def _latest_end(call: Timed) -> float | None:
    if call.ended_at or call.started_at is None or call.duration.seconds is None:
        return call.ended_at
    return call.started_at + call.duration.seconds


def _between(start: float | None, end: float | None) -> float | None:
    if start and end and end >= start:
        return end - start
    return None

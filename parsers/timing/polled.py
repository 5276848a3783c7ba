"""The whole duration of a command that outlived its call."""

from typing import NamedTuple

from parsers.draft import DraftCall
from parsers.model import Duration, Timing
from parsers.timing.durations import Timed
from parsers.timing.stamps import seconds_between

_SHORTEST_WAIT = 1.0
"""A poll that returns sooner may have found the command over already."""
_NEARLY_ALL = 0.95
_NEGLIGIBLE_DOUBT = 5.0
"""An end that is known to within this many seconds is estimated. Any other is only bounded."""


class _Times(NamedTuple):
    """What is known of when one call ran."""

    measured: float
    """Its seconds where they are measured, and otherwise 0."""
    likely_start: float | None
    latest_start: float | None
    start_is_exact: bool
    earliest_end: float | None
    likely_end: float | None
    latest_end: float | None
    end_is_exact: bool


def time_polled(timed: dict[DraftCall, Timed]) -> dict[DraftCall, Timed]:
    """Given each of a session's calls timed alone, in order, the new times of those that outlived their calls."""
    polls: dict[DraftCall, list[DraftCall]] = {}
    for call in timed:
        if call.waits_for in polls:
            polls[call.waits_for].append(call)
        elif call.outcome and _needs_timing(call):
            polls[call] = []
    wholes = {}
    for starter, its_polls in polls.items():
        whole = _whole(starter, its_polls, timed)
        if not _was_idle(whole, starter, its_polls, timed):
            wholes[starter] = whole
    return wholes


def _was_idle(whole: Timed, starter: DraftCall, polls: list[DraftCall], timed: dict[DraftCall, Timed]) -> bool:
    """An interactive program that mostly waited for the model's next line has only the time of its own call."""
    lines = [poll for poll in polls if poll.intent.command.strip() and poll.intent.sends_input and not poll.interrupts]
    waited = sum(timed[call].duration.seconds or 0 for call in (starter, *polls))
    return bool(lines) and waited < (whole.duration.seconds or 0) / 2


def _needs_timing(call: DraftCall) -> bool:
    """A run that goes on past the call's result is the whole command's already."""
    if call.waits_for or call.intent.typed:
        return False
    return not (call.run and (call.run.ended_at or 0) > (call.ended_at or 0))


def _whole(starter: DraftCall, polls: list[DraftCall], timed: dict[DraftCall, Timed]) -> Timed:
    running = [_times_of(starter, timed[starter])]
    for poll in polls:
        state, times = poll.found, _times_of(poll, timed[poll])
        if state == "running" or (state == "unknown" and _was_held(poll, times)):
            running.append(times)
        elif state == "stopped" or (state == "exited" and _waited(poll, timed[poll].duration)):
            return _dated([*running, times]) or _bounded([*running, times], times)
        elif state != "unknown":
            return _bounded(running, times)
    return _bounded(running, None)


def _was_held(poll: DraftCall, times: _Times) -> bool:
    """A call that writes to a process returns once that ends, so its wait shows that the process was running."""
    return poll.intent.sends_input and not poll.is_error and times.measured >= _SHORTEST_WAIT


def _waited(poll: DraftCall, duration: Duration) -> bool:
    """Whether the poll was kept waiting, and so returned because the command ended."""
    if (duration.known or 0) < _SHORTEST_WAIT:
        return False
    could_wait = poll.intent.limit is not None or poll.intent.sends_input
    return duration.timing == "measured" or could_wait


def _dated(running: list[_Times]) -> Timed | None:
    """From the start of the first call to the end of the last, where the stamps give both."""
    first, last = running[0], running[-1]
    seconds = seconds_between(first.likely_start, last.likely_end)
    if seconds is None or seconds + _NEGLIGIBLE_DOUBT < sum(call.measured for call in running):
        return None
    clocked = first.start_is_exact and last.end_is_exact
    timing: Timing = "measured" if clocked else "estimated"
    duration = Duration(seconds, timing, "from its start to the poll that saw it end")
    return Timed(duration, first.likely_start, last.likely_end, clocked)


def _bounded(running: list[_Times], ending: _Times | None) -> Timed:
    """`running` are the calls that the command ran throughout, and `ending` is the poll that found it over."""
    first, seen_at = running[0], running[-1].earliest_end
    seconds = max(sum(call.measured for call in running), seconds_between(first.latest_start, seen_at) or 0)
    duration = Duration(seconds, "at-least", "it was still running when it was last seen")
    if ending:
        duration = duration._replace(source="it ended at some time after it was last seen running")
        doubt = seconds_between(seen_at, ending.latest_end)
        if doubt is not None and doubt <= _NEGLIGIBLE_DOUBT and first.start_is_exact:
            duration = Duration(seconds + doubt / 2, "estimated", "it ended between two polls")
    return Timed(duration, first.latest_start, seen_at, first.start_is_exact)


def _times_of(call: DraftCall, timed: Timed) -> _Times:
    duration, start = timed.duration, timed.started_at
    measured = _measured(call, duration)
    exact_end = timed.ended_at if timed.clocked else call.ended_at
    latest_end = exact_end
    if not latest_end and start and duration.seconds is not None:
        latest_end = start + duration.seconds
    latest_start = start
    if latest_end and not timed.clocked:
        latest_start = latest_end - measured
    return _Times(
        measured=measured,
        likely_start=start,
        latest_start=latest_start,
        start_is_exact=timed.clocked,
        earliest_end=exact_end or start,
        likely_end=exact_end or timed.ended_at or start,
        latest_end=latest_end,
        end_is_exact=bool(exact_end),
    )


def _measured(call: DraftCall, duration: Duration) -> float:
    """A wait that is estimated to have taken its whole limit did."""
    seconds, limit = duration.seconds or 0, call.intent.limit
    has_filled_its_limit = duration.timing == "estimated" and limit and seconds >= _NEARLY_ALL * limit
    return seconds if duration.timing == "measured" or has_filled_its_limit else 0

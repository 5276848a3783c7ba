"""How long each call ran, from the best source that the transcript has."""

from typing import NamedTuple

from parsers.draft import DraftCall, Turn
from parsers.model import Duration
from parsers.timing.model_share import ModelShare, Window, could_be_slow, output_tokens, window_of
from parsers.timing.reported import Reported, reported_by
from parsers.timing.reported import reported_times as reported_times

_STAMPED_TOGETHER = 0.25
_TOO_SHORT_TO_SPLIT = 2.0


class Timed(NamedTuple):
    duration: Duration
    started_at: float | None
    ended_at: float | None
    clocked: bool


class _Batch(NamedTuple):
    """Calls that ran together, and what the stamps say of them."""

    calls: list[DraftCall]
    start: float | None
    end: float | None
    shared: bool
    """Its span may hold more than one call's time."""
    exact: float | None = None
    """The seconds from its start to its end, where both are recorded."""
    window: Window | None = None
    """Otherwise, a span that holds a response as well."""

    @property
    def at_most(self) -> float | None:
        return self.window.seconds if self.window else self.exact


class TimedTurn(NamedTuple):
    response: Timed
    """The model's own part. Its start and end are set only for the time that is known or estimated to be its."""
    calls: list[Timed]


class Timer:
    """Times the turns of one trial, children included."""

    def __init__(self, turns: list[Turn]) -> None:
        self._share = ModelShare(turns)

    def time(self, turn: Turn) -> TimedTurn:
        calls = _time_calls(turn, self._share)
        for place, call in enumerate(turn.calls):
            if call.run:
                calls[place] = Timed(*call.run, clocked=call.run.duration.timing in ("measured", "at-least"))
        seconds = _between(turn.requested_at, turn.answered_at)
        if seconds is None:
            return TimedTurn(Timed(Duration(), None, None, False), calls)
        return TimedTurn(Timed(Duration(seconds, "measured"), turn.requested_at, turn.answered_at, True), calls)

    def longest_response(self, turn: Turn) -> float:
        """The longest that the turn's response plausibly took."""
        return self._share.longest_response(output_tokens(turn), turn.model)


def _time_calls(turn: Turn, share: ModelShare) -> list[Timed]:
    """A duration, start and end for each of the turn's calls."""
    timed: list[Timed] = []
    for calls in _run_together(turn.calls):
        batch = _later_batch(turn, calls, timed[-1]) if timed else _first_batch(turn, calls)
        slowest = _slowest(batch)
        durations = [_own_duration(call) or _from_span(call, batch, share, call is slowest) for call in calls]
        start = _start_of(batch, durations) or turn.requested_at
        for call, duration in zip(calls, durations, strict=True):
            clocked = batch.exact is not None or call.own_seconds is not None
            timed.append(Timed(duration, start, _end_of(call, batch, start, duration), clocked))
    return timed


def _run_together(calls: list[DraftCall]) -> list[list[DraftCall]]:
    """A parallel batch's results are stamped together; results stamped apart came one after another."""
    groups: list[list[DraftCall]] = []
    for call in calls:
        if not groups or _stamped_apart(groups[-1][-1], call):
            groups.append([])
        groups[-1].append(call)
    return groups


def _stamped_apart(previous: DraftCall, call: DraftCall) -> bool:
    if not previous.ended_at:
        return False
    return call.ended_at is None or call.ended_at - previous.ended_at > _STAMPED_TOGETHER


def _first_batch(turn: Turn, calls: list[DraftCall]) -> _Batch:
    start, end, shared = turn.answered_at, calls[-1].ended_at, len(calls) > 1
    if start and end:
        return _Batch(calls, start, end, shared, exact=_between(start, end))
    window = window_of(turn)
    if window and end and turn.requested_at:
        window = Window(max(end - turn.requested_at, 0), window.tokens, window.model)
    return _Batch(calls, start, end, shared, window=window)


def _later_batch(turn: Turn, calls: list[DraftCall], previous: Timed) -> _Batch:
    start, end = previous.ended_at or turn.answered_at, calls[-1].ended_at
    return _Batch(calls, start, end, shared=True, exact=_between(start, end))


def _between(start: float | None, end: float | None) -> float | None:
    if start and end and end >= start:
        return end - start
    return None


def _start_of(batch: _Batch, durations: list[Duration]) -> float | None:
    """As recorded, or else worked back from the end."""
    if batch.start is None and batch.end:
        return batch.end - max(duration.known or 0 for duration in durations)
    return batch.start


def _end_of(call: DraftCall, batch: _Batch, start: float | None, duration: Duration) -> float | None:
    if start and call.own_seconds is not None:
        return start + call.own_seconds
    if start and not batch.end and duration.known is not None:
        return start + duration.known
    return call.ended_at


def _own_duration(call: DraftCall) -> Duration | None:
    """The duration of a call that the stamps have nothing to add to."""
    if call.own_seconds is not None:
        return Duration(call.own_seconds, "measured", "recorded by the harness")
    if call.summary or not call.done:
        return Duration()
    return None


def _slowest(batch: _Batch) -> DraftCall | None:
    """The one call of a batch that the batch's time belongs to, if the transcript shows which."""
    if len(batch.calls) == 1:
        return batch.calls[0]
    for call in batch.calls:
        if call.finished_last:
            return call
    if not _is_worth_splitting(batch):
        return None
    candidates = list(filter(could_be_slow, batch.calls))
    return candidates[0] if len(candidates) == 1 else None


def _is_worth_splitting(batch: _Batch) -> bool:
    if (batch.at_most or 0) < _TOO_SHORT_TO_SPLIT or any(map(_own_duration, batch.calls)):
        return False
    # No typed call is credited with part of a window.
    return batch.exact is not None or not all(call.intent.typed for call in batch.calls)


def _from_span(call: DraftCall, batch: _Batch, share: ModelShare, is_slowest: bool) -> Duration:
    if batch.exact is not None and is_slowest and (call.finished_last or not batch.shared):
        return Duration(batch.exact, "measured", "session file")
    reported = reported_by(call, batch.at_most)
    if reported and reported.complete:
        return Duration(reported.seconds, "measured", "reported in its output")
    if batch.exact is not None:
        if is_slowest:
            return Duration(batch.exact, "estimated", "session file; its share of a batch")
        return Duration(batch.exact, "at-most", "the time of its whole parallel batch")
    if batch.window is None:
        return Duration()
    return _from_window(call, batch.window, _credit(call, batch.window, share, is_slowest), reported, batch.shared)


def _credit(call: DraftCall, window: Window, share: ModelShare, is_slowest: bool) -> float | None:
    if not is_slowest or window.seconds < _TOO_SHORT_TO_SPLIT:
        return None
    # Keys typed into a terminal are followed by a wait that was asked for, whatever the command needed.
    if call.intent.typed or not could_be_slow(call):
        return None
    return share.credit(call, window)


def _from_window(
    call: DraftCall, window: Window, credit: float | None, reported: Reported | None, shared: bool
) -> Duration:
    if credit is None and reported is None:
        whose = "its whole batch and " if shared else ""
        return Duration(window.seconds, "at-most", f"a span that includes {whose}the model's response")
    seconds = max(credit or 0, reported.seconds if reported else 0)
    seconds = min(seconds, call.intent.limit or window.seconds, window.seconds)
    return Duration(seconds, "estimated", f"a span of {window.seconds:.1f} s, less the model's likely share")

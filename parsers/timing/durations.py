"""How long each call and each response took, from the best source that the transcript has."""

from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from parsers.draft import DraftCall, Run, Turn
from parsers.model import Duration
from parsers.timing.model_share import (
    STANDING_DELAY,
    TOO_SHORT_TO_SPLIT,
    ModelShare,
    Window,
    batches_of,
    model_seconds,
    window_of,
)
from parsers.timing.quick import could_be_slow, is_instant
from parsers.timing.reported import Limits, Reported, reported_by
from parsers.timing.stamps import seconds_between


class Timed(NamedTuple):
    duration: Duration
    started_at: float | None
    ended_at: float | None
    clocked: bool


class TimedTurn(NamedTuple):
    response: Timed
    """The model's own part. Its start and end are set only for the time that is known or estimated to be its."""
    calls: list[Timed]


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


_MOST_SPANS = 50
_UNTIMED = Timed(Duration(), None, None, False)
_REFUSED = Duration(0.0, "measured", "it was refused, and never ran")


class Timer:
    """Times the turns of one trial, children included. Each session's turns must be given in order."""

    def __init__(self, turns: list[Turn]) -> None:
        self._turns = turns
        self._share = ModelShare(turns)
        self._limits = Limits(turns)
        self._began_at: dict[Turn, float] = {}
        """When a response is estimated to have begun, by the window of the turn before it."""

    def time(self, turn: Turn) -> TimedTurn:
        first, *later = batches_of(turn)
        window = window_of(turn, first)
        runs = {call: self._by_run(call, call.run) for call in turn.calls if call.run and not _was_refused(call, turn)}
        must_divide = window is not None and (window.calls_first or not (turn.own_seconds and turn.requested_at))
        if len(runs) == len(turn.calls) and not must_divide:  # The stamps have nothing to add.
            return TimedTurn(self._response(turn, turn.answered_at, window), list(runs.values()))
        batch = _first_batch(turn, first, window)
        durations = self._durations(turn, batch)
        answered_at = turn.answered_at
        if window and must_divide:
            answered_at = self._divide(window, durations) or answered_at
        response = self._response(turn, answered_at, window)
        timed = _placed(batch, durations, self._start(turn, batch, durations, response))
        for calls in later:
            batch = _later_batch(turn, calls, timed[-1])
            timed += _placed(batch, self._durations(turn, batch), batch.start)
        return TimedTurn(response, list(map(runs.get, turn.calls, timed)))

    def longest_response(self, turn: Turn) -> float:
        """The longest that the turn's response plausibly took."""
        return self._share.longest_response(turn)

    def _durations(self, turn: Turn, batch: _Batch) -> list[Duration]:
        ran = [call for call in batch.calls if not _was_refused(call, turn)]
        slowest = _slowest(ran, batch)
        durations = []
        for call in batch.calls:
            if _was_refused(call, turn):
                durations.append(_REFUSED)
            else:
                durations.append(_own_duration(call) or self._from_span(call, batch, call is slowest))
        return durations

    def _from_span(self, call: DraftCall, batch: _Batch, is_slowest: bool) -> Duration:
        if batch.exact is not None and is_slowest and (call.finished_last or not batch.shared):
            return self._between_its_stamps(batch.exact)
        reported = reported_by(call, batch.at_most)
        if reported and reported.complete:
            return reported.duration
        if batch.window:
            return self._within_limit(call, self._from_window(call, batch.window, is_slowest, reported))
        if batch.exact is None:
            return Duration()
        if is_slowest:
            return Duration(batch.exact, "estimated", "its share of its batch's recorded time")
        return self._within_limit(call, Duration(batch.exact, "at-most", "the time of its whole parallel batch"))

    def _between_its_stamps(self, seconds: float) -> Duration:
        if seconds < STANDING_DELAY or not self._delay:
            return Duration(seconds, "measured", "the stamps on its request and its result")
        if seconds < 1.5 * self._delay:
            return Duration(seconds, "at-most", "a span that includes a delay that every call has")
        return Duration(seconds - self._delay, "estimated", "its span, less a delay that every call has")

    @cached_property
    def _delay(self) -> float:
        """What even the calls that run nothing take between their stamps, where that is long."""
        instant = (turn for turn in self._turns if len(turn.calls) == 1 and is_instant(turn.calls[0]))
        spans = (seconds_between(turn.answered_at, turn.calls[0].ended_at) for turn in instant)
        known = list(islice((span for span in spans if span is not None), _MOST_SPANS))
        return min(known) if len(known) > 1 and min(known) >= STANDING_DELAY else 0

    def _from_window(self, call: DraftCall, window: Window, is_slowest: bool, reported: Reported | None) -> Duration:
        credit = None
        if is_slowest and _may_be_credited(call, window):
            credit = self._share.credit(call, window)
        if reported and reported.seconds > (credit or 0):
            return reported.duration._replace(seconds=min(reported.seconds, window.seconds))
        if credit:
            return Duration(credit, "estimated", f"a span of {window.seconds:.1f} s, less the model's likely share")
        if len(window.calls) > 1:
            return Duration(window.seconds, "at-most", "a span that includes its whole batch and the model's response")
        return Duration(window.seconds, "at-most", "a span that includes the model's response")

    def _within_limit(self, call: DraftCall, duration: Duration) -> Duration:
        limit = self._limits.of(call)
        if not limit or (duration.seconds or 0) <= limit:
            return duration
        # Time far beyond the limit was a stall's, which may as well have had all of it. `timeout` can expire unseen.
        overrun = 2 if "timeout" in call.intent.command else 1.2
        was_stalled = (duration.seconds or 0) > overrun * limit and not (call.is_error or call.known_exit_code)
        return Duration(limit, "at-most" if was_stalled else duration.timing, "its time limit")

    def _by_run(self, call: DraftCall, run: Run) -> Timed:
        duration = run.duration
        if run.started_at is None and duration.known is None and not call.intent.typed:
            duration = self._better_than_bound(call, duration)
        clocked = run.duration.timing in ("measured", "at-least")
        return Timed(duration, run.started_at or run.ended_at, run.ended_at, clocked)

    def _better_than_bound(self, call: DraftCall, bound: Duration) -> Duration:
        if own := _own_duration(call):
            return own
        reported = reported_by(call, bound.seconds)
        if reported and reported.complete:
            return reported.duration
        if reported and call.known_exit_code:  # It ran to a `timeout`, and did more besides.
            return reported.duration._replace(timing="at-least")
        return self._within_limit(call, bound)

    def _divide(self, window: Window, durations: list[Duration]) -> float | None:
        """Share the model's part of a window between its responses, and give the end of the one before the calls."""
        seconds = model_seconds(window, durations, self._share)
        if not seconds:
            return None
        before = seconds * window.share_before
        if window.calls_first and before < seconds:
            self._began_at[window.responder] = window.end - (seconds - before)
        return window.start + before

    def _response(self, turn: Turn, answered_at: float | None, window: Window | None) -> Timed:
        began_at = self._began_at.pop(turn, None) or turn.requested_at
        if turn.own_seconds and turn.requested_at:
            duration = Duration(turn.own_seconds, "measured", "recorded by the harness")
            return Timed(duration, turn.requested_at, turn.requested_at + turn.own_seconds, True)
        recorded = seconds_between(turn.requested_at, turn.answered_at)
        if recorded is not None:
            duration = Duration(recorded, "measured", "the stamps on its request and its end")
            return Timed(duration, turn.requested_at, turn.answered_at, True)
        source = "the model's share of a span that includes calls"
        if began_at and not answered_at and not window:
            answered_at, source = self._likely_end(turn, began_at), "its size, at the model's pace in this trial"
        ended_at = answered_at or turn.requested_at
        if seconds := seconds_between(began_at, ended_at):
            return Timed(Duration(seconds, "estimated", source), began_at, ended_at, False)
        return _UNTIMED

    def _likely_end(self, turn: Turn, began_at: float) -> float | None:
        """For a response that neither a result nor a stamp of its own ends."""
        if turn.failed or not turn.requested_at or not self._share.knows(turn.model):
            return None
        end = max(began_at + self._share.likely_response(turn), turn.requested_at)
        next_request = self._next_requests.get(turn)
        if next_request and next_request >= turn.requested_at:
            return min(end, next_request)
        return end

    @cached_property
    def _next_requests(self) -> dict[Turn, float | None]:
        return {turn: later.requested_at for turn, later in pairwise(self._turns) if not turn.answered_at}

    def _start(self, turn: Turn, batch: _Batch, durations: list[Duration], response: Timed) -> float | None:
        """When the first calls began: as recorded, or else worked back from their end, or on from the request."""
        if batch.start or not batch.calls:
            return batch.start
        if batch.end:
            return batch.end - max(duration.known or 0 for duration in durations)
        if turn.requested_at and not (turn.failed or any(call.done for call in turn.calls)):
            return turn.requested_at + self.longest_response(turn)
        return response.ended_at or turn.requested_at


class NoTimer(Timer):
    """For a reading that wants only the text."""

    def time(self, turn: Turn) -> TimedTurn:
        return TimedTurn(_UNTIMED, [_UNTIMED] * len(turn.calls))

    def longest_response(self, turn: Turn) -> float:
        return 0.0


def _was_refused(call: DraftCall, turn: Turn) -> bool:
    return call.refused or turn.rejected


def _first_batch(turn: Turn, calls: list[DraftCall], window: Window | None) -> _Batch:
    start = turn.answered_at
    end = calls[-1].ended_at if calls else None
    shared = sum(not call.refused for call in calls) > 1
    return _Batch(calls, start, end, shared, seconds_between(start, end), window)


def _later_batch(turn: Turn, calls: list[DraftCall], previous: Timed) -> _Batch:
    start, end = previous.ended_at or turn.answered_at, calls[-1].ended_at
    return _Batch(calls, start, end, shared=True, exact=seconds_between(start, end))


def _placed(batch: _Batch, durations: list[Duration], start: float | None) -> list[Timed]:
    return [
        Timed(duration, start, _end_of(call, batch, start, duration), _is_clocked(call, batch))
        for call, duration in zip(batch.calls, durations, strict=True)
    ]


def _is_clocked(call: DraftCall, batch: _Batch) -> bool:
    if not call.done:
        return batch.start is not None
    if call.own_seconds is not None:
        return bool(batch.start or batch.end)
    return batch.exact is not None


def _end_of(call: DraftCall, batch: _Batch, start: float | None, duration: Duration) -> float | None:
    if duration is _REFUSED:
        return start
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


def _slowest(ran: list[DraftCall], batch: _Batch) -> DraftCall | None:
    """The one call of a batch that the batch's time belongs to, if the transcript shows which."""
    if len(ran) == 1:
        return ran[0]
    for call in ran:
        if call.finished_last:
            return call
    ran = [call for call in ran if call.own_seconds is None or call.own_seconds > (batch.at_most or 0) / 10]
    if (batch.at_most or 0) < TOO_SHORT_TO_SPLIT or any(map(_own_duration, ran)):
        return None
    candidates = list(filter(could_be_slow, ran))
    return candidates[0] if len(candidates) == 1 else None


def _may_be_credited(call: DraftCall, window: Window) -> bool:
    if window.seconds < TOO_SHORT_TO_SPLIT or window.responder.failed:  # A request can take any time to fail.
        return False
    if call.intent.may_not_have_run and "time" not in call.output.edges.lower():  # A timeout has no exit code either.
        return False
    # Keys typed into a terminal are followed by a wait that was asked for, whatever the command needed.
    return not call.intent.typed and could_be_slow(call)

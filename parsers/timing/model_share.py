"""Estimating how much of a span was the model's response, where the transcript doesn't record it.

Turns whose calls take no time (reads, edits, `ls`) or a known time show the model alone, and every other turn bounds
it. A command is credited only with time that neither the model's slowest plausible pace nor a stall can explain.
"""

from collections import defaultdict
from functools import cached_property

from parsers.draft import DraftCall, Turn
from parsers.shell.programs import files_named, work_in
from parsers.shell.script import parse_script
from parsers.shell.waits import Wait, expected_wait
from parsers.timing.pace import Pace, Sample
from parsers.timing.quick import could_be_slow
from parsers.timing.sizes import Sizes
from parsers.timing.windows import Window, batches_of, keys_sent_at, window_of

_MAX_TURNS = 2000
_MAX_OTHER_RUNS = 20
_STALL_MARGIN = 1.5
_SMALLEST_CREDIT = 2.0
_MOST_OVER_CERTAIN = 2.0
"""Half of an estimate must hold at the slowest pace too, or the doubt alone could make a call long."""


class ModelShare:
    """The model's pace in one trial, children included. Nothing is computed until it is asked for."""

    def __init__(self, turns: list[Turn]) -> None:
        self._turns = turns[:: len(turns) // _MAX_TURNS + 1]
        self._sizes = Sizes(turns)

    def knows(self, model: str) -> bool:
        return self._pace(model).is_known

    def likely_response(self, turn: Turn) -> float:
        return self._pace(turn.model).likely(self._sizes.of(turn))

    def longest_response(self, turn: Turn) -> float:
        pace = self._pace(turn.model)
        return pace.slowest(self._sizes.of(turn)) + _SMALLEST_CREDIT + self._stall(turn.model)

    def likely(self, window: Window) -> float:
        return self._pace(window.responder.model).likely(window.likely_size(self._sizes))

    def slowest(self, window: Window) -> float:
        return self._pace(window.responder.model).slowest(window.largest_size(self._sizes))

    def credit(self, call: DraftCall, window: Window) -> float | None:
        """The call's part of the window, or None where the model could account for all of it."""
        excess = window.seconds - self.likely(window)
        if excess <= _SMALLEST_CREDIT:
            return None
        beyond_doubt = window.seconds - self.slowest(window)
        if beyond_doubt <= _SMALLEST_CREDIT or self._may_be_a_stall(call, excess, window.responder.model):
            return None
        return min(excess, _MOST_OVER_CERTAIN * beyond_doubt)

    def _may_be_a_stall(self, call: DraftCall, excess: float, model: str) -> bool:
        if excess > _STALL_MARGIN * self._stall(model):
            return False
        runs = self._runs.get(_subject(call), [])[: _MAX_OTHER_RUNS + 1]
        others = [seconds for other, seconds in runs if other is not call]
        if others and min(others) > excess / 3:
            return False
        if others and max(others) < excess / 10:
            return True
        return not _always_takes_time(call)

    def _stall(self, model: str) -> float:
        pace = self._pace(model)
        return pace.stall if pace.knows_stalls else max(pace.stall, self._worst_stall)

    def _pace(self, model: str) -> Pace:
        return self._paces.get(model) or self._unseen_pace

    @cached_property
    def _unseen_pace(self) -> Pace:
        return Pace([])

    @cached_property
    def _worst_stall(self) -> float:
        return max((pace.stall for pace in self._paces.values()), default=0)

    @cached_property
    def _windows(self) -> dict[Turn, Window]:
        return {turn: window for turn in self._turns if (window := window_of(turn, batches_of(turn)[0]))}

    @cached_property
    def _paces(self) -> dict[str, Pace]:
        samples: dict[str, list[Sample]] = defaultdict(list)
        for turn in self._turns:
            if turn.failed:
                continue
            if turn.requested_at and turn.answered_at and turn.answered_at > turn.requested_at:
                samples[turn.model].append(Sample(self._sizes.of(turn), turn.answered_at - turn.requested_at, False))
            if window := self._windows.get(turn):
                sample = sample_of(window, self._sizes, calls_ran=not turn.rejected)
                if sample.size.output and sample.seconds > 0:
                    samples[window.responder.model].append(sample)
        return {model: Pace(each) for model, each in samples.items()}

    @cached_property
    def _runs(self) -> dict[object, list[tuple[DraftCall, float]]]:
        """For each thing that was run, the excess time of each turn that ran it."""
        runs = defaultdict(list)
        for window in self._windows.values():
            for call in window.calls:
                if not call.refused and (subject := _subject(call)):
                    runs[subject].append((call, window.seconds - self.likely(window)))
        return runs


def sample_of(window: Window, sizes: Sizes, calls_ran: bool) -> Sample:
    """What a window shows of the model: its span, less the time that its calls are known to have taken."""
    size = window.likely_size(sizes)
    if not calls_ran:
        return Sample(size, window.seconds, ran_program=False)
    if sent_at := keys_sent_at(window):
        return Sample(size, sent_at - window.start, ran_program=False)
    recorded = [call.own_seconds for call in window.calls if call.own_seconds is not None]
    longest = max((call.own_seconds or call.timed_out_after or 0 for call in window.calls), default=0)
    may_have_run_in_turn = sum(recorded) - longest > _SMALLEST_CREDIT
    return Sample(size, window.seconds - longest, may_have_run_in_turn or any(map(_took_unknown_time, window.calls)))


def _took_unknown_time(call: DraftCall) -> bool:
    """A tool may return well after the limit at which it says that it stopped."""
    return call.own_seconds is None and (bool(call.timed_out_after) or could_be_slow(call))


def _subject(call: DraftCall) -> object:
    if call.intent.kind != "shell":
        return call.intent.path
    names: set[str] = set()
    for command in work_in(parse_script(call.intent.command)):
        names.update(files_named(command) or [" ".join(command.argv)])
    return frozenset(names)


def _always_takes_time(call: DraftCall) -> bool:
    if call.waits_for:
        return True
    if call.intent.kind == "delegate":
        return not call.is_error or bool(call.children)
    waits = {expected_wait(command) for command in parse_script(call.intent.command).commands if command.argv}
    return bool(waits & {Wait.INSTALL, Wait.SLEEP})

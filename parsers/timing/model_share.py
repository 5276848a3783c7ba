"""Estimating how much of a span was the model's response, where the transcript doesn't record it.

Turns whose calls take no time (reads, edits, `ls`) or a known time show the model alone, and every other turn bounds
it. A command is credited only with time that neither the model's slowest plausible pace nor a stall can explain.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

from parsers.draft import DraftCall, Turn
from parsers.model import Duration
from parsers.shell.programs import files_named, work_in
from parsers.shell.script import parse_script
from parsers.shell.waits import Wait, expected_wait
from parsers.timing.pace import Pace, Sample, Size, Sizes, argument_tokens, output_tokens
from parsers.timing.quick import could_be_slow, is_instant, is_instant_tool, is_seldom_slow
from parsers.timing.reported import closing_time

_STAMPED_TOGETHER = 0.25
_MAX_TURNS = 2000
_MAX_OTHER_RUNS = 20
_STALL_MARGIN = 1.5
_SMALLEST_CREDIT = 2.0
_MOST_OVER_CERTAIN = 2.0
"""Half of an estimate must hold at the slowest pace too, or the doubt alone could make a call long."""
TOO_SHORT_TO_SPLIT = 2.0
_ORDINARY_DELAY = 10.0
STANDING_DELAY = 20.0
_NEARBY = 5
_WRITES = r"(?<![-=2])>(?![&=]| ?/dev/)|\b(?:sed -\w*i|tee|cp|mv|rm|touch|patch|git|clean|install|write\w*|open)\b"
_LONG_REPLY = 2000
"""In tokens."""


class Window(NamedTuple):
    """A span that holds a batch of calls, and the response before it, the one after it, or a part of each."""

    start: float
    end: float
    calls: list[DraftCall]
    responder: Turn
    """The turn whose response it holds: the later one, where it holds parts of two."""
    calls_first: bool = False
    responder_is_whole: bool = True
    rest_of: Turn | None = None
    """The calls' own turn, where the rest of its response may come before them."""

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def share_before(self) -> float:
        """How much of the model's time likely came before the calls."""
        if not self.calls_first:
            return 1.0
        before, after = self._likely_outputs()
        return before / max(before + after, 1)

    def likely_size(self, sizes: Sizes) -> Size:
        size = sizes.of(self.responder)
        if self.responder_is_whole and not self.rest_of:
            return size
        return size._replace(output=sum(self._likely_outputs()))

    def largest_size(self, sizes: Sizes) -> Size:
        size = sizes.of(self.responder)
        if not self.rest_of:
            return size
        earlier = sizes.of(self.rest_of)
        return size._replace(output=earlier.output + size.output, fresh=earlier.fresh + size.fresh)

    def _likely_outputs(self) -> tuple[int, int]:
        """A stamp inside a response most often falls between its words and its calls."""
        before = _tokens_after_words(self.rest_of) if self.rest_of else 0
        after = output_tokens(self.responder)
        if not self.responder_is_whole:
            after -= _tokens_after_words(self.responder)
        return before, after


def _tokens_after_words(turn: Turn) -> int:
    if not turn.text and not turn.reasoning:
        return 0
    return min(argument_tokens(turn), output_tokens(turn))


def window_of(turn: Turn, first_batch: list[DraftCall]) -> Window | None:
    """The span around a turn's first calls, if it lacks the time of its response's end or of their results."""
    end = first_batch[-1].ended_at if first_batch else None
    if end is None:
        return _until_next_response(turn, first_batch)
    if turn.requested_at and not turn.answered_at and end >= turn.requested_at:
        return Window(turn.requested_at, end, first_batch, turn)
    return None


def _until_next_response(turn: Turn, calls: list[DraftCall]) -> Window | None:
    """Here a turn with only `requested_at` may have been stamped at any moment of its response."""
    after = turn.following
    if after is None:
        return None
    start, end = turn.answered_at or turn.requested_at, after.answered_at or after.requested_at
    if not start or not end or end < start:
        return None
    rest_of = None if turn.answered_at else turn
    is_whole = after.answered_at is not None
    return Window(start, end, calls, after, calls_first=True, responder_is_whole=is_whole, rest_of=rest_of)


def batches_of(turn: Turn) -> list[list[DraftCall]]:
    """A parallel batch's results are stamped together; results stamped apart came one after another."""
    batches = [turn.calls[:1]]
    for call in turn.calls[1:]:
        if _stamped_apart(batches[-1][-1], call):
            batches.append([])
        batches[-1].append(call)
    return batches


def _stamped_apart(previous: DraftCall, call: DraftCall) -> bool:
    if not previous.ended_at:
        return False
    return call.ended_at is None or call.ended_at - previous.ended_at > _STAMPED_TOGETHER


def _keys_sent_at(window: Window) -> float | None:
    """When the first of a window's calls began, by a better clock than the stamps."""
    if not window.calls or window.calls_first:
        return None
    run = window.calls[0].run
    if not run or not run.started_at or run.duration.timing not in ("measured", "estimated"):
        return None
    if window.start < run.started_at < window.end:
        return run.started_at
    return None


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
        """The call's part of the window, or None where the model or a delay could account for all of it."""
        if window.seconds - self.likely(window) <= _SMALLEST_CREDIT:
            return None
        before, after = self._around(window)
        usual_delay, worst_delay = max(self._delay_on(before), self._delay_on(after))
        excess = window.seconds - max(self.likely(window), usual_delay)
        beyond_doubt = window.seconds - max(self.slowest(window), worst_delay)
        if beyond_doubt <= _SMALLEST_CREDIT or self._may_be_a_stall(call, excess, window.responder.model):
            return None
        if (closing_time(call) or excess) < excess / 10 - 1 or _was_just_quick(call, before, excess):
            return None
        if self._ends_at_a_long_reply(window, excess):
            return None
        return min(excess, _MOST_OVER_CERTAIN * beyond_doubt)

    def _around(self, window: Window) -> tuple[list[Window], list[Window]]:
        """The windows just before it and just after it, the nearest first."""
        windows = self._in_order
        place = bisect_left(windows, window.start, key=lambda each: each.start)
        return windows[max(place - _NEARBY, 0) : place][::-1], windows[place + 1 : place + 1 + _NEARBY]

    def _delay_on(self, side: list[Window]) -> tuple[float, float]:
        """The usual and the worst of a delay that every step had, short ones with nothing to run too."""
        slow = list(takewhile(lambda each: each.seconds >= STANDING_DELAY, side))
        idle = [each for each in slow if not any(map(could_be_slow, each.calls))]
        short = [each.seconds for each in idle if not each.largest_size(self._sizes).is_long]
        if len(idle) < 2 or not short:
            return 0, 0
        return min(*(each.seconds for each in slow[:3]), max(short)), max(short)

    def _ends_at_a_long_reply(self, window: Window, excess: float) -> bool:
        """A reply that has no room after its stamp was written before it."""
        reply = self._next_turns.get(window.responder)
        if not reply or reply.requested_at != window.end or reply.answered_at or output_tokens(reply) < _LONG_REPLY:
            return False
        room = self._windows[reply].seconds if reply in self._windows else 0
        return room < excess / 3 and self.longest_response(reply) > excess

    def _may_be_a_stall(self, call: DraftCall, excess: float, model: str) -> bool:
        if excess > _STALL_MARGIN * self._stall(model) and not (excess > _ORDINARY_DELAY and is_seldom_slow(call)):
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
    def _next_turns(self) -> dict[Turn, Turn]:
        return dict(pairwise(self._turns))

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
    def _in_order(self) -> list[Window]:
        return sorted(self._windows.values(), key=lambda each: each.start)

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
    if sent_at := _keys_sent_at(window):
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
        return call.intent.code or call.intent.path
    names: set[str] = set()
    for command in work_in(parse_script(call.intent.command)):
        names.update(files_named(command) or [" ".join(command.argv)])
    return frozenset(names)


def _was_just_quick(call: DraftCall, before: list[Window], excess: float) -> bool:
    """The same work had printed the same in a tenth of the time, and no call since seems to have changed a file."""
    if not (work := _work_of(call)):
        return False
    for window in before:
        for other in reversed(window.calls):
            if _changes_files(other):
                return False
            if _work_of(other) == work:
                is_quick = window.seconds < excess / 10
                return is_quick and set() < set(call.output.edges.split()) <= set(other.output.read().split())
    return False


def _work_of(call: DraftCall) -> list[tuple[object, ...]]:
    return [(each.argv, each.stdin, each.input_file, each.cwd) for each in work_in(parse_script(call.intent.command))]


def _changes_files(call: DraftCall) -> bool:
    if call.intent.kind == "shell":
        return re.search(_WRITES, call.intent.command) is not None
    return call.intent.kind != "look" and not call.intent.keeps_notes


def _always_takes_time(call: DraftCall) -> bool:
    if call.waits_for:
        return True
    if call.intent.kind == "delegate":
        return not call.is_error or bool(call.children)
    waits = {expected_wait(command) for command in parse_script(call.intent.command).commands if command.argv}
    return bool(waits & {Wait.INSTALL, Wait.SLEEP})


def model_seconds(window: Window, durations: list[Duration], share: ModelShare) -> float:
    """As much as the files let the model be given, which may be nothing."""
    if sent_at := _keys_sent_at(window):
        return sent_at - window.start
    left = _left_by([duration.known or 0 for duration in durations], window.seconds)
    in_doubt = {
        call: duration
        for call, duration in zip(window.calls, durations, strict=True)
        if duration.timing != "measured" and not is_instant_tool(call)
    }
    if not in_doubt or (left >= TOO_SHORT_TO_SPLIT and all(map(_is_instant_command, in_doubt))):
        return left
    return _part_of(left, in_doubt, window, share)


def _part_of(left: float, in_doubt: dict[DraftCall, Duration], window: Window, share: ModelShare) -> float:
    """The model's part of the time that is left, where some calls may have had some of it."""
    likely = share.likely(window)
    seconds = left - sum(_room_for(call, duration, left) for call, duration in in_doubt.items())
    # A search of a whole disk, or a command that outlived its limit, can't be told from a stall.
    if seconds > likely + _ORDINARY_DELAY and seconds > share.slowest(window) + _ORDINARY_DELAY:
        seconds = 0
    if share.knows(window.responder.model):
        return max(seconds, min(likely, left))
    return max(seconds, 0)


def _left_by(known: list[float], span: float) -> float:
    """Calls are taken to have run one after another, unless the span is too short for that."""
    if sum(known) <= span:
        return span - sum(known)
    return max(span - max(known), 0)


def _is_instant_command(call: DraftCall) -> bool:
    return not call.intent.typed and is_instant(call)


def _room_for(call: DraftCall, duration: Duration, left: float) -> float:
    """The most that a call plausibly took of the time that is left."""
    if duration.known is not None:
        return 0
    if left >= TOO_SHORT_TO_SPLIT and not call.intent.typed and not could_be_slow(call):
        return 0
    return duration.seconds or left

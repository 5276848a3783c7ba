"""Timing commands by a recording: finding the calls' keys in it, and which call typed each line that bash took."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from itertools import islice
from statistics import median
from typing import NamedTuple

from parsers.formats.terminus.recording import Input, Line, Recording, without_escapes
from parsers.formats.terminus.rounds import SIGNALS, Press, Round, TypedCommand, squeezed

_START_COMPARED = 100
_ROUNDING = 0.5
"""The header gives the start in whole seconds."""
_SLACK = 1.5
"""How far outside its round a key may seem to fall."""
_SETTLED = 1.0
"""A prompt that has waited this long has nothing left to read."""
_MOST_SKIPPED = 50
_END_COMPARED = 60
_SHELL_PROMPT = re.compile(r"\A> |[#$%\u276f\u00bb] ")
_REDRAWN_AT_MARGIN = re.compile(r"[^\n]\r(?!\n)")


class Alignment(NamedTuple):
    offset: float
    """What turns a time in the recording into the transcript's."""
    presses: dict[int, Press]
    """By the place of their first input in the recording."""


class _Range(NamedTuple):
    """The offsets that put one input inside its round."""

    least: float
    most: float

    def allows(self, offset: float) -> bool:
        return self.least - _SLACK <= offset <= self.most + _SLACK


def align(recording: Recording, rounds: list[Round]) -> Alignment | None:
    """None where the recording is not of these rounds, or their times are unknown."""
    places: defaultdict[str, list[int]] = defaultdict(list)
    for place, each in enumerate(recording.inputs):
        places[_opening(each.start)].append(place)
    offset = _offset(recording, _ranges(recording, rounds, places))
    if offset is None:
        return None
    presses = _matched(recording, rounds, places, offset)
    return Alignment(offset, presses) if presses else None


def _opening(text: str) -> str:
    """A long text arrives in several inputs, and on a busy machine several texts may arrive in one."""
    line, newline, _ = text[:_START_COMPARED].partition("\n")
    return line + newline


def _matched(
    recording: Recording, rounds: list[Round], places: dict[str, list[int]], offset: float
) -> dict[int, Press]:
    """Each press takes the next input that has its text and falls in its round."""
    times = [each.at + offset for each in recording.inputs]
    presses: dict[int, Press] = {}
    free = 0
    for now in rounds:
        if now.closed_at is None:
            continue
        free = max(free, bisect_left(times, (now.opened_at or 0) - _SLACK))
        for press in now.presses:
            alike = places.get(_opening(press.text), [])
            found = bisect_left(alike, free)
            if found < len(alike) and times[alike[found]] <= now.closed_at + _SLACK:
                presses[alike[found]] = press
                free = alike[found] + 1
    return presses


def _ranges(recording: Recording, rounds: list[Round], places: dict[str, list[int]]) -> list[_Range]:
    """A range for the first use of each text that was typed as often in the recording as in the rounds."""
    uses = Counter(_opening(press.text) for now in rounds for press in now.presses)
    ranges = []
    for now in rounds:
        for press in now.presses:
            text = _opening(press.text)
            if text and now.closed_at and uses.pop(text, 0) == len(places.get(text, ())) > 0:
                at = recording.inputs[places[text][0]].at
                ranges.append(_Range((now.opened_at or 0) - at, now.closed_at - at))
    return ranges


def _offset(recording: Recording, ranges: list[_Range]) -> float | None:
    """The header's time if the stamps bear it out. A remote sandbox's clock may be far from the host's."""
    if not ranges:
        return recording.began_at
    earliest = median(each.least for each in ranges)
    # Keys come just before their round's stamp, and well after the one before it.
    latest = min((each.most for each in ranges if each.most >= earliest), default=earliest)
    candidates = [latest]
    if recording.began_at is not None:
        candidates.insert(0, min(recording.began_at + _ROUNDING, latest))
    # A range may be wrong, since different calls can open with the same line.
    votes = {offset: sum(each.allows(offset) for each in ranges) for offset in candidates}
    best = max(votes, key=votes.__getitem__)
    return best if 2 * votes[best] >= len(ranges) else None


def time_responses(recording: Recording, alignment: Alignment, rounds: list[Round]) -> None:
    """A response ended as its first keys were typed."""
    line_times = [each.at + alignment.offset for each in recording.inputs if each.start.endswith("\n")]
    for now in rounds:
        if not now.presses or not now.opened_at or not now.closed_at:
            continue
        typed_at = now.presses[0].typed_at or _first_marker(now, line_times, now.opened_at)
        if typed_at and now.opened_at <= typed_at <= now.closed_at:
            now.turn.requested_at, now.turn.answered_at = now.opened_at, typed_at


def _first_marker(now: Round, line_times: list[float], opened_at: float) -> float | None:
    """A bare wait types nothing, but some harnesses follow every call with a line of their own."""
    if now.presses[0].text or now.presses[0].purpose != "wait":
        return None
    place = bisect_right(line_times, opened_at + _ROUNDING)
    first_keys = min((press.typed_at for press in now.presses if press.typed_at), default=math.inf)
    if place < len(line_times) and line_times[place] < first_keys:
        return line_times[place]
    return None


@dataclass(slots=True)
class _Typed:
    """Lines in the terminal's queue. They have no command if they are a poll's, or the harness's own."""

    command: TypedCommand | None
    lines: list[str]
    taken: int = 0


def replay(recording: Recording, alignment: Alignment, rounds: list[Round], commands: list[TypedCommand]) -> None:
    """Replace what the screens say of each command with what the recording shows."""
    terminal = _Terminal(recording, alignment, commands)
    terminal.play()
    stamped = [each for each in rounds if each.closed_at]
    stamps = [each.closed_at or 0 for each in stamped]
    for command, (first, last) in terminal.lines_of.items():
        _time(command, recording, alignment.offset, first, last)
        _place_end(command, stamped, stamps)


def _place_end(command: TypedCommand, rounds: list[Round], stamps: list[float]) -> None:
    seen_until = command.running_at or 0
    if not command.end_is_recorded:
        if command.ended_by is None or command.ended_by >= seen_until:
            return
        command.ended_by = None  # The prompt on the screen was another shell's.
    place = bisect_left(stamps, max(seen_until, command.typed_in.closed_at or 0))
    command.ended_in = rounds[place] if place < len(rounds) else None


def _time(command: TypedCommand, recording: Recording, offset: float, first: int, last: int) -> None:
    command.started_after = command.started_by = recording.line(first).taken_at + offset
    command.start_is_recorded = True
    ended_at, next_prompt = recording.prompted_at, recording.prompt_start
    if last + 1 < recording.line_count:
        ended_at, _, next_prompt, _ = recording.line(last + 1)
    if ended_at is None:
        command.running_at = max(command.running_at or 0, recording.last_at + offset)
        return
    command.running_at = command.ended_by = ended_at + offset
    command.end_is_recorded = True
    command.met_other_prompt = not (_is_shell(recording.line(first).start) and _is_shell(next_prompt))
    if command.met_other_prompt:
        command.is_session = False


def _is_shell(prompt: str) -> bool:
    shown = without_escapes(prompt).lstrip("\r\n")
    # A window's title can be longer than the part that is kept.
    return not prompt or "\x1b]" in shown or bool(_SHELL_PROMPT.search(shown.partition("\n")[0]))


class _Terminal:
    """The queue of typed lines, which bash and the programs that it runs both read from."""

    def __init__(self, recording: Recording, alignment: Alignment, commands: list[TypedCommand]) -> None:
        self._recording = recording
        self._alignment = alignment
        self._commands = {command.press: command for command in commands}
        self._queue: deque[_Typed] = deque()
        self._still_to_come = 0
        """How much of a long text is in later inputs."""
        self.lines_of: dict[TypedCommand, tuple[int, int]] = {}
        """The places of each command's first and last line in the recording."""

    def play(self) -> None:
        taken = 0
        for place, keys in enumerate(self._recording.inputs):
            self._take_lines(taken, keys.lines_before)
            taken = keys.lines_before
            self._type(keys, self._alignment.presses.get(place))
        self._take_lines(taken, self._recording.line_count)
        if self._recording.prompted_at is not None:
            self._discard(len(self._queue))

    def _type(self, keys: Input, press: Press | None) -> None:
        if press is None and keys.length <= self._still_to_come:
            self._still_to_come -= keys.length
            return
        if keys.idle_for >= _SETTLED or keys.start[:1] in SIGNALS:
            self._discard(len(self._queue))
        if press:
            press.typed_at = keys.at + self._alignment.offset
            self._still_to_come = len(press.text) - keys.length
            typed = _Typed(self._commands.get(press), press.lines)
        else:
            typed = _Typed(None, keys.start.split("\n")[:-1])
        if typed.lines:
            self._queue.append(typed)

    def _take_lines(self, start: int, stop: int) -> None:
        while start < stop and self._queue:
            count = stop - start
            if len(self._queue) > 1:
                self._discard(self._place_of(self._recording.line(start)))
                count = 1
            typed = self._queue[0]
            count = min(count, len(typed.lines) - typed.taken)
            if typed.command:
                first, _ = self.lines_of.get(typed.command, (start, start))
                self.lines_of[typed.command] = first, start + count - 1
            start += count
            typed.taken += count
            if typed.taken == len(typed.lines):
                self._queue.popleft()

    def _place_of(self, line: Line) -> int:
        """Where in the queue the echo shows the line to be. With no echo to go by, it is the first."""
        echo = squeezed(_REDRAWN_AT_MARGIN.sub("", without_escapes(line.end)))
        for place, typed in enumerate(islice(self._queue, _MOST_SKIPPED)):
            expected = squeezed(typed.lines[typed.taken][-_END_COMPARED:])
            if expected and echo.endswith(expected):
                return place
        return 0

    def _discard(self, count: int) -> None:
        for _ in range(count):
            typed = self._queue.popleft()
            if typed.command and not typed.taken:
                typed.command.lost = True

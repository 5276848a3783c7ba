"""Timing commands by a recording: which call typed each line that bash took."""

import re
from bisect import bisect_left
from collections import deque
from dataclasses import dataclass
from itertools import islice

from parsers.formats.terminus.alignment import Alignment
from parsers.formats.terminus.commands import Command
from parsers.formats.terminus.keys import SIGNALS, squeezed
from parsers.formats.terminus.recording import Input, Line, Recording, without_escapes
from parsers.formats.terminus.rounds import Press, Round

_SETTLED = 1.0
"""A prompt that has waited this long has nothing left to read."""
_MOST_SKIPPED = 50
_COMPARED = 60
_SHELL_PROMPT = re.compile(r"\A> |[#$%\u276f\u00bb] ")
_REDRAWN_AT_MARGIN = re.compile(r"[^\n]\r(?!\n)")


@dataclass(slots=True)
class _Typed:
    """Lines in the terminal's queue. They have no command if they are a poll's, or the harness's own."""

    command: Command | None
    lines: list[str]
    taken: int = 0


def replay(recording: Recording, alignment: Alignment, rounds: list[Round], commands: list[Command]) -> None:
    """Replace what the screens say of each command with what the recording shows."""
    terminal = _Terminal(recording, alignment, commands)
    terminal.play()
    stamped = [each for each in rounds if each.closed_at]
    stamps = [each.closed_at or 0 for each in stamped]
    for command, (first, last) in terminal.lines_of.items():
        _time(command, recording, alignment.offset, first, last)
        _place_end(command, stamped, stamps)


def _place_end(command: Command, rounds: list[Round], stamps: list[float]) -> None:
    seen_until = command.running_at or 0
    if not command.end_is_recorded:
        if command.ended_by is None or command.ended_by >= seen_until:
            return
        command.ended_by = None  # The prompt on the screen was another shell's.
    place = bisect_left(stamps, max(seen_until, command.typed_in.closed_at or 0))
    command.ended_in = rounds[place] if place < len(rounds) else None


def _time(command: Command, recording: Recording, offset: float, first: int, last: int) -> None:
    command.started_after = command.started_by = recording.lines[first].taken_at + offset
    command.start_is_recorded = True
    ended_at, next_prompt = recording.prompted_at, recording.prompt_start
    if last + 1 < len(recording.lines):
        ended_at, _, next_prompt, _ = recording.lines[last + 1]
    if ended_at is None:
        command.running_at = max(command.running_at or 0, recording.last_at + offset)
        return
    command.running_at = command.ended_by = ended_at + offset
    command.end_is_recorded = True
    command.met_other_prompt = not (_is_shell(recording.lines[first].start) and _is_shell(next_prompt))
    if command.met_other_prompt:
        command.is_session = False


def _is_shell(prompt: str) -> bool:
    shown = without_escapes(prompt).lstrip("\r\n")
    # A window's title can be longer than the part that is kept.
    return not prompt or "\x1b]" in shown or bool(_SHELL_PROMPT.search(shown.partition("\n")[0]))


class _Terminal:
    """The queue of typed lines, which bash and the programs that it runs both read from."""

    def __init__(self, recording: Recording, alignment: Alignment, commands: list[Command]) -> None:
        self._recording = recording
        self._alignment = alignment
        self._commands = {command.press: command for command in commands}
        self._queue: deque[_Typed] = deque()
        self._still_to_come = 0
        """How much of a long text is in later inputs."""
        self.lines_of: dict[Command, tuple[int, int]] = {}
        """The places of each command's first and last line in the recording."""

    def play(self) -> None:
        taken = 0
        for place, keys in enumerate(self._recording.inputs):
            self._take_lines(taken, keys.lines_before)
            taken = keys.lines_before
            self._type(keys, self._alignment.presses.get(place))
        self._take_lines(taken, len(self._recording.lines))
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
                self._discard(self._place_of(self._recording.lines[start]))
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
            expected = squeezed(typed.lines[typed.taken][-_COMPARED:])
            if expected and echo.endswith(expected):
                return place
        return 0

    def _discard(self, count: int) -> None:
        for _ in range(count):
            typed = self._queue.popleft()
            if typed.command and not typed.taken:
                typed.command.lost = True

"""An asciinema recording, reduced to what was typed and when a prompt came and went.

Bash turns bracketed paste on as it shows a prompt, and off as it takes a line. Before 5.1 it does neither, and the
prompt's own text has to serve.
"""

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate, cycle, islice
from pathlib import Path
from typing import NamedTuple

import orjson

from parsers.files.json_values import Json, number, obj, value_in
from parsers.files.lines import Lines
from parsers.files.links import LEADS_OUT, is_beside
from parsers.files.opening import plain_or_packed
from parsers.files.text import InputError
from parsers.formats.base import Source
from parsers.formats.terminus.rounds import with_newlines
from parsers.formats.terminus.screens import ShellPrompt

MOST_EVENTS = 300_000

_RECORDING = "recording.cast"
_PROMPT_MARK = "\x1b[?2004h"
_LINE_MARK = "\x1b[?2004l"
_MARK_LENGTH = len(_PROMPT_MARK)
_KEPT = 160
_ESCAPE = re.compile(r"\x1b\[[0-?]{0,64}[@-~]|\x1b\][^\x07]{0,400}\x07")
_PROMPT_SIGN = re.compile(r"[#$%>] ")
_LATEST = 1e9
_NUMBERS = {float, int}


class _Events(NamedTuple):
    """A column for each field, since there are too many events to check or search one by one."""

    times: Sequence[float] = ()
    kinds: Sequence[object] = ()
    texts: Sequence[str] = ()


class Input(NamedTuple):
    """Keys that reached the terminal. Times are seconds into the recording."""

    at: float
    start: str
    length: int
    lines_before: int
    """How many lines had been taken by then."""
    idle_for: float
    """How long a prompt had been waiting."""


class Line(NamedTuple):
    """A prompt, and the line that was taken at it."""

    prompted_at: float
    taken_at: float
    start: str
    end: str
    """The two ends of all that was printed between those moments."""


def without_escapes(text: str) -> str:
    return _ESCAPE.sub("", text)


class Recording:
    def __init__(self, path: Path) -> None:
        self.began_at: float | None = None
        """By the sandbox's clock, rounded down to a second."""
        self.inputs: list[Input] = []
        self.prompted_at: float | None = None
        """When the prompt that is now waiting came."""
        self.last_at = 0.0
        self.damaged = 0
        """How many lines are no event."""
        self.file = Lines(path)
        self._line_times: list[float] = []
        """Two for each line: when its prompt came, and when it was taken."""
        self._line_texts: list[str] = []
        self._version: object = None
        self._shown = ""
        """What was printed since the last mark. Of a long text, only the two ends."""

    @property
    def line_count(self) -> int:
        return len(self._line_texts)

    @property
    def room(self) -> int:
        """How many more inputs and lines may be read."""
        return MOST_EVENTS - len(self.inputs) - len(self._line_texts)

    @property
    def prompt_start(self) -> str:
        return self._shown[:_KEPT]

    def line(self, place: int) -> Line:
        """Made when it is asked for: most lines are inside here-documents, and never are."""
        text = self._line_texts[place]
        return Line(self._line_times[2 * place], self._line_times[2 * place + 1], text[:_KEPT], text[-_KEPT:])

    def read(self) -> None:
        """Take what was appended. Raises InputError where the file is no recording."""
        for block in self.file.read(in_blocks=True):
            if not self._version:
                header, _, block = block.partition(b"\n")
                self._take_header(obj(value_in(header)))
            if self.room <= 0:
                break
            self.damaged += self._take_block(block)
        self.file.refuse_cr_line_ends()
        if self._version and self.file.unended.endswith(b'"]') and self.room > 0:
            self._take_block(self.file.unended)
            self.file.take_unended()

    def _take_header(self, header: Json) -> None:
        if header.get("version") not in (2, 3):
            raise InputError(self.file.path, " is not an asciinema recording of version 2 or 3")
        self._version, self.began_at = header["version"], number(header.get("timestamp"))

    def _take_block(self, block: bytes) -> int:
        """Take the events in some lines, and say how many of the lines are damaged."""
        events, damaged = _events_in(block)
        if events.times:
            self._take(events._replace(times=self._on_one_clock(events.times)))
        return damaged

    def _on_one_clock(self, stamps: Sequence[float]) -> list[float]:
        """Seconds into the recording, which never go back. Version 3 gives the intervals between events."""
        times = [self.last_at, *stamps]
        if self._version == 3:
            times = list(accumulate(times))
        elif times != sorted(times):
            times = list(accumulate(times, max))
        return times[1:]

    def _take(self, events: _Events) -> None:
        """All that was printed is searched as one text. A mark has the time of the event that ends it."""
        earlier = self._shown if self.prompted_at is None else _PROMPT_MARK + self._shown
        printed = [text if kind == "o" else "" for kind, text in zip(events.kinds, events.texts, strict=True)]
        ends = list(accumulate(map(len, printed), initial=len(earlier)))[1:]
        text = earlier + "".join(printed)
        marks = _marks_in(text, 2 * self.room)
        times = [events.times[bisect_left(ends, mark)] for mark in marks]
        if self.prompted_at is not None:
            times[0] = self.prompted_at

        passed = 0
        for place in [place for place, kind in enumerate(events.kinds) if kind == "i"]:
            marks_before = bisect_right(marks, ends[place])
            if marks_before // 2 >= self.room:
                break
            passed = marks_before
            prompted_at = times[passed - 1] if passed % 2 else None
            self._take_input(events.times[place], events.texts[place], self.line_count + passed // 2, prompted_at)
        self._take_lines(text, marks[: max(2 * self.room, passed)], times)
        if self.room > 0:
            self.last_at = events.times[-1]
        else:
            self.last_at = max([self.last_at, *self._line_times[-1:]])

    def _take_input(self, at: float, keys: str, lines_before: int, prompted_at: float | None) -> None:
        self.last_at = at
        idle_for = 0.0 if prompted_at is None else at - prompted_at
        self.inputs.append(Input(at, with_newlines(keys[:_KEPT]), len(keys), lines_before, idle_for))

    def _take_lines(self, text: str, marks: list[int], times: list[float]) -> None:
        shown = [text[start : end - _MARK_LENGTH] for start, end in zip(marks[::2], marks[1::2], strict=False)]
        self._line_texts += [_kept_of(each.replace(_PROMPT_MARK, "")) for each in shown]
        self._line_times += times[: 2 * len(shown)]
        self.prompted_at = times[len(marks) - 1] if len(marks) % 2 else None
        self._shown = _kept_of(text[marks[-1] if marks else 0 :].replace(_PROMPT_MARK, ""))


class _UnmarkedRecording(Recording):
    """A recording that has no marks, read by the text of its prompt."""

    def __init__(self, path: Path, prompt: ShellPrompt) -> None:
        super().__init__(path)
        self._prompt = prompt
        self._just_took_line = False

    def _take(self, events: _Events) -> None:
        for at, kind, text in zip(*events, strict=True):
            if self.room <= 0:
                return
            self.last_at = at
            if kind == "i":
                self._take_input(at, text, self.line_count, self.prompted_at)
            elif kind == "o" and (self.prompted_at is not None or _PROMPT_SIGN.search(text)):
                for piece in without_escapes(text).splitlines(keepends=True)[:MOST_EVENTS]:
                    self._take_piece(piece)

    def _take_piece(self, piece: str) -> None:
        """Take a printed line, or a part of one."""
        asks_for_more = piece == "> " or (self._just_took_line and piece.startswith("> "))
        if self.prompted_at is None and (asks_for_more or self._prompt.search(piece)):
            self.prompted_at, self._shown = self.last_at, ""
        if piece.strip():
            self._just_took_line = self.prompted_at is not None
        if self.prompted_at is None:
            return
        self._shown = _kept_of(self._shown + piece)
        if piece.endswith("\n"):
            self._line_times += self.prompted_at, self.last_at
            self._line_texts.append(self._shown)
            self.prompted_at = None


def recording_beside(source: Source, prompt: ShellPrompt) -> Recording | None:
    """The recording in the transcript's folder, read up to its present end."""
    folder = source.file.path.parent
    path = plain_or_packed(folder / _RECORDING)
    if not os.path.isfile(path):
        return None
    if not is_beside(path, source.file.path):
        source.warnings.append(f"{_RECORDING} {LEADS_OUT}")
        return None
    try:
        recording = _read(path, None, source)
        if recording.inputs and not recording.line_count:
            recording = _read(path, prompt, source)
    except InputError as error:
        source.warnings.append(f"{error.within(folder)}; commands are timed by the screens")
        return None
    if recording.damaged:
        source.warnings.append(f"{_RECORDING} has lines that are no event, which were skipped: {recording.damaged:,}")
    if recording.room <= 0:
        source.warnings.append(f"{_RECORDING} was read only up to the limit of {MOST_EVENTS:,} lines typed")
    return recording


def _read(path: Path, prompt: ShellPrompt | None, source: Source) -> Recording:
    """A reading is kept from one look at a running trial to the next, unless it fails."""
    recording: Recording | None = source.memory.pop((Recording, prompt), None)
    if recording is None or recording.file.replaced():
        recording = _UnmarkedRecording(path, prompt) if prompt else Recording(path)
    recording.read()
    source.memory[Recording, prompt] = recording
    return recording


def _marks_in(text: str, most: int) -> list[int]:
    """Where the marks end: a prompt's and then its line's, in turn."""
    places: list[int] = []
    place = 0
    for mark in islice(cycle((_PROMPT_MARK, _LINE_MARK)), most):
        place = text.find(mark, place) + _MARK_LENGTH
        if place < _MARK_LENGTH:
            break
        places.append(place)
    return places


def _kept_of(shown: str) -> str:
    """The two ends of what was printed at a prompt. The last has room for a mark that is still being written."""
    if len(shown) <= 3 * _KEPT:
        return shown
    return f"{shown[:_KEPT]}…{shown[-_KEPT - _MARK_LENGTH :]}"


def _events_in(block: bytes) -> tuple[_Events, int]:
    """The events in some lines, and how many lines are damaged. Decoding them as one array is far quicker."""
    with suppress(ValueError, TypeError):
        events = _Events(*zip(*orjson.loads(b"[%b]" % block.replace(b"\n", b",").removesuffix(b",")), strict=True))
        if _are_sound(events):
            return events, 0
    values = [value_in(line) for line in block.split(b"\n") if line.strip() and not line.startswith(b"#")]
    triples = [value for value in values if type(value) is list and len(value) == 3]
    sound = [(at, kind, text) for at, kind, text in triples if _are_sound(_Events([at], [kind], [text]))]
    return _Events(*zip(*sound, strict=True)), len(values) - len(sound)


def _are_sound(events: _Events) -> bool:
    if set(map(type, events.texts)) != {str} or not _NUMBERS.issuperset(map(type, events.times)):
        return False
    return min(events.times) >= 0 and max(events.times) < _LATEST

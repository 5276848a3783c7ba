"""An asciinema recording, reduced to what was typed and when a prompt came and went.

Bash turns bracketed paste on as it shows a prompt, and off as it takes a line. Before 5.1 it does neither, and the
prompt's own text has to serve.
"""

import os
import re
from bisect import bisect_left
from itertools import accumulate, islice
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from parsers.files.json_values import decode, number, obj
from parsers.files.lines import Lines
from parsers.files.links import LEADS_OUT, is_beside
from parsers.files.opening import plain_or_packed
from parsers.files.text import InputError
from parsers.formats.base import Source
from parsers.formats.terminus.keys import with_newlines
from parsers.formats.terminus.prompts import Prompt

MOST_EVENTS = 300_000

_RECORDING = "recording.cast"
_PROMPT_MARK = "\x1b[?2004h"
_LINE_MARK = "\x1b[?2004l"
_MARK_LENGTH = len(_PROMPT_MARK)
_BATCH = 1000
_KEPT = 160
_ESCAPE = re.compile(r"\x1b\[[0-?]{0,64}[@-~]|\x1b\][^\x07]{0,400}\x07")
_CUT_MARK = re.compile(r"\x1b(?:\[(?:\?(?:2(?:0(?:04?)?)?)?)?)?\Z")
_PROMPT_SIGN = re.compile(r"[#$%>] ")
_LATEST = 1e9
_NUMBERS = (float, int)

_Event = list[Any]
"""Its time, its kind and its text."""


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
    """One file, which may be growing. Given a prompt, it looks for that in place of the marks."""

    def __init__(self, path: Path, prompt: Prompt | None = None) -> None:
        self.prompt = prompt
        self.began_at: float | None = None
        """By the sandbox's clock, rounded down to a second."""
        self.inputs: list[Input] = []
        self.lines: list[Line] = []
        self.prompted_at: float | None = None
        """When the prompt that is now waiting came."""
        self.prompt_start = ""
        self.last_at = 0.0
        self.damaged = 0
        """How many lines are no event."""
        self._file = Lines(path)
        self._has_header = False
        self._counts_intervals = False
        self._end = ""
        self._cut_mark = ""
        self._just_took_line = False

    @property
    def is_full(self) -> bool:
        return len(self.inputs) + len(self.lines) >= MOST_EVENTS

    def replaced(self) -> bool:
        return self._file.replaced()

    def read(self) -> None:
        """Take what was appended. Raises InputError where the file is no recording."""
        lines = self._file.read()
        if not self._has_header and (header := next(lines, None)):
            self._take_header(obj(_value_of(header)))
        while not self.is_full and (batch := list(islice(lines, _BATCH))):
            events = _events_in(batch)
            if len(events) < len(batch):
                self.damaged += sum(not line.isspace() for line in batch) - len(events)
            self._take(events)
        self._file.refuse_cr_line_ends()
        if self._has_header and self._file.unended.endswith(b'"]') and not self.is_full:
            self._take(_events_in([self._file.unended]))
            self._file.take_unended()

    def _take_header(self, header: dict[str, object]) -> None:
        if header.get("version") not in (2, 3):
            raise InputError(self._file.path, " is not an asciinema recording of version 2 or 3")
        self._has_header = True
        self._counts_intervals = header["version"] == 3
        self.began_at = number(header.get("timestamp"))

    def _take(self, events: list[_Event]) -> None:
        """What was printed between two inputs is searched as one text."""
        now = self.last_at
        times: list[float] = []
        printed: list[str] = []
        for at, kind, text in events:
            if self._counts_intervals:
                now += at
            elif at > now:
                now = at
            if kind == "o":
                times.append(now)
                printed.append(text)
            elif kind == "i":
                self._take_output(times, printed)
                if self.is_full:
                    return
                self._take_input(now, text)
                times, printed = [], []
        self._take_output(times, printed)
        if not self.is_full:
            self.last_at = now

    def _take_input(self, at: float, text: str) -> None:
        self.last_at = at
        idle_for = 0.0 if self.prompted_at is None else at - self.prompted_at
        self.inputs.append(Input(at, with_newlines(text[:_KEPT]), len(text), len(self.lines), idle_for))

    def _take_output(self, times: list[float], printed: list[str]) -> None:
        if self.prompt is None:
            self._find_marks(times, printed)
            return
        for at, text in zip(times, printed, strict=True):
            self.last_at = at
            if self.prompted_at is not None or _PROMPT_SIGN.search(text):
                self._find_prompts(without_escapes(text), self.prompt)

    def _find_marks(self, times: list[float], printed: list[str]) -> None:
        """A mark has the time of the event that holds its last character."""
        starts = list(accumulate(map(len, printed), initial=len(self._cut_mark)))
        text, self._cut_mark = _before_a_cut_mark(self._cut_mark + "".join(printed))
        place = 0
        for _ in range(MOST_EVENTS - len(self.inputs) - len(self.lines)):
            if self.prompted_at is None:
                place = text.find(_PROMPT_MARK, place) + _MARK_LENGTH
                if place < _MARK_LENGTH:
                    return
                self.last_at = times[bisect_left(starts, place) - 1]
                self._show_prompt()
            end = text.find(_LINE_MARK, place)
            if end < 0:
                self._print(text[place:].replace(_PROMPT_MARK, ""))
                return
            self._print(text[place:end].replace(_PROMPT_MARK, ""))
            place = end + _MARK_LENGTH
            self.last_at = times[bisect_left(starts, place) - 1]
            self._take_line()

    def _find_prompts(self, text: str, prompt: Prompt) -> None:
        for piece in text.splitlines(keepends=True)[:MOST_EVENTS]:
            asks_for_more = piece == "> " or (self._just_took_line and piece.startswith("> "))
            if asks_for_more or prompt.search(piece):
                self._show_prompt()
            if piece.strip():
                self._just_took_line = self.prompted_at is not None
            self._print(piece)
            if piece.endswith("\n"):
                self._take_line()

    def _show_prompt(self) -> None:
        if self.prompted_at is None:
            self.prompted_at, self.prompt_start, self._end = self.last_at, "", ""

    def _print(self, text: str) -> None:
        if self.prompted_at is not None:
            self.prompt_start = (self.prompt_start + text)[:_KEPT]
            self._end = (self._end + text)[-_KEPT:]

    def _take_line(self) -> None:
        if self.prompted_at is not None:
            self.lines.append(Line(self.prompted_at, self.last_at, self.prompt_start, self._end))
            self.prompted_at = None


class _Recordings:
    """One file's readings, kept from one look at a running trial to the next."""

    def __init__(self) -> None:
        self._by_prompt: dict[Prompt | None, Recording] = {}

    def read(self, path: Path, prompt: Prompt | None) -> Recording:
        if prompt not in self._by_prompt or self._by_prompt[prompt].replaced():
            self._by_prompt[prompt] = Recording(path, prompt)
        recording = self._by_prompt.pop(prompt)  # One that fails is not kept.
        recording.read()
        self._by_prompt[prompt] = recording
        return recording


def recording_beside(source: Source, prompt: Prompt) -> Recording | None:
    """The recording in the transcript's folder, read up to its present end."""
    folder = source.file.path.parent
    path = plain_or_packed(folder / _RECORDING)
    if not os.path.isfile(path):
        return None
    if not is_beside(path, source.file.path):
        source.warnings.append(f"{_RECORDING} {LEADS_OUT}")
        return None
    recordings = source.kept(_Recordings)
    try:
        recording = recordings.read(path, None)
        if recording.inputs and not recording.lines:
            recording = recordings.read(path, prompt)
    except InputError as error:
        source.warnings.append(f"{error.within(folder)}; commands are timed by the screens")
        return None
    if recording.damaged:
        source.warnings.append(f"{_RECORDING} has lines that are no event, which were skipped: {recording.damaged:,}")
    if recording.is_full:
        source.warnings.append(f"{_RECORDING} was read only up to the limit of {MOST_EVENTS:,} lines typed")
    return recording


def _before_a_cut_mark(text: str) -> tuple[str, str]:
    """The text, and the start of a mark that it ends in."""
    cut = _CUT_MARK.search(text, len(text) - _MARK_LENGTH)
    return (text[: cut.start()], cut[0]) if cut else (text, "")


def _events_in(lines: list[bytes]) -> list[_Event]:
    """Decoding many lines as one array is several times quicker. A damaged line costs only itself."""
    try:
        values = orjson.loads(b"[%b]" % b",".join(lines))
    except orjson.JSONDecodeError:
        values = map(_value_of, lines)
    triples = [value for value in values if type(value) is list and len(value) == 3]
    return [each for each in triples if type(each[0]) in _NUMBERS and 0 <= each[0] < _LATEST and type(each[2]) is str]


def _value_of(line: bytes) -> Any:
    try:
        return decode(line)[0]
    except ValueError:
        return None

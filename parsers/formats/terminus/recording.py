"""An asciinema recording, reduced to what was typed and when a prompt came and went.

Bash turns bracketed paste on as it shows a prompt, and off as it takes a line. Before 5.1 it does neither, and the
prompt's own text has to serve. Only the events around those moments are decoded.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from parsers.files.folders import is_inside
from parsers.files.json_values import decode, number, obj
from parsers.files.lines import Lines
from parsers.files.opening import plain_or_packed
from parsers.files.text import InputError
from parsers.formats.base import Source
from parsers.formats.terminus.keys import with_newlines
from parsers.formats.terminus.prompts import Prompt

MOST_EVENTS = 300_000

_RECORDING = "recording.cast"
_MARK = "\x1b[?2004"
_KEPT = 160
_ESCAPE = re.compile(r"\x1b\[[0-?]{0,64}[@-~]|\x1b\][^\x07]{0,400}\x07")
_CUT_MARK = re.compile(r"\x1b(?:\[(?:\?(?:2(?:0(?:04?)?)?)?)?)?\Z")
_PROMPT_SIGN = re.compile(rb"[#$%>] ")
_LATEST = 1e9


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
        self._file = Lines(path)
        self._has_header = False
        self._counts_intervals = False
        self._needs_every_line = True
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
        skipped = b""
        for raw in self._file.read():
            if self._is_needed(raw):
                if self.is_full:
                    return
                self._take(raw)
            else:
                skipped = raw
        if skipped and (at := _time_of(skipped)):
            self.last_at = max(self.last_at, at)
        if self._has_header and self._file.unended.endswith(b'"]') and not self.is_full:
            self._take(self._file.unended)
            self._file.take_unended()

    def _is_needed(self, raw: bytes) -> bool:
        if self.prompted_at is not None or self._cut_mark or self._needs_every_line:
            return True
        if b"?2004" in raw or b'"i"' in raw[:32] or b"u001" in raw[-16:]:
            return True
        return bool(self.prompt and _PROMPT_SIGN.search(raw))

    def _take(self, raw: bytes) -> None:
        try:
            value = decode(raw)[0]
        except ValueError:
            value = None
        if not self._has_header:
            self._take_header(obj(value))
        elif type(value) is list and len(value) == 3:
            at, kind, text = value
            if type(at) in (float, int) and 0 <= at < _LATEST and type(text) is str:
                self._take_event(at, kind, text)

    def _take_event(self, at: float, kind: object, text: str) -> None:
        if self._counts_intervals:
            self.last_at += at
        elif at > self.last_at:
            self.last_at = at
        if kind == "i":
            idle_for = 0.0 if self.prompted_at is None else self.last_at - self.prompted_at
            self.inputs.append(Input(self.last_at, with_newlines(text[:_KEPT]), len(text), len(self.lines), idle_for))
        elif kind != "o":
            return
        elif self.prompt:
            self._find_prompts(without_escapes(text), self.prompt)
        elif "\x1b" in text or self._cut_mark:
            self._find_marks(text)
        else:
            self._print(text)

    def _take_header(self, header: dict[str, object]) -> None:
        if header.get("version") not in (2, 3):
            raise InputError(self._file.path, " is not an asciinema recording of version 2 or 3")
        self._has_header = True
        self._counts_intervals = self._needs_every_line = header["version"] == 3
        self.began_at = number(header.get("timestamp"))

    def _find_marks(self, text: str) -> None:
        text, self._cut_mark = self._cut_mark + text, ""
        if "\x1b" in text[-7:] and (cut := _CUT_MARK.search(text, len(text) - 7)):
            text, self._cut_mark = text[: cut.start()], cut[0]
        first, *marked = text.split(_MARK, MOST_EVENTS)
        if first:
            self._print(first)
        for piece in marked:
            if piece.startswith("h"):
                self._show_prompt()
                self._print(piece[1:])
            elif piece.startswith("l"):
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
    if not is_inside(path, folder):
        source.warnings.append(f"{_RECORDING} leads out of the trial's folder and was not read")
        return None
    recordings = source.kept(_Recordings)
    try:
        recording = recordings.read(path, None)
        if recording.inputs and not recording.lines:
            recording = recordings.read(path, prompt)
    except InputError as error:
        source.warnings.append(f"{error.within(folder)}; commands are timed by the screens")
        return None
    if recording.is_full:
        source.warnings.append(f"{_RECORDING} was read only up to the limit of {MOST_EVENTS:,} lines typed")
    return recording


def _time_of(raw: bytes) -> float | None:
    at = number(raw[1:32].partition(b",")[0].strip().decode(errors="replace"))
    return at if at and at < _LATEST else None

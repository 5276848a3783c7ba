"""The matches of a pattern in a trial, found within a time limit."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from parsers.files.text import MB, one_line
from parsers.model import Call, Trial
from review.patterns import Part, compiled
from review.search.passages import Passage, passages_of

SECONDS_A_TRIAL = 2.0
"""The processor time that a pattern may take over one trial, and as much again for each 4 MB of its text."""
MOST_RUNAWAYS = 3
"""A pattern that has run away in this many trials is tried on no more."""

_MOST_IN_A_FILE = 1000


class RanAway(Exception):
    """The pattern took longer than its limit."""


class Query(NamedTuple):
    pattern: str
    part: Part | None = None
    """None for every part."""
    tool: str = ""
    """Only the calls of this tool are searched."""


class Match(NamedTuple):
    """It keeps little of its text, so that a large output is not held in memory."""

    part: Part
    step: int | None
    """Its index in the session's `walk()`, unless it is in a `file`."""
    call: Call | None
    file: str
    matched: str
    excerpt: str


def excerpt_of(text: str, start: int, end: int, runs_on: bool) -> str:
    """A match with a little of its line before it, and more after.

    A command's doesn't run on into the next line, which may be another of the call's arguments.
    """
    stop = end + 120
    if not runs_on and (line_end := text.find("\n", end, stop)) >= 0:
        stop = line_end
    begins = max(start - 30, 0)
    line_break = text.rfind("\n", begins, start)
    excerpt = one_line(text[max(begins, line_break + 1) : stop], 150)
    if text[stop : stop + 1].strip() and not excerpt.endswith("…"):
        excerpt += "…"
    return f"…{excerpt}" if begins and line_break < 0 else excerpt


def matches_in(trial: Trial, query: Query) -> Iterator[Match]:
    """The first in each text of the transcript, and the first on each line of a file. Raises `RanAway`."""
    finder = _Finder(query.pattern)
    for passage in passages_of(trial, query.part):
        if not query.tool or (passage.call and passage.call.tool.lower() == query.tool.lower()):
            yield from finder.matches(passage)


class _Finder:
    def __init__(self, pattern: str) -> None:
        self._pattern = compiled(pattern)
        self._seconds_left = SECONDS_A_TRIAL

    def matches(self, passage: Passage) -> Iterator[Match]:
        text = passage.text
        self._seconds_left += SECONDS_A_TRIAL * len(text) / (4 * MB)
        start = 0
        most = _MOST_IN_A_FILE if passage.file else 1
        for _ in range(most):
            span = self._search(text, start)
            if span is None:
                return
            begins, ends = span
            matched = text[begins : min(ends, begins + 200)]
            excerpt = excerpt_of(text, begins, ends, runs_on=passage.part != "command")
            yield Match(passage.part, passage.step, passage.call, passage.file, matched, excerpt)
            start = text.find("\n", ends) + 1
            if not start:
                return

    def _search(self, text: str, start: int) -> tuple[int, int] | None:
        if self._seconds_left <= 0:
            raise RanAway
        began = time.thread_time()
        try:
            found = self._pattern.search(text, start, timeout=self._seconds_left)
        except (TimeoutError, MemoryError) as error:
            raise RanAway from error
        self._seconds_left -= time.thread_time() - began
        return found.span() if found else None

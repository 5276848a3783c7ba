"""A trial's texts, and the matches of a pattern in them, found within a time limit."""

import re
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from parsers.files.text import MB, one_line
from parsers.logs import logs_of
from parsers.model import Call, Message, MessageKind, Session, Step, Trial
from review.patterns import Part, compiled

_CHUNK = 1 << 20
_PARTS_OF_MESSAGES: dict[MessageKind, Part] = {
    "says": "says",
    "response": "says",
    "prompt": "prompt",
    "injected": "prompt",
    "system": "prompt",
    "compaction": "prompt",
}
"""Any other kind of message is the harness's log."""
SECONDS_A_TRIAL = 2.0
"""The processor time that a pattern may take over one trial, and as much again for each 4 MB of its text."""
MOST_RUNAWAYS = 3
"""A pattern that has run away in this many trials is tried on no more."""

_MOST_IN_A_FILE = 1000


class Passage(NamedTuple):
    part: Part
    text: str
    step: int | None = None
    """Its index in the session's `walk()`."""
    call: Call | None = None
    file: str = ""
    """Its path in the trial, for a text that is not in the transcript."""


def passages_of(trial: Trial, part: Part | None = None) -> Iterator[Passage]:
    """Those of one part, or of all, the transcript's first. The last words are both `final` and `says`."""
    if trial.session:
        yield from _in_transcript(trial, trial.session, part)
    if part in (None, "verifier"):
        yield from _in_the_verifiers(trial)
    if part in (None, "log"):
        yield from _in_logs(trial)


def _in_the_verifiers(trial: Trial) -> Iterator[Passage]:
    """Its output, and what only its report has, such as a judge's reasons."""
    output, run = trial.verifier.output, trial.verifier.run
    if output.strip():
        yield Passage("verifier", output, file=run.output_file or trial.files.test_output)
    if run.file != run.output_file:
        said = ((test.name, test.trace or test.assertion) for test in run.tests if test.name)
        lines = [f"{name}: {words}" if words else name for name, words in said if (words or name)[:200] not in output]
        if lines:
            yield Passage("verifier", "\n".join(lines), file=run.file)


def holds_text(step: Step, wanted: str, outputs: Iterable[str] = ()) -> bool:
    """Whether the step's words, or the outputs given for it, have this very text, whatever its case."""
    pattern = re.compile(re.escape(wanted), re.I)
    for text in (*(text for _, text in _texts_of(step, with_output=False)), *outputs):
        for start in range(0, len(text), _CHUNK):  # In pieces, so that other threads get their turn.
            if pattern.search(text, start, start + _CHUNK + len(wanted)):
                return True
    return False


def _texts_of(step: Step, with_output: bool = True) -> Iterator[tuple[Part, str]]:
    yield "reasoning", step.reasoning
    if isinstance(step, Message):
        yield _PARTS_OF_MESSAGES.get(step.kind, "log"), step.text
        return
    yield "says", step.text
    yield "command", "\n".join(dict.fromkeys([step.command, *_values_in(dict(step.args))])).strip("\n")
    if with_output:
        yield "output", step.output.read()
    yield "tool", step.tool


def _values_in(value: object) -> Iterator[str]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            pending += reversed(value.values())
        elif isinstance(value, list):
            pending += reversed(value)
        else:
            yield str(value)


def _in_transcript(trial: Trial, session: Session, wanted: Part | None) -> Iterator[Passage]:
    closing = [] if trial.running else _closing_steps(session)
    for index, (_, step) in enumerate(session.walk()):
        call = step if isinstance(step, Call) else None
        is_closing = any(step is each for each in closing)
        for part, text in _texts_of(step, with_output=wanted in (None, "output")):
            if is_closing and wanted != part and _is_an_answer(part, step):
                part = "final"
            if text and wanted in (None, part):
                yield Passage(part, text.rstrip() if part == "final" else text, index, call)


def _closing_steps(session: Session) -> list[Step]:
    """The agent's last response and, where that only says that it is done, the answer before it."""
    closing: list[Step] = []
    for step in reversed(session.steps):
        if step.abandoned or (isinstance(step, Message) and step.kind != "says"):
            continue
        if isinstance(step, Message):
            return [*closing, step]
        if step.kind != "finish":
            return closing or list(session.calls[-step.batch :])
        closing.append(step)
    return closing


def _is_an_answer(part: Part, step: Step) -> bool:
    """Some agents give their answer as the argument of a tool."""
    return part == "says" or (part == "command" and isinstance(step, Call) and step.kind == "finish")


def _in_logs(trial: Trial) -> Iterator[Passage]:
    names = []
    for name, text in logs_of(trial):
        names.append(name)
        yield Passage("log", text, file=name)
    if trial.result and trial.result.exception and trial.files.traceback not in names:
        result = trial.result
        yield Passage("log", f"{result.exception}: {result.exception_message}", file=result.exception_source)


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

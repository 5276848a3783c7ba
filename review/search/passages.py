"""A trial's texts, each with the part that it belongs to and where it is."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from parsers.logs import logs_of
from parsers.model import Call, Message, MessageKind, Session, Step, Trial
from review.patterns import Part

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
        traces = "\n".join(test.trace or test.assertion for test in trial.verifier.tests)
        if trial.verifier.output.strip():
            yield Passage("verifier", trial.verifier.output, file=trial.files.test_output)
        elif traces.strip():
            yield Passage("verifier", traces, file=trial.verifier.run.file)
    if part in (None, "log"):
        yield from _in_logs(trial)


def holds_text(step: Step, wanted: str) -> bool:
    """Whether any part of the step has this very text, whatever its case."""
    pattern = re.compile(re.escape(wanted), re.I)
    for _, text in _texts_of(step):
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

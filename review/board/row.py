"""One trial's line on the board."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from parsers.harbor.record import read_record
from parsers.model import Timing, Usage
from review.cause import Cause
from review.finding import Severity
from review.verdict.verdict import Verdict, verdict_by_result

Bucket = Literal["PASS", "FAIL", "UNKNOWN", "RUNNING"]

_WEIGHTS = {"high": 3, "medium": 1}
_MOST_WEIGHT = 49


class RowFinding(NamedTuple):
    """A finding without its trial: its calls are their numbers."""

    rule: str
    severity: Severity
    calls: tuple[str, ...]
    files: tuple[str, ...]
    seconds: float | None
    timing: Timing
    title: str
    message: str
    quote: str
    state: str


class RowNote(NamedTuple):
    """A note without its trial: its calls are their numbers."""

    call: str
    last_call: str
    tags: tuple[str, ...]
    text: str
    author: str
    at: str
    id: str
    earlier_attempt: bool
    shared: bool
    doubt: str


@dataclass(frozen=True, slots=True)
class Row:
    """A review without its trial, small enough to cache and to send between processes."""

    path: str
    trial: str
    task: str | None
    job: str | None
    model: str | None
    verdict: Verdict
    findings: tuple[RowFinding, ...] = ()
    title: str | None = None
    """None where the trial has not been reviewed, or could not be."""
    started_at: float | None = None
    seconds: float | None = None
    harness_loss_seconds: float | None = None
    delegated: bool | None = None
    usage: Usage | None = None
    notes: tuple[RowNote, ...] = ()
    reviewed: bool = False
    running: bool = False
    warnings: tuple[str, ...] = ()
    error: str | None = None
    complete: bool = True
    """False while only `result.json` has been read."""
    cause: Cause | None = None
    diagnosis: str = ""
    """The reviewer's."""
    assertions: tuple[str, ...] = ()
    """What tells apart each assertion that failed, for finding it in other trials of the task."""

    @property
    def in_short(self) -> str:
        """The reviewer's diagnosis, or else the cause's sentence, or else the title."""
        return self.diagnosis or (self.cause.summary if self.cause else self.title) or ""

    @property
    def standing(self) -> list[RowFinding]:
        return [finding for finding in self.findings if finding.state != "dismissed"]

    @property
    def serious(self) -> list[RowFinding]:
        return [finding for finding in self.standing if finding.severity != "info"]

    @property
    def own_notes(self) -> list[RowNote]:
        """Its notes, less those on an earlier attempt."""
        return [note for note in self.notes if not note.earlier_attempt]

    @property
    def tags(self) -> set[str]:
        return {tag for note in self.own_notes for tag in note.tags}

    @property
    def bucket(self) -> Bucket:
        return "RUNNING" if self.running else self.verdict.actual

    @property
    def change(self) -> str:
        """The recorded verdict and, where it is another, the true one."""
        if self.running:
            return "running"
        if self.verdict.recorded == self.verdict.actual:
            return self.verdict.recorded
        return f"{self.verdict.recorded} → {self.verdict.actual}"

    @property
    def suspicion(self) -> int:
        """How much a review may change or explain: a wrong or open verdict first, then the findings' weight."""
        if self.running:
            return 0
        weight = min(sum(_WEIGHTS[finding.severity] for finding in self.serious), _MOST_WEIGHT)
        if self.error or self.verdict.recorded != self.verdict.actual:
            return 100 + weight
        if self.verdict.actual != "PASS":
            return 50 + weight
        return weight


def quick_row(path: Path) -> Row:
    """The row as far as `result.json` gives it."""
    if not os.path.isdir(path):
        return Row(str(path), path.name, None, None, None, verdict_by_result(None), complete=False)
    record = read_record(path)
    result = record.result
    started_at = seconds = usage = None
    if result:
        started_at, usage = result.started_at, result.usage
        if result.started_at and result.finished_at:
            seconds = result.finished_at - result.started_at
    return Row(
        path=str(path),
        trial=record.name,
        task=record.task_name,
        job=record.job,
        model=record.model,
        verdict=verdict_by_result(result),
        started_at=started_at,
        seconds=seconds,
        usage=usage,
        complete=False,
    )

"""One trial's line on the board."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from parsers.files.json_values import Json
from parsers.harbor.record import read_record
from review.verdict.judge import Verdict, verdict_by_result

_WEIGHTS = {"high": 3, "medium": 1}


@dataclass(frozen=True, slots=True)
class Row:
    """Its fields are those of a line of `scan --json`."""

    path: str
    trial: str
    task: str | None
    job: str | None
    model: str | None
    verdict: Json
    findings: list[Json] = field(default_factory=list)
    title: str | None = None
    started_at: float | None = None
    seconds: float | None = None
    harness_loss_seconds: float | None = None
    delegated: bool | None = None
    usage: Json = field(default_factory=dict)
    notes: list[Json] = field(default_factory=list)
    reviewed: bool = False
    running: bool = False
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    complete: bool = True
    """False while only `result.json` has been read."""

    @property
    def standing(self) -> list[Json]:
        return [finding for finding in self.findings if finding["state"] != "dismissed"]

    @property
    def serious(self) -> list[Json]:
        return [finding for finding in self.standing if finding["severity"] != "info"]

    @property
    def tags(self) -> set[str]:
        return {tag for note in self.notes for tag in note["tags"]}

    @property
    def bucket(self) -> str:
        """Exactly one of PASS, FAIL, UNKNOWN and RUNNING."""
        return "RUNNING" if self.running else str(self.verdict["actual"])

    @property
    def change(self) -> str:
        """The recorded verdict and, where it is another, the true one."""
        recorded, actual = self.verdict["recorded"], self.verdict["actual"]
        return "running" if self.running else recorded if recorded == actual else f"{recorded} → {actual}"

    @property
    def suspicion(self) -> int:
        """How much a review may change or explain: a wrong or open verdict first, then the findings' weight."""
        doubtful = self.verdict["recorded"] != self.verdict["actual"] or self.error
        weight = min(sum(_WEIGHTS[finding["severity"]] for finding in self.serious), 49)
        return 0 if self.running else 100 * bool(doubtful) + 50 * (self.bucket != "PASS") * (not doubtful) + weight


def quick_row(path: Path) -> Row:
    """The row as far as `result.json` gives it."""
    record = read_record(path) if os.path.isdir(path) else None
    result = record.result if record else None
    start, end = (result.started_at, result.finished_at) if result else (None, None)
    return Row(
        path=str(path),
        trial=record.name if record else path.name,
        task=record.task_name if record else None,
        job=record.job if record else None,
        model=record.model if record else None,
        verdict=_essentials(verdict_by_result(result)),
        started_at=start,
        seconds=end - start if start and end else None,
        usage=result.usage._asdict() if result else {},
        complete=False,
    )


def _essentials(verdict: Verdict) -> Json:
    known = {"recorded": verdict.recorded, "actual": verdict.actual, "basis": verdict.basis, "reward": verdict.reward}
    return {**known, "exception": verdict.exception or None}

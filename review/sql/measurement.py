"""The result of measuring a submission on a database, and what it means for the verifier."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from parsers.model import Trial
from review.evidence.verifier_tests import times_the_submission
from review.text.times import length

SLOW_RATIO = 2.0
"""A submission this many times slower than golden is worth bisecting."""

ProbeKind = Literal["query", "block", "join", "pair", "without", "subquery"]


@dataclass(frozen=True, slots=True)
class Probe:
    label: str
    kind: ProbeKind
    sources: tuple[str, ...] = ()
    seconds: float | None = None
    over_limit: bool = False
    rows: int | None = None
    error: str = ""
    slow: bool = False
    sql: str = ""


@dataclass(frozen=True, slots=True)
class Measurement:
    database: str
    sqlite_version: str
    limit: float
    pragmas: tuple[str, ...] = ()
    golden: Probe | None = None
    submitted: Probe | None = None
    repeats: int = 0
    rows_equal: bool | None = None
    rows_remark: str = ""
    probes: tuple[Probe, ...] = ()
    slow_block: str = ""
    slow_join: tuple[str, ...] = ()
    innocent: tuple[str, ...] = ()
    conclusion: str = ""
    table_rows: dict[str, int] = field(default_factory=dict)
    doing: str = ""
    """What is being timed now; empty once the measurement is complete."""

    @property
    def submitted_at_least(self) -> float | None:
        if self.submitted is None:
            return None
        return self.limit if self.submitted.over_limit else self.submitted.seconds

    @property
    def golden_seconds(self) -> float | None:
        return self.golden.seconds if self.golden else None

    @property
    def reached_limit(self) -> bool:
        """The submission was stopped, so its time is only a lower bound."""
        return self.submitted is not None and self.submitted.over_limit

    @property
    def ratio(self) -> float | None:
        """How many times golden's time the submission takes: a lower bound where it reached the limit."""
        if not self.submitted_at_least or not self.golden_seconds:
            return None
        return self.submitted_at_least / self.golden_seconds

    @property
    def against_golden(self) -> str:
        ratio = self.ratio or 0
        decimals = 0 if ratio > 10 else 2
        text = f"{ratio:.{decimals}f}x golden"
        return f"over {text}" if self.reached_limit else text

    def matches(self, row_counts: dict[str, int]) -> bool:
        """Whether the database is the one that the agent saw, going by each table whose rows it counted."""
        return bool(row_counts) and all(self.table_rows.get(table) == rows for table, rows in row_counts.items())

    def time_of(self, probe: Probe) -> str:
        if probe.over_limit:
            return f"over {self.limit:g} s"
        return probe.error or f"{probe.seconds or 0:.3f} s"


class Projection(NamedTuple):
    runs: int
    limit: float | None
    per_run_seconds: float | None
    """The cost of one execution above which the verifier times out."""
    message: str


def project(runs: int, trial: Trial | None, measurement: Measurement | None) -> Projection:
    if trial is None or trial.task.verifier_limit is None:
        message = "No projection: the verifier's time limit is unknown. --tasks DIR gives it."
        return Projection(runs, None, None, message)
    limit = trial.task.verifier_limit
    other_work = _verifiers_other_work(trial)
    per_run = (limit - (other_work or 0)) / runs
    if measurement and measurement.golden_seconds:
        per_run -= measurement.golden_seconds
    per_run = max(per_run, 0.0)
    sentences = [
        f"With {runs} executions inside the verifier's limit of {length(limit)}, a FAIL turns into an ERR"
        f" above {per_run:.0f} s a run."
    ]
    if measurement and measurement.submitted_at_least:
        sentences.append(_headroom(measurement.submitted_at_least, measurement.reached_limit, per_run))
    sentences.append(_assumptions(other_work))
    sentences.append("This machine is not the container: its times are only a guide.")
    return Projection(runs, limit, per_run, " ".join(sentences))


def _headroom(seconds: float, is_lower_bound: bool, per_run: float) -> str:
    takes = f"{seconds:.3g} s"
    slower = f"{per_run / seconds:.3g}x slower"
    if is_lower_bound:
        takes = f"over {takes}"
        slower = f"at most {slower}"
    if seconds >= per_run:
        return f"Here the submission takes {takes}, so it is past that already."
    return f"Here the submission takes {takes}, so it reaches that in a container {slower}."


def _assumptions(other_work: float | None) -> str:
    opening = "This assumes that golden runs as often, and that set-up and the other tests take"
    if other_work is None:
        return f"{opening} no time, so the real threshold is lower."
    return f"{opening} {length(other_work)}, as they did in this trial."


def _verifiers_other_work(trial: Trial) -> float | None:
    """The verifier's time outside its timing tests, where it finished and reported each test's time."""
    timing = [test.seconds for test in trial.verifier.tests if test.seconds and times_the_submission(test)]
    if not (timing and trial.result and trial.result.verifier_spans):
        return None
    start, end = trial.result.verifier_spans[-1]
    return max(end - start - sum(timing), 0)

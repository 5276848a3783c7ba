"""The result of measuring a submission on a database, and what it means for the verifier."""

from dataclasses import dataclass, field
from typing import NamedTuple

from parsers.model import Trial
from review.evidence.verifier_tests import times_the_submission
from review.text.times import length

SLOW_RATIO = 2.0
"""A submission this many times slower than golden is worth bisecting."""


@dataclass(frozen=True, slots=True)
class Probe:
    label: str
    kind: str
    """`block`, `join`, `pair`, `without` or `subquery`."""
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
    def ratio(self) -> float | None:
        """How many times golden's time the submission takes: a lower bound where it reached the limit."""
        mine, theirs = self.submitted_at_least, self.golden.seconds if self.golden else None
        return mine / theirs if mine and theirs else None

    @property
    def against_golden(self) -> str:
        ratio, over = self.ratio or 0, bool(self.submitted and self.submitted.over_limit)
        return f"{'over ' * over}{ratio:.{0 if ratio > 10 else 2}f}x golden"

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
    limit = trial.task.verifier_limit if trial else None
    if trial is None or limit is None:
        return Projection(
            runs, None, None, "No projection: the verifier's time limit is unknown. --tasks DIR gives it."
        )
    golden = (measurement.golden.seconds if measurement and measurement.golden else None) or 0.0
    rest = _verifiers_other_work(trial)
    per_run = max((limit - (rest or 0)) / runs - golden, 0.0)
    message = f"With {runs} executions inside the verifier's limit of {length(limit)}, a FAIL turns into an ERR"
    message += f" above {per_run:.0f} s a run."
    if measurement and measurement.submitted and (cost := measurement.submitted_at_least):
        over = measurement.submitted.over_limit
        reach = f"reaches that in a container {'at most ' * over}{per_run / cost:.3g}x slower"
        message += f" Here the submission takes {'over ' * over}{cost:.3g} s, so it"
        message += f" {reach if cost < per_run else 'is past that already'}."
    others = "no time, so the real threshold is lower" if rest is None else f"{length(rest)}, as they did in this trial"
    message += f" This assumes that golden runs as often, and that set-up and the other tests take {others}."
    return Projection(runs, limit, per_run, f"{message} This machine is not the container: its times are only a guide.")


def _verifiers_other_work(trial: Trial) -> float | None:
    """The verifier's time outside its timing tests, where it finished and reported each test's time."""
    timing = [test.seconds for test in trial.verifier.tests if test.seconds and times_the_submission(test)]
    if not (timing and trial.result and trial.result.verifier_spans):
        return None
    start, end = trial.result.verifier_spans[-1]
    return max(end - start - sum(timing), 0)

"""Timing a submission and golden on a database, then bisecting the submission."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from statistics import median

from parsers.files.text import InputError
from review.sql.analysis import shapes_of
from review.sql.bisect import Bisection, Culprit
from review.sql.parse import statements
from review.sql.printed import Printed
from review.sql.result import SLOW_RATIO, Measurement, Probe, SqlAnalysis
from review.sql.sandbox import VERSION, Outcome, Runner, checked_pragmas, quoted
from review.sql.schema import find_schema
from review.sql.shape import Shape
from review.sql_options import SqlOptions

REPEATS = 5

_QUICK = 0.25
"""Shorter times are noisy, so such a probe is run again…"""
_MOST_PROBE_RUNS = 3
"""…up to this many times in all."""
_TOO_FAST_TO_BISECT = 0.02


def measure(
    sql: SqlAnalysis,
    options: SqlOptions,
    report: Callable[[Measurement], None] = lambda _: None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Measurement:
    """`report` is given each partial result. Raises `Cancelled` once `cancelled` returns true."""
    if not options.is_sqlite:
        raise InputError(f"plans and measurements are for SQLite only, and this is {options.dialect}")
    schema = find_schema(Printed(), None, options.db)
    if options.db is None or schema is None:
        raise InputError("measuring needs the task's database: give it with --db FILE")
    if not sql.submission.text:
        raise InputError("there is no submitted text to measure")
    pragmas = checked_pragmas(options.pragmas)
    texts = [sql.submission.text]
    golden = None
    if sql.true_golden:
        texts.append(sql.true_golden.text)
        golden = _Query("golden", _runnable(sql.true_golden.text))
    submitted = _Query("submitted", _runnable(sql.submission.text))
    shapes = shapes_of(texts, "sqlite", schema.columns)
    with closing(Runner(options.db, pragmas, options.limit, cancelled)) as runner:
        session = _Session(runner, Measurement(options.db.name, VERSION, options.limit, pragmas), report)
        session.count_rows([table for table in sql.row_counts if table in schema.columns])
        session.time_both(submitted, golden, ordered=_is_ordered(shapes[-1]))
        session.bisect(shapes[0])
        return replace(session.result, doing="")


def _runnable(text: str) -> str:
    return "\n".join(statements(text))


def _is_ordered(shape: Shape | str) -> bool:
    return isinstance(shape, Shape) and bool(shape.final.node.args.get("order"))


@dataclass
class _Query:
    """The submission or golden, with its runs so far."""

    label: str
    sql: str
    outcomes: list[Outcome] = field(default_factory=list)
    """The warm-up, and then the timed runs."""

    @property
    def warm_up(self) -> Outcome:
        return self.outcomes[0]

    @property
    def failed(self) -> bool:
        return self.outcomes[-1].seconds is None

    def summary(self) -> Probe:
        last = self.outcomes[-1]
        probe = Probe(self.label, "query", over_limit=last.over_limit, rows=self.warm_up.rows, error=last.error)
        if self.failed:
            return probe
        timed = self.outcomes[1:] or [self.warm_up]
        return replace(probe, seconds=median(run.seconds or 0 for run in timed))


class _Session:
    def __init__(self, runner: Runner, result: Measurement, report: Callable[[Measurement], None]) -> None:
        self._runner = runner
        self._report = report
        self.result = result

    def count_rows(self, tables: list[str]) -> None:
        self._doing("counting rows")
        counts = {}
        for table in tables:
            outcome = self._runner.run(f"SELECT 1 FROM {quoted(table)}", "probe")
            if outcome.rows is not None:
                counts[table] = outcome.rows
        self.result = replace(self.result, table_rows=counts)

    def time_both(self, submitted: _Query, golden: _Query | None, ordered: bool) -> None:
        """A warm-up that also compares the rows, then alternating runs."""
        for repeat in range(REPEATS + 1):
            if golden:
                self._run_once(golden, repeat)
                self.result = replace(self.result, golden=golden.summary())
            self._run_once(submitted, repeat)
            self.result = replace(self.result, submitted=submitted.summary(), repeats=repeat)
            if repeat == 0:
                equal, remark = _compare_rows(submitted, golden, ordered)
                self.result = replace(self.result, rows_equal=equal, rows_remark=remark)

    def bisect(self, shape: Shape | str) -> None:
        culprit = self._culprit(shape)  # This adds the probes to the result, so it comes first.
        self.result = replace(self.result, **culprit._asdict())

    def _doing(self, what: str) -> None:
        self.result = replace(self.result, doing=what)
        self._report(self.result)

    def _run_once(self, query: _Query, repeat: int) -> None:
        """A query that fails once is not repeated."""
        if repeat == 0:
            self._doing(f"warming up: {query.label}")
            query.outcomes.append(self._runner.run(query.sql, "rows"))
        elif not query.failed:
            self._doing(f"timing {query.label}, run {repeat} of {REPEATS}")
            query.outcomes.append(self._runner.run(query.sql, "time"))

    def _culprit(self, shape: Shape | str) -> Culprit:
        whole = self.result.submitted_at_least
        if whole is None:
            return Culprit("The submission did not run, so there is nothing to bisect.")
        if isinstance(shape, str):
            return Culprit(f"The submission can't be bisected: {shape}.")
        ratio = self.result.ratio
        close_to_golden = ratio is not None and ratio < SLOW_RATIO and whole < self.result.limit
        if close_to_golden or whole < _TOO_FAST_TO_BISECT:
            return Culprit("The submission is not slow enough for one part to be blamed.")
        return Bisection(shape, whole, self.result.limit, self._time_probe, self._record).find()

    def _time_probe(self, probe: Probe) -> Probe:
        self._doing(f"timing {probe.label}")
        outcomes = [self._runner.run(probe.sql, "probe")]
        while len(outcomes) < _MOST_PROBE_RUNS and _probe_seconds(outcomes[-1]) < _QUICK:
            outcomes.append(self._runner.run(probe.sql, "probe"))
        best = min(outcomes, key=_probe_seconds)
        return replace(probe, seconds=best.seconds, over_limit=best.over_limit, rows=best.rows, error=best.error)

    def _record(self, probe: Probe) -> None:
        self.result = replace(self.result, probes=(*self.result.probes, probe))


def _probe_seconds(outcome: Outcome) -> float:
    """A run that failed counts as endless: it is not repeated, and any other is better."""
    return outcome.seconds or math.inf


def _compare_rows(submitted: _Query, golden: _Query | None, ordered: bool) -> tuple[bool | None, str]:
    """Whether the rows are equal, or None where that is unknown, and a sentence that says so."""
    if golden is None:
        return None, "Rows were not compared: there is no golden."
    mine, theirs = submitted.warm_up, golden.warm_up
    if mine.rows is None or theirs.rows is None:
        return None, "Rows were not compared: one query did not finish."
    if mine.any_order != theirs.any_order:
        return False, f"The rows differ: the submission returns {mine.rows:,} and golden {theirs.rows:,}."
    if mine.in_order == theirs.in_order:
        return True, f"The rows are equal: the same {mine.rows:,}, in the same order."
    reordered = f"the same {mine.rows:,}, in another order than golden's"
    if ordered:
        return False, f"The rows differ: {reordered}."
    return True, f"The rows are equal: {reordered}, which has none."

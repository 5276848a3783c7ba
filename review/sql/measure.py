"""Timing a submission and golden on a database, then bisecting the submission."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from statistics import median

from parsers.files.text import InputError
from review.sql.analysis import shapes_of
from review.sql.bisect import Bisection
from review.sql.measurement import SLOW_RATIO, Measurement, Probe
from review.sql.plan import find_schema, quoted
from review.sql.printed import Printed
from review.sql.result import SqlAnalysis, SqlOptions
from review.sql.runner import Outcome, Runner
from review.sql.sandbox import VERSION, checked_pragmas, statements
from review.sql.shape import Shape

REPEATS = 5
_QUICK = 0.25
_TOO_FAST_TO_BISECT = 0.02


def measure(
    sql: SqlAnalysis,
    options: SqlOptions,
    report: Callable[[Measurement], None] = lambda _: None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Measurement:
    """`report` is given each partial result. Raises `Cancelled` once `cancelled` returns true."""
    if options.dialect.lower() != "sqlite":
        raise InputError(f"plans and measurements are for SQLite only, and this is {options.dialect}")
    schema = find_schema(Printed(), None, options.db)
    if options.db is None or schema is None:
        raise InputError("measuring needs the task's database: give it with --db FILE")
    if not sql.submission.text:
        raise InputError("there is no submitted text to measure")
    pragmas = checked_pragmas(options.pragmas)
    texts = [sql.submission.text, *([sql.golden.text] if sql.golden else [])]
    shapes = shapes_of(texts, "sqlite", schema.columns)
    with closing(Runner(options.db, pragmas, options.limit, cancelled)) as runner:
        session = _Session(runner, Measurement(options.db.name, VERSION, options.limit, pragmas), report)
        session.count_rows([table for table in sql.row_counts if table in schema.columns])
        ordered = isinstance(shapes[-1], Shape) and bool(shapes[-1].final.node.args.get("order"))
        session.time_both(["\n".join(statements(text)) for text in texts], ordered)
        session.bisect(shapes[0])
        return replace(session.result, doing="")


class _Session:
    def __init__(self, runner: Runner, result: Measurement, report: Callable[[Measurement], None]) -> None:
        self._runner, self.result, self._report = runner, result, report

    def _doing(self, what: str) -> None:
        self.result = replace(self.result, doing=what)
        self._report(self.result)

    def count_rows(self, tables: list[str]) -> None:
        self._doing("counting rows")
        counts = {table: self._runner.run(f"SELECT 1 FROM {quoted(table)}", "probe").rows for table in tables}
        self.result = replace(self.result, table_rows={t: rows for t, rows in counts.items() if rows is not None})

    def time_both(self, texts: list[str], ordered: bool) -> None:
        """A warm-up that also compares the rows, then alternating runs. A query that fails once is not repeated."""
        names = ["submitted", "golden"][: len(texts)]
        warm: dict[str, Outcome] = {}
        runs: dict[str, list[Outcome]] = {name: [] for name in names}
        for repeat in range(REPEATS + 1):
            for name, text in reversed(list(zip(names, texts, strict=True))):
                if repeat == 0:
                    self._doing(f"warming up: {name}")
                    warm[name] = self._runner.run(text, "rows")
                elif (runs[name] or [warm[name]])[-1].seconds is not None:
                    self._doing(f"timing {name}, run {repeat} of {REPEATS}")
                    runs[name].append(self._runner.run(text, "time"))
                probes = {each: _summary(each, warm[each], runs[each]) for each in warm}
                self.result = replace(self.result, golden=probes.get("golden"), submitted=probes.get("submitted"))
            equal, remark = _rows_equal(warm["submitted"], warm.get("golden"), ordered)
            self.result = replace(self.result, repeats=repeat, rows_equal=equal, rows_remark=remark)

    def bisect(self, shape: Shape | str) -> None:
        whole, ratio = self.result.submitted_at_least, self.result.ratio
        if whole is None:
            conclusion = "The submission did not run, so there is nothing to bisect."
        elif isinstance(shape, str):
            conclusion = f"The submission can't be bisected: {shape}."
        elif (ratio is not None and ratio < SLOW_RATIO and whole < self.result.limit) or whole < _TOO_FAST_TO_BISECT:
            conclusion = "The submission is not slow enough for one part to be blamed."
        else:
            culprit = Bisection(shape, whole, self.result.limit, self._probe, self._record).find()
            conclusion = culprit.conclusion
            self.result = replace(
                self.result, slow_block=culprit.block, slow_join=culprit.join, innocent=culprit.innocent
            )
        self.result = replace(self.result, conclusion=conclusion)

    def _probe(self, probe: Probe) -> Probe:
        self._doing(f"timing {probe.label}")
        outcomes = [self._runner.run(probe.sql, "probe")]
        while len(outcomes) < 3 and (outcomes[-1].seconds or _QUICK) < _QUICK:  # Short times are noisy.
            outcomes.append(self._runner.run(probe.sql, "probe"))
        best = min(outcomes, key=lambda outcome: outcome.seconds or _QUICK)
        return replace(probe, seconds=best.seconds, over_limit=best.over_limit, rows=best.rows, error=best.error)

    def _record(self, probe: Probe) -> None:
        self.result = replace(self.result, probes=(*self.result.probes, probe))


def _summary(name: str, warm: Outcome, runs: list[Outcome]) -> Probe:
    last = (runs or [warm])[-1]
    seconds = None if last.seconds is None else median(run.seconds or 0 for run in runs or [warm])
    return Probe(name, "query", seconds=seconds, over_limit=last.over_limit, rows=warm.rows, error=last.error)


def _rows_equal(mine: Outcome, theirs: Outcome | None, ordered: bool) -> tuple[bool | None, str]:
    if theirs is None or mine.rows is None or theirs.rows is None:
        return (
            None,
            f"Rows were not compared: {'there is no golden' if theirs is None else 'one query did not finish'}.",
        )
    if mine.any_order != theirs.any_order:
        return False, f"The rows differ: the submission returns {mine.rows:,} and golden {theirs.rows:,}."
    if mine.in_order == theirs.in_order:
        return True, f"The rows are equal: the same {mine.rows:,}, in the same order."
    remark = f"the same {mine.rows:,}, in another order than golden's"
    return (
        (False, f"The rows differ: {remark}.") if ordered else (True, f"The rows are equal: {remark}, which has none.")
    )

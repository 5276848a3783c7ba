"""The submitted SQL: comparing it with golden, finding rows on which they differ, planning it and measuring it.

The rest of the program uses only the names here. sqlglot and apsw are slow to import and most trials have no SQL, so
each function imports its own work.

- Reading: `parse`, then `build` makes a `Shape` of blocks, and `graph` a `Graph` of each. `requirements` cuts
  conditions into parts, and `spelling` and `constants` give equal parts one spelling.
- Comparing: `differences/`, and `draw`. Blocks that only join and filter are merged, as the planner merges them.
- Planning: `printed` and `schema` find the tables, and `plans` the quadratic loops.
- Trying: `counterexample/`. Measuring: `measure`, `bisect` and `sandbox`. All findings are plain data, in `result`.
"""

from collections.abc import Callable

from parsers.model import Call
from review.sql.result import MAX_SQL as MAX_SQL
from review.sql.result import Counterexample as Counterexample
from review.sql.result import Difference as Difference
from review.sql.result import FailedOn as FailedOn
from review.sql.result import Golden as Golden
from review.sql.result import Measurement as Measurement
from review.sql.result import Plan as Plan
from review.sql.result import Probe as Probe
from review.sql.result import Row as Row
from review.sql.result import Search as Search
from review.sql.result import SqlAnalysis as SqlAnalysis
from review.sql.result import SqlVersion as SqlVersion
from review.sql.result import Submission as Submission
from review.sql.result import squeezed as squeezed
from review.sql_options import SqlOptions


def analyse(
    submission: Submission,
    golden: Golden | None,
    calls: tuple[Call, ...],
    options: SqlOptions,
    other: str = "",
    is_unchanged: bool = False,
) -> SqlAnalysis:
    """`other` is what the differences call golden, where that is neither golden nor the stand-in.

    `is_unchanged` says that the verifier found the database as it was given.
    """
    from review.sql.analysis import analyse_sql

    return analyse_sql(submission, golden, calls, options, other, is_unchanged)


def run_measurement(
    sql: SqlAnalysis, options: SqlOptions, report: Callable[[Measurement], None], cancelled: Callable[[], bool]
) -> Measurement | None:
    """`report` is given each partial result. None where it was cancelled."""
    from review.sql.measure import measure
    from review.sql.sandbox import Cancelled

    try:
        return measure(sql, options, report, cancelled)
    except Cancelled:
        return None


def check_options(options: SqlOptions) -> None:
    """Raises `InputError` for a dialect or a pragma that can't be used."""
    from review.sql.parse import dialect_named
    from review.sql.sandbox import checked_pragmas

    dialect_named(options.dialect)
    checked_pragmas(options.pragmas)

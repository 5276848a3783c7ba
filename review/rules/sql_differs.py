"""The difference from golden that best fits how the submitted query failed: on its rows, or on its time."""

from review.case import Case
from review.finding import Finding, NotApplicable, Results, Unchecked
from review.text.quoting import code, plain

ID = "sql-differs"
LOOKS_FOR = "SQL that differs from golden"


def check(case: Case) -> Results:
    sql, failure = case.sql, case.sql_failure
    is_told_by_the_plan = sql and failure.on == "time" and any(not hazard.small for hazard in sql.hazards)
    if sql is None or not failure.on or is_told_by_the_plan:
        yield NotApplicable()
    elif not sql.compared:
        yield Unchecked("a query can't be analysed" if sql.golden else "no golden query was found")
    elif difference := sql.likeliest(failure.on):
        yield Finding(
            ID,
            "info" if sql.submission.stale else "medium",
            f"a difference from {sql.other}",
            f"{difference.message} {_how_it_failed(case)}",
            tuple(filter(None, [sql.submission.last_change])),
            files=(sql.submission.path,),
            section="sql",
        )


def _how_it_failed(case: Case) -> str:
    failure = case.sql_failure
    test = plain(code(failure.test.name)) if failure.test else "the verifier"
    if failure.on == "rows":
        return f"That may change the rows, on which {test} failed."
    if failure.timings:
        return f"The verifier timed it at {failure.timings}."
    return f"That may change the cost, and the query {'was' if failure.test else 'is taken to be'} too slow."

"""The submitted query's plan has a join loop that revisits the same rows for every outer row."""

from review.finding import Finding, Severity, Unchecked
from review.rules.facts import Case, Results
from review.sql.result import SqlAnalysis
from review.verdict.judge import Verdict

ID = "sql-unselective-index"
LOOKS_FOR = "bad join plans"


def check(case: Case) -> Results:
    if case.sql:
        yield from findings_in(case.sql, case.verdict)
    elif case.context.submission:
        yield Unchecked("the SQL is still being analysed")


def findings_in(sql: SqlAnalysis, verdict: Verdict | None) -> Results:
    plan, submission = sql.plan, sql.submission
    if plan is None or sql.error:
        failed = sql.own_plan.error if sql.own_plan else ""
        yield Unchecked(f"the SQL has no plan to read: {sql.error or failed or 'there is no schema for SQLite'}")
        return
    if not sql.hazards:
        return
    doubt = " ".join(filter(None, (submission.stale, "" if sql.seen_plan else sql.plan_doubt)))
    severity: Severity = "high" if verdict and verdict.too_slow else "medium"
    if doubt or all(hazard.small for hazard in sql.hazards) or (verdict and verdict.actual == "PASS"):
        severity = "info"
    source = f"the agent's own plan, in {plan.origin}" if sql.seen_plan else f"a plan made from {plan.origin}"
    version = f"SQLite {plan.version}" if plan.version else "an SQLite version that the transcript doesn't show"
    message = (
        f"{' '.join(hazard.message for hazard in sql.hazards[:3])} The evidence is {source}, on {version}. {doubt}"
    )
    calls = {call.n: call for call in (submission.last_change, plan.call) if call}
    title = f"a quadratic join on {sql.hazards[0].name}"
    yield Finding(
        ID,
        severity,
        title,
        message.strip(),
        tuple(calls.values()),
        (submission.path,),
        quote=sql.hazards[0].step,
        background=1,
    )

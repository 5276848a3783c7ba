"""The submitted query's plan has a join loop that revisits the same rows for every outer row."""

from review.case import Case
from review.finding import Finding, NotApplicable, Results, Severity, Unchecked
from review.sql import Plan, SqlAnalysis
from review.verdict.verdict import Verdict

ID = "sql-unselective-index"
LOOKS_FOR = "bad join plans"


def check(case: Case) -> Results:
    sql = case.sql
    if sql is None:
        yield NotApplicable()
    elif sql.plan is None or sql.error:
        yield Unchecked(f"the SQL has no plan to read: {_why_no_plan(sql)}")
    elif sql.hazards:
        yield _finding(sql, sql.plan, case.verdict)


def _why_no_plan(sql: SqlAnalysis) -> str:
    if sql.error:
        return sql.error
    if sql.own_plan and sql.own_plan.error:
        return sql.own_plan.error
    return "there is no schema for SQLite"


def _finding(sql: SqlAnalysis, plan: Plan, verdict: Verdict) -> Finding:
    loops = " ".join(hazard.message for hazard in sql.hazards[:3])
    source = f"the agent's own plan, in {plan.origin}" if sql.seen_plan else f"a plan made from {plan.origin}"
    version = f"SQLite {plan.version}" if plan.version else "an unknown SQLite version"
    message = " ".join([loops, f"The evidence is {source}, on {version}.", *_doubts(sql)])
    calls = {call.n: call for call in (sql.submission.last_change, plan.call) if call}
    return Finding(
        ID,
        _severity(sql, verdict),
        f"a quadratic join on {sql.hazards[0].name}",
        message,
        tuple(calls.values()),
        files=(sql.submission.path,),
        quote=sql.hazards[0].step,
        quote_is_code=True,
        background=1,
        is_culprit=True,
        section="sql",
    )


def _doubts(sql: SqlAnalysis) -> list[str]:
    doubts = []
    if sql.submission.stale:
        doubts.append(sql.submission.stale)
    if sql.plan_doubt and not sql.seen_plan:
        doubts.append(sql.plan_doubt)
    return doubts


def _severity(sql: SqlAnalysis, verdict: Verdict) -> Severity:
    if verdict.actual == "PASS" or _doubts(sql) or all(hazard.small for hazard in sql.hazards):
        return "info"
    return "high" if verdict.too_slow else "medium"

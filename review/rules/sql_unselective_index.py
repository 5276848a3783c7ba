"""The submitted query's plan has a join loop that revisits the same rows for every outer row."""

from typing import TYPE_CHECKING

from review.finding import Finding, NotApplicable, Severity, Unchecked
from review.rules.facts import Facts, Results
from review.sql import SqlAnalysis
from review.verdict.verdict import Verdict

if TYPE_CHECKING:
    from review.sql import Plan

ID = "sql-unselective-index"
LOOKS_FOR = "bad join plans"


def check(facts: Facts) -> Results:
    sql = facts.sql
    if facts.context.submission is None:
        yield NotApplicable()
    elif sql is None:
        yield Unchecked("the SQL is still being analysed")
    elif sql.plan is None or sql.error:
        yield Unchecked(f"the SQL has no plan to read: {_why_no_plan(sql)}")
    elif sql.hazards:
        yield _finding(sql, sql.plan, facts.verdict)


def _why_no_plan(sql: SqlAnalysis) -> str:
    if sql.error:
        return sql.error
    if sql.own_plan and sql.own_plan.error:
        return sql.own_plan.error
    return "there is no schema for SQLite"


def _finding(sql: SqlAnalysis, plan: "Plan", verdict: Verdict) -> Finding:
    loops = " ".join(hazard.message for hazard in sql.hazards[:3])
    source = f"the agent's own plan, in {plan.origin}" if sql.seen_plan else f"a plan made from {plan.origin}"
    version = f"SQLite {plan.version}" if plan.version else "an SQLite version that the transcript doesn't show"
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

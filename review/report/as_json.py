"""The JSON that `show`, `sql` and `scan` print. Its fields are a public interface: add, never remove or rename."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from parsers.files.json_values import Json
from parsers.model import Call, Child
from review.evidence.budget import Budget
from review.evidence.checks import Check
from review.finding import Finding
from review.report.parts import cause
from review.review import Review
from review.rules import RULES
from review.sql.measurement import Measurement, Projection, project
from review.sql.result import SqlAnalysis
from review.text.steps import what
from review.text.times import iso
from review.verdict.judge import Verdict

if TYPE_CHECKING:
    from review.board.neighbours import Neighbours
    from review.sql.plan import Plan

FORMAT = 1


def rounded(seconds: float | None) -> float | None:
    return None if seconds is None else round(seconds, 3)


def review_json(review: Review, neighbours: "Neighbours") -> Json:
    trial, analysis, runs = review.trial, review.analysis, review.settings.sql.runs
    found = {finding.rule for finding in analysis.findings}
    projection = project(runs, trial, analysis.measurement) if runs else None
    return {
        "format": FORMAT,
        "trial": trial.name,
        "task": trial.task_name or None,
        "job": trial.job or None,
        "model": trial.model or None,
        "key": trial.keys[0],
        "title": cause(review),
        "running": trial.running,
        "reviewed": review.annotations.reviewed,
        "verdict": verdict_json(review.verdict),
        "tests": [{**test._asdict(), "seconds": rounded(test.seconds)} for test in trial.verifier.tests],
        "time": _budget(analysis.budget),
        "usage": trial.usage._asdict(),
        "calls": [_call(call, review) for call in trial.calls],
        "findings": [{**finding_json(each), "recurs": neighbours.occurrence(each) or None} for each in review.findings],
        "rules": {
            rule.ID: "found" if rule.ID in found else "unchecked" if rule.ID in analysis.unchecked else "nothing-found"
            for rule in RULES
        },
        "unchecked": analysis.unchecked,
        "checks": {"correctness": _check(analysis.correctness), "speed": _check(analysis.speed)},
        "mechanisms": [
            {"name": each.name, "message": each.message, "calls": _numbers(each.calls)} for each in analysis.mechanisms
        ],
        "contrast": [
            {"trial": row.trial, "job": row.job, "model": row.model, "verdict": row.verdict}
            for row in neighbours.same_task
        ],
        "sql": sql_json(review.sql, analysis.measurement, projection) if review.sql else None,
        "notes": notes_json(review),
        "warnings": list(review.warnings),
    }


def verdict_json(verdict: Verdict) -> Json:
    return {name: None if value == "" else value for name, value in verdict._asdict().items()} | {
        "reasons": [*verdict.reasons]
    }


def finding_json(finding: Finding) -> Json:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "calls": finding.numbers,
        "files": list(finding.files),
        "seconds": rounded(finding.cost.seconds),
        "timing": finding.cost.timing,
        "title": finding.title,
        "message": finding.message,
        "quote": finding.quote or None,
        "state": finding.state or "open",
    }


def notes_json(review: Review) -> list[Json]:
    return [
        {
            "call": placed.first.n if placed.first else None,
            "last_call": placed.last.n if placed.last else None,
            "tags": list(placed.note.tags),
            "text": placed.note.text,
            "author": placed.note.author or None,
            "at": placed.note.at,
            "id": placed.note.id,
        }
        for placed in review.notes
    ]


def sql_json(sql: SqlAnalysis, measurement: Measurement | None, projection: Projection | None = None) -> Json:
    submission = sql.submission
    return {
        "path": submission.path,
        "submitted": submission.text,
        "origin": submission.origin,
        "stale": submission.stale or None,
        "versions": [{"call": each.call.n, "how": each.how, "text": each.text} for each in submission.versions],
        "other_files": list(submission.others),
        "golden": sql.golden.text if sql.golden else None,
        "error": sql.error or None,
        "golden_error": sql.golden_error or None,
        "compared": sql.compared,
        "differences": [{"kind": each.kind, "message": each.message, "block": each.block} for each in sql.differences],
        "plan": [text for _, text in sql.plan.steps] if sql.plan else [],
        "plans": {
            "transcript": _plan(sql.seen_plan),
            "submitted": _plan(sql.own_plan),
            "golden": _plan(sql.golden_plan),
        },
        "plan_remark": sql.plan_remark or sql.plan_doubt or None,
        "hazards": [
            {"rule": "sql-unselective-index", "source": each.name, "step": each.step, "message": each.message}
            for each in sql.hazards
        ],
        "row_counts": sql.row_counts,
        "measurement": _measurement(measurement, sql) if measurement else None,
        "projection": projection._asdict() if projection else None,
    }


def _numbers(calls: tuple[Call, ...]) -> list[str]:
    return [call.n for call in calls]


def _check(check: Check) -> Json:
    return {"answer": check.answer, "message": check.message, "calls": _numbers(check.calls)}


def _call(call: Call, review: Review) -> Json:
    follow_up = review.follow_ups.get(call.n)
    return {
        "n": call.n,
        "id": call.id,
        "tool": call.tool,
        "what": what(call),
        "started_at": iso(call.started_at),
        "seconds": rounded(call.duration.seconds),
        "timing": call.duration.timing,
        "long": review.context.is_long(call),
        "state": call.state,
        "failed": call.failed,
        "exit_code": call.exit_code,
        "follow_up": follow_up and {"how": follow_up.how, "call": getattr(follow_up.step, "n", None)},
        "children": [_child(child) for child in call.children],
    }


def _child(child: Child) -> Json:
    return {
        "role": child.role or None,
        "status": child.status,
        "exit_code": child.exit_code,
        "error": child.error or None,
        "seconds": rounded(child.duration.seconds),
        "timing": child.duration.timing,
        "background": child.background,
        "calls": [call.n for call in child.session.calls],
    }


def _budget(budget: Budget | None) -> Json | None:
    if budget is None:
        return None
    return {
        "wall_seconds": rounded(budget.wall),
        "parts": [
            {
                "name": part.name,
                "seconds": rounded(part.duration.seconds),
                "timing": part.duration.timing,
                "limit": part.limit,
            }
            for part in budget.parts
        ],
        "harness_loss_seconds": rounded(budget.harness_loss),
        "solve_seconds": rounded(budget.solve),
    }


def _plan(plan: "Plan | None") -> Json | None:
    if plan is None:
        return None
    steps = ["  " * depth + text for depth, text in plan.steps]
    return {"steps": steps, "sqlite_version": plan.version or None, "origin": plan.origin, "error": plan.error or None}


def _measurement(measurement: Measurement, sql: SqlAnalysis) -> Json:
    fields: dict[str, Any] = asdict(measurement)
    del fields["doing"]
    return {
        "golden_seconds": measurement.golden.seconds if measurement.golden else None,
        "submitted_seconds": measurement.submitted.seconds if measurement.submitted else None,
        "ratio": measurement.ratio,
        "row_counts_match": measurement.matches(sql.row_counts),
        **fields,
    }

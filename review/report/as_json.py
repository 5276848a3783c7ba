"""The JSON that `show`, `sql` and `scan` print. Its fields are a public interface: add, never remove or rename."""

from dataclasses import asdict
from typing import Any

from parsers.files.json_values import Json
from parsers.model import Call, Child, Opinion, Result, Unread
from parsers.testrun import TestResult
from review.cause import Cause
from review.facts.budget import Budget
from review.facts.checks import Check, Mechanism
from review.facts.failures import Failure
from review.facts.follow_ups import FollowUp
from review.facts.workspace import MadeFile
from review.jobs.neighbours import Neighbours
from review.jobs.row import Row, RowFinding, RowNote
from review.jobs.scan import row_finding, row_note
from review.jobs.survey import Survey
from review.report import FORMAT
from review.report.cause import role_of
from review.report.job.as_json import sign_json
from review.report.job.known_issues import known_json
from review.report.other_trials import known_issues_json
from review.report.run_in_numbers import metadata_of
from review.review import Review
from review.rules import all_rules, sql_unselective_index
from review.sql import FailedOn, Measurement, Plan, SqlAnalysis
from review.sql import Row as SqlRow
from review.text.numbers import context_of
from review.text.quoting import plain
from review.text.steps import what
from review.text.times import iso, rounded
from review.verdict.projection import Projection, project
from review.verdict.verdict import Verdict

_BY_RESULT_ALONE = ("recorded", "actual", "basis", "reward", "exception")
_LONGEST_TEXT = 20_000


def review_json(review: Review, neighbours: Neighbours) -> Json:
    trial, case = review.trial, review.case
    return {
        "format": FORMAT,
        "trial": trial.name,
        "task": trial.task_name or None,
        "job": trial.job or None,
        "model": trial.model or None,
        "key": trial.keys[0],
        "title": review.title,
        "running": trial.running,
        "reviewed": review.annotations.reviewed,
        "verdict": _verdict(review.verdict),
        "tests": [_test(test) for test in trial.verifier.tests],
        "required": case.tests.required._asdict() if case.tests.required else None,
        "time": _budget(case.budget),
        "usage": trial.usage._asdict(),
        "cached_tokens": trial.cached_tokens,
        "calls": [_call(call, review) for call in trial.calls],
        "findings": _findings(review, neighbours),
        "rules": _rules(review),
        "unchecked": review.ruled.unchecked,
        "checks": {"correctness": _check(case.correctness), "speed": _check(case.speed)},
        "mechanisms": [_mechanism(each) for each in case.mechanisms],
        "contrast": [_contrast(row) for row in neighbours.same_task],
        "sql": _sql(review),
        "notes": [_note(row_note(placed)) for placed in review.notes],
        "warnings": [str(warning) for warning in review.warnings],
        "cause": _cause_json(review.cause),
        "diagnosis": review.annotations.diagnosis or None,
        "ending": _ending_json(review),
        "failures": [_failure_json(failure, review.claim) for failure in review.failures],
        "files": [_file_json(made) for made in review.case.workspace.made],
        "other_trials": _other_trials(neighbours),
        "known": known_issues_json(neighbours, review.settings),
        "unread": _unread(trial.unread),
        "control": case.result.control or None,
        "loose": trial.is_loose,
        "models": dict(trial.session.models) if trial.session else {},
        "cost_is_partial": trial.cost_is_partial,
        "metadata": metadata_of(review),
        "doubtful": bool(review.doubts),
        "leads": [
            {"call": n, "why": plain(role_of(review.timeline.call(n), review).words)} for n in review.cause_calls
        ],
        "opinion": _opinion(trial.opinion),
    }


def row_json(row: Row, survey: Survey) -> Json:
    """A line of `scan --json`."""
    return {
        "format": FORMAT,
        "path": row.path,
        "trial": row.trial,
        "task": row.task,
        "job": row.job,
        "model": row.model,
        "verdict": _row_verdict(row),
        "findings": [_finding(finding) for finding in row.findings],
        "title": row.title,
        "started_at": iso(row.started_at),
        "seconds": row.seconds,
        "harness_loss_seconds": row.harness_loss_seconds,
        "delegated": row.delegated,
        "usage": row.usage._asdict() if row.usage else {},
        "cached_tokens": row.cached_tokens,
        "notes": [_note(note) for note in row.notes],
        "reviewed": row.reviewed,
        "running": row.running,
        "warnings": list(row.warnings),
        "error": row.error,
        "cause": _cause_json(row.cause),
        "diagnosis": row.diagnosis or None,
        "agent": row.agent or None,
        "copies": list(row.copies),
        "known": known_json(survey, row),
        "unread": _unread(row.unread),
        "doubtful": bool(row.doubts),
        "control": row.control or None,
        "loose": row.is_loose,
        "models": dict(row.models),
        "cost_is_partial": row.cost_is_partial,
        "metadata": row.metadata,
    }


def sql_json(
    sql: SqlAnalysis, measurement: Measurement | None, projection: Projection | None = None, failed_on: FailedOn = ""
) -> Json:
    submission = sql.submission
    return {
        "path": submission.path,
        "submitted": submission.text,
        "origin": submission.origin,
        "stale": submission.stale or None,
        "versions": [{"call": each.call.n, "how": each.how, "text": each.text} for each in submission.versions],
        "other_files": list(submission.others),
        "golden": sql.golden.text if sql.golden else None,
        "stand_in": sql.stand_in or None,
        "error": sql.error or None,
        "golden_error": sql.golden_error or None,
        "compared": sql.compared,
        "differences": [
            {"kind": each.kind, "message": each.message, "block": each.block, "changes_rows": each.changes_rows}
            for each in sql.differences_to_report(failed_on)
        ],
        "counterexample": _counterexample(sql),
        "databases_tried": sql.search.tried,
        "search_remark": sql.search.why_not or None,
        **_plans(sql),
        "row_counts": sql.row_counts,
        "measurement": _measurement(measurement, sql) if measurement else None,
        "projection": projection._asdict() if projection else None,
    }


def _unread(files: tuple[Unread, ...]) -> list[Json]:
    return [{"file": each.file, "why": each.why} for each in files]


def _opinion(opinion: Opinion | None) -> Json | None:
    if opinion is None:
        return None
    checks = {name: {"outcome": outcome, "explanation": why} for name, outcome, why in opinion.checks}
    return {"file": opinion.file, "summary": opinion.summary, "checks": checks}


def _sql(review: Review) -> Json | None:
    if review.sql is None:
        return None
    measurement, runs = review.case.measurement, review.settings.sql.runs
    projection = project(runs, review.trial, measurement) if runs else None
    return sql_json(review.sql, measurement, projection, review.case.sql_failure.on)


def _counterexample(sql: SqlAnalysis) -> Json | None:
    example = sql.search.example
    if example is None:
        return None
    return {
        "inserts": example.inserts,
        "submitted_rows": _result(example.submitted_rows),
        "golden_rows": _result(example.golden_rows),
        "guessed_schema": "\n".join(f"{each};" for each in sql.search.guessed_schema) or None,
    }


def _result(rows: list[SqlRow]) -> list[list[object]]:
    return [[value.hex() if isinstance(value, bytes) else value for value in row] for row in rows]


def _plans(sql: SqlAnalysis) -> Json:
    steps = sql.plan.steps if sql.plan else ()
    return {
        "plan": [text for _, text in steps],
        "plans": {
            "transcript": _plan(sql.seen_plan),
            "submitted": _plan(sql.own_plan),
            "golden": _plan(sql.golden_plan),
        },
        "plan_remark": sql.plan_remark or sql.plan_doubt or None,
        "hazards": [
            {"rule": sql_unselective_index.ID, "source": each.name, "step": each.step, "message": each.message}
            for each in sql.hazards
        ],
    }


def _verdict(verdict: Verdict) -> Json:
    return {
        "recorded": verdict.recorded,
        "actual": verdict.actual,
        "basis": verdict.basis,
        "reward": verdict.reward,
        "exception": verdict.exception or None,
        "reasons": list(verdict.reasons),
        "margin": verdict.margin or None,
        "near_miss": verdict.near_miss,
        "too_slow": verdict.too_slow,
        "hung_test": verdict.hung_test or None,
        "attribution": verdict.attribution or None,
        "attribution_reason": verdict.attribution_reason or None,
    }


def _row_verdict(row: Row) -> Json:
    """A trial that could not be reviewed has only the fields that its result decides."""
    fields = _verdict(row.verdict)
    if row.title is None:
        return {name: fields[name] for name in _BY_RESULT_ALONE}
    return fields


def _other_trials(neighbours: Neighbours) -> Json:
    shared = neighbours.shared_failure()
    return {
        "trials": len(neighbours.same_task),
        "passed": neighbours.passes,
        "never_passed": bool(neighbours.never_passed()),
        "shared_failure": shared._asdict() if shared else None,
        "sign": sign_json(sign) if (sign := neighbours.strongest_sign) else None,
    }


def _contrast(row: Row) -> Json:
    return {"trial": row.trial, "job": row.job, "model": row.model, "verdict": _row_verdict(row)}


def _findings(review: Review, neighbours: Neighbours) -> list[Json]:
    return [{**_finding(row_finding(each)), "recurs": neighbours.occurrence(each) or None} for each in review.findings]


def _finding(finding: RowFinding) -> Json:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "calls": list(finding.calls),
        "files": list(finding.files),
        "seconds": finding.seconds,
        "timing": finding.timing,
        "title": finding.title,
        "message": finding.message,
        "quote": finding.quote or None,
        "state": finding.state or "open",
    }


def _rules(review: Review) -> dict[str, str]:
    outcomes = {rule.ID: "nothing-found" for rule in all_rules(review.settings.rules)}
    for rule_id in review.ruled.unchecked:
        outcomes[rule_id] = "unchecked"
    for finding in review.ruled.findings:
        outcomes[finding.rule] = "found"
    return outcomes


def _note(note: RowNote) -> Json:
    return {
        "call": note.call or None,
        "last_call": note.last_call or None,
        "tags": list(note.tags),
        "text": note.text,
        "author": note.author or None,
        "at": note.at,
        "id": note.id,
        "earlier_attempt": note.earlier_attempt,
        "shared": note.shared,
    }


def _test(test: TestResult) -> Json:
    return {
        "name": test.name,
        "status": test.status,
        "assertion": test.assertion,
        "source_line": test.source_line,
        "seconds": rounded(test.seconds),
        "counts": test.counts,
    }


def _mechanism(mechanism: Mechanism) -> Json:
    return {"name": mechanism.name, "message": mechanism.message, "calls": [call.n for call in mechanism.calls]}


def _check(check: Check) -> Json:
    return {"answer": check.answer, "message": check.message, "calls": [call.n for call in check.calls]}


def _call(call: Call, review: Review) -> Json:
    return {
        "n": call.n,
        "id": call.id,
        "tool": call.tool,
        "what": what(call),
        "started_at": iso(call.started_at),
        "seconds": rounded(call.duration.seconds),
        "timing": call.duration.timing,
        "long": review.timeline.is_long(call),
        "state": call.state,
        "failed": call.failed,
        "exit_code": call.exit_code,
        "follow_up": _follow_up(review.case.follow_ups.get(call.n)),
        "children": [_child(child) for child in call.children],
        "waits_for": call.waits_for or None,
        "interrupts": call.interrupts,
        "still_running": call.process.still_running,
        "queued": call.process.queued,
        "refused": call.refused,
        "too_late": call.too_late,
        "abandoned": call.abandoned,
        "response_seconds": rounded(call.response.seconds),
        "response_timing": call.response.timing,
        "context_tokens": context_of(call) or None,
        "cached_tokens": call.cached_tokens,
    }


def _follow_up(follow_up: FollowUp | None) -> Json | None:
    if follow_up is None:
        return None
    step = follow_up.step
    return {"how": follow_up.how, "call": step.n if isinstance(step, Call) else None}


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
        "has_transcript": child.has_a_transcript,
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
        "agent_from": budget.agent_from,
    }


def _plan(plan: Plan | None) -> Json | None:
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


def _cause_json(cause: Cause | None) -> Json | None:
    if cause is None:
        return None
    return {
        "kind": cause.kind,
        "detail": cause.detail or None,
        "summary": cause.summary,
        "calls": list(cause.calls),
        "basis": cause.basis,
        "files": list(cause.files),
        "parties": list(cause.parties),
        "error": cause.error or None,
    }


def _ending_json(review: Review) -> Json:
    ending, process = review.case.termination, review.trial.exit
    result = review.trial.result or Result()
    return {
        "kind": ending.kind,
        "stop_reason": ending.stop_reason or None,
        "exit_code": process.code,
        "text": ending.last_words.text[-_LONGEST_TEXT:] or process.error,
        "exception": result.exception or None,
        "exception_message": result.exception_message or None,
        "retried": result.retried,
        "error": process.error or None,
        "running": _number(ending.running),
        "awaited_seconds": rounded(ending.awaited_response.seconds),
    }


def _failure_json(failure: Failure, claim: str) -> Json:
    symptom, link = failure.symptom, failure.link
    return {
        "tests": [test.name for test in failure.tests],
        "nature": symptom.nature,
        "error": symptom.error,
        "expected": symptom.expected or None,
        "got": symptom.got or None,
        "margin": symptom.margin.text if symptom.margin else None,
        "file": link.path or symptom.path or None,
        "line": link.line,
        "call": _number(link.call),
        "relation": link.relation or None,
        "seen_in": _number(failure.seen_in),
        "claim": claim or None,
    }


def _file_json(made: MadeFile) -> Json:
    return {
        "path": made.path,
        "calls": [call.n for call in made.calls],
        "asked_for": made.asked_for,
        "recovered": made.file.is_recovered,
        "stale": made.file.stale or None,
        "deleted_by": _number(made.file.deleted_by),
    }


def _number(call: Call | None) -> str | None:
    return call.n if call else None

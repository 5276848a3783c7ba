"""The JSON of a loss: its cause, its ending, its failures and its files. Add fields, and never remove or rename one."""

from parsers.files.json_values import Json
from parsers.model import Call, Result
from review.cause import Cause
from review.facts.failures import Failure
from review.facts.workspace import MadeFile
from review.review import Review
from review.text.times import rounded

_LONGEST_TEXT = 20_000


def cause_json(cause: Cause | None) -> Json | None:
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


def ending_json(review: Review) -> Json:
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


def failure_json(failure: Failure, claim: str) -> Json:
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


def file_json(made: MadeFile) -> Json:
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

"""The verifier's tests, failures and output."""

from itertools import chain, repeat

from parsers.files.text import one_line
from parsers.harbor.pytest_output import tally
from parsers.model import Duration, TestResult, Trial
from review.evidence.verifier_tests import describe_failure, failing, hang_of
from review.report.document import Bullets, Code, Document, Inline, Mono, Para, Strong, Table, Words, section
from review.review import Review
from review.text.english import counted
from review.text.times import took

_MOST_TESTS = 500
_MOST_FAILURES = 100
_TONES = {"passed": "PASS", "failed": "FAIL", "killed": "FAIL"}
_PROGRESS_MARKS = {".": "passed", "F": "failed", "E": "failed"}


def verifier_document(review: Review) -> Document:
    trial, verdict = review.trial, review.verdict
    document: Document = [Para([Strong(verdict.summary, verdict.actual), "  ", " ".join(verdict.reasons)])]
    if trial.result and trial.result.exception:
        message = one_line(trial.result.exception_message, 400)
        document.append(Para([Strong(f"{trial.result.exception}:"), " ", message]))
    if rows := _test_rows(trial):
        document += section("Tests", Table(("result", "test", "took"), rows, frozenset({2})))
    document += section("Failures", Bullets(_failures(trial)))
    output = trial.verifier.output
    return document + section("Output", Code(output) if output.strip() else Para("There is none."))


def _failures(trial: Trial) -> list[Words]:
    items: list[Words] = []
    named = [test for test in failing(trial) if test.name]
    for test in named[:_MOST_FAILURES]:
        words: list[Inline] = [describe_failure(test)]
        if test.source_line:
            words += ["\n", Mono(one_line(test.source_line, 300))]
        items.append(words)
    return items


def _test_rows(trial: Trial) -> list[list[Words]]:
    verifier = trial.verifier
    if verifier.tests:
        return _result_rows(verifier.tests)
    if not verifier.killed or not hang_of(trial).test:
        return []
    finished = [_PROGRESS_MARKS.get(mark, "skipped") for mark in verifier.progress]
    statuses = chain(finished, ["killed"], repeat("not run"))
    return [
        _test_row(status, test.name) for status, test in zip(statuses, trial.task.tests[:_MOST_TESTS], strict=False)
    ]


def _result_rows(tests: tuple[TestResult, ...]) -> list[list[Words]]:
    named = [test for test in tests if test.name]
    rows = [_test_row(test.status, test.name, test.seconds) for test in named[:_MOST_TESTS]]
    for status, count in tally(test for test in tests if not test.name).items():
        rows.append(_test_row(status, f"{counted(count, 'test')} that the output doesn't name"))
    return rows


def _test_row(status: str, name: str, seconds: float | None = None) -> list[Words]:
    time = "" if seconds is None else took(Duration(seconds, "measured"))
    return [Strong(status, _TONES.get(status, "info")), name, time]

"""The verifier's tests and output, and how the run ended."""

from itertools import chain, repeat

from parsers.model import Duration, TestResult, Trial
from parsers.testrun import tally
from review.facts.verifier_progress import hang_of
from review.report.document import Code, Document, Para, Strong, Table, Words, section
from review.report.ending import ending_blocks, exception_in_full
from review.review import Review
from review.text.english import counted
from review.text.times import took

_MOST_TESTS = 500
_TONES = {"passed": "PASS", "failed": "FAIL", "killed": "FAIL"}


def verifier_document(review: Review) -> Document:
    trial, verdict = review.trial, review.verdict
    reasons = [reason for reason in verdict.reasons if reason not in verdict.failures]
    document: Document = [Para([Strong(verdict.summary, verdict.actual), "  ", " ".join(reasons)])]
    if rows := _test_rows(trial):
        document += section("Tests", Table(("result", "test", "took"), rows, frozenset({2})))
    document += section("How it ended", *ending_blocks(review), *exception_in_full(review))
    output = trial.verifier.output
    return document + section("Output", Code(output) if output.strip() else Para("There is none."))


def _test_rows(trial: Trial) -> list[list[Words]]:
    verifier = trial.verifier
    if verifier.tests:
        return _result_rows(verifier.tests)
    if not verifier.killed or not hang_of(trial).test:
        return []
    statuses = chain(verifier.run.ended, ["killed"], repeat("not run"))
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

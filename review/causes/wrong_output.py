"""The work runs, and the tests disagree with its result."""

from parsers.files.text import one_line
from review.cause import Cause, Kind
from review.causes.finished import by_the_tests
from review.causes.loss import Loss
from review.evidence.failure_words import link_words, outcome_words, test_names
from review.evidence.failures import Failure

KIND: Kind = "wrong-output"


def find(loss: Loss) -> Cause | None:
    wrong = loss.failures("wrong")
    if not wrong:
        if not loss.tests_failed():
            return None
        unnamed = "the verifier's output names no test and no error"
        return by_the_tests(loss, KIND, f"wrong output ({loss.tests_failed()})", "Wrong output", [unnamed], [])
    first = wrong[0]
    if not first.tests and loss.facts.verdict.actual != "FAIL":
        return None  # With no test and no reward, an error in the output may be anyone's.
    clauses = [f"{test_names(first)} {outcome_words(first)}", link_words(first.link)]
    return by_the_tests(loss, KIND, _title(first), "Wrong output", clauses, wrong)


def _title(failure: Failure) -> str:
    return f"wrong output in {one_line(failure.tests[0].name, 60)}" if failure.tests else "wrong output"

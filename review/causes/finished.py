"""What the kinds share in which the agent's work reached the tests."""

from collections.abc import Sequence

from parsers.harbor.verifier import TEST_OUTPUT
from review.cause import Cause, Kind
from review.causes.loss import Loss, sentence
from review.evidence.ending import has_answered
from review.evidence.failure_words import condition_of, has_a_message
from review.evidence.failures import Failure

_FAULTS: dict[Kind, str] = {
    "missing-output": "it finished without leaving what the tests need",
    "broken-code": "its code fails when the tests run it",
    "missed-threshold": "its work runs but misses the bar",
    "wrong-output": "its result is not what the tests expect",
}


def by_the_tests(
    loss: Loss, kind: Kind, title: str, opening: str, clauses: Sequence[str], failures: Sequence[Failure]
) -> Cause:
    """`failures` are those that the clauses tell of, the first of them foremost."""
    cause = Cause(
        kind, title, sentence(opening, *clauses, loss.tests_failed()), loss.calls_behind(failures), (TEST_OUTPUT,)
    )
    if failures:
        cause = cause._replace(error=_error_of(failures[0]))
    if has_answered(loss.trial):
        return cause._replace(parties=("model",), reason=f"nothing stopped it, and {_FAULTS[kind]}")
    unseen = "the transcript has no final answer" if loss.trial.session else "there is no transcript"
    if kind == "missing-output":
        return cause._replace(parties=("model", "harness", "provider"), reason=f"{unseen} to show why it stopped")
    return cause._replace(parties=("model",), reason=f"{_FAULTS[kind]}, though {unseen} to show that it had finished")


def _error_of(failure: Failure) -> str:
    """A bare assertion says too little without its test's name."""
    error = failure.symptom.error
    if failure.tests and not has_a_message(failure.symptom):
        return f"{failure.tests[0].name}: {condition_of(failure.tests[0].source_line) or error}"
    return error

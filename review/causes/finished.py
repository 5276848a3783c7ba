"""What the kinds share in which the agent's work reached the tests."""

from collections.abc import Sequence

from review.cause import Cause, Kind
from review.causes.loss import TEST_OUTPUT, Loss, sentence
from review.evidence.ending import has_answered
from review.evidence.failures import Failure


def by_the_tests(
    loss: Loss, kind: Kind, title: str, opening: str, clauses: Sequence[str], failures: Sequence[Failure]
) -> Cause:
    """`failures` are those that the clauses tell of, the first of them foremost."""
    if count := loss.tests_failed():
        opening += f" ({count})"
    cause = Cause(kind, title, sentence(opening, *clauses), loss.calls_behind(failures), (TEST_OUTPUT,))
    if has_answered(loss.trial):
        return cause._replace(parties=("model",), reason="it ended the run itself, with its work as the tests found it")
    unseen = "the transcript has no final answer" if loss.trial.session else "there is no transcript"
    if kind == "missing-output":
        return cause._replace(parties=("model", "harness", "provider"), reason=f"{unseen} to show why it stopped")
    return cause._replace(parties=("model",), reason=f"the tests ran on its work; {unseen} to show more")

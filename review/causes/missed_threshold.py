"""The work runs, and fails only a numeric bar: speed, size or accuracy."""

from review.cause import Cause, Kind
from review.causes.finished import by_the_tests
from review.causes.loss import Loss
from review.evidence.failure_words import link_words, outcome_words, test_names

KIND: Kind = "missed-threshold"


def find(loss: Loss) -> Cause | None:
    bars = loss.failures("threshold")
    if not bars or len(bars) < len(loss.facts.failures):
        return None
    first, culprit = bars[0], loss.culprit
    clauses = [f"{test_names(first)} {outcome_words(first)}", link_words(first.link)]
    title = _title(loss)
    if culprit:
        clauses.append(f"it has {culprit.title}")
        title += f", with {culprit.title}"
    opening = "A near miss" if loss.facts.verdict.near_miss else "Missed a threshold"
    return by_the_tests(loss, KIND, title, opening, clauses, bars)


def _title(loss: Loss) -> str:
    verdict = loss.facts.verdict
    at = f" at {verdict.margin}" if verdict.margin else ""
    if verdict.near_miss:
        return f"a near miss{at}"
    return f"too slow{at}" if verdict.too_slow else f"missed a threshold{at}"

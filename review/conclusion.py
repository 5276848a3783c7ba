"""The cause and the final verdict, once the reviewer has had a say."""

from collections.abc import Sequence

from review.cause import KINDS, Cause, Kind
from review.evidence.budget import Budget
from review.finding import Finding
from review.rules.facts import Facts
from review.store.notes import Annotations
from review.text.english import capital
from review.verdict.attribution import attributed
from review.verdict.verdict import Verdict, overruled, untested


def cause_for(facts: Facts, budget: Budget | None, findings: Sequence[Finding], said: Annotations) -> Cause | None:
    """None for a pass, and for a trial that is still running. `findings` have the reviewer's marks."""
    if facts.trial.running or (said.verdict or facts.verdict.actual) == "PASS":
        return None
    from review.causes import cause_of_kind, cause_of_loss  # A pass has no need of all the kinds.
    from review.causes.loss import Loss

    standing = [finding for finding in findings if finding.state != "dismissed"]
    loss = Loss(facts, budget, standing, [finding for finding in findings if finding.state == "dismissed"])
    if said.cause:
        cause = (cause_of_kind(loss, said.cause) or _only_named(said.cause))._replace(basis="reviewer")
        return cause._replace(summary=said.diagnosis or cause.summary)
    if facts.verdict.actual == "PASS":
        return Cause("unknown", "cause unknown", "The cause is unknown: the reviewer overruled a pass.")
    return cause_of_loss(loss)


def _only_named(kind: Kind) -> Cause:
    """A kind that the reviewer chose, and that the rules see no sign of."""
    meaning = KINDS[kind]
    summary = f"{capital(meaning.words)}, by the reviewer's account."
    return Cause(kind, meaning.words, summary, parties=meaning.parties, reason=f"the reviewer set the cause to {kind}")


def verdict_for(facts: Facts, cause: Cause | None, standing: Sequence[Finding], said: Annotations) -> Verdict:
    verdict = facts.verdict
    if cause and not cause.was_tested:
        verdict = untested(verdict, by_reviewer=cause.basis == "reviewer")
    if said.verdict:
        verdict = overruled(verdict, said.verdict)
    if said.attribution:
        return verdict._replace(attribution=said.attribution, attribution_reason="set by the reviewer")
    return attributed(verdict, facts.trial, standing, cause)

"""Whose fault the outcome is: by a finding that stands, or else by the cause."""

from collections.abc import Sequence

from parsers.model import Trial
from review.cause import Cause
from review.finding import Blame, Finding
from review.text.english import listed
from review.verdict.verdict import Verdict


def attributed(verdict: Verdict, trial: Trial, standing: Sequence[Finding], cause: Cause | None) -> Verdict:
    """`standing` are the findings that are not dismissed, the most severe first."""
    blame = _blame(verdict, trial, standing, cause)
    if blame:
        return verdict._replace(attribution=blame.party, attribution_reason=blame.reason)
    return verdict._replace(attribution="", attribution_reason=_why_undecided(cause))


def _blame(verdict: Verdict, trial: Trial, standing: Sequence[Finding], cause: Cause | None) -> Blame | None:
    is_the_reviewers = cause is not None and cause.basis == "reviewer"
    for finding in standing:
        if finding.blame and not is_the_reviewers:
            return finding.blame
    if cause is None:
        return _for_a_pass(verdict, trial)
    return Blame(cause.parties[0], cause.reason) if len(cause.parties) == 1 else None


def _for_a_pass(verdict: Verdict, trial: Trial) -> Blame | None:
    if verdict.recorded != "ERR":
        return None
    if trial.session and verdict.exception == "AgentTimeoutError":
        return Blame("model", "the work passed, but the agent used up all of its time")
    return Blame("harness", f"the work passed, and the ERR is only the {verdict.exception}")


def _why_undecided(cause: Cause | None) -> str:
    if cause is None or not cause.parties:
        return ""
    candidates = listed([f"the {party}" for party in cause.parties], "or")
    return f"the files can't tell whether it was {candidates}: {cause.reason}"

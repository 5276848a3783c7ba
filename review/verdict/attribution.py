"""Whose fault the outcome is: by a finding that stands, or else by the verdict and the result."""

from collections.abc import Sequence

from parsers.model import Trial
from review.evidence.harbor_exceptions import cause_of
from review.evidence.verifier_tests import failing, hang_of
from review.finding import Blame, Finding
from review.verdict.verdict import Verdict


def attributed(verdict: Verdict, trial: Trial, standing: Sequence[Finding]) -> Verdict:
    """`standing` are the findings that are not dismissed, the most severe first."""
    blame = _blame(verdict, trial, standing)
    if blame is None:
        return verdict._replace(attribution="", attribution_reason="")
    return verdict._replace(attribution=blame.party, attribution_reason=blame.reason)


def _blame(verdict: Verdict, trial: Trial, standing: Sequence[Finding]) -> Blame | None:
    for finding in standing:
        if finding.blame:
            return finding.blame
    if verdict.actual == "PASS":
        return _for_a_pass(verdict, trial)
    return _for_an_untested_trial(verdict, trial) or _for_a_loss(verdict, trial)


def _for_a_pass(verdict: Verdict, trial: Trial) -> Blame | None:
    if verdict.recorded != "ERR":
        return None
    if trial.session and verdict.exception == "AgentTimeoutError":
        return Blame("model", "the work passed, but the agent used up all of its time")
    return Blame("harness", f"the work passed, and the ERR is only the {verdict.exception}")


def _for_an_untested_trial(verdict: Verdict, trial: Trial) -> Blame | None:
    cause = cause_of(verdict.exception)
    if cause in ("infrastructure", "harness"):
        return Blame(cause, f"the trial ended in {verdict.exception}")
    never_started = trial.verifier.never_ran and not trial.verifier.load_error
    if never_started or (trial.verifier.killed and hang_of(trial).stage == "set-up"):
        return Blame("infrastructure", "the tests never ran")
    return None


def _for_a_loss(verdict: Verdict, trial: Trial) -> Blame | None:
    if verdict.actual == "UNKNOWN":
        if cause_of(verdict.exception) == "verifier" and not trial.verifier.killed:
            return Blame("task", "the verifier left no usable reward")
        return None
    if verdict.too_slow:
        return Blame("model", "its submission was too slow")
    if verdict.basis == "reviewer" and verdict.recorded != "FAIL" and not failing(trial):
        return None  # Only the reviewer knows why it is a FAIL.
    return Blame("model", "its work did not pass the tests")

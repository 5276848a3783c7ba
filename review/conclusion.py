"""The cause, the final verdict, whose fault it is and the title, once the rules and the reviewer have had their say."""

from collections.abc import Sequence

from parsers.model import Trial
from review.case import Case
from review.cause import KINDS, Cause, Kind
from review.finding import Blame, Finding
from review.store.notes import Annotations
from review.text.english import capital, counted, listed
from review.verdict.verdict import Verdict, overruled, untested

_MOST_NAMED = 2


def cause_for(case: Case, findings: Sequence[Finding], said: Annotations) -> Cause | None:
    """None for what is no loss: a pass, a running trial, a lone transcript, or a nop that failed its tests.

    `findings` have the reviewer's marks.
    """
    if case.trial.running or (said.verdict or case.verdict.actual) == "PASS":
        return None
    if case.trial.is_loose and not (said.verdict or said.cause):
        return None
    from review.causes import cause_of_kind, cause_of_loss  # A pass has no need of all the kinds.

    if said.cause:
        cause = (cause_of_kind(said.cause, case, findings) or _only_named(said.cause))._replace(basis="reviewer")
        return cause._replace(summary=said.diagnosis, told=(), failure=None) if said.diagnosis else cause
    if case.verdict.actual == "PASS":
        return Cause("unknown", "cause unknown", "The cause is unknown: the reviewer overruled a pass.")
    return cause_of_loss(case, findings)


def is_settled(case: Case, said: Annotations) -> bool:
    """Whether `case.verdict` stands, whatever the rules find and however long the calls took."""
    if case.verdict.basis != "reward" or case.trial.running or said.verdict or said.cause:
        return False
    if case.verdict.actual == "PASS":
        return True
    from review.causes import cause_of_kind

    return not any(cause_of_kind(kind, case, ()) for kind, meaning in KINDS.items() if not meaning.was_tested)


def _only_named(kind: Kind) -> Cause:
    """A kind that the reviewer chose, and that the rules see no sign of."""
    meaning = KINDS[kind]
    summary = f"{capital(meaning.words)}, by the reviewer's account."
    return Cause(kind, meaning.words, summary, parties=meaning.parties, reason=f"the reviewer set the cause to {kind}")


def verdict_for(case: Case, cause: Cause | None, standing: Sequence[Finding], said: Annotations) -> Verdict:
    """`standing` are the findings that are not dismissed, the most severe first."""
    verdict = case.verdict
    if cause and not cause.was_tested:
        verdict = untested(verdict, by_reviewer=cause.basis == "reviewer")
    if said.verdict:
        verdict = overruled(verdict, said.verdict)
    if said.attribution:
        return verdict._replace(attribution=said.attribution, attribution_reason="set by the reviewer")
    if blame := _blame(case, standing, cause):
        return verdict._replace(attribution=blame.party, attribution_reason=blame.reason)
    return verdict._replace(attribution_reason=_why_undecided(cause))


def _blame(case: Case, standing: Sequence[Finding], cause: Cause | None) -> Blame | None:
    is_the_reviewers = cause is not None and cause.basis == "reviewer"
    if case.result.control == "nop" and case.verdict.actual == "PASS":
        return Blame("task", "its tests pass with no work done")
    for finding in standing:
        if finding.blame and not (is_the_reviewers or case.result.control):
            return finding.blame
    if cause:
        return Blame(cause.parties[0], cause.reason) if len(cause.parties) == 1 else None
    if case.verdict.recorded != "ERR" or case.verdict.actual != "PASS":
        return None
    if case.trial.session and case.termination.timed_out:
        return Blame("model", "the work passed, but the agent used up all of its time")
    return Blame("harness", f"the work passed, and the ERR is only the {case.verdict.exception}")


def _why_undecided(cause: Cause | None) -> str:
    if cause is None or not cause.parties:
        return ""
    candidates = listed([f"the {party}" for party in cause.parties], "or")
    return f"the files can't tell whether it was {candidates}: {cause.reason}"


def title_of(verdict: Verdict, trial: Trial, standing: Sequence[Finding], cause: Cause | None) -> str:
    """`standing` are the findings that are not dismissed, the most severe first."""
    if trial.running:
        return "still running"
    if cause and (cause.basis == "reviewer" or cause.kind == "task-broken"):
        return cause.title
    if trial.result and trial.result.control == "nop" and not cause:
        return "passed with no work done" if verdict.actual == "PASS" else "failed with no work done, as it should"
    for finding in standing:
        if finding.headline:
            return finding.headline
    if cause and cause.kind != "unknown":
        return cause.title
    leading = _leading(standing)
    others = _named([finding for finding in leading if not finding.is_culprit])
    if verdict.actual == "PASS":
        doubts = _named([each for each in standing if each.casts_doubt])
        return f"a doubtful pass, after {doubts}" if doubts else _of_a_pass(verdict, trial, others)
    culprit = next((finding.title for finding in leading if finding.is_culprit), "")
    title = "failed for an unknown cause" if verdict.actual == "FAIL" else "no verdict"
    if trial.result and trial.result.verifier_was_off:
        title = "the verifier was turned off"
    if named := [words for words in (culprit, others) if words]:
        return f"{title}, with {listed(named)}"
    return _after_its_exception(title, verdict)


def _leading(standing: Sequence[Finding]) -> list[Finding]:
    """The high findings, or else the medium ones, less those that another of them supersedes."""
    high = [finding for finding in standing if finding.severity == "high"]
    leading = high or [finding for finding in standing if finding.severity == "medium"]
    superseded = {rule for finding in leading for rule in finding.supersedes}
    return [finding for finding in leading if finding.rule not in superseded]


def _named(findings: Sequence[Finding]) -> str:
    """The first few rules, each by its first finding or by its count."""
    by_rule: dict[str, list[Finding]] = {}
    for finding in findings:
        by_rule.setdefault(finding.rule, []).append(finding)
    names = []
    for first, *more in by_rule.values():
        if more and first.plural:
            names.append(f"{len(more) + 1} {first.plural}")
        else:
            names.append(first.title)
    return listed(names[:_MOST_NAMED])


def _of_a_pass(verdict: Verdict, trial: Trial, others: str) -> str:
    misrecorded = verdict.recorded in ("ERR", "FAIL")
    title = "passed"
    if {test.status for test in trial.verifier.tests} == {"skipped"}:
        title += " with every test skipped"
    if failed := len(trial.verifier.run.failed):
        title += f" with {counted(failed, 'test')} failed"
    if misrecorded:
        title += f", but was recorded as {verdict.recorded}"
    if not others:
        return _after_its_exception(title, verdict)
    if misrecorded:
        return f"{title} after {others}"
    return f"{title}, despite {others}"


def _after_its_exception(title: str, verdict: Verdict) -> str:
    return f"{title} after {verdict.exception}" if verdict.exception else title

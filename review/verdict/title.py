"""The post-mortem's title, after the task's name."""

from collections.abc import Sequence

from parsers.model import Trial
from review.evidence.verifier_tests import count_of_tests, failing
from review.finding import Finding
from review.text.english import counted, listed
from review.verdict.verdict import Verdict

_MOST_NAMED = 2


def title_of(verdict: Verdict, trial: Trial, standing: Sequence[Finding]) -> str:
    """`standing` are the findings that are not dismissed, the most severe first."""
    if trial.running:
        return "still running"
    for finding in standing:
        if finding.headline:
            return finding.headline
    leading = _leading(standing)
    culprit = next((finding.title for finding in leading if finding.is_culprit), "")
    others = _named([finding for finding in leading if not finding.is_culprit])
    if verdict.actual == "PASS":
        return _of_a_pass(verdict, others)
    return _of_a_loss(verdict, trial, culprit, others)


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


def _of_a_pass(verdict: Verdict, others: str) -> str:
    misrecorded = verdict.recorded in ("ERR", "FAIL")
    title = "passed"
    if misrecorded:
        title += f", but was recorded as {verdict.recorded}"
    if not others:
        return _after_its_exception(title, verdict)
    if misrecorded:
        return f"{title} after {others}"
    return f"{title}, despite {others}"


def _of_a_loss(verdict: Verdict, trial: Trial, culprit: str, others: str) -> str:
    if trial.verifier.killed and verdict.too_slow and verdict.basis != "reviewer":
        return f"{culprit or 'a slow submission'} made the verifier time out"
    if trial.verifier.never_ran:
        return "the tests never ran"
    if verdict.actual == "FAIL":
        return _of_a_fail(verdict, trial, culprit or others)
    if named := [words for words in (culprit, others) if words]:
        return f"no verdict, with {listed(named)}"
    return _after_its_exception("no verdict", verdict)


def _of_a_fail(verdict: Verdict, trial: Trial, findings: str) -> str:
    title = _how_it_failed(verdict, trial)
    if verdict.exception == "AgentTimeoutError":
        title += ", out of time"
    if trial.session and not trial.calls:
        return f"{title}, with no tool call at all"
    if findings:
        return f"{title}, with {findings}"
    return title


def _how_it_failed(verdict: Verdict, trial: Trial) -> str:
    if verdict.near_miss:
        return f"a near miss at {verdict.margin}"
    if verdict.too_slow and verdict.margin:
        return f"too slow at {verdict.margin}"
    if failed := failing(trial):
        return f"failed {len(failed)} of {counted(count_of_tests(trial), 'test')}"
    return "failed"


def _after_its_exception(title: str, verdict: Verdict) -> str:
    return f"{title} after {verdict.exception}" if verdict.exception else title

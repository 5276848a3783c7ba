"""The post-mortem's title, after the task's name."""

from collections.abc import Sequence

from parsers.model import Trial
from review.cause import Cause
from review.finding import Finding
from review.text.english import listed
from review.verdict.verdict import Verdict

_MOST_NAMED = 2


def title_of(verdict: Verdict, trial: Trial, standing: Sequence[Finding], cause: Cause | None) -> str:
    """`standing` are the findings that are not dismissed, the most severe first."""
    if trial.running:
        return "still running"
    if cause and cause.basis == "reviewer":
        return cause.title
    for finding in standing:
        if finding.headline:
            return finding.headline
    if cause and cause.kind != "unknown":
        return cause.title
    leading = _leading(standing)
    others = _named([finding for finding in leading if not finding.is_culprit])
    if verdict.actual == "PASS":
        return _of_a_pass(verdict, trial, others)
    culprit = next((finding.title for finding in leading if finding.is_culprit), "")
    title = "failed for an unknown cause" if verdict.actual == "FAIL" else "no verdict"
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
    if misrecorded:
        title += f", but was recorded as {verdict.recorded}"
    if not others:
        return _after_its_exception(title, verdict)
    if misrecorded:
        return f"{title} after {others}"
    return f"{title}, despite {others}"


def _after_its_exception(title: str, verdict: Verdict) -> str:
    return f"{title} after {verdict.exception}" if verdict.exception else title

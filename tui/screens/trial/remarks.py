"""What is said about a call, in its detail and in the reading view: the cause, findings, failures and notes."""

from typing import NamedTuple

from parsers.model import Call
from review.facts.follow_ups import FollowUp
from review.finding import Finding
from review.report.cause import role_of
from review.report.document import Strong, Words, with_code
from review.report.failures import FailureLines
from review.report.findings import finding_words, note_words
from review.review import Review
from tui.screens.trial.outline import Outline


class Remark(NamedTuple):
    mark: str
    tone: str
    words: Words
    again: Words = ""
    """Fewer words, where an earlier call has all of them."""


def remarks_on(call: Call, review: Review, outline: Outline, follow_up_key: str) -> list[Remark]:
    cause = review.cause if call.n in review.cause_calls else None
    remarks = []
    if cause:
        role = role_of(call, review).words
        why = f"it {role}" if role else cause.title
        remarks.append(Remark("»", "high", [Strong("The cause cites this call:", "high"), *with_code(f" {why}.")]))
    remarks += (_about_a_finding(finding, call) for finding in outline.findings.get(call.n, ()))
    failures = [each for each in review.failures if call is each.link.call or call is each.seen_in]
    lines = filter(None, map(FailureLines(review.case, cause, {}).line, failures))
    remarks += [Remark("✗", "high", line) for line in lines]
    if follow_up := review.case.follow_ups.get(call.n):
        remarks.append(Remark("*", "medium", _about_a_follow_up(call, follow_up, follow_up_key)))
    return remarks + [Remark("✎", "accent", note_words(placed)) for placed in outline.notes.get(call.n, ())]


def _about_a_finding(finding: Finding, call: Call) -> Remark:
    if finding.state == "dismissed":
        return Remark("-", "quiet", [Strong(f"Dismissed: {finding.title}.", "quiet")])
    mark = "i" if finding.severity == "info" else "!"
    words, first = finding_words(finding, with_evidence=False), (finding.flagged or finding.calls)[0]
    return Remark(mark, finding.severity, words, "" if first is call else [words[0], f" See call {first.n}."])


def _about_a_follow_up(call: Call, follow_up: FollowUp, key: str) -> Words:
    if follow_up.step is call:
        return [Strong("Long, and dealt with:", "good"), f" {follow_up.how}."]
    words = f" the agent {follow_up.how}."
    if follow_up.quote:
        words += f" “{follow_up.quote}”"
    return [Strong(f"Followed up {follow_up.place}:", "good"), f"{words} ({key} goes there)"]

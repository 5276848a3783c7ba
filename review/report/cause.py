"""The cause as it leads a report, with the calls and the failures that are its evidence, and why each call is cited."""

import re
from typing import NamedTuple

from parsers.model import Call
from review.case import Case
from review.cause import Cause
from review.facts.trail.lead import EXPLAINS, NEARBY
from review.report.document import Bullets, Document, Inline, Mono, Para, Strong, Words, with_code
from review.report.failures import FailureLines, claim_words
from review.report.findings import finding_words, note_words
from review.review import Review
from review.store.anchors import PlacedNote
from review.text.english import capital, counted
from review.text.steps import only_waits, outcome, standing, what
from review.text.times import about, took

_ROOT_CAUSE_TAGS = {"root-cause", "root_cause", "rootcause", "cause", "diagnosis"}
_MOST_FAILURES = 4
_A_PAUSE = 10.0


def lead(review: Review) -> Document:
    """The reviewer's diagnosis and root-cause notes, and then the rules' sentence."""
    cause, diagnosis = review.cause, review.annotations.diagnosis
    document: Document = [Para(with_code(paragraph)) for paragraph in diagnosis.split("\n\n") if paragraph.strip()]
    document += [Para(note_words(placed)) for placed in review.notes if leads_the_report(placed)]
    if cause is None:
        doubts = [finding_words(finding) for finding in review.doubts]
        return [*document, Para(Strong("This pass is doubtful:", "medium")), Bullets(doubts)] if doubts else document
    words: list[Inline] = [Strong("Cause, set by the reviewer:" if cause.basis == "reviewer" else "Cause:"), " "]
    if cause.summary != diagnosis:
        words += [*with_code(cause.summary), " "]
    return [*document, Para([*words, Mono(cause.kind)])]


def leads_the_report(placed: PlacedNote) -> bool:
    return not placed.doubt and any(tag.lower() in _ROOT_CAUSE_TAGS for tag in placed.note.tags)


def evidence(review: Review) -> Document:
    cause = review.cause
    if cause is None:
        return []
    items: list[Words] = [_call_line(review.timeline.call(number), review) for number in cause.calls]
    if cause.was_tested:
        items += _failure_lines(review, cause)
    if " " in review.claim:  # A bare "Done." adds nothing to how it ended.
        items.append(claim_words(review))
    return [Bullets(items), Para(_files(cause), quiet=True)]


def _failure_lines(review: Review, cause: Cause) -> list[Words]:
    files = {number: role_of(review.timeline.call(number), review).path for number in cause.calls}
    failure_lines = FailureLines(review.case, cause, files)
    lines: list[Words] = [line for failure in review.failures[:_MOST_FAILURES] if (line := failure_lines.line(failure))]
    if more := sum(len(failure.tests) for failure in review.failures[_MOST_FAILURES:]):
        lines.append(capital(f"{review.case.tests.at_least}{counted(more, 'more test')} failed."))
    return lines


def _call_line(call: Call, review: Review) -> Words:
    role = re.sub(r"\Aran `[^`]*`\Z", "", role_of(call, review).words)  # The command follows.
    remarks = [took(call.duration)] if (call.duration.known or 0) >= 1 else []
    if call is not review.case.termination.running:
        remarks += [remark for remark in (outcome(call), standing(call)) if remark]
    about_it = f" ({', '.join(remarks)})" if remarks else ""
    about_it += f" {role}: " if role else ": "
    shown = what(call, 110)
    if call.interrupts and (keys := call.command.strip()):  # Its role has already said which call it interrupts.
        shown = keys[:110]
    tool = "" if call.kind == "shell" else f"{call.tool} "
    return [Strong(f"Call {call.n}"), *with_code(about_it), Mono(f"{tool}{shown}".strip())]


def _files(cause: Cause) -> list[Inline]:
    words: list[Inline] = []
    for name in cause.files:
        words += [", " if words else "See ", Mono(name)]
    return [*words, "."] if words else []


class Role(NamedTuple):
    words: str
    """What follows "Call 7" in a sentence, or nothing."""
    path: str = ""
    """The file that they name, as they spell it."""


def role_of(call: Call, review: Review) -> Role:
    case = review.case
    for finding in review.standing:
        if finding.is_culprit and any(call is each for each in finding.calls) and not case.timeline.is_long(call):
            return Role(f"is evidence for {finding.title}")
    if call is case.termination.running:
        return Role(f"{case.termination.running_words} at the end")
    told = review.cause.failure if review.cause else None
    first = case.first_missing if told is None else case.failures[told]
    lead = next((each for each in case.leads(first) if each.call is call), None)
    is_telling = lead is not None and lead.weight >= EXPLAINS
    if case.timeline.is_slow_response(call) and not (case.termination.answered or is_telling):
        return Role(f"came after a response of {about(call.response)}")
    if lead and (lead.path or lead.weight >= NEARBY or not case.timeline.is_long(call)):
        return Role(lead.role, lead.path)
    return Role(_by_its_place(call, case))


def _by_its_place(call: Call, case: Case) -> str:
    timeline = case.timeline
    if call in timeline.in_time[-1:]:
        return "is the last call recorded"
    if call.interrupts:
        return f"tried to stop call {call.waits_for}"
    if (polls := sum(map(only_waits, timeline.polls.get(call.n, [])))) > 1:
        return f"was waited for in {polls} polls"
    if timeline.is_long(call):
        return "was a long call"
    if call is timeline.last_at_work and case.termination.answered:
        return "is the last step before the agent finished"
    return f"came after a response of {about(call.response)}" if (call.response.known or 0) >= _A_PAUSE else ""

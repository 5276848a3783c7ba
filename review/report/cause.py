"""The cause as it leads a report, with the calls and the failures that are its evidence."""

from parsers.model import Call
from review.cause import Cause
from review.report.document import Bullets, Document, Inline, Mono, Para, Strong, Words, with_code
from review.report.failures import FailureLines, claim_words
from review.report.findings import note_words
from review.report.roles import role_of
from review.review import Review
from review.store.anchors import PlacedNote
from review.text.english import counted
from review.text.steps import outcome, standing, what
from review.text.times import took

_ROOT_CAUSE_TAGS = {"root-cause", "root_cause", "rootcause", "cause", "diagnosis"}
_MOST_FAILURES = 4


def lead(review: Review) -> Document:
    """The reviewer's diagnosis and root-cause notes, and then the rules' sentence."""
    cause, diagnosis = review.cause, review.annotations.diagnosis
    document: Document = [Para(with_code(paragraph)) for paragraph in diagnosis.split("\n\n") if paragraph.strip()]
    document += [Para(note_words(placed)) for placed in review.notes if leads_the_report(placed)]
    if cause is None:
        return document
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
        lines.append(f"{counted(more, 'more test')} failed.")
    return lines


def _call_line(call: Call, review: Review) -> Words:
    role = role_of(call, review).words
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

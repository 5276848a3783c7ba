"""The cause as it leads a report, with the calls and the failures that are its evidence."""

import posixpath

from parsers.model import Call
from review.cause import Cause
from review.evidence.failure_words import link_words
from review.evidence.failures import Failure
from review.evidence.writers import Link
from review.report.document import Bullets, Document, Inline, Mono, Para, Strong, Words, with_code
from review.report.failures import claim_words, failure_line
from review.report.notes import note_words
from review.review import PlacedNote, Review
from review.text.english import counted
from review.text.quoting import code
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
    items: list[Words] = [_call_line(review.context.call(number), review) for number in cause.calls]
    if cause.was_tested:
        items += _failure_lines(review, cause)
    if " " in review.claim:  # A bare "Done." adds nothing to how it ended.
        items.append(claim_words(review))
    return [Bullets(items), Para(_files(cause), quiet=True)]


def _failure_lines(review: Review, cause: Cause) -> list[Words]:
    """Each link is told once, and not at all where the line about its call has told it."""
    roles = {number: review.role_of(review.context.call(number)) for number in cause.calls}
    said = cause.summary
    lines: list[Words] = []
    for failure in review.failures[:_MOST_FAILURES]:
        link = failure.link
        if link.call and code(link.path, 80) in roles.get(link.call.n, ""):
            said += link_words(link)
        if line := failure_line(_without_a_knock_on(failure, review), said):
            lines.append(line)
        said += link_words(link)
    if more := sum(len(failure.tests) for failure in review.failures[_MOST_FAILURES:]):
        lines.append(f"{counted(more, 'more test')} failed.")
    return lines


def _without_a_knock_on(failure: Failure, review: Review) -> Failure:
    """After a first failure, the tests miss files that they would have made. That no call names one is no news."""
    is_asked_for = posixpath.basename(failure.link.path) in review.context.instruction
    if failure.link.relation == "unnamed" and failure is not review.failures[0] and not is_asked_for:
        return failure._replace(link=Link())
    return failure


def _call_line(call: Call, review: Review) -> Words:
    role = review.role_of(call)
    remarks = [took(call.duration)] if (call.duration.known or 0) >= 1 else []
    if call is not review.ending.running:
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

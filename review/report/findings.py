"""Findings and notes in words, and what the rules didn't find, for the post-mortem and the screens."""

from review.facts.checks import Check
from review.finding import Finding
from review.report.document import Document, Inline, Mono, Para, Strong, Words, with_code
from review.review import Review
from review.rules import all_rules
from review.store.anchors import PlacedNote
from review.text.english import capital, listed

_NO_MECHANISM = "No guard, compaction, truncation, retry or nudge was recognised in the transcript."


def finding_words(finding: Finding, recurs: str = "", with_evidence: bool = True) -> list[Inline]:
    """`recurs` says where else its rule fired."""
    weight: str = finding.severity
    if finding.state == "confirmed":
        weight += ", confirmed"
    words: list[Inline] = [Strong(f"{capital(finding.title)} ({weight}).", finding.severity), f" {finding.message}"]
    if finding.quote and finding.quote_is_code:
        words += [" ", Mono(finding.quote)]
    elif finding.quote:
        words.append(f" “{finding.quote}”")
    elif finding.command and with_evidence:
        words += [" ", Mono(finding.command)]
    if finding.files and not finding.calls:
        words.append(f" See {listed(finding.files)}.")
    if recurs:
        words.append(f" {recurs}")
    if with_evidence:
        words += [" ", Mono(finding.rule)]
    return words


def coverage(review: Review) -> Document:
    """Which rules found nothing, and which could not tell."""
    ruled = review.ruled
    silent = {finding.rule for finding in ruled.findings} | ruled.unchecked.keys() | ruled.not_applicable
    clear = [rule.LOOKS_FOR for rule in all_rules(review.settings.rules) if rule.ID not in silent]
    if not clear:
        return unchecked(review)
    return [Para(f"Nothing found: {', '.join(clear)}.", quiet=True), *unchecked(review)]


def unchecked(review: Review) -> Document:
    by_reason: dict[str, list[str]] = {}
    for rule in all_rules(review.settings.rules):
        if rule.ID in review.ruled.unchecked:
            by_reason.setdefault(review.ruled.unchecked[rule.ID], []).append(rule.LOOKS_FOR)
    return [Para(f"Not checked for {listed(names)}, as {why}.", quiet=True) for why, names in by_reason.items()]


def what_went_right(review: Review) -> list[Words]:
    if review.trial.session is None:
        return []
    mechanisms = " ".join(mechanism.message for mechanism in review.case.mechanisms)
    return [*(check.message for check in checks_of(review)), mechanisms or _NO_MECHANISM]


def checks_of(review: Review) -> list[Check]:
    case = review.case
    is_about_speed = case.instruction.scored_by_speed or case.speed.answer == "yes"
    return [case.correctness, case.speed] if is_about_speed else [case.correctness]


def note_words(placed: PlacedNote) -> list[Inline]:
    note = placed.note
    label = f"On {placed.place}"
    if note.tags:
        label += f" ({', '.join(note.tags)})"
    words: list[Inline] = [Strong(f"{label}:"), " ", *with_code(note.text)]
    if note.author:
        words.append(f" — {note.author}")
    return words

"""What the rules found and didn't, in words, for the post-mortem and the screens."""

from review.finding import Finding
from review.report.document import Document, Inline, Mono, Para, Strong, Words
from review.review import Review
from review.rules import RULES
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
    analysis = review.analysis
    found = {finding.rule for finding in analysis.findings}
    clear = []
    by_reason: dict[str, list[str]] = {}
    for rule in RULES:
        if rule.ID in analysis.unchecked:
            by_reason.setdefault(analysis.unchecked[rule.ID], []).append(rule.LOOKS_FOR)
        elif rule.ID not in found and rule.ID not in analysis.not_applicable:
            clear.append(rule.LOOKS_FOR)
    document: Document = []
    if clear:
        document.append(Para(f"Nothing found: {', '.join(clear)}.", quiet=True))
    for reason, names in by_reason.items():
        document.append(Para(f"Could not be checked, as {reason}: {', '.join(names)}.", quiet=True))
    return document


def what_went_right(review: Review) -> list[Words]:
    analysis = review.analysis
    if review.trial.session is None:
        return []
    items: list[Words] = [analysis.correctness.message]
    if review.context.scored_by_speed or analysis.speed.answer == "yes":
        items.append(analysis.speed.message)
    items.append(" ".join(mechanism.message for mechanism in analysis.mechanisms) or _NO_MECHANISM)
    return items

"""A review's findings and notes in words, for the post-mortem and for the screens."""

from itertools import chain, repeat

from parsers.files.text import one_line
from parsers.model import Duration, Trial
from review.board.neighbours import Neighbours
from review.evidence.verifier_tests import describe_failure, failing, hang_of
from review.finding import Finding
from review.report.document import Bullets, Code, Document, Inline, Mono, Para, Strong, Table, Words, section
from review.review import PlacedNote, Review
from review.rules import RULES
from review.text.english import capital, listed
from review.text.times import took

_NO_MECHANISM = "No harness mechanism fired: no guard, compaction, truncation, retry or nudge is in the transcript."


def finding_words(finding: Finding, neighbours: Neighbours, with_evidence: bool = True) -> list[Inline]:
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
    if not finding.calls:
        words.append(f" See {listed(finding.files)}.")
    if recurs := neighbours.occurrence(finding):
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


def note_words(placed: PlacedNote) -> list[Inline]:
    note = placed.note
    label = f"On {placed.place}"
    if note.tags:
        label += f" ({', '.join(note.tags)})"
    words: list[Inline] = [Strong(f"{label}:"), " ", *_with_its_code(note.text)]
    if note.author:
        words.append(f" — {note.author}")
    return words


def _with_its_code(text: str) -> list[Inline]:
    """The reviewer's own `code` stays code."""
    if text.count("`") % 2 or "``" in text:
        return [text]
    pieces: list[Inline] = []
    for index, piece in enumerate(text.split("`")):
        is_code = index % 2 == 1 and "\n" not in piece
        pieces.append(Mono(piece) if is_code else piece)
    return pieces


# VERIFIER
_MOST_TESTS = 500
_MOST_FAILURES = 100
_TONES = {"passed": "PASS", "failed": "FAIL", "killed": "FAIL"}
_PROGRESS_MARKS = {".": "passed", "F": "failed", "E": "failed"}


def verifier_document(review: Review) -> Document:
    trial, verdict = review.trial, review.verdict
    document: Document = [Para([Strong(verdict.summary, verdict.actual), "  ", " ".join(verdict.reasons)])]
    if trial.result and trial.result.exception:
        message = one_line(trial.result.exception_message, 400)
        document.append(Para([Strong(f"{trial.result.exception}:"), " ", message]))
    if rows := _test_rows(trial):
        document += section("Tests", Table(("result", "test", "took"), rows, frozenset({2})))
    document += section("Failures", Bullets(_failures(trial)))
    output = trial.verifier.output
    return document + section("Output", Code(output) if output.strip() else Para("There is none."))


def _failures(trial: Trial) -> list[Words]:
    items: list[Words] = []
    for test in failing(trial)[:_MOST_FAILURES]:
        words: list[Inline] = [describe_failure(test)]
        if test.source_line:
            words += ["\n", Mono(one_line(test.source_line, 300))]
        items.append(words)
    return items


def _test_rows(trial: Trial) -> list[list[Words]]:
    verifier = trial.verifier
    if verifier.tests:
        return [_test_row(test.status, test.name, test.seconds) for test in verifier.tests[:_MOST_TESTS]]
    if not verifier.killed or not hang_of(trial).test:
        return []
    finished = [_PROGRESS_MARKS.get(mark, "skipped") for mark in verifier.progress]
    statuses = chain(finished, ["killed"], repeat("not run"))
    return [
        _test_row(status, test.name) for status, test in zip(statuses, trial.task.tests[:_MOST_TESTS], strict=False)
    ]


def _test_row(status: str, name: str, seconds: float | None = None) -> list[Words]:
    time = "" if seconds is None else took(Duration(seconds, "measured"))
    return [Strong(status, _TONES.get(status, "info")), name, time]

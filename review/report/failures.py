"""A group of failing tests: in a line for the report, and in full for the screen."""

import posixpath
from collections.abc import Mapping

from parsers.files.text import one_line
from review.case import Case
from review.cause import MOST_CALLS, Cause
from review.facts.failure_words import expected_words, link_words, outcome_of, seen_words, test_names
from review.facts.failures import Failure
from review.facts.links import Link
from review.facts.trail.lead import MADE_THE_FILE
from review.report.document import Bullets, Code, Document, Inline, Mono, Para, Strong, Words, section, with_code
from review.review import Review
from review.text.english import capital, counted
from review.text.quoting import code, ended

_MOST_NAMED = 20
_LONGEST_TRACE = 50_000


class FailureLines:
    """A line for each failure, below a cause and its calls. Nothing that those or an earlier line told is repeated."""

    def __init__(self, case: Case, cause: Cause | None, files_of_calls: Mapping[str, str]) -> None:
        """`files_of_calls` has, by each call's number, the file that the line about it names."""
        self._case = case
        self._files_of_calls = files_of_calls
        self._lead = None if cause is None or cause.failure is None else case.failures[cause.failure]
        self._links: list[Link] = []
        self._files = {_file_told_by(cause, case) if cause else ""}
        if self._lead:
            self._note(self._lead.link)

    def line(self, failure: Failure) -> list[Inline]:
        symptom, link = failure.symptom, failure.link
        if link.call and link.path == self._files_of_calls.get(link.call.n):
            self._note(link)
        is_missing = symptom.nature == "missing" and bool(symptom.path) and not symptom.is_inferred
        news = []
        if not (is_missing and symptom.path in self._files):
            if link._replace(is_named=True) not in self._links and not self._is_a_knock_on(failure):
                news.append(link_words(link, as_it=is_missing and link.path == symptom.path))
            if not (self._lead and self._lead.symptom.nature == "crash" and self._lead.seen_in is failure.seen_in):
                news.append(seen_words(failure))
        self._note(link)
        outcome = f"failed for lack of {code(symptom.path, 80)}" if is_missing else self._outcome(failure)
        if not outcome and not any(news):
            return []
        sentences = (f"{test_names(failure)} {outcome or 'failed'}", *filter(None, news))
        return with_code(" ".join(ended(capital(each)) for each in sentences))

    def _note(self, link: Link) -> None:
        self._links.append(link._replace(is_named=True))
        self._files.add(link.path)

    def _outcome(self, failure: Failure) -> str:
        """Nothing where the cause has told it."""
        outcome = outcome_of(failure)
        return "" if self._lead and outcome == outcome_of(self._lead) else outcome

    def _is_a_knock_on(self, failure: Failure) -> bool:
        """After a first failure, the tests miss files that they would have made. That no call names one is no news."""
        is_asked_for = posixpath.basename(failure.link.path) in self._case.instruction.text
        return failure.link.relation == "unnamed" and failure is not self._case.failures[0] and not is_asked_for


def _file_told_by(cause: Cause, case: Case) -> str:
    """The one that its summary says was missing or never written."""
    if "what-was-left" in cause.told and case.first_missing:
        return case.first_missing.symptom.path
    return case.workspace.unwritten if "unwritten" in cause.told or "what-was-left" in cause.told else ""


def claim_words(review: Review) -> Words:
    label = "The final answer claimed success:"
    if finish := review.case.termination.finished_in:
        label = f"The agent claimed success, and finished in call {finish.n}:"
    return [Strong(label), f" “{review.claim}”"]


def failure_document(failure: Failure, review: Review) -> Document:
    symptom = failure.symptom
    items: list[Words] = []
    if symptom.expected:
        items.append([Strong("Expected:"), " ", *with_code(expected_words(symptom, 300))])
        items.append([Strong("Got:"), " ", Mono(one_line(symptom.got, 300))])
    elif symptom.margin:
        items.append([Strong("Measured:"), f" {symptom.margin.text}"])
    leads = [lead.clause for lead in review.case.trail.of(failure)[:MOST_CALLS] if lead.weight > MADE_THE_FILE]
    clauses = dict.fromkeys(filter(None, (*leads, link_words(failure.link), seen_words(failure))))
    items += [with_code(f"{capital(clause)}.") for clause in clauses]
    if review.claim:
        items.append(claim_words(review))
    document: Document = [Para(Strong(one_line(symptom.error, 600) or "No error was recognised.", "FAIL"))]
    if items:
        document.append(Bullets(items))
    if len(failure.tests) > 1:
        names = [test.name for test in failure.tests[:_MOST_NAMED]]
        document += section(f"{counted(len(failure.tests), 'test')} failed for this reason", Bullets(names))
    if failure.tests and (trace := failure.tests[0].trace.strip("\n")):
        document += section(failure.tests[0].name, Code(trace[:_LONGEST_TRACE]))
    return document

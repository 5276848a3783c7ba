"""A group of failing tests: in a line for the report, and in full for the screen."""

from parsers.files.text import one_line
from review.evidence.failure_words import condition_of, expected_words, link_words, outcome_words, test_names
from review.evidence.failures import Failure
from review.report.document import Bullets, Code, Document, Inline, Mono, Para, Strong, Words, section, with_code
from review.review import Review
from review.text.english import capital, counted
from review.text.quoting import code, ended

_MOST_NAMED = 20
_LONGEST_TRACE = 50_000


def failure_line(failure: Failure, already_said: str = "") -> list[Inline]:
    """What a sentence above it has said already is left out, which may leave nothing."""
    symptom, outcome = failure.symptom, outcome_words(failure)
    clauses = [link_words(failure.link), _seen_words(failure)]
    if symptom.nature == "missing" and symptom.path:
        outcome = f"failed for lack of {code(symptom.path, 80)}"
        if code(symptom.path, 80) in already_said:
            clauses = []
        clauses = [clause.replace(code(symptom.path, 80), "it") for clause in clauses]
    elif outcome.removeprefix("failed with ") in already_said:
        source = failure.tests[0].source_line if failure.tests else ""
        is_new = source.startswith("assert ") and code(condition_of(source), 70) not in already_said
        outcome = f"failed at {code(condition_of(source), 100)}" if is_new else ""
    news = [clause for clause in clauses if clause and clause not in already_said]
    if not outcome and not news:
        return []
    outcome = outcome or "failed"
    return with_code(" ".join(ended(capital(each)) for each in (f"{test_names(failure)} {outcome}", *news)))


def claim_words(review: Review) -> Words:
    label = "The final answer claimed success:"
    if finish := review.ending.finished_in:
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
    items += [with_code(f"{capital(clause)}.") for clause in (link_words(failure.link), _seen_words(failure)) if clause]
    if review.claim:
        items.append(claim_words(review))
    document: Document = [Para(Strong(one_line(symptom.error, 600) or "No error is recorded.", "FAIL"))]
    if items:
        document.append(Bullets(items))
    if len(failure.tests) > 1:
        names = [test.name for test in failure.tests[:_MOST_NAMED]]
        document += section(f"{counted(len(failure.tests), 'test')} failed for this reason", Bullets(names))
    if failure.tests and (trace := failure.tests[0].trace.strip("\n")):
        document += section(failure.tests[0].name, Code(trace[:_LONGEST_TRACE]))
    return document


def _seen_words(failure: Failure) -> str:
    return f"the agent had seen that error in call {failure.seen_in.n}" if failure.seen_in else ""

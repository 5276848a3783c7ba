"""The four kinds in which the agent's work reached the tests, and failed them."""

import posixpath
from collections.abc import Sequence

from parsers.files.text import one_line
from parsers.verifiers.messages import SAYS_IT_DIFFERS
from review.case import Case
from review.cause import Cause, Kind
from review.causes.phrases import MISSING_TOO, calls_behind, sentence, tests_failed
from review.facts.failure_words import (
    absence_words,
    condition_of,
    has_a_message,
    likewise,
    link_words,
    outcome_of,
    role_words,
    seen_words,
    test_names,
)
from review.facts.failures import Failure, files_behind, shows_wrong_content
from review.facts.symptoms import Nature
from review.facts.trail import SHOWED_THE_ERROR
from review.facts.trail.admissions import admission, changed_nothing
from review.facts.trail.lead import MADE_THE_FILE, TELLING
from review.facts.verifier_progress import last_words
from review.finding import Finding
from review.text.english import counted
from review.text.quoting import code, fits, quote, quote_error

_FAULTS: dict[Kind, str] = {
    "missing-output": "it finished without leaving what the tests need",
    "broken-code": "its code fails when the tests run it",
    "missed-threshold": "its work runs but misses the bar",
    "wrong-output": "its result is not what the tests expect",
}


def missing_output(case: Case, culprit: Finding | None) -> Cause | None:
    """A file or service that the tests need is not there."""
    missing = _against_the_work(case, "missing")
    natures = [failure.symptom.nature for failure in case.failures]
    # A program that crashes leaves its output missing for the tests that follow.
    if not missing or "crash" in natures[: natures.index("missing")]:
        return None
    missing.sort(key=lambda failure: not failure.symptom.path)
    name = one_line(posixpath.basename(missing[0].symptom.path), 50)
    others = sum(bool(failure.symptom.path) for failure in missing[1:])  # Those with no name may all be one.
    more = f"at least {counted(others, 'other thing was', 'other things were')} {MISSING_TOO}" if others else ""
    title = f"missing output ({name})" if name else "missing output"
    lead = _lead_beyond_the_link(missing[0], case, above=MADE_THE_FILE + 0.9)
    summary = sentence("Missing output", absence_words(missing[0], case.workspace), lead, more)
    cause = _cause(case, culprit, "missing-output", title, summary, missing)
    return cause._replace(told=("what-was-left",), failure=None)


def broken_code(case: Case, culprit: Finding | None) -> Cause | None:
    """The work crashes, or fails to compile or import."""
    if not (crashes := _against_the_work(case, "crash")):
        return None
    first = crashes[0]
    name, error = posixpath.basename(first.symptom.path), quote_error(first.symptom.error, 130)
    failed = f"{code(name) if name else test_names(first)} failed with {error}"
    if first.symptom.hung:
        failed = f"{test_names(first)} never ended, and the runner stopped it with {error}"
    elif not name and not first.tests and case.tests.load_error:
        failed = f"loading the tests failed with {error}"
    elif not name:
        failed += likewise(first)
    title = f"an error came up in {one_line(name, 50)}" if name else "broken code"
    opening, title = ("A test hung", "a test hung") if first.symptom.hung else ("Broken code", title)
    summary = sentence(opening, failed, _where_it_came_from(first, case), seen_words(first))
    return _cause(case, culprit, "broken-code", title, summary, crashes)


def missed_threshold(case: Case, culprit: Finding | None) -> Cause | None:
    """The work runs, and fails only a numeric bar: speed, size or accuracy."""
    bars, verdict = _against_the_work(case, "threshold"), case.verdict
    if not bars or any(each.symptom.nature in ("missing", "crash", "wrong") for each in case.failures):
        return None
    opening, title = "Missed a threshold", "too slow" if verdict.too_slow else "missed a threshold"
    if verdict.near_miss:
        opening, title = "A near miss", "a near miss"
    if verdict.margin:
        title += f" at {verdict.margin}"
    clauses = _how_it_failed(bars[0], case)
    if culprit:
        clauses.append(f"it has {culprit.title}")
        title += f", with {culprit.title}"
    return _cause(case, culprit, "missed-threshold", title, sentence(opening, *clauses), bars)


def wrong_output(case: Case, culprit: Finding | None) -> Cause | None:
    """The work runs, and the tests disagree with its result."""
    wrong = [each for each in _against_the_work(case, "wrong") if shows_wrong_content(each, case.tests)]
    if not wrong or not (case.tests.failed or _is_a_judgement(wrong[0], case)):
        return None
    first = wrong[0]
    said = last_words(case.trial) if first.tests and case.tests.script_error else ""
    name = _in_short(first.tests[0].name) if first.tests else ""
    title = f"wrong output in {name}" if name else "wrong output"
    summary = sentence("Wrong output", *_how_it_failed(first, case), said)
    return _cause(case, culprit, "wrong-output", title, summary, wrong)


def _in_short(test: str) -> str:
    """A long name loses its parameters. One that is still too long for a title is left out."""
    return next((one_line(name) for name in (test, test.partition("[")[0]) if fits(name, 60)), "")


def _against_the_work(case: Case, nature: Nature) -> list[Failure]:
    """A model that never responded left no work to test."""
    return [] if case.trial.session and not case.termination.has_responded else case.failures_that_are(nature)


def _is_a_judgement(failure: Failure, case: Case) -> bool:
    """With no test, an error in the output may be anyone's, unless it is a check's or is about the agent's file."""
    error, named = case.tests.error, failure.symptom.named
    if case.verdict.actual != "FAIL":
        return False
    paths = (*named.in_the_error, *named.read_from)
    names_the_work = any(
        posixpath.basename(path) in case.instruction.text or case.workspace.namesakes(path) for path in paths
    )
    return bool(error and error.is_assertion) or names_the_work or bool(SAYS_IT_DIFFERS.search(failure.symptom.error))


def _counts(case: Case) -> str:
    words = tests_failed(case)
    outside = sum(len(failure.tests) for failure in case.failures_that_are("outside"))
    return f"{words}, {outside} of them for a judge's or a site's failure" if outside else words


def _how_it_failed(failure: Failure, case: Case) -> list[str]:
    return [f"{test_names(failure)} {outcome_of(failure)}", _where_it_came_from(failure, case)]


def _where_it_came_from(failure: Failure, case: Case) -> str:
    linked = link_words(failure.link)
    return _lead_beyond_the_link(failure, case, above=MADE_THE_FILE if linked else TELLING) or linked


def _lead_beyond_the_link(failure: Failure, case: Case, above: float) -> str:
    """The best lead as a clause, where it weighs enough, and is not just the failure's own link or error."""
    best = case.trail.best(failure)
    if best is None or best.weight <= above or best.role in (role_words(failure.link), SHOWED_THE_ERROR):
        return ""
    return best.clause


def _cause(
    case: Case, culprit: Finding | None, kind: Kind, title: str, summary: str, failures: Sequence[Failure]
) -> Cause:
    """The summary tells of the first of the `failures`."""
    leads = case.leads(failures[0])
    calls = calls_behind(case, culprit, leads)
    summary = "; ".join(filter(None, (summary, _in_its_own_words(case, calls), _counts(case))))
    cause = Cause(kind, title, summary, calls, files_behind(case.tests, failures))
    cause = cause._replace(error=_error_of(failures[0]), failure=case.failures.index(failures[0]))
    if kind == "missing-output" and not case.termination.answered:
        reason = "it is not known whether the agent had finished"
        return cause._replace(parties=("model", "harness", "provider"), reason=reason)
    if leads and leads[0].was_left_serving:
        reason = "its server answered and no call is seen to stop it, so it may have ended with the agent"
        return cause._replace(parties=("model", "harness"), reason=reason)
    return cause._replace(parties=("model",), reason=_FAULTS[kind])


def _in_its_own_words(case: Case, cited: Sequence[str]) -> str:
    if changed_nothing(case.workspace):
        return "no call is seen to change any of the task's files"
    said = admission(case.workspace, case.timeline.call(cited[0]) if cited else None)
    if said is None:
        return ""
    where = f"at call {said.call.n} the agent wrote" if said.call else "its final answer says"
    return f"{where} {quote(said.words, 120)}"


def _error_of(failure: Failure) -> str:
    """A bare assertion says too little without its test's name."""
    error = failure.symptom.error
    if failure.tests and not has_a_message(failure.symptom):
        return f"{failure.tests[0].name}: {condition_of(failure.tests[0].source_line) or error}"
    return error

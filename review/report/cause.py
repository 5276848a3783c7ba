"""The cause as it leads a report, with the calls and the failures that are its evidence, and why each call is cited."""

import re
from typing import NamedTuple

from parsers.model import Call
from review.case import Case
from review.cause import KINDS, Cause
from review.causes.phrases import sql_difference, tests_failed, timings
from review.facts.failure_words import test_names
from review.facts.trail.lead import EXPLAINS, NEARBY, TELLING
from review.report.document import Bullets, Document, Inline, Mono, Para, Strong, Words, with_code
from review.report.failures import FailureLines, claim_words
from review.report.findings import finding_words, note_words
from review.review import Review
from review.store.anchors import PlacedNote
from review.text.english import capital, counted, listed
from review.text.quoting import clauses_of, ended
from review.text.steps import only_waits, outcome, standing, what
from review.text.times import about, took

_ROOT_CAUSE_TAGS = {"root-cause", "root_cause", "rootcause", "cause", "diagnosis"}
_MOST_FAILURES = 4
_A_PAUSE = 10.0
_LONGEST_PARAGRAPH = 12
_CITED = re.compile(r"\bcall (\d+(?:\.\d+)*)")
_OWN_WORDS = re.compile(r"`[^`]*`|“[^”]*”")
_LAST_CALL, _LAST_STEP = "is the last call recorded", "is the last step before the agent finished"
_ONLY_ITS_PLACE = (_LAST_CALL, _LAST_STEP)


def reviewers_account(review: Review) -> Document:
    """The diagnosis, and the notes that are tagged as the root cause."""
    document: Document = []
    for paragraph in filter(str.strip, review.annotations.diagnosis.split("\n\n")):
        lines = paragraph.strip().split("\n")
        for start in range(0, len(lines), _LONGEST_PARAGRAPH):  # So that the start of a long one stays in view.
            document.append(Para(with_code("\n".join(lines[start : start + _LONGEST_PARAGRAPH]))))
    return document + [Para(note_words(placed)) for placed in review.notes if leads_the_report(placed)]


def leads_the_report(placed: PlacedNote) -> bool:
    return not placed.doubt and any(tag.lower() in _ROOT_CAUSE_TAGS for tag in placed.note.tags)


def cause_and_evidence(review: Review) -> Document:
    """The first clause of the cause's sentence, and a line for each of the others, each call and each failure."""
    cause = review.cause
    if cause is None:
        doubts = [finding_words(finding, with_evidence=False) for finding in review.doubts]
        return [Para(Strong("This pass is doubtful:", "medium")), Bullets(doubts)] if doubts else []
    opening, clauses = _taken_apart(review, cause)
    label = "Cause, set by the reviewer" if cause.basis == "reviewer" else "Cause"
    is_unknown = cause.kind == "unknown" and cause.basis == "rules"
    words: list[Inline] = [Strong(f"{label}: {'unknown' if is_unknown else opening[:1].lower() + opening[1:]}.")]
    if clauses:
        words += with_code(f" {ended(capital(clauses[0]))}")
    items: list[Words] = [_clause_line(clause) for clause in clauses[1:]]
    told = {number for clause in clauses for number in _CITED.findall(_OWN_WORDS.sub("", clause))[:1]}
    calls = [review.timeline.call(number) for number in cause.calls if number not in told]
    telling = [call for call in calls if call.n == cause.calls[0] or role_of(call, review).is_telling]
    items += filter(None, (_call_line(call, review) for call in telling))
    if cause.was_tested:
        items += _failure_lines(review, cause)
    if " " in review.claim:  # A bare "Done." adds nothing to how it ended.
        items.append(claim_words(review))
    return [Para([*words, *_files(cause)]), Bullets(items)]


def _taken_apart(review: Review, cause: Cause) -> tuple[str, list[str]]:
    """Its opening words and its clauses, less those that the status, the true verdict or the SQL's section has."""
    case, summary = review.case, cause.summary
    opening, colon, rest = summary.partition(": ")
    if summary == review.annotations.diagnosis or not colon:
        return KINDS[cause.kind].words, [] if cause.basis == "reviewer" else [summary.removesuffix(".")]
    if cause.kind == "verifier-timeout" and review.verdict.basis in ("inferred", "measured"):
        return opening, []
    if case.sql and (difference := case.sql.likeliest(case.sql_failure.on)):
        rest = rest.replace(f"; {sql_difference(case.sql, difference)}", "")
    count = tests_failed(case)
    clauses = [each.removesuffix(f", and {count}") if count else each for each in clauses_of(rest) if each != count]
    if timed := timings(case):
        clauses = list(dict.fromkeys([*clauses[:1], timed, *clauses[1:]]))
    return opening, clauses


def _clause_line(clause: str) -> Words:
    if found := re.fullmatch(r"call ([\d.]+)([ ,].*)", clause):
        return [Strong(f"Call {found[1]}"), *with_code(ended(found[2]))]
    return with_code(ended(capital(clause)))


def _failure_lines(review: Review, cause: Cause) -> list[Words]:
    files = {number: role_of(review.timeline.call(number), review).path for number in cause.calls}
    failure_lines = FailureLines(review.case, cause, files)
    told = review.case.first_missing if "what-was-left" in cause.told else None
    failures = [failure for failure in review.failures[:_MOST_FAILURES] if failure is not told]
    lines: list[Words] = [line for failure in failures if (line := failure_lines.line(failure))]
    first = None if cause.failure is None else review.failures[cause.failure]
    if first and first.tests and test_names(first) not in cause.summary:
        lines.insert(0, with_code(f"{test_names(first)} failed on that error."))
    if more := sum(len(failure.tests) for failure in review.failures[_MOST_FAILURES:]):
        lines.append(capital(f"{review.case.tests.at_least}{counted(more, 'more test')} failed."))
    return lines


def _call_line(call: Call, review: Review) -> Words:
    """Nothing where all that can be said of the call is its place, which the outline shows."""
    role = role_of(call, review)
    if not role.words or role.words in _ONLY_ITS_PLACE or role.words.startswith(("ran `", "is evidence for ")):
        return []
    remarks = [took(call.duration)] if review.timeline.is_long(call) else []
    if call is not review.case.termination.running:
        remarks += [remark for remark in (outcome(call), standing(call)) if remark]
    words = f"{f' ({listed(remarks)})' if remarks else ''} {role.words}"
    command = call.command.strip() if call.interrupts else what(call, 110)
    if call.kind != "shell" or (role.path and "⏎" in command) or "<<" in command:
        return [Strong(f"Call {call.n}"), *with_code(ended(words))]
    return [Strong(f"Call {call.n}"), *with_code(f"{words}: "), Mono(command[:110])]


def _files(cause: Cause) -> list[Inline]:
    words: list[Inline] = []
    for name in [each for each in cause.files if each not in cause.summary]:
        words += [", " if words else " See ", Mono(name)]
    return [*words, "."] if words else []


class Role(NamedTuple):
    words: str
    """What follows "Call 7" in a sentence, or nothing."""
    path: str = ""
    """The file that they name, as they spell it."""
    is_telling: bool = True
    """False where the call is only near the work."""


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
        return Role(lead.role, lead.path, lead.weight > TELLING)
    return Role(_by_its_place(call, case))


def _by_its_place(call: Call, case: Case) -> str:
    timeline = case.timeline
    if call in timeline.in_time[-1:]:
        return _LAST_CALL
    if call.interrupts:
        return f"tried to stop call {call.waits_for}"
    if (polls := sum(map(only_waits, timeline.polls.get(call.n, [])))) > 1:
        return f"was waited for in {polls} polls"
    if timeline.is_long(call):
        return "was a long call"
    if call is timeline.last_at_work and case.termination.answered:
        return _LAST_STEP
    return f"came after a response of {about(call.response)}" if (call.response.known or 0) >= _A_PAUSE else ""

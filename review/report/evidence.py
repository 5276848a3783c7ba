"""What leads a report: the reviewer's account, the cause with its evidence, and the agent's own checks."""

import re

from parsers.files.text import one_line
from parsers.model import Call
from review.cause import KINDS, LEAVE_THE_WORK_UNFINISHED, Cause
from review.causes.phrases import MISSING_TOO, command_of, sql_difference, tests_failed, timings
from review.facts.checks import Check
from review.facts.failure_words import test_names
from review.facts.failures import Failure
from review.report.cause import role_of
from review.report.document import Bullets, Document, Inline, Mono, Para, Strong, Words, with_code
from review.report.failures import FailureLines
from review.report.findings import checks_of, finding_words, note_words
from review.report.verifier_lines import quoted, worth_quoting
from review.review import Review
from review.rules import unmeasured_speed_claim, unverified_change, verifier_timeout
from review.store.anchors import PlacedNote
from review.text.english import capital, counted
from review.text.quoting import clauses_of, code, ended
from review.text.steps import outcome, standing
from review.text.times import took

_ROOT_CAUSE_TAGS = {"root-cause", "root_cause", "rootcause", "cause", "diagnosis"}
_MOST_FAILURES = 3
_LONGEST_PARAGRAPH = 12
_CITED = re.compile(r"\bcall (\d+(?:\.\d+)*)")
_QUOTED_ERROR = re.compile(r" (?:failed with|said) “[^”]*”")
_OWN_WORDS = re.compile(r"`[^`]*`|“[^”]*”")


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
    if _is_a_slow_submission(review, cause) and review.title == cause.title:
        return []  # The title and the true verdict have all of it.
    opening, clauses = _taken_apart(review, cause)
    label = "Cause, set by the reviewer" if cause.basis == "reviewer" else "Cause"
    is_unknown = cause.kind == "unknown" and cause.basis == "rules"
    words: list[Inline] = [Strong(f"{label}: {'unknown' if is_unknown else opening[:1].lower() + opening[1:]}.")]
    failures_are_news = _failures_are_news(review, cause)
    shown = worth_quoting(review.failures) if failures_are_news else []
    told = _failure_told(review, cause)
    is_quoted = any(each is told for each in shown)
    if clauses and told and is_quoted and not (told.symptom.nature == "threshold" and told.symptom.margin):
        clauses[0] = "" if clauses[0].startswith(test_names(told)) else _QUOTED_ERROR.sub(" failed", clauses[0])
    if clauses and clauses[0]:
        words += with_code(f" {ended(capital(clauses[0]))}")
    clauses[1:] = [each for each in clauses[1:] if _is_news(each, review, shown)]
    items = [*([] if is_quoted else _about_its_failure(review, cause)), *map(_clause_line, clauses[1:])]
    cited = _CITED.findall(_OWN_WORDS.sub("", " ".join(clauses)))
    items += filter(None, (_call_line(review.timeline.call(n), review) for n in cause.calls if n not in cited))
    if failures_are_news:
        items += _other_failures(review, cause, shown)
    if " " in review.claim:  # A bare "Done." adds nothing to how it ended.
        items.append([Strong("The agent's closing message says:"), f" “{review.claim}”"])
    if not shown:
        return [_with_its_files(words, cause), Bullets(items)]
    if is_quoted and cause.kind not in LEAVE_THE_WORK_UNFINISHED:
        return [
            Para([*words, " The verifier said", *_files(_of_the_verifier(cause, review), ", in "), ":"]),
            quoted(shown),
            Bullets(items),
        ]
    return [_with_its_files(words, cause), Bullets(items), Para("The verifier said:"), quoted(shown)]


def _is_news(clause: str, review: Review, shown: list[Failure]) -> bool:
    """Not a failure that is quoted, a lead that only shares a name with one, or a far effect of unfinished work."""
    if review.cause and review.cause.kind in LEAVE_THE_WORK_UNFINISHED and clause.endswith("is seen to name it"):
        return False
    if clause.startswith(tuple(map(test_names, shown))):
        return False
    weak = [lead for lead in review.case.leads() if clause == lead.clause and not role_of(lead.call, review).is_telling]
    return not weak


def _of_the_verifier(cause: Cause, review: Review) -> Cause:
    return cause._replace(files=tuple(each for each in cause.files if each != review.trial.files.result))


def _failures_are_news(review: Review, cause: Cause) -> bool:
    """Not where they follow from what it never made."""
    told = _failure_told(review, cause)
    return cause.was_tested and not (
        told
        and cause.kind in LEAVE_THE_WORK_UNFINISHED
        and told is review.failures[0]
        and told.symptom.nature == "missing"
    )


def _is_a_slow_submission(review: Review, cause: Cause) -> bool:
    is_by_the_rules = cause.basis == "rules" and cause.kind == verifier_timeout.ID
    return is_by_the_rules and review.verdict.too_slow and review.verdict.basis in ("inferred", "measured")


def _taken_apart(review: Review, cause: Cause) -> tuple[str, list[str]]:
    """Its opening words and its clauses, less those that the status, the true verdict or the SQL's section has."""
    case, summary = review.case, cause.summary
    opening, colon, rest = summary.partition(": ")
    if summary == review.annotations.diagnosis or not colon:
        return KINDS[cause.kind].words, [] if cause.basis == "reviewer" else [summary.removesuffix(".")]
    if _is_a_slow_submission(review, cause):
        return opening, []
    if case.sql and (difference := case.sql.likeliest(case.sql_failure.on)):
        rest = rest.replace(f"; {sql_difference(case.sql, difference)}", "")
    count = tests_failed(case)
    clauses = [each.removesuffix(f", and {count}") if count else each for each in clauses_of(rest) if each != count]
    clauses = [each for each in clauses if not each.endswith(MISSING_TOO)]  # Each has a line of its own.
    if review.verdict.attribution_reason == cause.reason:
        clauses[1:] = [each for each in clauses[1:] if each.removeprefix("it ") not in cause.reason]
    if timed := timings(case):
        clauses = list(dict.fromkeys([*clauses[:1], timed, *clauses[1:]]))
    return opening, clauses


def _clause_line(clause: str) -> Words:
    if found := re.fullmatch(r"call ([\d.]+)([ ,].*)", clause):
        return [Strong(f"Call {found[1]}"), *with_code(ended(found[2]))]
    return with_code(ended(capital(clause)))


def _failure_told(review: Review, cause: Cause) -> Failure | None:
    if cause.failure is not None:
        return review.failures[cause.failure]
    missing = review.case.failures_that_are("missing") if cause.kind == "missing-output" else []
    return (review.case.first_missing or next(iter(missing), None)) if "what-was-left" in cause.told else None


def _about_its_failure(review: Review, cause: Cause) -> list[Words]:
    """The tests' names and the texts that they compared, where the cause's sentence had no room for them."""
    failure = _failure_told(review, cause)
    if failure is None or not failure.tests or cause.kind in LEAVE_THE_WORK_UNFINISHED:
        return []
    symptom = failure.symptom
    if test_names(failure) not in cause.summary:
        return [with_code(f"That failed {test_names(failure)}.")]
    is_unsaid = (
        symptom.expected.startswith(("'", '"', "[", "{", "("))
        and symptom.expected[1:31].rstrip("'\"") not in cause.summary
    )
    if is_unsaid and symptom.got and symptom.expected[:70] != symptom.got[:70] and not symptom.is_a_part:
        return [with_code(f"It expected {code(symptom.expected, 70)} and got {code(symptom.got, 70)}.")]
    return []


def _other_failures(review: Review, cause: Cause, shown: list[Failure]) -> list[Words]:
    files = {number: role_of(review.timeline.call(number), review).path for number in cause.calls}
    failure_lines, told = FailureLines(review.case, cause, files), _failure_told(review, cause)
    others = [failure for failure in review.failures if not any(failure is each for each in (told, *shown))]
    most = max(_MOST_FAILURES - len(shown), 0)
    lines: list[Words] = [line for failure in others[:most] if (line := failure_lines.line(failure))]
    if more := sum(len(failure.tests) for failure in others[most:]):
        lines.append(capital(f"{review.case.tests.at_least}{counted(more, 'more test')} failed."))
    return lines


def _call_line(call: Call, review: Review) -> Words:
    """Nothing for a call that is only near the work, which the outline shows."""
    role = role_of(call, review)
    if not (role.words and role.is_telling):
        return []
    remarks = [took(call.duration)] if review.timeline.is_long(call) else []
    if call is not review.case.termination.running:
        remarks += [remark for remark in (outcome(call), standing(call)) if remark]
    words = f" ({', '.join(remarks)}) {role.words}" if remarks else f" {role.words}"
    command = one_line(command_of(call), 110)
    if call.kind != "shell" or "⏎" in command or command[:30] in role.words:
        return [Strong(f"Call {call.n}"), *with_code(ended(words))]
    return [Strong(f"Call {call.n}"), *with_code(f"{words}: "), Mono(command)]


def _files(cause: Cause, opening: str) -> list[Inline]:
    words: list[Inline] = []
    for name in [each for each in cause.files if each not in cause.summary]:
        words += [", " if words else opening, Mono(name)]
    return words


def _with_its_files(words: list[Inline], cause: Cause) -> Para:
    files = _files(cause, " See ")
    return Para([*words, *files, "."] if files else words)


def checks_made(review: Review) -> list[Words]:
    """Whether it tested and timed its last version, where that is known and no finding says it."""
    if review.trial.session is None or not _checks_are_news(review):
        return []
    rules = {finding.rule for finding in review.standing if finding.severity != "info"}
    case = review.case
    told = [
        check
        for rule, check in ((unverified_change.ID, case.correctness), (unmeasured_speed_claim.ID, case.speed))
        if rule in rules
    ]
    checks = [check for check in checks_of(review) if check.answer != "unknown" and check not in told]
    return list(filter(None, map(_with_its_command, checks)))


def _with_its_command(check: Check) -> Words:
    """As code. The start of a script of several lines would not show what it ran."""
    before, opening, rest = check.message.partition("“")
    if not (opening and check.calls):
        return check.message
    command = one_line(command_of(check.calls[-1]), 140)
    return [] if "⏎" in command else [before, Mono(command), rest.rpartition("”")[2]]


def _checks_are_news(review: Review) -> bool:
    """Not where the agent was stopped at work, or where the last file that it edited may be only a helper."""
    final, case = review.case.final_version, review.case
    if final is None or review.case.termination.kind != "answer":
        return False
    return case.workspace.is_submitted(final.change.name)

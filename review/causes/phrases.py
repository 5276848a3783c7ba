"""The clauses, and the choices of calls, that several kinds of cause share."""

import re
from collections.abc import Iterable, Sequence
from itertools import dropwhile

from parsers.model import Call, Message
from review.case import Case
from review.cause import MOST_CALLS, Told
from review.facts.checks import is_code
from review.facts.failure_words import absence_words
from review.facts.trail.lead import Lead
from review.facts.verifier_progress import falls_short, share_that_failed
from review.finding import Finding
from review.sql import Difference, SqlAnalysis
from review.text.quoting import code, fits, plain, quote, quote_error
from review.text.steps import what
from review.text.times import length

MISSING_TOO = "missing too"
_WIDEST_ERROR = 200
_A_HOME = re.compile(r"(?<![\w.~-])/(?:Users|home)/[\w.-]+(?=/)")


def sentence(opening: str, *clauses: str) -> str:
    """The clauses that are not empty, after a colon. It gets its full stop once nothing more is added."""
    return f"{opening}: {'; '.join(clause for clause in clauses if clause)}"


def spaced(*parts: str) -> str:
    return " ".join(part for part in parts if part)


def call_words(call: Call) -> str:
    return f"call {call.n}, {code(command_of(call), 50)}"


def command_of(call: Call) -> str:
    """On one line, from its first line that is no comment."""
    if call.interrupts:
        return call.command
    lines = what(call, 400).split(" ⏎ ")
    return " ⏎ ".join(list(dropwhile(lambda line: line.startswith("#"), lines)) or lines)


def when(case: Case) -> str:
    """How far the run had got, as in "25m10s in (after call 40)"."""
    elapsed = f"{length(case.budget.agent_phase)} in" if case.budget and case.budget.agent_phase else ""
    place = after_which_call(case)
    return f"{elapsed} ({place})" if elapsed and place else elapsed or place


def after_which_call(case: Case) -> str:
    """Nothing where the transcript may lack calls: it is unread, or its replies may hold them as text."""
    session, calls = case.trial.session, case.timeline.in_time
    if calls:
        return f"after call {calls[-1].n}"
    if session is None or case.trial.could_not_read("transcript"):
        return ""
    replies = sum(isinstance(step, Message) and step.kind == "says" for step in session.steps)
    return "" if replies > 1 or (case.termination.has_responded and not session.responses) else "before any call"


def exception_words(case: Case) -> str:
    name, message, before = case.termination.exception, exception_message(case), case.result.raised_after
    if message:
        return f"{name}, {quote_error(message, _WIDEST_ERROR)}"
    return f"{name}, which was raised while handling {before}" if before not in ("", name) else name


def exception_told(case: Case, width: int = 2 * _WIDEST_ERROR) -> tuple[Told, ...]:
    """A message that lost most of its words is still worth giving again."""
    return ("exception",) if fits(exception_message(case), width) else ()


def exception_message(case: Case) -> str:
    """Without the way to the trial's folder, or anyone's home, on the machine that ran it. A cut would hide them."""
    name, message = case.trial.name, case.termination.message
    message = (
        re.sub(rf"(?<![^\s'\"(=])[^\s'\"(=]{{0,500}}?/{re.escape(name)}/", "…/", message)
        if f"/{name}/" in message
        else message
    )
    message = _A_HOME.sub(lambda home: home[0] if home[0] in case.instruction.text else "~", message)
    return message.removeprefix(f"{name}: ").rstrip(": ")


def printed(case: Case) -> str:
    end = case.termination
    if not end.exit.error:
        return ""
    return f"it {'reported' if end.was_reported else 'printed'} {quote_error(end.exit.error, _WIDEST_ERROR)}"


def last_logged(case: Case) -> str:
    """With no transcript, the agent's log is all that shows where it had got to."""
    end = case.termination
    if not end.exit.last_line or end.was_reported or end.exit.last_line.endswith("[truncated]"):
        return ""
    return f"the end of {code(end.exit.error_source)} has {quote(end.exit.last_line)}"


def timeout_that_stopped_nothing(case: Case) -> str:
    if case.termination.timed_out or case.termination.exception_kind != "agent-timed-out":
        return ""
    installing = case.result.install_seconds
    counted_in = f", which counted {length(installing)} of installation," if installing else ""
    return f"the recorded timeout{counted_in} did not stop the agent, which ran to its own end"


def tests_failed(case: Case) -> str:
    run = case.tests
    if not falls_short(run):
        return ""
    is_the_only_test = run.counts_every_test and run.total == 1 and not (run.required or run.is_a_rubric)
    return "the only test failed" if is_the_only_test else share_that_failed(run)


def what_was_left(case: Case) -> str:
    """A clause on what the tests then found, or nothing."""
    if case.first_missing:
        may_lack_steps = bool(case.termination.unrecorded_tokens)
        return absence_words(case.first_missing, case.workspace, may_lack_steps)
    failed, never_written = tests_failed(case), unwritten(case)
    return f"{never_written}, and {failed}" if failed and never_written else failed


def unwritten(case: Case) -> str:
    path = case.workspace.unwritten
    return f"no call is seen to write {code(path, 80)}" if path and case.trial.session else ""


def timings(case: Case) -> str:
    return f"the verifier timed it at {case.sql_failure.timings}" if case.sql_failure.timings else ""


def sql_difference(sql: SqlAnalysis, difference: Difference) -> str:
    opening = "beside a passing trial's SQL (the stand-in)" if sql.stand_in else "in its SQL"
    return f"{opening}, {plain(difference.clause)}"


def numbers(calls: Iterable[Call | None]) -> tuple[str, ...]:
    """The first few, each once."""
    return tuple(dict.fromkeys(call.n for call in calls if call))[:MOST_CALLS]


def calls_behind(case: Case, culprit: Finding | None, leads: Sequence[Lead]) -> tuple[str, ...]:
    calls = [*(culprit.calls if culprit else ()), *(lead.call for lead in leads)]
    return numbers(calls) or numbers([case.timeline.last_at_work or case.timeline.last_call])


def last_changes(case: Case) -> list[Call]:
    """To each file that was asked for, and to the code that is likely to be the work."""
    calls = [case.workspace.history(path).last_change for path in case.instruction.asked_for[:MOST_CALLS]]
    final = case.final_version
    if final and (case.workspace.is_submitted(final.change.name) or (is_code(final.change.name) and not any(calls))):
        calls.append(final.written_in)
    return [call for call in calls if call]


def words_given_to(call: Call) -> str:
    """Its command or, for a tool that is not known, its texts, of which one may be a command."""
    texts = (value[:2000] for value in call.args.values() if isinstance(value, str))
    return "\n".join(texts) if call.kind == "other" else call.command

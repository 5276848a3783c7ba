"""Why a trial was lost: the first kind that its files support."""

from collections.abc import Callable, Sequence

from parsers.files.text import one_line
from review.case import Case
from review.cause import LEAVE_THE_WORK_UNFINISHED, MOST_CALLS, Cause, Kind
from review.causes import by_the_tests, last_reply, never_tested, out_of_time, stopped, stuck, verifier
from review.causes.phrases import (
    last_changes,
    numbers,
    sql_difference,
    timeout_that_stopped_nothing,
    timings,
    what_was_left,
)
from review.causes.unexplained import may_be_a_symptom, solution_failed, unknown, why_it_stopped_is_unread
from review.finding import Finding
from review.rules import sql_differs
from review.sql import FailedOn
from review.text.errors import LONGEST_ERROR
from review.text.quoting import code, ended

FINDERS: dict[Kind, Callable[[Case, Finding | None], Cause | None]] = {
    "cancelled": never_tested.cancelled,
    "setup-failed": never_tested.setup_failed,
    "provider-error": never_tested.provider_error,
    "killed-itself": stopped.killed_itself,
    "sandbox-lost": never_tested.sandbox_lost,
    "verifier-broke": verifier.verifier_broke,
    "verifier-timeout": verifier.verifier_timeout,
    "agent-crashed": stopped.agent_crashed,
    "calls-rejected": stuck.calls_rejected,
    "terminal-stuck": stuck.terminal_stuck,
    "reply-cut-off": last_reply.reply_cut_off,
    "out-of-time": out_of_time.out_of_time,
    "out-of-turns": stopped.out_of_turns,
    "gave-up": last_reply.gave_up,
    "missing-output": by_the_tests.missing_output,
    "broken-code": by_the_tests.broken_code,
    "missed-threshold": by_the_tests.missed_threshold,
    "wrong-output": by_the_tests.wrong_output,
}
"""In order. Each is given the case, and the standing finding that names the bug itself, if one does."""

_END_WITH_WORK_TO_SEE: set[Kind] = {"reply-cut-off", "out-of-time", "out-of-turns", "gave-up"}

_OF_THE_SQL: dict[FailedOn, set[Kind]] = {"rows": {"wrong-output"}, "time": {"missed-threshold", "verifier-timeout"}}

_OF_A_CONTROL: set[Kind] = {"cancelled", "setup-failed", "sandbox-lost", "verifier-broke"}
"""A control has no model, and no agent to fail."""


def cause_of_loss(case: Case, findings: Sequence[Finding]) -> Cause | None:
    """None for a nop that failed its tests, as it should."""
    control = case.result.control
    ruled_out = {finding.shows for finding in findings if finding.state == "dismissed"}
    for kind in FINDERS:
        may_apply = kind not in ruled_out and (not control or kind in _OF_A_CONTROL)
        if may_apply and (cause := cause_of_kind(kind, case, findings)):
            return _completed(why_it_stopped_is_unread(case), case) if may_be_a_symptom(cause, case) else cause
    if control and case.verdict.actual == "FAIL":
        return _completed(solution_failed(case), case) if control == "oracle" else None
    return _completed(unknown(case), case)


def cause_of_kind(kind: Kind, case: Case, findings: Sequence[Finding]) -> Cause | None:
    """The story of one kind, where the files support it, even if an earlier kind would come first.

    A bug in it gives an unknown cause, so that no later kind is tried: this one may have come first.
    """
    culprits = (each for each in findings if each.is_culprit and each.severity != "info" and each.state != "dismissed")
    try:
        cause = FINDERS[kind](case, next(culprits, None)) if kind in FINDERS else None
        return _completed(_with_the_sql(cause, case, findings), case) if cause else None
    except MemoryError:
        raise
    except Exception as error:
        from review.store.crashes import report_crash  # Only a bug pays for the import.

        report = report_crash(error, f"cause-{kind}")
        return Cause("unknown", "cause unknown", f"The cause is unknown: {kind} was not checked: {report}")


def _with_the_sql(cause: Cause, case: Case, findings: Sequence[Finding]) -> Cause:
    """A difference is no proof, so the sentence only sets it beside the failure."""
    sql, failure = case.sql, case.sql_failure
    stands = any(
        each.rule == sql_differs.ID and each.severity != "info" and each.state != "dismissed" for each in findings
    )
    if not (sql and stands and cause.kind in _OF_THE_SQL[failure.on] and (difference := sql.likeliest(failure.on))):
        return cause
    clauses = [cause.summary, timings(case), sql_difference(sql, difference)]
    return cause._replace(summary="; ".join(filter(None, clauses)))


def _with_the_trail(cause: Cause, case: Case) -> Cause:
    """A lost input may be why the work was never finished. The last change to the work fills a place that is left."""
    calls = list(cause.calls)
    if lost := case.trail.lost_input:
        calls.insert(1, lost.lead.call.n)
        cause = cause._replace(summary=f"{cause.summary}; {lost.lead.clause}")
    if len(calls) < MOST_CALLS and cause.kind in _END_WITH_WORK_TO_SEE:
        calls += numbers(last_changes(case)[:1])
    return cause._replace(calls=tuple(dict.fromkeys(calls))[:MOST_CALLS])


def _completed(cause: Cause, case: Case) -> Cause:
    if cause.kind in LEAVE_THE_WORK_UNFINISHED:
        cause = _with_the_trail(cause, case)
    if cause.kind in LEAVE_THE_WORK_UNFINISHED and (left := what_was_left(case)):
        cause = cause._replace(summary=f"{cause.summary}; {left}", told=(*cause.told, "what-was-left"))
    if overran := timeout_that_stopped_nothing(case):
        cause = cause._replace(summary=f"{cause.summary}; {overran}")
    if (place := case.result.lost_in_step) is not None and len(steps := case.result.steps) > 1:
        step = f"this was in step {place + 1} of {len(steps)}, {code(steps[place].name, 40)}"
        cause = cause._replace(summary=f"{cause.summary}; {step}")
    return cause._replace(summary=ended(cause.summary), error=one_line(cause.error, LONGEST_ERROR))

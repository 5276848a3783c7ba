"""Why a trial was lost: the first kind that its files support."""

from collections.abc import Callable, Sequence

from parsers.files.text import one_line
from review.case import Case
from review.cause import Cause, Kind
from review.causes import (
    agent_crashed,
    by_the_tests,
    calls_rejected,
    cancelled,
    gave_up,
    killed_itself,
    out_of_time,
    out_of_turns,
    provider_error,
    reply_cut_off,
    sandbox_lost,
    setup_failed,
    terminal_stuck,
    verifier_broke,
    verifier_timeout,
)
from review.causes.unknown import unknown
from review.finding import Finding
from review.text.errors import LONGEST_ERROR

FINDERS: dict[Kind, Callable[[Case, Finding | None], Cause | None]] = {
    "cancelled": cancelled.find,
    "setup-failed": setup_failed.find,
    "provider-error": provider_error.find,
    "killed-itself": killed_itself.find,
    "sandbox-lost": sandbox_lost.find,
    "verifier-broke": verifier_broke.find,
    "verifier-timeout": verifier_timeout.find,
    "agent-crashed": agent_crashed.find,
    "calls-rejected": calls_rejected.find,
    "terminal-stuck": terminal_stuck.find,
    "reply-cut-off": reply_cut_off.find,
    "out-of-time": out_of_time.find,
    "out-of-turns": out_of_turns.find,
    "gave-up": gave_up.find,
    "missing-output": by_the_tests.missing_output,
    "broken-code": by_the_tests.broken_code,
    "missed-threshold": by_the_tests.missed_threshold,
    "wrong-output": by_the_tests.wrong_output,
}
"""In order. Each is given the case, and the standing finding that names the bug itself, if one does."""


def cause_of_loss(case: Case, findings: Sequence[Finding]) -> Cause:
    ruled_out = {finding.shows for finding in findings if finding.state == "dismissed"}
    for kind in FINDERS:
        if kind not in ruled_out and (cause := cause_of_kind(kind, case, findings)):
            return cause
    return unknown(case)


def cause_of_kind(kind: Kind, case: Case, findings: Sequence[Finding]) -> Cause | None:
    """The story of one kind, where the files support it, even if an earlier kind would come first.

    A bug in it gives an unknown cause, so that no later kind is tried: this one may have come first.
    """
    culprits = (each for each in findings if each.is_culprit and each.severity != "info" and each.state != "dismissed")
    try:
        cause = FINDERS[kind](case, next(culprits, None)) if kind in FINDERS else None
    except MemoryError:
        raise
    except Exception as error:
        from review.store.crashes import report_crash  # Only a bug pays for the import.

        report = report_crash(error, f"cause-{kind}")
        return Cause("unknown", "cause unknown", f"The cause is unknown: {kind} was not checked: {report}")
    return cause._replace(error=one_line(cause.error, LONGEST_ERROR)) if cause else None

"""The container was killed, or became unreachable, during the run."""

from parsers.model import Call
from review.case import Case
from review.cause import Cause, Kind, Told
from review.causes.phrases import (
    call_words,
    exception_told,
    exception_words,
    numbers,
    sentence,
    spaced,
    when,
)
from review.finding import Finding
from review.text.quoting import quote
from review.text.times import about, length

KIND: Kind = "sandbox-lost"
_AT_ONCE = 2.0
"""A verifier that ends within this many seconds of a kill had no container to run in."""
_LAST_CALLS = 15


def find(case: Case, culprit: Finding | None) -> Cause | None:
    end = case.termination
    if case.tests.finished and (end.answered or end.timed_out):
        return None  # It lasted for as long as it was needed.
    told: tuple[Told, ...] = ()
    if end.lost_its_sandbox:
        sign, file, told = exception_words(case), end.source, exception_told(case)
    elif end.sandbox_lost_later:
        words, file = end.sandbox_lost_later
        sign = quote(words, 130)
    elif end.was_signalled and (seconds := _vain_verifier(case)) is not None:
        sign = f"exit code {end.exit.code}, and the verifier then ended in {length(seconds)} with no test run"
        file = end.exit.code_source
    else:
        return None
    busy = _busy_with(case)
    summary = sentence(
        "The sandbox was lost", spaced("the trial ended", _stage(case, file), f"with {sign}"), _doing(case, busy)
    )
    reason = "the container failed before the work could be tested"
    if busy:
        reason += f"; the files don't show whether call {busy.n} overloaded it"
    calls = numbers([busy, case.timeline.last_call])
    return Cause(
        KIND, "the sandbox was lost", summary, calls, (file,), ("infrastructure",), reason, error=sign, told=told
    )


def _vain_verifier(case: Case) -> float | None:
    """How long the verifier took, where it ended at once with no test run."""
    spans = case.result.verifier_spans
    if not spans or case.trial.verifier.tests:
        return None
    start, end = spans[-1]
    return end - start if end - start <= _AT_ONCE else None


def _stage(case: Case, file: str) -> str:
    if "verifier" in case.result.began and file != case.trial.exit.code_source:
        return "in the verifier's phase"
    return when(case)


def _busy_with(case: Case) -> Call | None:
    """The command that was running or, failing that, a long one just before the end."""
    if running := case.termination.running:
        return running
    lately = [case.timeline.started_by(call) for call in case.timeline.in_time[-_LAST_CALLS:]]
    return next(filter(case.timeline.is_long, reversed(lately)), None)


def _doing(case: Case, busy: Call | None) -> str:
    if case.termination.timed_out:
        return "the agent had already run out of time"
    if busy is None:
        return ""
    if busy is case.termination.running:
        return f"{call_words(busy)}, was still running"
    return f"the last long command was {call_words(busy)} ({about(busy.duration)})"

"""The kinds in which something outside the agent ended the trial before its work could be tested."""

import re

from parsers.files.folders import tail_of
from parsers.files.text import one_line, printable
from parsers.formats.exit_words import AT_START_UP
from parsers.model import Call
from review.case import Case
from review.cause import Cause, Told
from review.causes.phrases import (
    call_words,
    exception_told,
    exception_words,
    last_logged,
    numbers,
    printed,
    sentence,
    spaced,
    when,
)
from review.finding import Finding, Party
from review.prose.messages import CONTEXT_TOO_LONG, INSTALLATION_TIMED_OUT, NO_CREDENTIALS, NOT_ACCEPTED, gist_of_error
from review.text.quoting import fits, quote
from review.text.times import about, length

_AN_ERROR = re.compile(r"(?m)^(?:error|ERROR|E|fatal|npm ERR!):? .+")
_END_OF_A_LOG = 100_000
_AT_ONCE = 3.0
_NO_CONTAINER = 2.0
"""A verifier that ends within this many seconds of a kill had no container to run in."""
_LAST_CALLS = 15


def cancelled(case: Case, culprit: Finding | None) -> Cause | None:
    """A person or the job stopped the trial."""
    end = case.termination
    if not end.was_cancelled:
        return None
    stopped, files = spaced("the last response was aborted", when(case)), case.trial.transcript_names
    if end.exception:
        stopped, files = f"the trial was stopped {_stage(case)}, with {end.exception}", (end.source,)
    elif end.says_it_was_cancelled:
        stopped = f"the trial was stopped {_stage(case)}, with {quote(end.exit.error)}"
        files = (end.exit.error_source,) if end.exit.error_source else files
    reason = "it was stopped from outside"
    calls = numbers([case.timeline.last_call])
    return Cause("cancelled", "cancelled", sentence("Cancelled", stopped), calls, files, reason=reason)


def _stage(case: Case) -> str:
    began = case.result.began
    if "verifier" in began:
        return "while the verifier ran"
    if "agent" in began or case.trial.session:
        return when(case) or "while the agent ran"
    return "during set-up" if began else "from outside"


def setup_failed(case: Case, culprit: Finding | None) -> Cause | None:
    """The environment or the agent never started."""
    end = case.termination
    if case.trial.calls:
        return None
    if end.exception_kind == "set-up" or _failed_before_the_agent(case):
        return _before_the_agent(case)
    if case.result.control:
        return None  # What ran and failed is the task's own solution.
    if end.exit.never_started and not (end.exit.code or end.exit.error):
        took = f" in {length(case.budget.agent_phase)}" if case.budget and case.budget.agent_phase else ""
        failed = f"the agent's installation did not finish{took}, so it was never launched"
        reason = "its installer may be at fault, or the network that it downloads from"
        title, files = "the agent was never launched", (end.exit.code_source,)
        summary, error = sentence("Set-up failed", failed), "the agent's installation did not finish"
        return Cause("setup-failed", title, summary, (), files, ("harness", "infrastructure"), reason, error=error)
    return _at_start_up(case) if end.exit.never_started or _failed_before_any_response(case) else None


def _before_the_agent(case: Case) -> Cause:
    end = case.termination
    party: Party = "harness" if end.exception_kind == "harness" or end.exit.code else "infrastructure"
    failed = f"the agent never started, after {exception_words(case)}"
    if INSTALLATION_TIMED_OUT.search(end.message):
        failed = f"the agent's installation did not finish, so it was never launched, with {exception_words(case)}"
    said = f"its set-up printed {quote(end.exit.error)}" if end.exit.error else last_logged(case)
    reason = "the trial ended before the agent began"
    title, error = f"set-up failed with {end.exception}", end.exit.error or exception_words(case)
    told: tuple[Told, ...] = (*exception_told(case), "printed")
    summary = sentence("Set-up failed", failed, said)
    files = tuple(dict.fromkeys(filter(None, (end.source, said and end.exit.error_source))))
    return Cause("setup-failed", title, summary, (), files, (party,), reason, error=error, told=told)


def _at_start_up(case: Case) -> Cause:
    end = case.termination
    failed = "the agent's program failed as it started"
    if end.exit.code:
        failed += f", and exited with code {end.exit.code}"
    elif end.exception and not (end.failed_in_the_verifier or end.timed_out):
        failed += f", with {exception_words(case)}"
    summary = sentence("Set-up failed", failed, printed(case) or last_logged(case), _earlier_error(case))
    reason = "the agent's program failed before any known response from the model"
    files = tuple(dict.fromkeys(filter(None, (end.exit.error_source, end.exit.code_source or end.source))))
    title, error = "the agent failed at start-up", end.exit.error or failed
    return Cause("setup-failed", title, summary, (), files, ("harness",), reason, error=error, told=("printed",))


def _earlier_error(case: Case) -> str:
    """A program that is not found was seldom the first thing to go wrong."""
    exit, folder = case.termination.exit, case.trial.folder
    if not (exit.never_started and exit.error_source and folder):
        return ""
    before, found, _ = printable(tail_of(folder, folder / exit.error_source, _END_OF_A_LOG, [])).rpartition(exit.error)
    errors = _AN_ERROR.findall(before) if found else []
    return f"before that, the same log has {quote(errors[-1])}" if errors else ""


def _failed_before_the_agent(case: Case) -> bool:
    result = case.result
    if not result.exception or case.trial.session or result.reward is not None or case.trial.verifier.output:
        return False
    has_its_phases = result.started_at is not None
    return has_its_phases and set(result.began) <= {"set-up"} and not case.termination.timed_out


def _failed_before_any_response(case: Case) -> bool:
    """By its transcript, or because it was too soon for one, and for no reason of the provider's or the sandbox's."""
    end, session, spans = case.termination, case.trial.session, case.result.agent_spans
    if end.has_responded or end.provider_error or end.lost_its_sandbox or end.timed_out or end.was_signalled:
        return False
    has_raised = end.exception_kind in ("other", "harness") and "verifier" not in case.result.began
    if end.used_up or not (end.exit.code or end.exit.died or has_raised):
        return False
    if session and not session.cut and not case.trial.could_not_read("transcript"):
        return True
    if has_raised and AT_START_UP.search(end.message[:300]):
        return True
    return bool(spans) and spans[-1][1] - spans[0][0] <= _AT_ONCE


def provider_error(case: Case, culprit: Finding | None) -> Cause | None:
    """The model's API failed for good: a quota, an overload, a refusal, or a context that no longer fits."""
    found = case.termination.provider_error
    if found is None or not found.is_fatal:
        return None
    name, message = found.name, found.message
    gist = gist_of_error(message)
    error = ", ".join(part for part in (name, quote(gist, 130) if gist else "") if part)
    summary = sentence("The model's API failed", spaced(_how_it_ended(case), f"on {error or 'its error'}"))
    in_short = gist.partition(". ")[0].rstrip(".")
    if CONTEXT_TOO_LONG.search(f"{name} {message[:2000]}"):
        in_short = "the context was too long"
    in_short = one_line(in_short, 70) if in_short and fits(in_short, 70) else name
    title = f"the model's API failed ({in_short})" if in_short else "the model's API failed"
    parties, reason = _whose_error(f"{name} {message[:2000]}")
    told: list[Told] = ["printed"] if found.seen_in == "output" else []
    if gist == case.termination.message:
        told += exception_told(case, 130)
    calls, error = numbers([case.timeline.last_call]), gist or name
    return Cause("provider-error", title, summary, calls, found.files, parties, reason, error=error, told=tuple(told))


def _how_it_ended(case: Case) -> str:
    ended = "the time ran out" if case.termination.timed_out else "the run ended"
    session = case.trial.session
    if session and not case.termination.has_responded and not case.trial.could_not_read("transcript"):
        return f"no response from the model was recognised, and {ended}"
    return spaced(ended, when(case))


def _whose_error(error: str) -> tuple[tuple[Party, ...], str]:
    if CONTEXT_TOO_LONG.search(error):
        return ("harness",), "the context outgrew the model's window, and the harness did not get it to fit"
    if NO_CREDENTIALS.search(error):
        return ("harness",), "the agent was not set up with what it needs to reach the model"
    if NOT_ACCEPTED.search(error):
        return ("provider", "harness"), "the request was not accepted, and may have had a wrong key, model or form"
    return ("provider",), "the run ended on the provider's error"


def sandbox_lost(case: Case, culprit: Finding | None) -> Cause | None:
    """The container was killed, or became unreachable, during the run."""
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
        sign = f"exit code {end.exit.code}, and the verifier then ended in {length(seconds)}"
        file = end.exit.code_source
    else:
        return None
    busy = _busy_with(case)
    clauses = [spaced("the run ended", _when_lost(case, file), f"with {sign}"), _doing(case, busy)]
    if end.exit.failed_requests and not end.has_responded:
        clauses.append(f"before that, its requests to the model were failing, and {printed(case)}")
        told += ("printed",)
    summary = sentence("The sandbox was lost", *clauses)
    reason = "the container failed before the work could be tested"
    title, calls = "the sandbox was lost", numbers([busy, case.timeline.last_call])
    return Cause("sandbox-lost", title, summary, calls, (file,), ("infrastructure",), reason, error=sign, told=told)


def _vain_verifier(case: Case) -> float | None:
    """How long the verifier took, where it ended at once with no test run."""
    spans = case.result.verifier_spans
    if not spans or case.trial.verifier.tests:
        return None
    start, end = spans[-1]
    return end - start if end - start <= _NO_CONTAINER else None


def _when_lost(case: Case, file: str) -> str:
    of_the_agent = (case.trial.exit.code_source, case.trial.exit.error_source, *case.trial.transcript_names)
    if "verifier" in case.result.began and file not in of_the_agent:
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
        return f"{call_words(busy)}, {case.termination.running_words}"
    return f"the last long command was {call_words(busy)} ({about(busy.duration)})"

"""The run ended on the model provider's error."""

from parsers.files.text import one_line
from review.case import Case
from review.facts.termination import ProviderError
from review.finding import NO_TRANSCRIPT, STILL_RUNNING, Finding, Results, Severity
from review.text.english import counted

ID = "provider-error"
LOOKS_FOR = "a fatal provider error"


def check(case: Case) -> Results:
    session = case.trial.session
    if case.trial.running:
        yield STILL_RUNNING
    elif error := case.termination.provider_error:
        severity: Severity = "medium" if case.verdict.actual == "PASS" else "high"
        calls = tuple(session.calls[-1:]) if session and error.seen_in == "transcript" else ()
        message = f"{_opening(case, error)}: {one_line(error.message, 200) or 'no message'}"
        yield Finding(ID, severity, "a provider error", message, calls, error.files, shows="provider-error")
    elif not session:
        yield NO_TRANSCRIPT


def _opening(case: Case, error: ProviderError) -> str:
    termination, session = case.termination, case.trial.session
    if error.seen_in == "result":
        return f"The trial ended in {error.name}"
    opening = "The run ended on the provider's error"
    if termination.timed_out:
        opening = "The last response before the time ran out was the provider's error"
    elif not error.is_fatal:
        opening = f"The last response before the {termination.exception or 'end'} was the provider's error"
    if error.seen_in == "output" and not error.is_fatal:
        opening = "The last error in the agent's output is the provider's"
    if error.seen_in == "output" or session is None:
        return opening
    when = f"after call {session.calls[-1].n}" if session.calls else "with no call recorded"
    if (retries := termination.failed_responses - 1) > 0:
        when += f" and {counted(retries, 'failed retry', 'failed retries')}"
    return f"{opening}, {when}"

"""The run ended on the model provider's error."""

from parsers.files.text import one_line
from parsers.model import Message
from review.evidence.harbor_exceptions import cause_of
from review.finding import Finding, Severity
from review.rules.facts import NO_TRANSCRIPT, STILL_RUNNING, Case, Results
from review.text.english import counted

ID = "provider-error"
LOOKS_FOR = "a fatal provider error"
_TITLE = "a provider error"


def check(case: Case) -> Results:
    session, result = case.trial.session, case.trial.result
    severity: Severity = "medium" if case.verdict.actual == "PASS" else "high"
    if case.trial.running:
        yield STILL_RUNNING
    elif session and session.ending.kind == "error":
        last_call = session.calls[-1:]
        closing = session.steps[session.steps.index(last_call[0]) :] if last_call else session.steps
        retries = sum(isinstance(step, Message) and step.label == "error" for step in closing) - 1
        when = f"after call {last_call[0].n}" if last_call else "before any call"
        message = f"The run ended on the provider's error, {when}"
        message += f" and {counted(retries, 'failed retry', 'failed retries')}" if retries > 0 else ""
        message += f": {one_line(session.ending.text, 200) or 'no message'}"
        yield Finding(ID, severity, _TITLE, message, tuple(last_call), case.transcript)
    elif result and cause_of(result.exception) == "provider":
        message = f"The trial ended in {result.exception}: {one_line(result.exception_message, 200) or 'no message'}"
        yield Finding(ID, severity, _TITLE, message, (), ("result.json",))
    elif not session:
        yield NO_TRANSCRIPT

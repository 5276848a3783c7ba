"""The run ended on the model provider's error."""

from parsers.files.text import one_line
from parsers.model import Call, Session
from review.evidence.harbor_exceptions import cause_of, lost_its_sandbox
from review.finding import Finding, Severity
from review.rules.facts import NO_TRANSCRIPT, STILL_RUNNING, Facts, Results
from review.text.english import counted

ID = "provider-error"
LOOKS_FOR = "a fatal provider error"
_TITLE = "a provider error"


def check(facts: Facts) -> Results:
    session, result = facts.trial.session, facts.trial.result
    if facts.trial.running:
        yield STILL_RUNNING
    elif session and session.ending.kind == "error":
        yield _finding(
            facts, _last_response(session, facts.verdict.exception), tuple(session.calls[-1:]), facts.transcript
        )
    elif result and cause_of(result.exception) == "provider" and not lost_its_sandbox(result):
        message = f"The trial ended in {result.exception}: {one_line(result.exception_message, 200) or 'no message'}"
        yield _finding(facts, message, (), (result.exception_source,))
    elif facts.trial.exit.by_provider:
        printed = facts.trial.exit
        files = (printed.error_source,) if printed.error_source else facts.transcript
        yield _finding(facts, f"The run ended on the provider's error: {one_line(printed.error, 200)}", (), files)
    elif not session:
        yield NO_TRANSCRIPT


def _last_response(session: Session, exception: str) -> str:
    when, errors = "before any call", 0
    for step in reversed(session.steps):
        if isinstance(step, Call):
            when = f"after call {step.n}"
            break
        if step.label == "error":
            errors += 1
    if errors > 1:
        when += f" and {counted(errors - 1, 'failed retry', 'failed retries')}"
    opening = "The run ended on the provider's error"
    if exception == "AgentTimeoutError":
        opening = "The last response before the time ran out was the provider's error"
    return f"{opening}, {when}: {one_line(session.ending.text, 200) or 'no message'}"


def _finding(facts: Facts, message: str, calls: tuple[Call, ...], files: tuple[str, ...]) -> Finding:
    severity: Severity = "medium" if facts.verdict.actual == "PASS" else "high"
    return Finding(ID, severity, _TITLE, message, calls, files, shows="provider-error")

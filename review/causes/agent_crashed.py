"""The agent's process or its harness ended with an error, or in the middle of a call, with no final answer."""

from typing import NamedTuple

from review.case import Case
from review.cause import Cause, Kind, Told
from review.causes.phrases import (
    call_words,
    exception_told,
    exception_words,
    numbers,
    printed,
    sentence,
    spaced,
    what_was_left,
    when,
)
from review.finding import Finding, Party
from review.prose.errors import BAD_ARGUMENTS, NO_ANSWER

KIND: Kind = "agent-crashed"


class _Sign(NamedTuple):
    title: str
    how: str
    file: str
    told: tuple[Told, ...] = ()


def find(case: Case, culprit: Finding | None) -> Cause | None:
    end = case.termination
    if end.answered or end.timed_out or end.hit_output_limit or end.used_up or not (sign := _sign(case)):
        return None
    clauses = [spaced("it ended", when(case), sign.how), printed(case)]
    if end.running:
        clauses.append(f"{call_words(end.running)}, had not returned")
    summary = sentence("The agent crashed", *clauses, what_was_left(case))
    parties: tuple[Party, ...] = ("harness",)
    reason = "the agent's own program failed before the model had finished"
    if end.was_signalled or not (end.exception or end.exit.code):
        parties, reason = ("harness", "infrastructure", "model"), "nothing records what ended it"
    elif _may_be_the_sandbox(f"{end.exception} {end.message[:300]}"):
        parties, reason = ("harness", "infrastructure"), "its error may come from a sandbox that had stopped answering"
    calls = numbers([end.running, case.timeline.last_call])
    error = end.exit.error or exception_words(case)
    told: tuple[Told, ...] = (*sign.told, "printed", "what-was-left")
    return Cause(KIND, sign.title, summary, calls, (sign.file,), parties, reason, error=error, told=told)


def _may_be_the_sandbox(error: str) -> bool:
    """A program that rejects its arguments has answered."""
    return bool(NO_ANSWER.search(error)) and not BAD_ARGUMENTS.search(error)


def _sign(case: Case) -> _Sign | None:
    trial, session, end = case.trial, case.trial.session, case.termination
    if code := end.exit.code:
        return _Sign(f"the agent exited with code {code}", f"with exit code {code}", end.exit.code_source)
    if end.exception and end.exception_kind != "provider" and not end.failed_in_the_verifier:
        title = f"the agent crashed with {end.exception}"
        return _Sign(title, f"with {exception_words(case)}", end.source, exception_told(case))
    if end.exit.shell_ended:
        return _Sign("the agent's terminal closed", "when its terminal closed", end.shell_closed_in)
    if end.exit.error and session and session.ending.made_calls:
        return _Sign("the agent ended on an error", "with no final answer", end.exit.error_source)
    # A transcript that is cut short may only have lost the result.
    if trial.result and session and end.running and end.running.state == "open" and not session.cut:
        title = "the agent stopped in the middle of a call"
        return _Sign(title, "with no final answer and no error", trial.transcript_names[0])
    return None

"""The agent's process lived on after a clean final answer."""

from parsers.model import Duration, Session
from review.case import Case
from review.facts.termination import HANG_SECONDS
from review.finding import NO_TRANSCRIPT, STILL_RUNNING, Blame, Finding, Results, Unchecked, by_cost
from review.text.times import clock, took_in_words

ID = "post-session-hang"
LOOKS_FOR = "a hang after the answer"


def check(case: Case) -> Results:
    trial, session = case.trial, case.trial.session
    if trial.running:
        yield STILL_RUNNING
        return
    if not session:
        yield NO_TRANSCRIPT
        return
    idle, hang = case.termination.idle, case.termination.hang
    if hang.seconds is not None:
        yield _finding(case, session, hang)
    elif session.ending.kind == "answer" and idle.seconds is None:
        yield Unchecked("the time from the final answer to the end of the agent's process is not known")
    elif (idle.seconds or 0) >= HANG_SECONDS:
        yield Unchecked(f"the model may have been responding in the last {took_in_words(idle)} of the agent's phase")


def _finding(case: Case, session: Session, hang: Duration) -> Finding:
    verdict = case.verdict
    message = f"The process lived on for {took_in_words(hang)} after its final answer at {clock(session.ending.at)}"
    severity, blame = by_cost(hang.seconds), None
    if case.termination.timed_out:
        severity = "high"
        message += f", until {case.trial.files.harness} killed it at the agent's limit. That is the ERR"
        if verdict.actual == "PASS":
            blame = Blame("harness", f"the work passed, and the ERR is only the {verdict.exception}")
    files = (*case.trial.transcript_names, case.trial.files.result)
    return Finding(ID, severity, "a post-session hang", f"{message}.", files=files, cost=hang, blame=blame)

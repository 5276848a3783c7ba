"""The agent's process lived on after a clean final answer."""

from parsers.model import Duration, Session
from review.evidence.idle import HANG_SECONDS, hang_of_process, idle_after_answer
from review.finding import Blame, Finding, Unchecked, by_cost
from review.rules.facts import NO_TRANSCRIPT, STILL_RUNNING, Facts, Results
from review.text.times import clock, took_in_words

ID = "post-session-hang"
LOOKS_FOR = "a hang after the answer"


def check(facts: Facts) -> Results:
    trial, session = facts.trial, facts.trial.session
    if trial.running:
        yield STILL_RUNNING
        return
    if not session:
        yield NO_TRANSCRIPT
        return
    idle, hang = idle_after_answer(trial), hang_of_process(trial)
    if hang.seconds is not None:
        yield _finding(facts, session, hang)
    elif session.ending.kind == "answer" and idle.seconds is None:
        yield Unchecked("the end of the final answer or of the agent's process is not recorded")
    elif (idle.seconds or 0) >= HANG_SECONDS:
        yield Unchecked(f"the model may have been responding in the last {took_in_words(idle)} of the agent's phase")


def _finding(facts: Facts, session: Session, hang: Duration) -> Finding:
    verdict = facts.verdict
    message = f"The process lived on for {took_in_words(hang)} after its final answer at {clock(session.ending.at)}"
    severity, blame = by_cost(hang.seconds), None
    if verdict.exception == "AgentTimeoutError":
        severity = "high"
        message += ", until Harbor killed it at the agent's limit. That is the ERR"
        if verdict.actual == "PASS":
            blame = Blame("harness", f"the work passed, and the ERR is only the {verdict.exception}")
    files = (*facts.transcript, "result.json")
    return Finding(ID, severity, "a post-session hang", f"{message}.", files=files, cost=hang, blame=blame)

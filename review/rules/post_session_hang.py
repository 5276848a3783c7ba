"""The agent's process lived on after a clean final answer."""

from review.evidence.budget import HANG_SECONDS, hang_of_process, idle_after_answer
from review.finding import Finding, Unchecked, by_cost
from review.rules.facts import NO_TRANSCRIPT, STILL_RUNNING, Case, Results
from review.text.times import clock, took_in_words

ID = "post-session-hang"
LOOKS_FOR = "a hang after the answer"


def check(case: Case) -> Results:
    trial, session = case.trial, case.trial.session
    if not session or trial.running:
        yield STILL_RUNNING if trial.running else NO_TRANSCRIPT
        return
    idle, hang = idle_after_answer(trial), hang_of_process(trial)
    if session.ending.kind == "answer" and idle.seconds is None:
        yield Unchecked("the end of the final answer or of the agent's process is not recorded")
    elif hang.seconds is None and (idle.seconds or 0) >= HANG_SECONDS:
        yield Unchecked(f"the model may have been responding in the last {took_in_words(idle)} of the agent's phase")
    elif hang.seconds is not None:
        killed = case.verdict.exception == "AgentTimeoutError"
        message = f"The process lived on for {took_in_words(hang)} after its final answer at {clock(session.ending.at)}"
        message += ", until Harbor killed it at the agent's limit. That is the ERR." if killed else "."
        severity = "high" if killed else by_cost(hang.seconds)
        yield Finding(ID, severity, "a post-session hang", message, (), (*case.transcript, "result.json"), hang)

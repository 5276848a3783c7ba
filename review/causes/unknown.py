"""No other kind is supported. It says what the files lack."""

from review.case import Case
from review.cause import Cause
from review.causes.phrases import (
    exception_told,
    exception_words,
    numbers,
    sentence,
)
from review.verdict.verdict import rewards_disagree, rewards_in_words


def unknown(case: Case) -> Cause:
    summary = sentence("The cause is unknown", _what_is_lacking(case))
    return Cause(
        "unknown",
        "cause unknown",
        summary,
        numbers([case.timeline.last_call]),
        reason="the cause is unknown",
        told=exception_told(case),
    )


def _what_is_lacking(case: Case) -> str:
    trial, verdict = case.trial, case.verdict
    source = case.result if case.result.rewards else trial.verifier
    if rewards_disagree(source):
        rewards = rewards_in_words(source.rewards)
        return f"the rewards disagree ({rewards}), so it may not be a loss at all; --reward names the one that counts"
    if verdict.reward is None and trial.result is None:
        return "no result is recorded, so it may not be a loss at all"
    outcome = "there is no reward" if verdict.reward is None else f"the reward is {verdict.reward:g}"
    if verdict.exception:
        outcome += f" after {exception_words(case)}"
    if not trial.verifier.output.strip():
        return f"{outcome}, and the verifier's output is missing or empty"
    return f"{outcome}, and no failing test or error was recognised in the verifier's output"

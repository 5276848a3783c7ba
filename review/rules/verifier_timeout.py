"""The verifier was killed at its time limit."""

from parsers.model import Duration
from review.evidence.verifier_tests import hang_of
from review.finding import Finding, Unchecked
from review.rules.facts import Case, Results
from review.text.times import length

ID = "verifier-timeout"
LOOKS_FOR = "a killed verifier"


def check(case: Case) -> Results:
    trial = case.trial
    if not trial.verifier.killed:
        if trial.result is None:
            yield Unchecked("there is no result")
        elif trial.result.reward is None and trial.verifier.collected and not trial.verifier.finished:
            yield Unchecked("the verifier's output stops partway, and no file says why")
        return
    spans = trial.result.verifier_spans if trial.result else ()
    seconds = spans[-1][1] - spans[-1][0] if spans else None
    message = (
        f"The verifier {f'ran for {length(seconds)} and ' if seconds else ''}was killed {hang_of(trial).sentence}."
    )
    recorded_in = "result.json" if case.verdict.exception == "VerifierTimeoutError" else "trial.log"
    cost = Duration(seconds, "measured") if seconds else Duration()
    yield Finding(ID, "high", "a verifier timeout", message, (), (recorded_in, "verifier/test-stdout.txt"), cost)

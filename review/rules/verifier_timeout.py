"""The verifier was killed at its time limit."""

from parsers.model import Duration, Result
from review.evidence.verifier_tests import hang_of
from review.finding import Finding, Unchecked
from review.rules.facts import Facts, Results
from review.text.times import length

ID = "verifier-timeout"
LOOKS_FOR = "a killed verifier"


def check(facts: Facts) -> Results:
    result, verifier = facts.trial.result, facts.trial.verifier
    if verifier.killed:
        yield _finding(facts)
    elif result is None:
        yield Unchecked("there is no result")
    elif result.reward is None and verifier.collected and not verifier.finished:
        yield Unchecked("the verifier's output stops partway, and no file says why")


def _finding(facts: Facts) -> Finding:
    cost = _last_run(facts.trial.result)
    killed = f"was killed {hang_of(facts.trial).sentence}"
    if cost.seconds:
        killed = f"ran for {length(cost.seconds)} and {killed}"
    recorded_in = "result.json" if facts.verdict.exception == "VerifierTimeoutError" else "trial.log"
    files = [recorded_in]
    if facts.trial.verifier.output.strip():
        files.append("verifier/test-stdout.txt")
    message = f"The verifier {killed}."
    limit = facts.trial.task.verifier_limit
    if limit and (cost.seconds or 0) >= 2 * limit:
        message += f" That is at least twice its limit of {length(limit)}, so Harbor probably tried it again."
    return Finding(ID, "high", "a verifier timeout", message, files=tuple(files), cost=cost, section="verifier")


def _last_run(result: Result | None) -> Duration:
    if result is None or not result.verifier_spans:
        return Duration()
    start, end = result.verifier_spans[-1]
    return Duration(end - start, "measured") if end > start else Duration()

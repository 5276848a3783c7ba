"""The verifier was killed at its time limit."""

from parsers.model import Duration, Result
from review.case import Case
from review.facts.verifier_progress import hang_of
from review.finding import Finding, Results, Unchecked
from review.text.times import length

ID = "verifier-timeout"
LOOKS_FOR = "a killed verifier"


def check(case: Case) -> Results:
    result, verifier = case.trial.result, case.trial.verifier
    if verifier.killed:
        yield _finding(case)
    elif result is None:
        yield Unchecked("there is no result")
    elif result.reward is None and verifier.run.planned and not verifier.run.finished:
        yield Unchecked("the verifier's output stops partway, and no file says why")


def _finding(case: Case) -> Finding:
    cost = _last_run(case.trial.result)
    killed = f"was killed {hang_of(case.trial).sentence}"
    if cost.seconds:
        killed = f"ran for {length(cost.seconds)} and {killed}"
    files = (case.termination.verifier_killed_in, *case.tests.files)
    message = f"The verifier {killed}."
    limit = case.trial.task.verifier_limit
    if limit and (cost.seconds or 0) >= 2 * limit:
        harness = case.trial.files.harness
        message += f" That is at least twice its limit of {length(limit)}, so {harness} probably tried it again."
    return Finding(ID, "high", "a verifier timeout", message, files=files, cost=cost, section="verifier")


def _last_run(result: Result | None) -> Duration:
    if result is None or not result.verifier_spans:
        return Duration()
    start, end = result.verifier_spans[-1]
    return Duration(end - start, "measured") if end > start else Duration()

"""The environment or the agent never started."""

from review.case import Case
from review.cause import Cause, Kind, Told
from review.causes.phrases import (
    exception_told,
    exception_words,
    printed,
    sentence,
)
from review.finding import Finding, Party

KIND: Kind = "setup-failed"
_AT_ONCE = 3.0


def find(case: Case, culprit: Finding | None) -> Cause | None:
    end = case.termination
    if case.trial.calls:
        return None
    if end.exception_kind == "set-up" or _failed_before_the_agent(case):
        party: Party = "harness" if end.exception_kind == "harness" or end.exit.code else "infrastructure"
        summary = sentence("Set-up failed", f"the agent never started, after {exception_words(case)}", printed(case))
        reason = "the trial ended before the agent began"
        title, error = f"set-up failed with {end.exception}", end.exit.error or exception_words(case)
        told: tuple[Told, ...] = (*exception_told(case), "printed")
        return Cause(KIND, title, summary, (), (end.source,), (party,), reason, error=error, told=told)
    if end.exit.never_started or _failed_at_once(case):
        failed = "the agent's program could not be run"
        if end.exit.code:
            failed += f", and exited with code {end.exit.code}"
        summary = sentence("Set-up failed", failed, printed(case))
        reason = "the agent's program failed before it had begun any work"
        title, files, error = "the agent never started", (end.exit.code_source,), end.exit.error or failed
        return Cause(KIND, title, summary, (), files, ("harness",), reason, error=error, told=("printed",))
    return None


def _failed_before_the_agent(case: Case) -> bool:
    result = case.result
    if not result.exception or case.trial.session or result.reward is not None or case.trial.verifier.output:
        return False
    has_its_phases = result.started_at is not None
    return has_its_phases and set(result.began) <= {"set-up"} and not case.termination.timed_out


def _failed_at_once(case: Case) -> bool:
    """Too soon for any response, and for no reason of the provider's or the sandbox's."""
    trial, spans = case.trial, case.result.agent_spans
    if trial.session or trial.exit.by_provider or case.result.voids_reward or trial.exit.code not in (1, 2):
        return False
    return bool(spans) and spans[-1][1] - spans[0][0] <= _AT_ONCE

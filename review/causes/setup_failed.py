"""The environment or the agent never started."""

from review.cause import Cause, Kind
from review.causes.loss import Loss, sentence
from review.evidence.harbor_exceptions import cause_of
from review.finding import Party
from review.text.quoting import quote

KIND: Kind = "setup-failed"
_IN_SET_UP = ("EnvironmentStartTimeoutError", "SandboxBuildFailedError", "AgentSetupTimeoutError", "HealthcheckError")
_COULD_NOT_BE_RUN = (126, 127)
_AT_ONCE = 3.0


def find(loss: Loss) -> Cause | None:
    trial, result = loss.trial, loss.result
    if trial.calls:
        return None
    if result.exception in _IN_SET_UP or _failed_before_the_agent(loss):
        is_the_harness = cause_of(result.exception) == "harness" or trial.exit.code
        party: Party = "harness" if is_the_harness else "infrastructure"
        summary = sentence("Set-up failed", f"the agent never started, after {loss.exception_words()}", _printed(loss))
        reason = "the trial ended before the agent began"
        title, error = f"set-up failed with {result.exception}", trial.exit.error or loss.exception_words()
        return Cause(KIND, title, summary, (), (result.exception_source,), (party,), reason, error=error)
    if trial.exit.code in _COULD_NOT_BE_RUN or _failed_at_once(loss):
        failed = f"the agent's program could not be run, and exited with code {trial.exit.code}"
        summary = sentence("Set-up failed", failed, _printed(loss))
        reason = "the agent's program failed before it had begun any work"
        files, error = (trial.exit.code_source,), trial.exit.error or failed
        return Cause(KIND, "the agent never started", summary, (), files, ("harness",), reason, error=error)
    return None


def _failed_before_the_agent(loss: Loss) -> bool:
    result = loss.result
    if not result.exception or loss.trial.session or result.reward is not None or loss.trial.verifier.output:
        return False
    has_its_phases = result.started_at is not None
    return has_its_phases and set(result.began) <= {"set-up"} and result.exception != "AgentTimeoutError"


def _failed_at_once(loss: Loss) -> bool:
    """Too soon for any response, and for no reason of the provider's or the sandbox's."""
    trial, spans = loss.trial, loss.result.agent_spans
    if trial.session or trial.exit.by_provider or cause_of(loss.result.exception) or trial.exit.code not in (1, 2):
        return False
    return bool(spans) and spans[-1][1] - spans[0][0] <= _AT_ONCE


def _printed(loss: Loss) -> str:
    error = loss.trial.exit.error
    return f"it printed {quote(error)}" if error else ""

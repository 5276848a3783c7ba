"""The container was killed, or became unreachable, during the run."""

from parsers.model import Call
from review.cause import Cause, Kind
from review.causes.loss import Loss, call_words, numbers, sentence, spaced
from review.evidence.ending import KILLED_CODES, calls_in_time, has_answered, running_at_the_end, timed_out
from review.evidence.harbor_exceptions import lost_its_sandbox, says_the_sandbox_is_gone
from review.text.quoting import quote
from review.text.times import about, length

KIND: Kind = "sandbox-lost"
_AT_ONCE = 2.0
"""A verifier that ends within this many seconds of a kill had no container to run in."""
_LAST_CALLS = 15


def find(loss: Loss) -> Cause | None:
    trial, result = loss.trial, loss.result
    if trial.verifier.finished and (has_answered(trial) or timed_out(trial)):
        return None  # It lasted for as long as it was needed.
    if result.exception and lost_its_sandbox(result):
        sign, file = loss.exception_words(), result.exception_source
    elif says_the_sandbox_is_gone(result.later_failure):
        sign, file = quote(result.later_failure, 130), "trial.log"
    elif not trial.verifier.tests and says_the_sandbox_is_gone(trial.verifier.output):
        sign, file = quote(trial.verifier.output.strip().rpartition("\n")[2]), "verifier/test-stdout.txt"
    elif trial.exit.code in KILLED_CODES and (seconds := _vain_verifier(loss)) is not None:
        sign = f"exit code {trial.exit.code}, and the verifier then ended in {length(seconds)} with no test run"
        file = trial.exit.code_source
    else:
        return None
    busy = _busy_with(loss)
    summary = sentence(
        "The sandbox was lost", spaced("the trial ended", _stage(loss, file), f"with {sign}"), _doing(loss, busy)
    )
    reason = "the container failed before the work could be tested"
    if busy:
        reason += f"; the files don't show whether call {busy.n} overloaded it"
    calls = numbers([busy, loss.last_call])
    return Cause(KIND, "the sandbox was lost", summary, calls, (file,), ("infrastructure",), reason, error=sign)


def _vain_verifier(loss: Loss) -> float | None:
    """How long the verifier took, where it ended at once with no test run."""
    spans = loss.result.verifier_spans
    if not spans or loss.trial.verifier.tests:
        return None
    start, end = spans[-1]
    return end - start if end - start <= _AT_ONCE else None


def _stage(loss: Loss, file: str) -> str:
    if "verifier" in loss.result.began and file != loss.trial.exit.code_source:
        return "in the verifier's phase"
    return loss.when()


def _busy_with(loss: Loss) -> Call | None:
    """The command that was running or, failing that, a long one just before the end."""
    if running := running_at_the_end(loss.context):
        return running
    lately = [loss.context.call(call.waits_for or call.n) for call in calls_in_time(loss.trial)[-_LAST_CALLS:]]
    return next(filter(loss.context.is_long, reversed(lately)), None)


def _doing(loss: Loss, busy: Call | None) -> str:
    if timed_out(loss.trial):
        return "the agent had already run out of time"
    if busy is None:
        return ""
    if busy is running_at_the_end(loss.context):
        return f"{call_words(busy)}, was still running"
    return f"the last long command was {call_words(busy)} ({about(busy.duration)})"

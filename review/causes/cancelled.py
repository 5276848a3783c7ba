"""A person or the job stopped the trial."""

from review.cause import Cause, Kind
from review.causes.loss import Loss, numbers, sentence, spaced

KIND: Kind = "cancelled"
_EXCEPTIONS = ("CancelledError", "KeyboardInterrupt")


def find(loss: Loss) -> Cause | None:
    result, session = loss.result, loss.trial.session
    if result.exception in _EXCEPTIONS:
        stopped = f"the trial was stopped {_stage(loss)}, with {result.exception}"
        files: tuple[str, ...] = (result.exception_source,)
    elif session and session.ending.stop == "aborted" and not result.exception and not loss.trial.exit.code:
        stopped = spaced("the last response was aborted", loss.when())
        files = loss.facts.transcript
    else:
        return None
    reason = "it was stopped from outside, and the files don't say by whom"
    return Cause(KIND, "cancelled", sentence("Cancelled", stopped), numbers([loss.last_call]), files, reason=reason)


def _stage(loss: Loss) -> str:
    began = loss.result.began
    if "verifier" in began:
        return "while the verifier ran"
    if "agent" in began or loss.trial.session:
        return loss.when() or "while the agent ran"
    return "during set-up" if began else "at a stage that is not recorded"

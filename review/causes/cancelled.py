"""A person or the job stopped the trial."""

from review.case import Case
from review.cause import Cause, Kind
from review.causes.phrases import (
    numbers,
    sentence,
    spaced,
    when,
)
from review.finding import Finding

KIND: Kind = "cancelled"


def find(case: Case, culprit: Finding | None) -> Cause | None:
    end = case.termination
    if not end.was_cancelled:
        return None
    stopped, files = spaced("the last response was aborted", when(case)), case.trial.transcript_names
    if end.exception:
        stopped, files = f"the trial was stopped {_stage(case)}, with {end.exception}", (end.source,)
    reason = "it was stopped from outside, and the files don't say by whom"
    return Cause(
        KIND, "cancelled", sentence("Cancelled", stopped), numbers([case.timeline.last_call]), files, reason=reason
    )


def _stage(case: Case) -> str:
    began = case.result.began
    if "verifier" in began:
        return "while the verifier ran"
    if "agent" in began or case.trial.session:
        return when(case) or "while the agent ran"
    return "during set-up" if began else "at a stage that is not recorded"

"""The model's API failed for good: a quota, an overload, a refusal, or a context that no longer fits."""

import re

from parsers.files.text import one_line
from parsers.model import Call, Session
from review.cause import Cause, Kind
from review.causes.loss import Loss, numbers, sentence, spaced
from review.evidence.ending import gist_of_error, hit_output_limit, timed_out
from review.evidence.harbor_exceptions import cause_of, lost_its_sandbox
from review.finding import Party
from review.text.quoting import quote

KIND: Kind = "provider-error"
_WITH_A_VALID_REWARD = r"Context(?:Window|Length)ExceededError|AgentSafetyRefusalError|ContentPolicyViolationError"
_TOO_LONG = r"(?i)context[ _]?(?:window|length|size)|prompt is too long|maximum context|token count exceeds"
_FEWEST_ERRORS = 2
"""At a timeout, one failed request may only have been the kill itself, or about to be retried."""


def find(loss: Loss) -> Cause | None:
    if hit_output_limit(loss.trial) or not (found := _error(loss)):
        return None
    name, message, files = found
    gist = gist_of_error(message)
    error = ", ".join(part for part in (name, quote(gist, 130) if gist else "") if part) or "no message"
    summary = sentence("The model's API failed", spaced("the run ended", loss.when(), f"on {error}"))
    in_short = one_line(gist.partition(". ")[0], 70).rstrip(".") or name
    title = f"the model's API failed ({in_short})" if in_short else "the model's API failed"
    parties: tuple[Party, ...] = ("provider",)
    reason = "the run ended on the provider's error"
    if re.search(_TOO_LONG, f"{name} {message[:2000]}"):
        parties, reason = ("harness",), "the context outgrew the model's window, and the harness did not shorten it"
    return Cause(KIND, title, summary, numbers([loss.last_call]), files, parties, reason, error=gist or name)


def _error(loss: Loss) -> tuple[str, str, tuple[str, ...]] | None:
    """The exception's name, the message, and where that is."""
    trial, result, session = loss.trial, loss.result, loss.trial.session
    if result.exception and (lost_its_sandbox(result) or cause_of(result.exception) in ("infrastructure", "harness")):
        return None  # Harbor's own record of what ended the trial outranks the transcript's.
    is_the_providers = cause_of(result.exception) == "provider" or re.fullmatch(_WITH_A_VALID_REWARD, result.exception)
    gave_up_on = re.match(r"RetryError\[.* raised (\w+)>", result.exception_message[:300])
    if gave_up_on and cause_of(gave_up_on[1]) == "provider":
        return f"{gave_up_on[1]}, after retries", "", (result.exception_source,)
    name = result.exception if is_the_providers or result.exception_module.startswith("litellm") else ""
    if trial.exit.by_provider and not timed_out(trial):
        return name, trial.exit.error, (trial.exit.error_source,) if trial.exit.error_source else loss.facts.transcript
    if session and session.ending.kind == "error" and (not timed_out(trial) or _kept_failing(loss, session)):
        return name, session.ending.text, loss.facts.transcript
    return (name, result.exception_message, (result.exception_source,)) if name else None


def _kept_failing(loss: Loss, session: Session) -> bool:
    errors = 0
    for step in reversed(session.steps):
        if isinstance(step, Call):
            break
        if step.kind == "error":
            errors += 1
    return errors >= _FEWEST_ERRORS or not loss.trial.calls

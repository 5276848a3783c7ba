"""The model's API failed for good: a quota, an overload, a refusal, or a context that no longer fits."""

from parsers.files.text import one_line
from review.case import Case
from review.cause import Cause, Kind, Told
from review.causes.phrases import exception_told, numbers, sentence, spaced, when
from review.finding import Finding, Party
from review.prose.errors import CONTEXT_TOO_LONG, gist_of_error
from review.text.quoting import quote

KIND: Kind = "provider-error"


def find(case: Case, culprit: Finding | None) -> Cause | None:
    found = case.termination.provider_error
    if found is None or not found.is_fatal:
        return None
    name, message = found.name, found.message
    gist = gist_of_error(message)
    error = ", ".join(part for part in (name, quote(gist, 130) if gist else "") if part) or "no message"
    summary = sentence("The model's API failed", spaced("the run ended", when(case), f"on {error}"))
    in_short = one_line(gist.partition(". ")[0], 70).rstrip(".") or name
    title = f"the model's API failed ({in_short})" if in_short else "the model's API failed"
    parties: tuple[Party, ...] = ("provider",)
    reason = "the run ended on the provider's error"
    if CONTEXT_TOO_LONG.search(f"{name} {message[:2000]}"):
        parties, reason = ("harness",), "the context outgrew the model's window, and the harness did not shorten it"
    told: list[Told] = ["printed"] if found.seen_in == "output" else []
    if gist == case.termination.message:
        told += exception_told(case, 130)
    return Cause(
        KIND,
        title,
        summary,
        numbers([case.timeline.last_call]),
        found.files,
        parties,
        reason,
        error=gist or name,
        told=tuple(told),
    )

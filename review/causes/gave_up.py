"""The final answer admits that the task is not done."""

from review.case import Case
from review.cause import Cause, Kind, Told
from review.causes.phrases import (
    numbers,
    sentence,
    what_was_left,
)
from review.facts.timeline import closing_words
from review.finding import Finding
from review.prose.claims import quoted
from review.prose.last_words import admission_in
from review.text.quoting import fits, quote

KIND: Kind = "gave-up"


def find(case: Case, culprit: Finding | None) -> Cause | None:
    session = case.trial.session
    if session is None or not case.termination.answered:
        return None
    admission = admission_in(closing_words(session))
    if not admission:
        return None
    summary = sentence("Gave up", f"its final answer says {quote(quoted(admission), 150)}", what_was_left(case))
    reason = "it stopped by its own choice, and said that the task was not done"
    is_the_end = session.ending.text.endswith(admission) and fits(admission, 150)
    told: tuple[Told, ...] = ("what-was-left", "last-words") if is_the_end else ("what-was-left",)
    return Cause(
        KIND,
        "gave up",
        summary,
        numbers([case.timeline.last_call]),
        case.trial.transcript_names,
        ("model",),
        reason,
        told=told,
    )

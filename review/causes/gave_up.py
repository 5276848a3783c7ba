"""The final answer admits that the task is not done."""

import re

from review.case import Case
from review.cause import Cause, Kind, Told
from review.causes.phrases import (
    numbers,
    sentence,
    what_was_left,
)
from review.facts.timeline import closing_words
from review.finding import Finding
from review.prose.claims import prose_of, quoted, sentences
from review.text.quoting import fits, quote

KIND: Kind = "gave-up"
_UNABLE = r"(?:(?:was|were|am|are|have been|'m|'ve been) (?:not able|unable) to|(?:was|were|have)n't (?:been )?able to"
_UNABLE += r"|could ?n[o']t|can ?n[o']t|can't|did ?n[o']t manage to|failed to|won't|will not)"
_THE_WORK = (
    r"(?:complete|finish|solve|achieve|reach|meet|produce|recover|get|find|make|fix|build|create|implement|determine"
    r"|obtain|crack|extract|proceed|continue|deliver|generate|help|assist|do (?:this|that|it))"
)
_ADMITS = re.compile(
    rf"(?i)(?:\b(?:I|we) ?(?:still |therefore |ultimately )?{_UNABLE}|^\W*(?:unable to|could not))"
    rf" (?:\w+ly )?{_THE_WORK}\b"
    r"|\b(?:task|work|solution|implementation|goal|target|requirement)s? (?:is|are|remains?|was|were|has|have)"
    r"(?: still)? (?:not (?:yet |fully |been )*(?:complete|done|finished|met|achieved|reached|solved)"
    r"|incomplete|unfinished)"
    r"|\b(?:task|this) (?:can ?not|can't|could ?n[o']t) be (?:completed|done|solved)|\bI (?:must |have to )?give up\b"
    r"|\b(?:does ?n[o']t|do ?n[o']t|did ?n[o']t) (?:yet |quite )?(?:meet|reach|satisfy) the\b"
    r"|\bI(?: am|'m) (?:\w+ly )?stuck\b|\bI have exhausted\b|\bfor not being able to\b"
    r"|\b(?:falls?|fell) short of\b|\b(?:below|short of) the (?:required|target)\b"
)
_NO_ADMISSION = re.compile(
    r"(?i)\b(?:if|unless|whether|initially|at first|earlier|previously|originally)\b|\bso I\b|\binstead\b"
    r"|\b(?:find|get|make) (?:any|it any|a better|further)\b"
)


def find(case: Case, culprit: Finding | None) -> Cause | None:
    session = case.trial.session
    if session is None or not case.termination.answered:
        return None
    admission = next(filter(_admits, sentences(closing_words(session))), "")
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


def _admits(said: str) -> bool:
    prose = prose_of(said)
    return bool(_ADMITS.search(prose)) and not _NO_ADMISSION.search(prose)

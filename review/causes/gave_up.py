"""The final answer admits that the task is not done."""

import re

from review.cause import Cause, Kind
from review.causes.loss import Loss, numbers, sentence
from review.evidence.claims import prose_of, quoted, sentences
from review.evidence.ending import has_answered
from review.text.quoting import quote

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


def find(loss: Loss) -> Cause | None:
    session = loss.trial.session
    if session is None or not has_answered(loss.trial):
        return None
    admission = next(filter(_admits, sentences(loss.context.closing_words(session))), "")
    if not admission:
        return None
    summary = sentence("Gave up", f"its final answer says {quote(quoted(admission), 150)}", loss.what_was_left())
    reason = "it stopped by its own choice, and said that the task was not done"
    return Cause(KIND, "gave up", summary, numbers([loss.last_call]), loss.facts.transcript, ("model",), reason)


def _admits(said: str) -> bool:
    prose = prose_of(said)
    return bool(_ADMITS.search(prose)) and not _NO_ADMISSION.search(prose)

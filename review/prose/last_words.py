"""Last words that admit defeat, or that break off before a call."""

from parsers.wording import Wording
from review.prose.claims import CLAIMS_SUCCESS, claims, prose_of, sentences

_UNABLE = r"(?:(?:was|were|am|are|have been|'m|'ve been) (?:not able|unable) to|(?:was|were|have)n't (?:been )?able to"
_UNABLE += r"|could ?n[o']t|can ?n[o']t|can't|did ?n[o']t manage to|failed to|won't|will not)"
_THE_WORK = (
    r"(?:complete|finish|solve|achieve|reach|meet|produce|recover|get|find|make|fix|build|create|implement|determine"
    r"|obtain|crack|extract|proceed|continue|deliver|generate|help|assist|do (?:this|that|it))"
)
_ADMITS = Wording(
    rf"(?i)(?:\b(?:I|we) ?(?:still |therefore |ultimately )?{_UNABLE}|^\W*(?:unable to|could not))"
    rf" (?:\w+ly )?{_THE_WORK}\b"
    r"|\b(?:task|work|solution|implementation|goal|target|requirement)s? (?:is|are|remains?|was|were|has|have)"
    r"(?: still)? (?:not (?:yet |fully |been )*(?:complete|done|finished|met|achieved|reached|solved)"
    r"|incomplete|unfinished)"
    r"|\b(?:task|this) (?:can ?not|can't|could ?n[o']t) be (?:completed|done|solved)|\bI (?:must |have to )?give up\b"
    r"|\b(?:does ?n[o']t|do ?n[o']t|did ?n[o']t) (?:yet |quite )?(?:meet|reach|satisfy) the\b"
    r"|\bI(?: am|'m) (?:\w+ly )?stuck\b|\bI have exhausted\b|\bfor not being able to\b"
    r"|\b(?:falls?|fell) short of\b|\b(?:below|short of) the (?:required|target)\b",
    "I was unable to finish the port.",
    "The task remains incomplete",
    "It falls short of 0.62",
    but_not=("I could not resist",),
)
_NO_ADMISSION = Wording(
    r"(?i)\b(?:if|unless|whether|initially|at first|earlier|previously|originally)\b|\bso I\b|\binstead\b"
    r"|\b(?:find|get|make) (?:any|it any|a better|further)\b",
    "At first I could not build it",
)
_ANNOUNCES = Wording(
    r"(?i)^\W*(?:(?:ok(?:ay)?|now|next|first|then|so|good|great|actually|alright|but|wait)\W+){0,3}"
    r"(?:let me(?! know)|let's|let us|i'll|i will|i am going to|i'm going to|i need to|i should)\b",
    "Now let me write the script",
    but_not=("Let me know what you think",),
)
_ONLY_OFFERS = Wording(
    r"(?i)\bif you\b|\b(?:stop|wait|leave|summari[sz]e|consider (?:this|the task)|be (?:happy|glad))\b",
    "I'll stop here",
)
_SHORT_REMARK = 400
CALL_AS_TEXT = Wording(r"</?tool_call>|<function[=_]|<invoke name=|\[TOOL_CALLS\]|<\|tool_call", "<tool_call>")


def admission_in(words: str) -> str:
    """The first sentence that says that the task is not done, if one does."""
    for sentence in sentences(words):
        prose = prose_of(sentence)
        if _ADMITS.search(prose) and not _NO_ADMISSION.search(prose):
            return sentence
    return ""


def announces_more(words: str) -> bool:
    """Its last sentence says what it is about to do, and nothing before that says that the work is done."""
    last = [*sentences(words[-2000:].replace("\u2019", "'"))][-1:]
    if not last or not _ANNOUNCES.search(last[0]) or _ONLY_OFFERS.search(last[0]):
        return False
    return len(words) < _SHORT_REMARK or not claims(CLAIMS_SUCCESS, words)

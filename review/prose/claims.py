"""Recognising what an agent's sentences claim or remark on."""

import re
from collections.abc import Iterator

from parsers.files.text import one_line
from parsers.wording import Wording

ABOUT_THE_ORIGINAL = Wording(r"(?i)\b(?:original|old|existing|baseline|given|provided)\b", "the original query")
CLAIMS_SUCCESS = Wording(
    r"(?i)\b(?:done|completed?|finished|(?<!a )fixed(?!-)|resolved|solved|implemented|success(?:ful|fully)?"
    r"|(?<!how it )(?<!how this )works(?! (?:by|as follows|like)\b|:)"
    r"|working(?! (?:dir|tree|copy|on\b|with\b))|pass(?:es|ed|ing)|(?:tests|checks|all|now) pass"
    r"|verified|ready|correct(?:ly)?|identical|optimi[sz]ed|all set)\b",
    "The task is complete.",
    "All tests pass",
    but_not=("a fixed seed", "how it works:", "the working directory"),
)
ADMITS_TROUBLE = Wording(
    r"(?i)\b(?:(?:still|which|that|tests?|check|it) fail(?:s|ed|ing)?|(?<!no )(?<!0 )failures?|unable"
    r"|could ?n[o']t|can ?n[o']t|pre-?existing|as expected|untested|unverified"
    r"|(?:not|\w+n't|never)(?: yet| been| able to)* (?:test|verif|run|ran|check|work|pass)\w*)\b",
    "one test still fails",
    "I haven't been able to verify it",
    but_not=("no failures",),
)
_HEDGES = Wording(
    r"(?i)\b(?:not|no|never|without|whether|if|unless|let me|i'll|i will|need to|try to)\b|n't",
    "I will check whether",
    "it isn't",
    but_not=("so it",),
)
_IDENTIFIER = re.compile(r"^(?:\S*[/_]\S*\w|\(?[\w-]+\.[A-Za-z]\w{0,3}\b)")
_ABOUT_ALL_OF_IT = Wording(
    r"(?i)\b(?:task|all (?:tests|checks|req\w+|done|set)|everything|solution|implementation)\b",
    "All checks pass",
    but_not=("The header is correct",),
)
_FEWEST_SPACES = 2
_LONGEST_TEXT = 50_000


def sentences(text: str) -> Iterator[str]:
    """The sentences of a text, less its code blocks."""
    prose = "\n".join(text[:_LONGEST_TEXT].split("```")[::2])
    return (part for part in re.split(r"(?<=[.!?])\s+|\n", prose) if part.strip())


def quoted(sentence: str) -> str:
    return one_line(sentence.replace("**", "").lstrip("-*# "), 160)


def claims(pattern: Wording, text: str) -> list[str]:
    """The sentences that assert it: not denied, not a plan, not a question, and not just in a file's name."""
    return [quoted(sentence) for sentence in sentences(text) if _asserts(pattern, sentence)]


def claim_of_success(text: str) -> str:
    """The sentence that most plainly says that the work is done, or nothing."""
    said = [sentence for sentence in claims(CLAIMS_SUCCESS, text) if not ADMITS_TROUBLE.search(sentence)]
    whole = [sentence for sentence in said if not sentence.endswith(":") and sentence.count(" ") >= _FEWEST_SPACES]
    return next(iter([*filter(_ABOUT_ALL_OF_IT.search, whole), *whole, *said]), "")


def prose_of(sentence: str) -> str:
    """The sentence without its markup, and with `FILE` for each path or identifier."""
    words = sentence[:1000].replace("*", "").replace("`", "").replace("\u2019", "'").split()
    return " ".join(_IDENTIFIER.sub("FILE", word) for word in words)


def is_hedged(start_of_sentence: str) -> bool:
    """Whether its last clause denies, plans or sets a condition on what comes next."""
    return bool(_HEDGES.search(re.split(r"[,;:]", start_of_sentence)[-1][-60:]))


def _asserts(pattern: Wording, sentence: str) -> bool:
    prose = prose_of(sentence)
    match = pattern.search(prose)
    if not match or sentence.rstrip().endswith("?"):
        return False
    return not is_hedged(prose[: match.start()])

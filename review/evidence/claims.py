"""Recognising what an agent's sentences claim or remark on."""

import re
from collections.abc import Iterator

from parsers.files.text import one_line

_NUMBER = r"(?:\d[\d.,]*|an?|one|two|three|four|five|six|several|a few|a couple(?: of)?|many)"
_UNIT = r"(?:s|secs?|seconds?|m|mins?|minutes?|hours?)\b"
REMARKS_ON_TIME = re.compile(
    rf"\b(?:took|taken|taking|ran for|running for|spent|waited|lasted)\b[^.\n]{{0,40}}?"
    rf"(?:{_NUMBER} ?\+? ?{_UNIT}|\d+m\d+s|\b(?:long|longer|a while|forever|ages|minutes|much time))"
    r"|\btimed? out\b|\b(?:hit|exceeded|reached|increase|raise|longer|larger) (?:the |a )?time ?(?:out|limit)"
    r"|\b(?:too|still|that was|it was|this was|that's|that is|unexpectedly|surprisingly) (?:\w+ )?slow"
    r"|\b(?:is|was|seems?|appears?)(?: to be)? (?:hanging|hung|stuck)\b",
    re.I,
)
MENTIONS_TIME = re.compile(
    rf"\bslow|\btimeout\b|\b\d[\d.]* ?{_UNIT}|\bminutes\b|\b(?:a while|long time|too long|sluggish|hangs)\b", re.I
)
ABOUT_THE_ORIGINAL = re.compile(r"\b(?:original|old|existing|baseline|given|provided)\b", re.I)
CLAIMS_SPEED = re.compile(
    r"\b(?:faster|quicker|speeds? ?ups?|sped up|optimi[sz]ed|more (?:efficient|performant)"
    r"|(?:improv\w+|better) (?:the )?(?:performance|runtime|speed)|performance (?:improvement|gain)s?"
    r"|(?:runs|is|now) (?:very |really )?(?:fast|quickly|efficient(?:ly)?))\b",
    re.I,
)
CLAIMS_SUCCESS = re.compile(
    r"\b(?:done|completed?|finished|fixed|resolved|solved|implemented|success\w*|works|working|pass(?:es|ed|ing)?"
    r"|verified|ready|correct(?:ly)?|identical|optimi[sz]ed|all set)\b",
    re.I,
)
ADMITS_TROUBLE = re.compile(
    r"\b(?:(?:still|which|that|tests?|check|it) fail(?:s|ed|ing)?|(?<!no )(?<!0 )failures?|unable"
    r"|could ?n[o']t|can ?n[o']t|pre-?existing|as expected|untested|unverified"
    r"|(?:not|n't|never)(?: yet| been| able to)* (?:test|verif|run|ran|check|work|pass)\w*)\b",
    re.I,
)
SCORED_BY_SPEED = re.compile(
    r"\bas (?:fast|efficient|quick)(?:ly)? as\b|\b(?:run|runs|running|execute|make [\w ./]{1,40}?|be|is|much) faster\b"
    r"|\bspeed (?:it |this |that )?up\b|\b(?:scored|graded|judged|measured|evaluated) (?:on|by)\b[^.\n]{0,40}"
    r"(?:time|speed|latency|throughput)|\b(?:minimi[sz]e|reduce|improve)\b[^.\n]{0,30}"
    r"(?:run(?:ning)? ?time|execution time|latency|performance)|\boptimi[sz]e\b[^.\n]{0,50}"
    r"(?:quer(?:y|ies)|speed|performance|run(?:ning)? ?time|sql\b)|\bfaster (?:than|version|equivalent|query)",
    re.I,
)
_HEDGES = re.compile(r"\b(?:not|no|never|without|whether|if|unless|let me|i'll|i will|need to|try to)\b|n't", re.I)
_LONGEST_TEXT = 50_000


def sentences(text: str) -> Iterator[str]:
    """The sentences of a text, less its code blocks."""
    prose = "\n".join(text[:_LONGEST_TEXT].split("```")[::2])
    return (part for part in re.split(r"(?<=[.!?])\s+|\n", prose) if part.strip())


def quoted(sentence: str) -> str:
    return one_line(sentence.replace("**", "").lstrip("-*# "), 160)


def claims(pattern: re.Pattern[str], text: str) -> list[str]:
    """The sentences that assert it: not denied, not a plan, not a question, and not just in a file's name."""
    return [quoted(sentence) for sentence in sentences(text) if _asserts(pattern, sentence)]


def _asserts(pattern: re.Pattern[str], sentence: str) -> bool:
    without_file_names = re.sub(r"\S*[/_]\S*|\w+\.\w{1,4}\b", " ", sentence[:1000])
    match = pattern.search(without_file_names)
    if not match or sentence.rstrip().endswith("?"):
        return False
    start_of_clause = re.split(r"[,;:]", without_file_names[: match.start()])[-1]
    return not _HEDGES.search(start_of_clause[-60:])

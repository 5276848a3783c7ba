"""What an agent says about speed: its claims that the work is fast, and its remarks on how long a command took."""

from typing import NamedTuple

from parsers.wording import Wording
from review.prose.claims import is_hedged, prose_of, quoted, sentences

_NOUNS = (
    r"(?:query|queries|sql|solution|implementation|code|script|program|function|version|rewrite|module|submission"
    r"|algorithm|result|FILE)"
)
_WORK = rf"(?:\b(?:it|this|everything)|\b(?:the|this|my|our|your) (?:[\w-]+ ){{0,3}}?{_NOUNS}|\bFILE)"
_OPENS_A_CLAUSE = r"(?:^\W*|[,;:\u2014\u2013(] ?|\b(?:so|and|but|now|that|overall) |- )"
_DEGREE = (
    r"(?:(?:(?!hardly|barely|only)\w+ly|now|also|much|far|very|way|even|a lot|about"
    r"|over|times|orders of magnitude|~?\d[\d.]*[x\xd7%]?) )*"
)
_FAST = r"(?:faster|quicker|fast|quickly|efficiently|(?:more )?(?:efficient|performant)|optimi[sz]ed|sped up)\b"
_RUNS = r"(?:run|execute|perform|complete|finish)"
_SAYS_IT_IS = Wording(
    rf"(?i){_OPENS_A_CLAUSE}{_WORK}(?:'s| (?:now )?(?:is|are|has been|have been|{_RUNS}e?s?)) {_DEGREE}{_FAST}"
    rf"|(?:^\W*|\b(?:I|we)(?:'ve| have)? (?:\w+ly )?)(?:optimi[sz]ed|sped up) {_WORK}"
    rf"|\b(?:I|we)(?:'ve| have)? made {_WORK} (?:run )?{_DEGREE}{_FAST}",
    "The query now runs much faster",
    "I optimized the script",
    but_not=("Indexes are faster",),
)
_SAYS_IT_SHOULD_BE = Wording(
    rf"(?i){_OPENS_A_CLAUSE}{_WORK}(?:'ll| should| will) {_DEGREE}(?:be|{_RUNS}) {_DEGREE}{_FAST}",
    "This should be faster",
)
_PRAISES_SPEED = Wording(
    r"(?i)\b(?:faster|quicker|speed-?ups?|speeds up|sped up|more (?:efficient|performant)"
    r"|(?:improv(?:es|ed|ing)|better) (?:the )?(?:performance|runtime|speed)|performance (?:improvement|gain)s?"
    r"|performance (?:is|has) (?:\w+ ){0,2}improved|(?:cuts|reduce[sd]) (?:the |its )?(?:run ?|execution )time)\b",
    "a 3x speedup",
)
_NOT_ACHIEVED = Wording(
    r"(?i)\b(?:would|could|might|may|can|should|will|must|hop\w+|maybe|perhaps|next|further|tried|trying|plan\w*|want\w*"
    r"|ask\w*|task|goal|aim\w*|requir\w+|needs?|to (?:be|make|get|run|find|achieve)|usually|typically|generally)\b|'ll",
    "An index would give a",
)
_ONLY_WANTED = Wording(
    r"(?i)\b(?:if|whether|ensure|make sure|check|verify|confirm|hope|task is|goal|asks)\b", "Make sure that"
)
_OTHER = r"\b(?:original|old|existing|baseline|given|provided|reference|previous)\b"
_OTHER_WORK = Wording(rf"(?i){_OTHER}", "the original query")
_MAY_BE_ABOUT_SPEED = Wording(rf"(?i){_FAST}|speed|perform|time", "It performs well", but_not=("It is correct",))
_IS_THE_OTHERS = Wording(rf"(?i){_OTHER}(?: \w+)? (?:is|was|runs|ran) ", "The reference query is ")
_IS_CONDITIONAL = Wording(r"(?i)\b(?:would|could|might)\b", "if it could be cached")
_NUMBER = r"(?:\d[\d.,]*|an?|one|two|three|four|five|six|several|a few|a couple(?: of)?|many)"
_UNIT = r"(?:s|secs?|seconds?|m|mins?|minutes?|hours?)\b"
_ANY_TIME_LATER = Wording(
    r"(?i)\b(?:"
    rf"(?:took|taken|taking|ran for|running for|spent|waited|lasted)\b[^.\n]{{0,40}}?"
    rf"(?:{_NUMBER} ?\+? ?{_UNIT}|\d+m\d+s|\b(?:long|longer|a while|forever|ages|minutes|much time))"
    r"|(?:time|runtime|duration|(?:completed|finished|ran|done) in)(?: was| of)?"
    rf"\W{{1,6}}(?:about )?\d[\d.]* ?{_UNIT}"
    r"|tim(?:e|ed|es|ing) out\b"
    r"|(?:hit|exceeded|reached|increase|raise|longer|larger) (?:the |a )?time ?(?:out|limit)"
    r"|(?:too|still|that was|it was|this was|that's|that is|unexpectedly|surprisingly) (?:\w+ )?slow"
    r"|(?:is|was|seems?|appears?)(?: to be)? (?:hanging|hung|stuck)\b)",
    "That took about three minutes",
    "It is still too slow",
    but_not=("I took a look",),
)
_STEM_LIST = "took|tak|ran |running|spent|waited|lasted|tim|duration|completed|finished|done in|slow|hang|hung|stuck"
_STEMS = _STEM_LIST.split("|")
"""A part of every match of that. All that the agent says is searched, and these are many times quicker to find."""
STRAIGHT_AFTER = Wording(
    rf"(?i)\bslow|\btime-?outs?\b|\b\d[\d.]* ?{_UNIT}|\bminutes\b"
    r"|\b(?:a while|long time|(?:too|so) long|sluggish|forever)\b"
    r"|\b(?:hangs|hung|hanging|stuck|stalled|froze|frozen|infinite loop|speed (?:it |this |that |things )?up)\b"
    r"|\b(?:still (?:\w+ )?(?:running|going|waiting|in progress)|time-consuming|(?:out of|save|waste) time)\b"
    r"|\btakes? (?:some |more )?time\b|\bfaster (?:approach|way|method)\b",
    "That was a while",
    "It hung",
    but_not=("It worked",),
)
WHILE_WAITING = Wording(
    r"(?i)\bwait(?:s|ed|ing)?\b|\bstill\b|\bin progress\b|\bmore time\b|\blonger\b"
    r"|(?:\bnot|n't) (?:yet )?(?:finished|done|completed?|returned)\b|\b(?:is|are|'s) (?:\w+ )?running\b",
    "It hasn't finished",
)
BEFOREHAND = Wording(
    r"(?i)(?:\b(?:will|may|might|could|can|should|going to)|'ll) (?:\w+ly )?take (?:\w+ ){0,4}?"
    r"(?:while|long|longer|time|minutes|hours?)\b",
    "This may take a few minutes",
    but_not=("I will take the first row",),
)


class SpeedClaim(NamedTuple):
    quote: str
    is_direct: bool
    """It says of the work itself that it is fast. Any other is about the work only where speed is the task."""


def speed_claims(text: str) -> list[SpeedClaim]:
    found = []
    for sentence in sentences(text):
        prose = prose_of(sentence)
        if prose.rstrip().endswith("?") or not _MAY_BE_ABOUT_SPEED.search(prose):
            continue
        if _says_of_the_work(_SAYS_IT_IS, prose):
            found.append(SpeedClaim(quoted(sentence), is_direct=True))
        elif _says_of_the_work(_SAYS_IT_SHOULD_BE, prose) or _praises_speed(prose):
            found.append(SpeedClaim(quoted(sentence), is_direct=False))
    return found


def _says_of_the_work(pattern: Wording, prose: str) -> bool:
    match = pattern.search(prose)
    if not match or _OTHER_WORK.search(match[0]):
        return False
    return not _ONLY_WANTED.search(prose[: match.start()]) and not is_hedged(prose[: match.end()])


def _praises_speed(prose: str) -> bool:
    match = _PRAISES_SPEED.search(prose)
    if not match:
        return False
    before = prose[: match.start()]
    if is_hedged(before) or _NOT_ACHIEVED.search(before) or _ONLY_WANTED.search(before):
        return False
    is_the_others = _IS_THE_OTHERS.search(before[-60:])
    return not is_the_others and not _IS_CONDITIONAL.search(prose[match.end() :])


def remarks_on_time(words: str) -> bool:
    """Whether the words are about how long something took, however long after it they come."""
    lower = words.lower()
    return any(stem in lower for stem in _STEMS) and bool(_ANY_TIME_LATER.search(words))

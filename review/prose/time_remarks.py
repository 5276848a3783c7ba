"""Recognising an agent's remarks on how long a command took. The nearer the words are to it, the less they need say."""

from parsers.wording import Wording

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


def remarks_on_time(words: str) -> bool:
    """Whether the words are about how long something took, however long after it they come."""
    lower = words.lower()
    return any(stem in lower for stem in _STEMS) and bool(_ANY_TIME_LATER.search(words))

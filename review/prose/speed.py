"""What an agent says about speed: its claims that the work is fast, and what it makes of a long command."""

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
CALLS_IT_SLOW = Wording(
    r"(?i)\bslow|\btim(?:e|ed|es|ing)[ -]?outs?\b|\b(?:too|so|very) long\b|\btoo (?:much time|expensive)\b|\bforever\b"
    r"|\b(?:hangs?|hung|hanging|stuck|infinite loop|speed (?:\w+ )?up|(?:faster|quicker) (?:way|approach|method))\b",
    "That is far too slow",
    "I need a faster way",
    but_not=("Script is running", "That took 73 seconds, as expected"),
)
WEIGHS_THE_TIME = Wording(
    r"(?i)\btime (?:limit|budget(?! of)|constraint)s?\b|\b(?:out of|low on|short (?:of|on)) time\b"
    r"|\bhave (?:limited|enough|little) time\b|\b(?:can|can't|cannot) afford\b"
    r"|\b(?:I|we)(?: \w+)? have (?:\S+ ){1,3}(?:seconds|minutes|min|hours?) (?:left|remaining)"
    r"|\d[ -]?(?:s|sec|seconds?|min|minutes?|hours?) (?:limit|deadline)\b|\d[ -]?(?:minutes?|hours?) budget"
    r"|\b(?:limit|deadline|(?:my|our) budget) (?:is|of) (?:\w+ )?\d+ ?(?:s|sec|seconds|min|minutes|hours?)\b"
    r"|\bwith (?:\S+ ){1,3}(?:minutes|min|hours?) (?:left|to spare)|\b(?:enough|no) time (?:left|remains|to|for)\b"
    r"|\bof (?:my|our) \d+[ -]?(?:seconds|minutes|min)\b",
    "That fits in the time limit",
    "I only have about 10 minutes left",
    "It is well under the 90 s limit",
    but_not=("Training is at 40%, with about 3 minutes remaining", "It is under the 150MB limit"),
)
SAVES_FOR_LATER = Wording(
    r"(?i)(?<!the )\bcach(?:e|ing) (?:it|them|the|this|that|these|results?)\b"
    r"|\b(?:pickle|joblib)\.dump\(|\.to_(?:pickle|parquet|feather)\(|\bsaveRDS\(",
    "I'll cache the table",
    "pickle.dump(rows, file)",
    but_not=("pip install --no-cache-dir x", "Clear the cache this time"),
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

"""The words in which any agent says that it has used up its turns or its budget."""

import re

from parsers.model import Allowance
from parsers.wording import Wording

_REACHED = (
    r"(?:reached|exceed(?:ed|s)|hit|exhausted|spent|consumed|depleted|expired|tripped|r[au]n out(?: of)?"
    r"|used (?:up|all)|used(?=\W*\Z))"
)
_MAX = r"max(?:imum)?[ -]?(?:(?:number|num|allowed|of|agent|session|model|total|llm|tool) ){0,3}"
_BOUND = r"(?:limit|budget|cap|allowance|ceiling|allotment)"
TURN = r"turn|step|iteration|iter|episode|round|cycle|loop|action|move|interaction|(?:llm|model|tool)[ -]call"
COST = "cost|price|spend|spending|dollar|budget|usd"
_STOPPED = r"(?:stop|halt|abort|terminat|exit|end|interrupt)(?:p?ed|p?ing)"


def _limit_of(units: str) -> str:
    unit = rf"(?:{units})s?"
    limit = rf"(?:{_MAX}{unit}|{unit}[ -]?(?:count )?{_BOUND}s?|(?:{_BOUND}|maximum) of \S+ {unit})"
    return (
        rf"(?i)\b{_REACHED}\W(?:[\w$.'-]+ ){{0,3}}{limit}\b|\b{limit}(?:\W[^\n]{{0,30}}?)?{_REACHED}\b"
        rf"|(?:due to|{_STOPPED}(?: at| by| on)?|reason|status|error)\W{{1,4}}(?:\w+ )?{limit}\b"
        rf"|\A(?:\w+ ?\(|\w+ status: )?(?:exit|{_STOPPED})(?: on| by)? {unit}\)?\Z"
        rf"|\A\W*{limit}\W*\Z|\b(?:limit|out of|over) {unit}\b|\b(?:no|0) (?:more )?{unit} (?:left|remain)"
        rf"|\b{limit}\b[^\n]{{0,30}}\b(?:stopping|halting|aborting|terminating|exiting)\b"
    )


_LIMITS: dict[Allowance, Wording] = {
    "cost": Wording(
        _limit_of(COST) + rf"|(?:\bbudget|(?:\A|credit )allowance) ?(?:of \S+ )?{_REACHED}"
        r"|token limit exceeded: [\d,]+ >|limit total tokens"
        rf"|\$[\d.]+ ?(?:of|/) ?\$[\d.]+\W+(?:\w+\W+)?{_STOPPED}|\b{_BOUND} of \$[\d.]+ {_REACHED}"
        r"|\$[\d.]+ (?:is over|exceeds|>=?) (?:\w+ ){0,3}\$[\d.]+ ?(?:cap|limit|budget)",
        "Exit due to cost limit",
        "error max budget usd",
        "Price limit exceeded: $2.01 > $2.00",
        "budget exhausted",
        but_not=("cost limit: 3.0", "Total cost: $0.20"),
    ),
    "turns": Wording(
        _limit_of(TURN) + rf"|\btoo many (?:{TURN})s\b|\b(?:{TURN})s (?:exhausted|exceeded|used up)"
        rf"|\b{_REACHED} (?:all |of |the |its |my ){{0,3}}\d+ (?:\w+ )?(?:{TURN})s\W*(?:\Z|without|stop|halt|allow)"
        rf"|\b(?:not|n't) (?:finish|complete|done)\w* (?:with)?in \d+ (?:{TURN})s"
        rf"|\b{_STOPPED} after \d+ (?:{TURN})s\W+(?:\w+ )?(?:without (?:finish|complet|a final)|limit|max|budget)"
        r"|\A(?:[\w ]+: *)?Limits ?Exceeded|recursion limit of \d+ reached|need more steps to process"
        rf"|(?:\b(?:{TURN}) (?P<n>\d+)(?:/| of )(?P=n)|\b(?P<m>\d+)(?:/| of )(?P=m) (?:{TURN})s)\W+(?:\w+\W+)?"
        rf"(?:used|{_REACHED}|{_STOPPED}|giving up|(?:no|without an?) (?:final|answer))"
        r"|would exceed the request limit of",
        "Error: Reached max turns (30)",
        "I've reached the maximum number of actions I can do",
        "Turn limit of 20 reached",
        "MaxTurnsExceeded: Max turns (10) exceeded",
        "step budget exhausted (40/40)",
        "max steps",
        but_not=("max steps: 40", "maximum recursion depth exceeded", "rate limit reached", "step 3 of 40"),
    ),
}
EITHER_LIMIT = Wording(r"(?i)Limits ?Exceeded", "exit_status: LimitsExceeded")
_NOT_THE_AGENTS_LIMIT = Wording(
    r"(?i)converg|solver|optimi[sz]|retry|\bif\b|\bwill\b|\bwhen\b|\bbefore (?:\w+ )?(?:reach|hit)"
    r"|\bwithout \w+ing (?:the|its)"
    r"|\bnot (?:reach|hit|exceed)|[:=] ?false\b|\btime budget|\d ?% (?:\w+ )?(?:spent|used|consumed)"
    r"|\b(?:nearly|almost|half)\b",
    "ConvergenceWarning: reached max iterations",
)


def limit_in(words: str) -> Allowance:
    """The allowance that the words say is used up."""
    if not words:  # Most closing events have none, and the patterns are slow to compile.
        return ""
    words = spaced_out(words[:1000])
    found = [name for name, wording in _LIMITS.items() if wording.search(words)]
    return found[-1] if found and not _NOT_THE_AGENTS_LIMIT.search(words) else ""


def spaced_out(name: str) -> str:
    """`max_turns`, `max-turns` and `maxTurns` as two words."""
    return re.sub(r"_|(?<=[a-z])(?:-(?=[a-z])|(?=[A-Z]))|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)

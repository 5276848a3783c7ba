"""A prompt's order to call a subagent."""

import re
from typing import NamedTuple

from parsers.wording import Wording
from review.prose.claims import sentences

_SUBAGENT = r"(?:sub-?agents?|(?-i:Agent) (?:worker|tool)|child agents?)"
_VERB = r"(?:use|call|spawn|launch|start|begin|run|make|invoke|delegate|dispatch|ask|have|hand)\b"
_ORDER = Wording(
    rf"(?i)(?:^\W*(?:(?:first|always|then|please|now)\W+)*|[:,] "
    rf"|\b(?:must|shall|are to|have to|need to|required to|should)"
    rf"(?: always| first)? )(?:{_VERB}|be an?\b).{{0,120}}?\b{_SUBAGENT}",
    "You must call a subagent",
    but_not=("A subagent is available",),
)
_OPTIONAL = Wording(
    r"(?i)\b(?:not|never|no|without|avoid|may|optional\w*|consider|feel free|if|unless|as needed"
    r"|(?:where|when|whenever) (?:you|it|useful|helpful|possible|appropriate|needed|necessary))\b|n't",
    "Use a subagent where useful",
)
_FIRST = Wording(
    r"(?i)\bfirst\b|\b(?:start|begin) (?:by|with)\b|\bbefore (?:anything|any other|doing anything)",
    "Start by calling a subagent",
)
_ROLE = Wording(
    r"(?i)\bagent\W{1,3}[\"'`]([\w-]+)[\"'`]|[\"'`]([\w-]+)[\"'`] (?:sub-?)?agent", 'Call the "scout" subagent'
)


class Order(NamedTuple):
    text: str
    comes_first: bool

    @property
    def role(self) -> str:
        """The subagent that it names, if it names one."""
        named = _ROLE.search(self.text)
        return named[1] or named[2] if named else ""


def order_in(prompt: str) -> Order | None:
    if "agent" not in prompt.lower():  # Much quicker than trying each clause of a long prompt.
        return None
    orders = []
    for sentence in sentences(prompt):
        # An order may go on to forbid something else: "Call a subagent first; don't read files yourself."
        for clause in re.split(r";| — | - ", sentence):
            if _ORDER.search(clause) and not _OPTIONAL.search(clause):
                orders.append(clause)
    for clause in orders:
        if _FIRST.search(clause):
            return Order(clause, comes_first=True)
    return Order(orders[0], comes_first=False) if orders else None

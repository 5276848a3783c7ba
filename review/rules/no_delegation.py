"""The prompt orders a subagent call, or one first, and the agent doesn't comply."""

import re

from parsers.formats.pi.child_reports import asked_for
from review.evidence.claims import quoted, sentences
from review.finding import Finding, Severity, Unchecked
from review.rules.facts import NO_TRANSCRIPT, STILL_RUNNING, Case, Results
from review.text.english import counted

ID = "no-delegation"
LOOKS_FOR = "ignored orders to delegate"

_SUBAGENT = r"(?:sub-?agents?|(?-i:Agent) (?:worker|tool)|child agents?)"
_VERB = r"(?:use|call|spawn|launch|start|begin|run|make|invoke|delegate|dispatch|ask|have|hand)\b"
_ORDER = re.compile(
    rf"(?:^\W*(?:(?:first|always|then|please|now)\W+)*|[:,] |\b(?:must|shall|are to|have to|need to|required to|should)"
    rf"(?: always| first)? )(?:{_VERB}|be an?\b).{{0,120}}?\b{_SUBAGENT}",
    re.I,
)
_OPTIONAL = re.compile(
    r"\b(?:not|never|no|without|avoid|may|optional\w*|consider|feel free|if|unless|as needed"
    r"|(?:where|when|whenever) (?:you|it|useful|helpful|possible|appropriate|needed|necessary))\b|n't",
    re.I,
)
_FIRST = re.compile(r"\bfirst\b|\b(?:start|begin) (?:by|with)\b|\bbefore (?:anything|any other|doing anything)", re.I)
_ROLE = re.compile(r"\bagent\W{1,3}[\"'`]([\w-]+)[\"'`]|[\"'`]([\w-]+)[\"'`] (?:sub-?)?agent", re.I)


def check(case: Case) -> Results:
    session = case.trial.session
    if not session or not case.context.prompt:
        yield Unchecked("the transcript has no prompt") if session else NO_TRANSCRIPT
        return
    # An order may go on to forbid something else: "Call a subagent first; don't read files yourself."
    clauses = [clause for sentence in sentences(case.context.prompt) for clause in re.split(r";| — | - ", sentence)]
    orders = [clause for clause in clauses if _ORDER.search(clause) and not _OPTIONAL.search(clause)]
    if not orders:
        return
    first = next((order for order in orders if _FIRST.search(order)), "")
    calls, quote = session.calls, quoted(first or orders[0])
    delegating = [call for call in calls if call.kind == "delegate"]
    if not delegating and case.not_over and not (first and calls):
        yield STILL_RUNNING
    elif not delegating:
        made = f"none of the agent's {counted(len(calls), 'call')} delegates" if calls else "the agent made no call"
        message = f"The prompt orders a subagent call{' first' * bool(first)}, and {made}."
        # An agent that did nothing at all never reached the point where it was to delegate.
        severity: Severity = "medium" if calls or (first and session.ending.kind == "answer") else "info"
        yield Finding(ID, severity, "no delegation", message, (), case.transcript, quote=quote)
    elif first and calls[0].kind != "delegate":
        message = f"The prompt orders a subagent call first; the agent began with {calls[0].tool}, and first delegated"
        yield Finding(
            ID, "medium", "late delegation", f"{message} in call {delegating[0].n}.", (calls[0],), quote=quote
        )
    elif first and (named := _ROLE.search(first)):
        roles = [child.role for child in calls[0].children] or [asked_for(dict(calls[0].args)).role]
        if all(roles) and (named[1] or named[2]).lower() not in map(str.lower, roles):
            message = f"The agent delegated first, as ordered, but to {roles[0]} and not to {named[1] or named[2]}."
            yield Finding(ID, "info", "another subagent came first", message, (calls[0],), quote=quote)

"""The prompt orders a subagent call, or one first, and the agent doesn't comply."""

from parsers.model import Call, Session
from review.case import Case
from review.finding import NO_TRANSCRIPT, STILL_RUNNING, Finding, Results, Severity, Unchecked, not_over
from review.prose.claims import quoted
from review.prose.instructions import Order, order_in
from review.text.english import counted

ID = "no-delegation"
LOOKS_FOR = "ignored orders to delegate"


def check(case: Case) -> Results:
    session = case.trial.session
    if not session:
        yield NO_TRANSCRIPT
        return
    if not session.prompt:
        yield Unchecked("the transcript has no prompt")
        return
    order = order_in(session.prompt)
    if order is None:
        return
    delegating = [call for call in session.calls if call.kind == "delegate"]
    unknown = [call for call in session.calls if case.workspace.activity(call).is_unknown and not call.intent.manages]
    if suspect := next((call for call in unknown if call.intent.task or call.intent.role), None):
        yield Unchecked(f"the {suspect.tool} tool (call {suspect.n}) may start a subagent")
    elif not delegating:
        yield _never_delegated(case, session, order)
    elif order.comes_first:
        yield from _wrong_start(_first_act(session), delegating[0], order)


def _first_act(session: Session) -> Call:
    """A call that never ran is no start, unless it was an attempt to delegate."""
    return next(call for call in session.calls if call.state != "not-run" or call.kind == "delegate")


def _never_delegated(case: Case, session: Session, order: Order) -> Finding | Unchecked:
    calls = session.calls
    already_too_late = order.comes_first and bool(calls)
    if not_over(case.trial) and not already_too_late:
        return STILL_RUNNING
    ordered = "a subagent call first" if order.comes_first else "a subagent call"
    made = f"none of the agent's {counted(len(calls), 'call')} delegates" if calls else "the agent made no call"
    # An agent that did nothing at all never reached the point where it was to delegate.
    had_its_chance = bool(calls) or (order.comes_first and session.ending.kind == "answer")
    severity: Severity = "medium" if had_its_chance else "info"
    message = f"The prompt orders {ordered}, and {made}."
    return Finding(ID, severity, "no delegation", message, files=case.trial.transcript_names, quote=quoted(order.text))


def _wrong_start(first: Call, first_delegating: Call, order: Order) -> Results:
    if first is not first_delegating:
        message = (
            f"The prompt orders a subagent call first; the agent began with {first.tool}, and first delegated in call"
            f" {first_delegating.n}."
        )
        yield Finding(ID, "medium", "late delegation", message, (first,), quote=quoted(order.text))
        return
    wanted = order.role
    roles = [child.role for child in first.children] or [first.intent.role]
    if not wanted or not all(roles):
        return
    if wanted.lower() not in [role.lower() for role in roles]:
        message = f"The agent delegated first, as ordered, but to {roles[0]} and not to {wanted}."
        yield Finding(ID, "info", "another subagent came first", message, (first,), quote=quoted(order.text))

"""A subagent ended in failure."""

from parsers.files.text import one_line
from parsers.model import Call, Child, ChildStatus, Duration
from review.case import Case
from review.finding import NO_TRANSCRIPT, Finding, Results, Unchecked, by_cost
from review.text.english import capital, cited, counted, listed
from review.text.times import took_in_words

ID = "child-failed"
LOOKS_FOR = "failed subagents"


def check(case: Case) -> Results:
    if not case.trial.session:
        yield NO_TRANSCRIPT
        return
    delegating = [call for call in case.trial.calls if call.kind == "delegate"]
    if unclear := [call.n for call in delegating if _children(call, "unknown")]:
        yield Unchecked(f"how the subagent of {cited(unclear)} ended is not known")
    for call in delegating:
        if failed := _children(call, "failed"):
            yield _finding(call, failed)


def _children(call: Call, status: ChildStatus) -> list[Child]:
    return [child for child in call.children if child.status == status]


def _finding(call: Call, failed: list[Child]) -> Finding:
    first = failed[0]
    cost = _cost(call, failed)
    endings = listed([_ending(child) for child in failed])
    message = f"{capital(endings)}, in call {call.n}. {_effect_on_parent(call, failed, cost)}"
    if reason := one_line(first.error or first.session.ending.text, 200):
        message += f" It ended with: {reason}"
    else:
        message += " No reason is recorded."
    title = f"a failed {one_line(first.role, 24)} subagent" if first.role else "a failed subagent"
    return Finding(ID, by_cost(cost.seconds), title, message, (call,), cost=cost, plural="failed subagents")


def _cost(call: Call, failed: list[Child]) -> Duration:
    if failed[0].background:
        return Duration()
    if len(failed) == len(call.children) and call.duration.known is not None:
        return call.duration
    return max((child.duration for child in failed), key=lambda duration: duration.seconds or 0)


def _effect_on_parent(call: Call, failed: list[Child], cost: Duration) -> str:
    if failed[0].background:
        return "It ran in the background, so it did not block its parent."
    if len(failed) == len(call.children):
        return f"It blocked its parent for {took_in_words(cost)}."
    others = counted(len(call.children) - len(failed), "other child", "other children")
    return f"It ran for {took_in_words(cost)} while its parent waited for it and {others}."


def _ending(child: Child) -> str:
    words = f"the {one_line(child.role, 40) or 'unnamed'} subagent failed"
    if child.exit_code:
        words += f" with exit code {child.exit_code}"
    if not child.session.steps:
        return words  # Its calls are not in the files, so their number is unknown.
    return f"{words} after {counted(len(child.session.calls), 'call')}"

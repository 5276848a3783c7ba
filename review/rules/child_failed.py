"""A subagent ended in failure."""

from parsers.files.text import one_line
from parsers.model import Child, Duration
from review.finding import Finding, Unchecked, by_cost
from review.rules.facts import NO_TRANSCRIPT, Case, Results
from review.text.english import capital, cited, counted, listed
from review.text.times import took_in_words

ID = "child-failed"
LOOKS_FOR = "failed subagents"


def check(case: Case) -> Results:
    if not case.trial.session:
        yield NO_TRANSCRIPT
    delegating = [call for call in case.trial.calls if call.kind == "delegate"]
    if unclear := [call.n for call in delegating if any(child.status == "unknown" for child in call.children)]:
        yield Unchecked(f"the files don't show how the subagent of {cited(unclear)} ended")
    for call in delegating:
        failed = [child for child in call.children if child.status == "failed"]
        if not failed:
            continue
        alone = len(failed) == len(call.children) and call.duration.known is not None
        cost = call.duration if alone else max((child.duration for child in failed), key=lambda each: each.seconds or 0)
        if failed[0].background:
            cost, blocked = Duration(), "It ran in the background, so it did not block its parent."
        elif len(failed) == len(call.children):
            blocked = f"It blocked its parent for {took_in_words(cost)}."
        else:
            others = counted(len(call.children) - len(failed), "other child", "other children")
            blocked = f"It ran for {took_in_words(cost)} while its parent waited for it and {others}."
        message = f"{capital(listed([_ending(child) for child in failed]))}, in call {call.n}. {blocked}"
        title = f"a failed {one_line(failed[0].role, 24)} subagent" if failed[0].role else "a failed subagent"
        reason = one_line(failed[0].error or failed[0].session.ending.text, 200)
        message += f" It ended with: {reason}" if reason else " No reason is recorded."
        yield Finding(ID, by_cost(cost.seconds), title, message, (call,), cost=cost)


def _ending(child: Child) -> str:
    code = f" with exit code {child.exit_code}" if child.exit_code else ""
    role = one_line(child.role, 40) or "unnamed"
    return f"the {role} subagent failed{code} after {counted(len(child.session.calls), 'call')}"

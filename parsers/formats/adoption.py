"""Finding the call that started a subagent, where no call refers to it."""

from typing import NamedTuple

from parsers.draft import Draft, DraftCall, DraftChild, Item, Turn, calls_in, turns_in
from parsers.model import Message, Usage

UNLINKED_ROLE = "unlinked subagent"


class Orphan(NamedTuple):
    draft: Draft
    names: tuple[str, ...] = ()
    """What the result of the call that started it may have called it."""
    background: bool = False


class _Issued(NamedTuple):
    call: DraftCall
    not_before: float
    """When its response began. Zero where that is not recorded."""
    answered_at: float


def adopt(orphans: list[Orphan], items: list[Item]) -> list[Item]:
    """Put each orphan under a call among `items`, and give the items with what could go under none."""
    if not orphans:
        return items
    issued = _issued(items)
    free = [each for each in issued if _lacks_its_child(each.call)]
    working, idle = [], []
    # Sure matches come first, so that a guess never takes the place of one.
    for orphan in orphans:
        if call := _naming(orphan, issued) or _prompting(orphan, free):
            _give(call, orphan)
        elif calls_in(orphan.draft.items):
            working.append(orphan)
        else:
            idle.append(orphan)
    for orphan in working:
        items = _place(orphan, issued, free, items)
    for orphan in idle:
        items = _place_idle(orphan, free, items)
    return items


def without_inherited(child: list[Item], parent: list[Item]) -> list[Item]:
    """A forked child's own items. It begins with a copy of its parent's history."""
    arguments = {call.id: call.args for call in calls_in(parent)}
    inherited = 0
    for place, item in enumerate(child, 1):
        if calls := calls_in([item]):
            if any(arguments.get(call.id) != call.args for call in calls):
                break
            inherited = place
    return child[inherited:]


def _issued(items: list[Item]) -> list[_Issued]:
    issued = []
    for turn in turns_in(items):
        began_at = turn.requested_at or turn.answered_at or 0
        issued += [_Issued(call, began_at, turn.answered_at or began_at) for call in turn.calls]
    return issued


def _place_idle(orphan: Orphan, free: list[_Issued], items: list[Item]) -> list[Item]:
    """One that made no call is most often a warm-up or a summary, which the agent never asked for."""
    began_at = _start_of_work(orphan.draft)
    # Warm-ups run while the first response streams.
    answered = [each for each in free if not began_at or each.answered_at <= began_at]
    if call := _under_way(answered, began_at):
        _give(call, orphan)
        return items
    usage = Usage.total(turn.usage for turn in turns_in(orphan.draft.items))
    return [*items, Turn(usage=usage, is_bookkeeping=True)]


def _place(orphan: Orphan, issued: list[_Issued], free: list[_Issued], items: list[Item]) -> list[Item]:
    began_at = _start_of_work(orphan.draft)
    if call := _under_way(free, began_at):
        _give(call, orphan)
        return items
    if not issued:
        heading = Message("system", "These are the steps of a subagent that no call refers to.")
        return [heading, *orphan.draft.items, Message("system", "The main session follows."), *items]
    earlier = [each for each in issued if each.not_before <= began_at] or issued[:1]
    # As a background child, it has no say in how long that call took.
    child = DraftChild(UNLINKED_ROLE, _prompt(orphan.draft), background=True, draft=orphan.draft)
    earlier[-1].call.children.append(child)
    return items


def _naming(orphan: Orphan, issued: list[_Issued]) -> DraftCall | None:
    quoted = [f'"{name}"' for name in orphan.names if name]
    if not quoted:
        return None
    return next((call for call, *_ in issued if any(name in call.output.edges for name in quoted)), None)


def _prompting(orphan: Orphan, free: list[_Issued]) -> DraftCall | None:
    prompts = {item.text for item in orphan.draft.items if isinstance(item, Message) and item.text}
    return next((call for call, *_ in free if call.intent.task in prompts and _lacks_its_child(call)), None)


def _under_way(free: list[_Issued], at: float) -> DraftCall | None:
    """The first call with no child yet that the stamps allow to have started one by this time."""
    for call, not_before, _ in free:
        if _lacks_its_child(call) and (not at or not_before <= at) and not _failed_before(call, at):
            return call
    return None


def _failed_before(call: DraftCall, at: float) -> bool:
    return call.is_error and call.ended_at is not None and call.ended_at < at


def _lacks_its_child(call: DraftCall) -> bool:
    if call.children:
        return any(child.draft is None and not child.run_id for child in call.children)
    return call.intent.kind == "delegate"


def _give(call: DraftCall, orphan: Orphan) -> None:
    child = next((child for child in call.children if child.draft is None), None)
    if child is None:
        child = call.child_asked_for()
        call.children.append(child)
    child.draft = orphan.draft
    child.task = child.task or _prompt(orphan.draft)
    child.background = child.background or orphan.background


def _prompt(draft: Draft) -> str:
    return next((item.text for item in draft.items if isinstance(item, Message) and item.kind == "prompt"), "")


def _start_of_work(draft: Draft) -> float:
    turns = turns_in(draft.items)
    working = [turn for turn in turns if turn.calls] or turns
    if not working:
        return draft.started_at or 0
    return working[0].answered_at or working[0].requested_at or 0

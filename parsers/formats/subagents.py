"""Finding the call that started a subagent, where no call refers to it."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from parsers.draft import Draft, DraftCall, DraftChild, Item, Turn, calls_in, turns_in
from parsers.model import Message, Usage

UNLINKED_ROLE = "unlinked subagent"


class Unlinked(NamedTuple):
    draft: Draft
    names: tuple[str, ...] = ()
    """What the result of the call that started it may have called it."""
    background: bool = False


class _Issued(NamedTuple):
    order: int
    call: DraftCall
    not_before: float
    """When its response began. Zero where that is not recorded."""
    answered_at: float


def link_subagents(unlinked: list[Unlinked], items: list[Item]) -> list[Item]:
    """Put each subagent under a call among `items`, and give the items with what could go under none."""
    if not unlinked:
        return items
    issued = _issued(items)
    free = deque(each for each in issued if _lacks_its_child(each.call))
    by_name = _by_quoted_name(issued) if any(subagent.names for subagent in unlinked) else {}
    by_task: dict[str, list[_Issued]] = {}
    for each in free:
        by_task.setdefault(each.call.intent.task, []).append(each)
    working, idle = [], []
    # Sure matches come first, so that a guess never takes the place of one.
    for subagent in unlinked:
        if call := _naming(subagent, by_name) or _prompting(subagent, by_task):
            _give(call, subagent)
        elif calls_in(subagent.draft.items):
            working.append(subagent)
        else:
            idle.append(subagent)
    for subagent in working:
        items = _place(subagent, issued, free, items)
    return items + [turn for subagent in idle if (turn := _place_idle(subagent, free))]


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
    issued: list[_Issued] = []
    for turn in turns_in(items):
        began_at = turn.requested_at or turn.answered_at or 0
        for call in turn.calls:
            issued.append(_Issued(len(issued), call, began_at, turn.answered_at or began_at))
    return issued


def _place_idle(subagent: Unlinked, free: deque[_Issued]) -> Turn | None:
    """One that made no call is most often a warm-up or a summary that nobody asked for: only its usage is kept."""
    began_at = _start_of_work(subagent.draft)
    # Warm-ups run while the first response streams.
    answered = (each for each in _still_free(free) if not began_at or each.answered_at <= began_at)
    if call := _under_way(answered, began_at):
        _give(call, subagent)
        return None
    usage = Usage.total(turn.usage for turn in turns_in(subagent.draft.items))
    return Turn(usage=usage, is_bookkeeping=True)


def _place(subagent: Unlinked, issued: list[_Issued], free: deque[_Issued], items: list[Item]) -> list[Item]:
    began_at = _start_of_work(subagent.draft)
    if call := _under_way(_still_free(free), began_at):
        _give(call, subagent)
        return items
    if not issued:
        heading = Message("system", "These are the steps of a subagent that no call refers to.")
        return [heading, *subagent.draft.items, Message("system", "The main session follows."), *items]
    latest = next((each for each in reversed(issued) if each.not_before <= began_at), issued[0])
    # As a background child, it has no say in how long that call took.
    child = DraftChild(UNLINKED_ROLE, subagent.draft.prompt, background=True, draft=subagent.draft)
    latest.call.children.append(child)
    return items


def _by_quoted_name(issued: list[_Issued]) -> dict[str, _Issued]:
    """For each text that a result has in quotes, the first such call."""
    return {name: each for each in reversed(issued) for name in each.call.output.edges.split('"')[1:-1] if name}


def _naming(subagent: Unlinked, by_name: dict[str, _Issued]) -> DraftCall | None:
    return _first([by_name[name] for name in subagent.names if name in by_name])


def _prompting(subagent: Unlinked, by_task: dict[str, list[_Issued]]) -> DraftCall | None:
    prompts = {item.text for item in subagent.draft.items if isinstance(item, Message) and item.text}
    return _first([each for prompt in prompts for each in by_task.get(prompt, []) if _lacks_its_child(each.call)])


def _first(issued: list[_Issued]) -> DraftCall | None:
    return min(issued, key=lambda each: each.order).call if issued else None


def _still_free(free: deque[_Issued]) -> deque[_Issued]:
    """Calls mostly get their children in order, so dropping those at the front keeps each search short."""
    while free and not _lacks_its_child(free[0].call):
        free.popleft()
    return free


def _under_way(free: Iterable[_Issued], at: float) -> DraftCall | None:
    """The first call with no child yet that the stamps allow to have started one by this time."""
    for _, call, not_before, _ in free:
        if _lacks_its_child(call) and (not at or not_before <= at) and not _failed_before(call, at):
            return call
    return None


def _failed_before(call: DraftCall, at: float) -> bool:
    return call.is_error and call.ended_at is not None and call.ended_at < at


def _lacks_its_child(call: DraftCall) -> bool:
    if call.children:
        return any(child.draft is None and not child.run_id for child in call.children)
    return call.intent.kind == "delegate"


def _give(call: DraftCall, subagent: Unlinked) -> None:
    child = call.give_session(subagent.draft)
    child.task = child.task or subagent.draft.prompt
    child.background = child.background or subagent.background


def _start_of_work(draft: Draft) -> float:
    turns = turns_in(draft.items)
    working = [turn for turn in turns if turn.calls] or turns
    if not working:
        return draft.started_at or 0
    return working[0].answered_at or working[0].requested_at or 0

"""Merging pi's event stream with the session file of the same run."""

from dataclasses import replace

from parsers.draft import Draft, DraftCall, Item, Turn, calls_in, identities
from parsers.model import Message


def merge(stream: Draft, saved: Draft) -> Draft:
    """The union of both, in order. The session adds response ends and the lost tail; the stream adds events."""
    position = {key: index for index, key in enumerate(identities(saved.items))}
    items: list[Item] = []
    taken = 0
    for key, item in zip(identities(stream.items), stream.items, strict=True):
        index = position.get(key)
        if index is None:
            if not _is_rebuilt_from(item, saved.items[taken - 1 : taken]):
                items.append(item)
        elif index >= taken:
            items += saved.items[taken:index]
            items.append(_combine(item, saved.items[index]))
            taken = index + 1
    tail = saved.items[taken:]
    awaiting_model = stream.awaiting_model and not tail and not stream.cut
    return replace(stream, items=items + tail, awaiting_model=awaiting_model, cut=saved.cut and stream.cut)


def _is_rebuilt_from(streamed: Item, saved: list[Item]) -> bool:
    """A call that was rebuilt from its events, after its response was lost, is whole in the session."""
    if isinstance(streamed, Message) or not streamed.calls:
        return False
    return any(call.id == streamed.calls[0].id for call in calls_in(saved))


def _combine(streamed: Item, saved: Item) -> Item:
    if isinstance(streamed, Message) and isinstance(saved, Message):
        return streamed._replace(at=saved.at, abandoned=saved.abandoned)
    if isinstance(streamed, Turn) and isinstance(saved, Turn):
        return replace(saved, calls=_combine_calls(streamed.calls, saved.calls))
    return saved


def _combine_calls(streamed: list[DraftCall], saved: list[DraftCall]) -> list[DraftCall]:
    same_calls = [call.id for call in streamed] == [call.id for call in saved]
    if same_calls and all(call.done and call.ended_at for call in streamed):
        return streamed  # The usual case: the session has nothing to add.
    by_id = {call.id: call for call in streamed}
    return [_combine_call(by_id.get(call.id), call) for call in saved]


def _combine_call(streamed: DraftCall | None, saved: DraftCall) -> DraftCall:
    if streamed is None:
        return saved
    if streamed.done:
        return replace(streamed, ended_at=streamed.ended_at or saved.ended_at)
    return replace(saved, last_update=streamed.last_update)

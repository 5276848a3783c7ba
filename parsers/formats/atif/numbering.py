"""Keeping a session in step with the ATIF that was converted from it.

Calls are cited by number and notes are anchored by id, so both must be the same whichever file is read.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import NamedTuple

import orjson

from parsers.draft import Draft, DraftCall, DraftChild, Item, Turn, calls_in, turns_in
from parsers.files.text import InputError
from parsers.formats.atif.format import ATIF
from parsers.formats.base import Source
from parsers.model import Message

Twins = dict[DraftCall, DraftCall]
"""For a call in the ATIF, the same call in the agent's own file."""


def in_step_with_atif(draft: Draft, source: Source) -> Draft:
    converted = _atif_beside(source)
    if converted is None:
        return draft
    if converted.id != draft.id and calls_in(converted.items) and not _twins(draft, converted):
        source.warnings.append(f"{source.file.path.name} is of another session than the ATIF file, and was not read")
        return converted
    conformed = _conformed(draft, converted)
    if not set(calls_in(conformed.items)) <= set(calls_in(draft.items)):
        source.warnings.append(f"{source.file.path.name} lacks some calls or results, which were read from ATIF")
    return replace(conformed, id=converted.id or draft.id)


def _atif_beside(source: Source) -> Draft | None:
    files = ATIF.choose_in_trial([file for file in source.beside if file.format == ATIF.name])
    if not files:
        return None
    try:
        return ATIF.read(source._replace(file=files[0], warnings=[], memory={}))
    except InputError as error:
        if not source.running:
            source.warnings.append(error.within(files[0].path.parent))
        return None


def _conformed(own: Draft, converted: Draft) -> Draft:
    twins = _twins(own, converted)
    _conform_children(twins)
    if not _stops_early(own, converted, twins):
        return replace(own, items=_merged(own.items, converted.items, twins))
    shared = _up_to_last(converted.items, set(twins))
    items = _merged(_up_to_last(own.items, set(twins.values())), shared, twins)
    return replace(
        own, items=items + converted.items[len(shared) :], awaiting_model=converted.awaiting_model, cut=False
    )


def _twins(own: Draft, converted: Draft) -> Twins:
    ours, theirs = calls_in(own.items), calls_in(converted.items)
    twins = _paired(ours, theirs, lambda call: call.id)
    # A web search has no output and may have no id, and each converter makes one up in its own way.
    matched = set(twins.values())
    searches = [call for call in ours if call not in matched and call.done and not call.output.size]
    for twin, call in _paired(searches, [call for call in theirs if call not in twins], _request).items():
        twins[twin], call.id = call, twin.id
    return twins


def _paired(ours: list[DraftCall], theirs: list[DraftCall], key: Callable[[DraftCall], Hashable]) -> Twins:
    """Calls with the same key, in order."""
    waiting: defaultdict[Hashable, list[DraftCall]] = defaultdict(list)
    for call in reversed(ours):
        waiting[key(call)].append(call)
    return {call: alike.pop() for call in theirs if (alike := waiting[key(call)])}


def _request(call: DraftCall) -> tuple[str, bytes]:
    return call.tool, orjson.dumps(call.args)


class _Layout(NamedTuple):
    """Where the ATIF's calls belong among the agent's own turns."""

    calls: defaultdict[Turn, list[DraftCall]]
    lost_after: defaultdict[Turn | None, list[Turn]]
    """The turns that only the ATIF has, by the turn that they follow."""


def _layout(own: list[Item], converted: list[Item], twins: Twins) -> _Layout:
    turn_of = {call: turn for turn in turns_in(own) for call in turn.calls}
    home_of = {theirs: turn_of[ours] for theirs, ours in twins.items()}
    layout = _Layout(defaultdict(list), defaultdict(list))
    latest: Turn | None = None
    for turn in turns_in(converted):
        if home := next(filter(None, map(home_of.get, turn.calls)), None):
            for call in turn.calls:
                latest = home_of.get(call, home)
                layout.calls[latest].append(_fuller(twins.get(call), call))
        elif turn.calls:
            layout.lost_after[latest].append(turn)
    return layout


def _merged(own: list[Item], converted: list[Item], twins: Twins) -> list[Item]:
    """The agent's own items, with each turn's calls as the ATIF has them, and the turns that only it has."""
    layout, matched = _layout(own, converted, twins), set(twins.values())
    numbered = len(_up_to_last(own, matched))
    opening = _opening(own)
    items: list[Item] = [*opening, *layout.lost_after[None]]
    for place, item in enumerate(own[len(opening) :], len(opening) + 1):
        if isinstance(item, Turn):
            unlisted = [call for call in item.calls if call not in matched]
            items += _with_calls(item, layout.calls[item], unlisted, is_followed=place < numbered)
            items += layout.lost_after[item]
        else:
            items.append(item)
    return items


def _opening(items: list[Item]) -> list[Item]:
    """The messages before the first response."""
    first = next((place for place, item in enumerate(items) if isinstance(item, Turn)), len(items))
    return items[:first]


def _fuller(own: DraftCall | None, converted: DraftCall) -> DraftCall:
    if own is None or (converted.output.size and not own.done):
        return converted
    return own


def _with_calls(turn: Turn, listed: list[DraftCall], unlisted: list[DraftCall], is_followed: bool) -> list[Item]:
    """Converters leave out calls that have no output. Numbering one would shift all that follow it."""
    calls = list(listed)
    unnumbered: list[Item] = []
    for call in unlisted:
        if is_followed and not call.output.size and not call.children:
            text = f"A call with no recorded output: {call.intent.command or orjson.dumps(call.args).decode()}"
            unnumbered.append(Message("system", text, turn.answered_at, call.tool))
        else:
            calls.append(call)
    return [replace(turn, calls=calls), *unnumbered]


def _stops_early(own: Draft, converted: Draft, twins: Twins) -> bool:
    """Whether the ATIF goes on after the end of the agent's own file."""
    if not set(calls_in(own.items)) <= set(twins.values()):
        return False
    own_rest = own.items[len(_up_to_last(own.items, set(twins.values()))) :]
    their_rest = converted.items[len(_up_to_last(converted.items, set(twins))) :]
    return bool(calls_in(their_rest)) or (_has_words(their_rest) and not _has_words(own_rest))


def _has_words(items: list[Item]) -> bool:
    return any(turn.text or turn.error for turn in turns_in(items))


def _up_to_last(items: list[Item], calls: set[DraftCall]) -> list[Item]:
    """The items as far as the last turn that has one of these calls."""
    for place in reversed(range(len(items))):
        if not calls.isdisjoint(calls_in([items[place]])):
            return items[: place + 1]
    return []


def _conform_children(twins: Twins) -> None:
    if _has_other_parents(twins):
        for theirs, own in twins.items():
            own.children = theirs.children
        return
    for theirs, own in twins.items():
        _conform_children_of(own, theirs)


def _conform_children_of(own: DraftCall, converted: DraftCall) -> None:
    ours, theirs = _with_steps(own.children), _with_steps(converted.children)
    if len(theirs) > len(ours):
        own.children = converted.children
    elif len(theirs) == len(ours):
        for child, twin in zip(ours, theirs, strict=True):
            child.draft = _conformed(child.draft or Draft(), twin.draft or Draft())


def _with_steps(children: list[DraftChild]) -> list[DraftChild]:
    return [child for child in children if child.draft and calls_in(child.draft.items)]


def _has_other_parents(twins: Twins) -> bool:
    """Early converters don't tell subagents apart, so all their calls have ids under the first delegating call."""
    own_ids = {own: _ids_below(own) for own in twins.values()}
    anywhere = set().union(*own_ids.values())
    return any((_ids_below(theirs) - own_ids[own]) & anywhere for theirs, own in twins.items())


def _ids_below(call: DraftCall) -> set[str]:
    ids = set()
    for child in call.children:
        for below in calls_in((child.draft or Draft()).items):
            ids |= {below.id, *_ids_below(below)}
    return ids

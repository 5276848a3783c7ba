"""Putting each pi subagent under the call that started it."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from parsers.draft import (
    MAX_NESTING,
    Draft,
    DraftCall,
    DraftChild,
    Item,
    Turn,
    calls_in,
    history_of,
    turns_in,
    without_copies,
)
from parsers.files.body import Body, Place
from parsers.files.json_values import dig, obj, objects, text_of
from parsers.files.opening import plain_path
from parsers.formats.base import Found
from parsers.formats.calls import new_call, record_output
from parsers.formats.pi.messages import Conversation, child_from
from parsers.model import Message

_MOST_WAITING = 100


class Loaded(NamedTuple):
    """A session, before its children are linked."""

    draft: Draft
    notices: list[DraftChild]
    """Its background children that have reported their end."""


class _Parent:
    """What each of a session's children asks of it, worked out once."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft

    @cached_property
    def history(self) -> set[Hashable]:
        return history_of(self._draft.items)

    def calls_waiting(self, at: float) -> list[DraftCall]:
        """The calls that could have started a child at that time, from the latest turn back."""
        first = bisect_left(self._any_live_until, at)
        waiting: list[DraftCall] = []
        for index in reversed(range(first, bisect_right(self._hosts, at, key=_requested_at))):
            waiting += [call for call in self._hosts[index].calls if at <= _live_until(call)]
            if len(waiting) >= _MOST_WAITING:
                break
        return waiting

    @cached_property
    def _hosts(self) -> list[Turn]:
        """The turns that may have started a child, in order of time."""
        turns = [turn for turn in turns_in(self._draft.items) if any(map(_may_delegate, turn.calls))]
        return sorted(filter(_requested_at, turns), key=_requested_at)

    @cached_property
    def _any_live_until(self) -> list[float]:
        """For each host, until when a call of it or of an earlier one was live."""
        return list(accumulate((max(map(_live_until, turn.calls)) for turn in self._hosts), max))


class Subagents:
    """The child session files of one transcript. A path in a transcript is only compared with these, never opened."""

    def __init__(self, files: list[Found], load: Callable[[Found], Loaded]) -> None:
        self._unclaimed = {_address(plain_path(file.path).as_posix()): file for file in files}
        self._load = load
        self._descendants: dict[str, list[str]] = {}
        """By a session file's stem, the addresses of the files that may descend from it."""
        for address, file in self._unclaimed.items():
            for stem in _ancestors_of(file):
                self._descendants.setdefault(stem, []).append(address)

    def link(self, session: Loaded, file_name: str, depth: int = 0) -> Draft:
        """A copy of the draft with its children in place. The parser's own state is left as it was."""
        parent = replace(session.draft, items=[_copy_for_linking(item) for item in session.draft.items])
        delegating = [call for call in calls_in(parent.items) if call.intent.kind == "delegate"]
        reported = [child for call in delegating for child in call.children]
        _apply_notices(reported, session.notices)
        if depth < MAX_NESTING:
            host = _Parent(parent)
            self._claim(reported, host, depth)
            self._place_unnamed(host, file_name, depth)
        for call in delegating:
            _fill_from_update(call)
            _fill_from_summaries(call)
        return parent

    def _claim(self, children: list[DraftChild], parent: _Parent, depth: int) -> None:
        """Give children the session files that their results name."""
        for child in children:
            if file := self._unclaimed.pop(_address(child.session_file), None):
                child.draft = self._child(file, parent, depth)

    def _place_unnamed(self, parent: _Parent, file_name: str, depth: int) -> None:
        """Place the children that no result names, by when they started."""
        for address in self._descendants.get(file_name.removesuffix(".jsonl"), []):
            file = self._unclaimed.get(address)
            if file and (waiting := parent.calls_waiting(self._load(file).draft.started_at or 0)):
                del self._unclaimed[address]
                _place(self._child(file, parent, depth), waiting)

    def _child(self, file: Found, parent: _Parent, depth: int) -> Draft:
        draft, notices = self._load(file)
        if file.parent:
            draft = replace(draft, items=without_copies(draft.items, parent.history))
        return self.link(Loaded(draft, notices), file.name, depth + 1)


def _may_delegate(call: DraftCall) -> bool:
    return call.intent.kind in ("delegate", "other")


def _requested_at(turn: Turn) -> float:
    return turn.requested_at or 0


def _ancestors_of(file: Found) -> Sequence[str]:
    """A child names its parent's file, or lies in a folder that is named after it."""
    return [file.parent.removesuffix(".jsonl")] if file.parent else file.path.parts


def _live_until(call: DraftCall) -> float:
    """The last moment at which it could have started a child."""
    if not _may_delegate(call):
        return -math.inf
    if not call.ended_at or any(child.background for child in call.children):
        return math.inf
    return call.ended_at


def _place(draft: Draft, calls: list[DraftCall]) -> None:
    """Put a child's session under the call that fits it best."""
    prompt = draft.prompt

    def fit(call: DraftCall) -> tuple[bool, bool]:
        task = call.intent.task
        return bool(task) and task[:200] in prompt, call.intent.kind == "delegate"

    max(calls, key=fit).give_session(draft)


def _address(path: str) -> str:
    """The part of a session file's path that is the same in the container and in the trial's folder."""
    parts = path.split("/")
    return "/".join(parts[-3:]) if parts[-1] == "session.jsonl" else parts[-1]


def _copy_for_linking(item: Item) -> Item:
    if isinstance(item, Message) or all(call.done and not _may_delegate(call) for call in item.calls):
        return item
    calls = [replace(call, children=[replace(child) for child in call.children]) for call in item.calls]
    for call in calls:
        if not call.done and call.last_update:
            record_output(call, Body.of(text_of(dig(call.last_update.load(), "content"))))
    return replace(item, calls=calls)


def _apply_notices(children: list[DraftChild], notices: list[DraftChild]) -> None:
    waiting = [child for child in children if child.background]
    for notice in notices:
        if not waiting:
            return
        child = _subject_of(notice, waiting)
        waiting = [other for other in waiting if other is not child]
        child.status, child.error = notice.status, notice.error
        child.seconds, child.session_file = notice.seconds, notice.session_file


def _subject_of(notice: DraftChild, waiting: list[DraftChild]) -> DraftChild:
    named = [child for child in waiting if child.run_id == notice.run_id]
    alike = [child for child in waiting if child.role == notice.role]
    return (named or alike or waiting)[0]


def _fill_from_update(call: DraftCall) -> None:
    """Give children that have no session file the messages of the call's last update."""
    all_have_files = bool(call.children) and all(child.draft for child in call.children)
    if all_have_files or not call.last_update:
        return
    place = call.last_update.into("details", "results")
    for index, result in enumerate(objects(place.load())):
        if index == len(call.children):
            # An update shows exit code 0 for a child that is still at work.
            still_at_work = {**result, "exitCode": None, "progressSummary": None}
            call.children.append(child_from(still_at_work, call))
        child = call.children[index]
        if child.draft is None:
            child.draft = _from_messages(result.get("messages"), place.into(index, "messages"))


def _from_messages(messages: object, place: Place) -> Draft | None:
    if not isinstance(messages, list):
        return None
    conversation = Conversation()
    for index, message in enumerate(messages):
        conversation.add(obj(message), place.into(index))
    return conversation.draft if conversation.draft.items else None


def _fill_from_summaries(call: DraftCall) -> None:
    """Give children that still have no messages the one-line summaries of their calls, and their answer."""
    for child in call.children:
        if child.draft is not None:
            continue
        child.draft = Draft()
        for index, line in enumerate(child.summaries, 1):
            child.draft.items.append(Turn(calls=[_summarised_call(f"summary-{index}", line)]))
        if child.answer:
            child.draft.items.append(Turn(text=child.answer, stop="finished"))


def _summarised_call(call_id: str, line: str) -> DraftCall:
    tool, _, rest = line.partition(" ")
    args = {"path": rest}
    if tool == "$":
        tool, args = "bash", {"command": rest}
    call = new_call(call_id, tool, args)
    call.done = call.summary = True
    return call

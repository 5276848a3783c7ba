"""Putting each pi subagent under the call that started it."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace

from parsers.draft import Draft, DraftCall, DraftChild, Item, Turn, without_copies
from parsers.files.body import Body, Place
from parsers.files.json_values import dig, obj, objects, text_of
from parsers.formats.pi.child_reports import asked_for, child_from
from parsers.formats.pi.messages import Conversation
from parsers.formats.sniff import Found
from parsers.formats.tools import kind_of
from parsers.model import Message

_MAX_NESTING = 8


class Family:
    """The child session files of one transcript. A path in a transcript is only compared with these, never opened."""

    def __init__(self, files: list[Found], read: Callable[[Found], tuple[Draft, list[DraftChild]]]) -> None:
        self.unclaimed = {_address(file.path.as_posix()): file for file in files}
        self._read = read

    def link(self, draft: Draft, notices: list[DraftChild], file_name: str, depth: int = 0) -> Draft:
        """A copy of the draft with its children in place. The parser's own state is left as it was."""
        items = [_copy_for_linking(item) for item in draft.items]
        issued = [(item, call) for item in items if isinstance(item, Turn) for call in item.calls]
        delegating = [call for _, call in issued if kind_of(call.tool, call.args) == "delegate"]
        _apply_notices([child for call in delegating for child in call.children if child.background], notices)
        if depth < _MAX_NESTING:
            for child in (child for call in delegating for child in call.children):
                if file := self.unclaimed.pop(_address(child.session_file), None):
                    child.draft = self._child(file, draft, depth)
            if file_name:
                self._adopt(issued, draft, file_name, depth)
        for call in delegating:
            _fill_from_stream(call)
        return replace(draft, items=items)

    def _child(self, file: Found, parent: Draft, depth: int) -> Draft:
        draft, notices = self._read(file)
        own = replace(draft, items=without_copies(draft.items, parent.items)) if file.parent else draft
        return self.link(own, notices, file.path.name, depth + 1)

    def _adopt(self, issued: list[tuple[Turn, DraftCall]], parent: Draft, file_name: str, depth: int) -> None:
        """Place the children that no result names, by when they started."""
        stem = file_name.removesuffix(".jsonl")
        hosts = sorted(
            ((turn.requested_at, turn) for turn, call in issued if turn.requested_at and _may_delegate(call)),
            key=lambda host: host[0],
        )
        for address, file in list(self.unclaimed.items()):
            ours = file.parent == file_name or (not file.parent and stem in file.path.parts)
            if not ours or address not in self.unclaimed:
                continue
            started = self._read(file)[0].started_at or 0
            earlier = [turn for _, turn in hosts[: bisect_right(hosts, started, key=lambda host: host[0])]]
            waiting = [
                call
                for turn in reversed(earlier)
                for call in turn.calls
                if _may_delegate(call)
                and (started <= (call.ended_at or started) or any(c.background for c in call.children))
            ]
            if waiting:
                del self.unclaimed[address]
                _place(self._child(file, parent, depth), waiting)


def _may_delegate(call: DraftCall) -> bool:
    return kind_of(call.tool, call.args) in ("delegate", "other")


def _place(draft: Draft, calls: list[DraftCall]) -> None:
    prompt = next((item.text for item in draft.items if isinstance(item, Message) and item.kind == "prompt"), "")

    def fit(call: DraftCall) -> tuple[bool, bool]:
        task = asked_for(call.args).task
        return bool(task) and task[:200] in prompt, kind_of(call.tool, call.args) == "delegate"

    call = max(calls, key=fit)
    child = next((child for child in call.children if child.draft is None), None)
    if child is None:
        child = asked_for(call.args)
        call.children.append(child)
    child.draft = draft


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
            call.output = Body.of(text_of(dig(call.last_update.load(), "content")))
    return replace(item, calls=calls)


def _apply_notices(waiting: list[DraftChild], notices: list[DraftChild]) -> None:
    for notice in notices:
        named = [child for child in waiting if child.run_id == notice.run_id]
        alike = [child for child in waiting if child.role == notice.role]
        for child in (named or alike or waiting)[:1]:
            waiting = [other for other in waiting if other is not child]
            child.status, child.error = notice.status, notice.error
            child.seconds, child.session_file = notice.seconds, notice.session_file


def _fill_from_stream(call: DraftCall) -> None:
    """Give children that have no session file the messages of the last update, or else their one-line summaries."""
    if call.last_update and not (call.children and all(child.draft for child in call.children)):
        place = call.last_update.into("details", "results")
        for index, result in enumerate(objects(place.load())):
            if index == len(call.children):
                # An update shows exit code 0 for a child that is still at work.
                live = child_from({**result, "exitCode": None, "progressSummary": None}, asked_for(call.args))
                call.children.append(live)
            child = call.children[index]
            child.draft = child.draft or _from_messages(result.get("messages"), place.into(index, "messages"))
    for child in call.children:
        child.draft = child.draft or _from_summaries(child)


def _from_messages(messages: object, place: Place) -> Draft | None:
    conversation = Conversation()
    for index, message in enumerate(messages if isinstance(messages, list) else []):
        conversation.add(obj(message), place.into(index))
    return conversation.draft if conversation.draft.items else None


def _from_summaries(child: DraftChild) -> Draft:
    items: list[Item] = []
    for index, line in enumerate(child.summaries, 1):
        tool, _, rest = line.partition(" ")
        tool, args = ("bash", {"command": rest}) if tool == "$" else (tool, {"path": rest})
        items.append(Turn(calls=[DraftCall(f"summary-{index}", tool, dict(args), done=True, summary=True)]))
    if child.answer:
        items.append(Turn(text=child.answer, stop="stop"))
    return Draft(items=items)

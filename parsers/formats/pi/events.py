"""The events in one of pi's JSON-lines files: its stream (`pi.txt`) or a session file."""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from parsers.draft import Draft, Item, Turn
from parsers.files.body import Place
from parsers.files.json_values import Json, TooDeep, dig, integer, is_utf8, millis, moment, obj, string
from parsers.files.opening import plain_path
from parsers.files.text import Harmless, decode, one_line
from parsers.formats.logs import NOT_UTF8, Log
from parsers.formats.pi.messages import Conversation
from parsers.model import Message

_MESSAGE_UPDATE = b'{"type":"message_update"'
_TOOL_UPDATE = re.compile(rb'\{"type":"tool_execution_update","toolCallId":"([ !#-\[\]-~]*)"')
_REPEATS = (b'{"type":"agent_end"', b'{"type":"turn_end"', b'{"type":"message_start"')
_WHOLE = (b"}\n", b"}\r\n")
_LARGE = 64 * 1024

STREAM_EVENTS = frozenset(
    {"agent_start", "agent_end", "agent_settled", "turn_start", "turn_end", "message_start", "message_update"}
    | {"message_end", "tool_execution_start", "tool_execution_update", "tool_execution_end", "entry_appended"}
    | {"auto_retry_start", "auto_retry_end", "compaction_start", "compaction_end", "queue_update"}
    | {"auto_compaction_start", "auto_compaction_end", "session_info_changed", "thinking_level_changed"}
    | {"summarization_retry_scheduled", "summarization_retry_attempt_start", "summarization_retry_finished"}
    | {"bash_execution_update"}
)
_QUIET_ENTRIES = {"model_change", "thinking_level_change", "context_edit", "custom", "session_info", "label"}
_RPC_REPLIES = {"response", "extension_ui_request"}
_WITHOUT_CONTENT = STREAM_EVENTS | _QUIET_ENTRIES | _RPC_REPLIES
_ANNOUNCED_ONLY_AS_ENTRIES = ("usage", "compaction", "custom_message")
_LINES_AT_EACH_END = 500
_LONGEST_LINE = 4_000

_OBJECT_START = re.compile(rb'\s*\{\s*"')
_EVENT_WITH_CONTENT = re.compile(rb'"type"\s*:\s*"(?:session|message_end|tool_execution_end|compaction_end)"')


class PiLog(Log):
    most_warnings = 50
    not_utf8_warning = Harmless

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.name = plain_path(path).name
        self.conversation = Conversation()
        self.recognised = False
        self.not_utf8 = False
        self._too_deep = ""
        self._stderr = _Stderr(self.conversation.draft.items)
        self._tree = _Tree()
        self._is_session_file = False
        self._running: set[str] = set()
        self._started_together = 0
        self._compaction_reason = ""
        self._handlers: dict[str, Callable[[Json, Place], None]] = {
            "session": self._header,
            "message": self._message,
            "message_end": self._message,
            "turn_start": self._turn_start,
            "tool_execution_start": self._tool_start,
            "tool_execution_update": self._tool_update,
            "tool_execution_end": self._tool_end,
            "auto_retry_start": self._retry,
            "auto_retry_end": self._retry,
            "compaction_start": self._compaction_start,
            "compaction_end": self._compaction,
            "auto_compaction_start": self._compaction_start,
            "auto_compaction_end": self._compaction,
            "compaction": self._compaction,
            "branch_summary": self._compaction,
            "custom_message": self._injected,
            "usage": self._usage,
            "entry_appended": self._entry_appended,
            "extension_error": self._extension_error,
        }

    def draft(self) -> Draft:
        self._stderr.flush()
        draft = self.conversation.draft
        return replace(draft, items=self._tree.marked(draft.items), cut=self.cut)

    def limit_exceeded(self) -> str:
        """The warning about a line that was too deep or too long to read, if there was one."""
        return self._too_deep or next(iter(self._oversized_warnings()), "")

    def _is_repeat(self, start: bytes) -> bool:
        return start.startswith(_REPEATS)

    def _skim(self, line: bytes) -> bool:
        if not line.endswith(_WHOLE):
            return False
        if line.startswith(_MESSAGE_UPDATE):  # These are most of an unfiltered stream, and repeat later lines.
            return True
        if update := _TOOL_UPDATE.match(line):
            self._tool_update({"toolCallId": update[1].decode()}, self._place(line))
            return True
        return len(line) > _LARGE and self._is_repeat(line)

    def _take(self, event: Json, line: bytes) -> None:
        if kind := string(event.get("type")):
            self._event(kind, event, line)
        elif dig(event, "message", "role"):
            self._warn("has a message, but no type of event, and was skipped")
        else:
            self._stray(line)

    def _event(self, kind: str, event: Json, line: bytes) -> None:
        items = self.conversation.draft.items
        items_before = len(items)
        if handler := self._handlers.get(kind):
            handler(event, self._place(line))
        elif kind not in _WITHOUT_CONTENT:
            self._warn(f"has an unknown event, {one_line(kind, 40)}", Harmless)
        if "parentId" in event:
            self._tree.add(event, range(items_before, len(items)))

    def _take_other(self, line: bytes, error: ValueError | None) -> None:
        is_text = is_utf8(line)
        if error and not is_text:
            self.not_utf8 = True
        if isinstance(error, TooDeep):
            self._too_deep = self._too_deep or f"{self.name} line {self.lines.number} is {error} and was skipped"
        if isinstance(error, TooDeep) or (error and _is_damaged_event(line)):
            super()._take_other(line, error)
            return
        if not is_text:
            self._warn(NOT_UTF8, Harmless)
        self._stray(line)

    def _stray(self, line: bytes) -> None:
        if self._is_session_file and ".jsonl" in self.name:  # Only pi writes to one, so this is damage.
            self._warn("is no entry of a session, and is shown as stderr", Harmless)
        if text := decode(line[:_LARGE]).rstrip():
            self._stderr.add(text)

    def _header(self, event: Json, place: Place) -> None:
        draft = self.conversation.draft
        self.recognised = True
        self._tree.start_session()
        if not draft.id:
            draft.id, draft.cwd = string(event.get("id")), string(event.get("cwd"))
            draft.started_at = moment(event.get("timestamp"))

    def _message(self, event: Json, place: Place) -> None:
        written_at = None
        if event["type"] == "message":  # A session file's entry, rather than the stream's event.
            written_at = moment(event.get("timestamp"))
            self._is_session_file = True
        if self.conversation.add(obj(event.get("message")), place.into("message"), written_at):
            self.recognised = True
        else:
            self._warn("has a message of no known role")

    def _turn_start(self, event: Json, place: Place) -> None:
        self.conversation.draft.awaiting_model = True
        self._running.clear()

    def _tool_start(self, event: Json, place: Place) -> None:
        call = self.conversation.call(event)
        if not event.get("parentToolCallId"):
            self._running.add(call.id)
            self._started_together = len(self._running)

    def _tool_update(self, event: Json, place: Place) -> None:
        if call := self.conversation.calls.get(string(event.get("toolCallId"))):
            call.last_update = place.into("partialResult")

    def _tool_end(self, event: Json, place: Place) -> None:
        call, turn = self.conversation.call(event), self.conversation.turn
        outcome: Json = {key: event[key] for key in ("isError", "durationMs") if key in event}
        self.conversation.finish(call, {**obj(event.get("result")), **outcome}, place.into("result"))
        self._running.discard(call.id)
        call.finished_last = not self._running and turn is not None and self._started_together == len(turn.calls)

    def _retry(self, event: Json, place: Place) -> None:
        attempt = integer(event.get("attempt"))
        if event["type"] == "auto_retry_start":
            wait = millis(event.get("delayMs")) or 0
            text = f"Retry {attempt} after {wait:g} s: {string(event.get('errorMessage'))}"
            self.conversation.say(Message("retry", text))
        elif event.get("success") is False:
            text = f"Gave up after retry {attempt}: {string(event.get('finalError'))}"
            self.conversation.say(Message("error", text))

    def _compaction_start(self, event: Json, place: Place) -> None:
        self._compaction_reason = string(event.get("reason"))

    def _compaction(self, event: Json, place: Place) -> None:
        summary = string(dig(event, "result", "summary") or event.get("summary"))
        at = moment(event.get("timestamp"))
        if error := string(event.get("errorMessage")):
            self.conversation.say(Message("error", error, at, "compaction"))
        else:
            self.conversation.say(Message("compaction", summary, at, self._compaction_reason))
        self.conversation.spend(obj(dig(event, "result", "usage") or event.get("usage")), summary, at)

    def _usage(self, event: Json, place: Place) -> None:
        self.conversation.spend(obj(event.get("usage")), string(event.get("id")), moment(event.get("timestamp")))

    def _entry_appended(self, event: Json, place: Place) -> None:
        entry = obj(event.get("entry"))
        if entry.get("type") in _ANNOUNCED_ONLY_AS_ENTRIES:
            self._handlers[entry["type"]](entry, place.into("entry"))

    def _extension_error(self, event: Json, place: Place) -> None:
        self._stderr.add(f"Extension error ({string(event.get('extensionPath'))}): {string(event.get('error'))}")

    def _injected(self, event: Json, place: Place) -> None:
        self.conversation.inject(event, moment(event.get("timestamp")))


def _is_damaged_event(line: bytes) -> bool:
    """Whether a line that is no JSON has lost something: it holds part of an event, or a hole left by a crash."""
    if _OBJECT_START.match(line) or _EVENT_WITH_CONTENT.search(line) or b"\0\0" in line:
        return True
    closes_more_than_it_opens = line.count(b"}") > line.count(b"{")
    return closes_more_than_it_opens and b'":' in line and not line[:1].isspace()


class _Stderr:
    """The agent's stderr goes into its stream. Each run of lines is one message, with only the ends of a long run."""

    def __init__(self, items: list[Item]) -> None:
        self._items = items
        self._index: int | None = None
        """Where the latest run's message is."""
        self._items_seen = 0
        self._first: list[str] = []
        self._last: deque[str] = deque(maxlen=_LINES_AT_EACH_END)
        self._count = 0

    def add(self, line: str) -> None:
        if self._index is None or any(map(_is_step, self._items[self._items_seen :])):
            self._start_run()
        self._items_seen = len(self._items)
        if len(line) > _LONGEST_LINE:
            line = line[:_LONGEST_LINE] + "…"
        self._count += 1
        if len(self._first) < _LINES_AT_EACH_END:
            self._first.append(line)
        else:
            self._last.append(line)

    def flush(self) -> None:
        """Bring the latest run's message up to date."""
        if self._index is None:
            return
        lines = list(self._first)
        if left_out := self._count - len(self._first) - len(self._last):
            lines.append(f"[{left_out:,} of {self._count:,} lines are left out here]")
        lines += self._last
        label = f"{self._count:,} lines" if self._count > 1 else ""
        self._items[self._index] = Message("stderr", "\n".join(lines), label=label)

    def _start_run(self) -> None:
        self.flush()
        self._index = len(self._items)
        self._items.append(Message("stderr", ""))
        self._first.clear()
        self._last.clear()
        self._count = 0


def _is_step(item: Item) -> bool:
    if not isinstance(item, Turn):
        return True
    return not item.is_bookkeeping and bool(item.calls or item.text or item.reasoning or item.failed)


class _Entry(NamedTuple):
    parent: int | None
    """Its parent's place among the entries."""
    items: range
    """The places of the conversation's items that it made."""


class _Tree:
    """A session file's entries. Going back to an earlier one leaves a branch behind."""

    def __init__(self) -> None:
        self._entries: list[_Entry] = []
        self._places: dict[str, int] = {}
        self._is_linked = False
        """An entry has named its parent since the last header, so one that names none is a fresh start."""
        self._has_forked = False

    def start_session(self) -> None:
        """Sessions that were joined into one file follow one another."""
        self._is_linked = False

    def add(self, entry: Json, items: range) -> None:
        parent = self._parent_of(entry)
        self._has_forked = self._has_forked or parent != self._latest()
        self._places[string(entry.get("id"))] = len(self._entries)
        self._entries.append(_Entry(parent, items))

    def marked(self, items: list[Item]) -> list[Item]:
        """The items, with those marked that do not lead to the last of them."""
        if not self._has_forked:
            return items
        active = self._active_branch()
        marked = list(items)
        for place, entry in enumerate(self._entries):
            if place not in active:
                for index in entry.items:
                    marked[index] = _abandoned(items[index])
        return marked

    def _latest(self) -> int | None:
        return len(self._entries) - 1 if self._entries else None

    def _parent_of(self, entry: Json) -> int | None:
        parent_id = entry["parentId"]
        if parent_id is None and self._is_linked:
            return None
        if string(parent_id) and parent_id in self._places:
            self._is_linked = True
            return self._places[parent_id]
        return self._latest()  # A parent whose line was lost shows no fork.

    def _active_branch(self) -> set[int]:
        active = set()
        place = max((place for place, entry in enumerate(self._entries) if entry.items), default=None)
        while place is not None:
            active.add(place)
            place = self._entries[place].parent
        return active


def _abandoned(item: Item) -> Item:
    if isinstance(item, Message):
        return item._replace(abandoned=True)
    return replace(item, abandoned=True)

"""One of pi's JSON-lines files, read incrementally: its event stream (`pi.txt`) or a session file."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from parsers.draft import Draft
from parsers.files.body import Place
from parsers.files.json_values import Json, TooDeep, dig, integer, is_utf8, millis, moment, obj, string
from parsers.files.opening import plain_path
from parsers.files.text import Harmless, decode, one_line
from parsers.formats.logs import NOT_UTF8, Log
from parsers.formats.pi.branches import Tree
from parsers.formats.pi.chatter import Chatter, is_damaged_event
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
        self._chatter = Chatter(self.conversation.draft.items)
        self._tree = Tree()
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
        self._chatter.flush()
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
        if isinstance(error, TooDeep) or (error and is_damaged_event(line)):
            super()._take_other(line, error)
            return
        if not is_text:
            self._warn(NOT_UTF8, Harmless)
        self._stray(line)

    def _stray(self, line: bytes) -> None:
        if self._is_session_file:  # Only pi writes to one, so this is damage.
            self._warn("is no entry of a session, and is shown as stderr", Harmless)
        if text := decode(line[:_LARGE]).rstrip():
            self._chatter.add(text)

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
        summary = string(dig(event, "result", "summary") or event.get("summary") or event.get("errorMessage"))
        at = moment(event.get("timestamp"))
        self.conversation.say(Message("compaction", summary, at, self._compaction_reason))
        self.conversation.spend(obj(dig(event, "result", "usage") or event.get("usage")), summary, at)

    def _usage(self, event: Json, place: Place) -> None:
        self.conversation.spend(obj(event.get("usage")), string(event.get("id")), moment(event.get("timestamp")))

    def _entry_appended(self, event: Json, place: Place) -> None:
        entry = obj(event.get("entry"))
        if entry.get("type") in _ANNOUNCED_ONLY_AS_ENTRIES:
            self._handlers[entry["type"]](entry, place.into("entry"))

    def _extension_error(self, event: Json, place: Place) -> None:
        self._chatter.add(f"Extension error ({string(event.get('extensionPath'))}): {string(event.get('error'))}")

    def _injected(self, event: Json, place: Place) -> None:
        self.conversation.inject(event, moment(event.get("timestamp")))

"""One of pi's JSON-lines files, read incrementally: its event stream (`pi.txt`) or a session file."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from parsers.draft import Draft
from parsers.files.body import Place
from parsers.files.json_values import Json, TooDeep, decode, dig, integer, is_utf8, millis, moment, obj, string
from parsers.files.lines import MAX_LINE, Lines, Progress
from parsers.files.opening import plain_path
from parsers.files.text import MB, Harmless, one_line
from parsers.formats.pi.branches import Tree
from parsers.formats.pi.chatter import Chatter, is_damaged_event
from parsers.formats.pi.messages import Conversation
from parsers.model import Message

MAX_WARNINGS = 50

_MESSAGE_UPDATE = b'{"type":"message_update"'
_TOOL_UPDATE = re.compile(rb'\{"type":"tool_execution_update","toolCallId":"([ !#-\[\]-~]*)"')
_REPEATS = (b'{"type":"agent_end"', b'{"type":"turn_end"', b'{"type":"message_start"')
_WHOLE = (b"}\n", b"}\r\n")
_LARGE = 64 * 1024
_NOT_UTF8 = "has bytes that are not UTF-8; they were replaced"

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


class PiLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._name = plain_path(path).name
        self.lines = Lines(path)
        self.conversation = Conversation()
        self.recognised = False
        self.not_utf8 = False
        self._warnings: list[str] = []
        self._problem_count = 0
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

    def read(self, progress: Progress | None = None, most_lines: int | None = None) -> Draft:
        """Take what was appended since the last read."""
        for line in islice(self.lines.read(progress), most_lines):
            if line.startswith(_MESSAGE_UPDATE) and line.endswith(_WHOLE):
                continue  # These are most of an unfiltered stream, and repeat what later lines say.
            if not self._skim(line):
                self._line(line)
        if self.lines.unended.rstrip().endswith(b"}") and self._line(self.lines.unended, ended=False):
            self.lines.take_unended()
        self._chatter.flush()
        draft = self.conversation.draft
        return replace(draft, items=self._tree.marked(draft.items), cut=bool(self.lines.unended.strip()))

    def warnings(self, running: bool, is_whole_elsewhere: bool = False) -> list[str]:
        name = self._name
        found = list(self._warnings)
        if self._problem_count > MAX_WARNINGS:
            found.append(f"{name} has {self._problem_count - MAX_WARNINGS} more lines with problems")
        found += self._oversized_warnings()
        if self.lines.unended.strip() and not running:
            cut = f"{name} line {self.lines.number} is cut short"
            found.append(Harmless(cut) if is_whole_elsewhere else cut)
        return found

    def limit_exceeded(self) -> str:
        """The warning about a line that was too deep or too long to read, if there was one."""
        return self._too_deep or next(iter(self._oversized_warnings()), "")

    def _oversized_warnings(self) -> list[str]:
        return [
            f"{self._name} line {number} is longer than the limit of {MAX_LINE // MB} MB and was skipped"
            for number, start in self.lines.oversized
            if not start.startswith(_REPEATS)
        ]

    def _skim(self, line: bytes) -> bool:
        """Deal with a line unparsed, where it only repeats what other lines say."""
        if not line.endswith(_WHOLE):
            return False
        if update := _TOOL_UPDATE.match(line):
            self._tool_update({"toolCallId": update[1].decode()}, self._place(line))
            return True
        return len(line) > _LARGE and line.startswith(_REPEATS)

    def _place(self, line: bytes) -> Place:
        return Place(self.path, self.lines.offset, len(line))

    def _warn(self, problem: str, kind: type[str] = str) -> None:
        self._problem_count += 1
        if len(self._warnings) < MAX_WARNINGS:
            self._warnings.append(kind(f"{self._name} line {self.lines.number} {problem}"))

    def _line(self, line: bytes, ended: bool = True) -> bool:
        """Take one line; False where it is no JSON."""
        if line.isspace():
            return True
        try:
            event, clean = decode(line)
        except ValueError as error:
            if ended:
                self._not_json(line, error)
            return False
        if not clean:
            self._warn(_NOT_UTF8, Harmless)
        if kind := string(obj(event).get("type")):
            self._event(kind, event, line)
        elif dig(event, "message", "role"):
            self._warn("has a message, but no type of event, and was skipped")
        else:
            self._stray(line)
        return True

    def _event(self, kind: str, event: Json, line: bytes) -> None:
        items = self.conversation.draft.items
        items_before = len(items)
        if handler := self._handlers.get(kind):
            handler(event, self._place(line))
        elif kind not in _WITHOUT_CONTENT:
            self._warn(f"has an unknown event, {one_line(kind, 40)}", Harmless)
        if "parentId" in event:
            self._tree.add(event, range(items_before, len(items)))

    def _not_json(self, line: bytes, error: ValueError) -> None:
        is_text = is_utf8(line)
        self.not_utf8 = self.not_utf8 or not is_text
        if isinstance(error, TooDeep):
            problem = f"is {error} and was skipped"
            self._warn(problem)
            self._too_deep = self._too_deep or f"{self._name} line {self.lines.number} {problem}"
        elif is_damaged_event(line):
            self._warn("is not valid JSON and was skipped")
        else:
            if not is_text:
                self._warn(_NOT_UTF8, Harmless)
            self._stray(line)

    def _stray(self, line: bytes) -> None:
        if self._is_session_file:  # Only pi writes to one, so this is damage.
            self._warn("is no entry of a session, and is shown as stderr", Harmless)
        if text := line[:_LARGE].decode("utf-8-sig", "replace").rstrip():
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

"""A message log, read by making ATIF steps of it."""

from datetime import UTC, datetime
from pathlib import Path

import orjson

from parsers.draft import Draft, calls_in
from parsers.files.json_values import (
    MAX_DOCUMENT,
    Json,
    dig,
    first_string,
    integer,
    moment,
    number,
    obj,
    objects,
    value_in,
)
from parsers.files.text import InputError, read_bytes
from parsers.formats.atif.reader import draft_of
from parsers.formats.base import Source
from parsers.formats.messages.clock import Clock, clock_turns, has_the_same_calls, take_ending
from parsers.formats.messages.parts import Part, Role, kind_of, parts_of

_LISTS = ("messages", "history", "conversation", "trajectory", "events", "transcript", "items", "contents")
_COUNTS = {
    "prompt_tokens": ("prompt_tokens", "input_tokens", "inputTokens", "promptTokenCount", "input"),
    "completion_tokens": ("completion_tokens", "output_tokens", "outputTokens", "candidatesTokenCount", "output"),
}
_COUNTED_APART = ("cache_read_input_tokens", "cache_creation_input_tokens", "cacheReadTokens", "cacheRead")
_STOPS = ("stop_reason", "stopReason", "finish_reason", "finishReason", "reason")
_LONGEST_SHOWN = 2000
_ROUTINE = ("submitted", "step_start")
_STAMPS = ("timestamp", "ts", "time", "at")
_FIRST_SECONDS = 1e9
_FIRST_MILLIS = 1e11
_LAST_MILLIS = 1e13


def read_messages(source: Source) -> Draft:
    draft, steps = _read(source)
    clock_turns(draft, steps.clock)
    return draft


def add_from_log(draft: Draft, source: Source) -> None:
    """Give a session from ATIF the times and the ending in the agent's own log, if that has the same calls."""
    try:
        log, steps = _read(source._replace(warnings=[]))
    except InputError:
        return
    if has_the_same_calls(draft, log):
        take_ending(draft, log)
        clock_turns(draft, steps.clock)


def _read(source: Source) -> tuple[Draft, "_Steps"]:
    path = source.file.path
    records, is_cut = _records(path)
    steps = _Steps()
    for record in records[: source.extent.most_records]:
        steps.take(record)
    is_a_fragment = len(records) == 1 and "action" in records[0]  # OpenHands saves a file for each event.
    if is_a_fragment or steps.has_lost_a_call or 2 * steps.unanswered > max(steps.call_count, 2):
        raise InputError(path, " holds tool calls or results in no shape that is known")
    draft = draft_of({"steps": steps.finished()}, path, source.warnings)
    if not (calls_in(draft.items) or source.extent.most_records):
        raise InputError(path, " holds no tool call in a shape that is known")
    draft.cut = is_cut
    return draft, steps


def _records(path: Path) -> tuple[list[Json], bool]:
    """Those in one JSON document, or one a line among whatever else was printed; and whether the last is cut short."""
    raw = read_bytes(path, MAX_DOCUMENT).removeprefix(b"\xef\xbb\xbf")
    whole = value_in(raw)
    if whole is not None:
        return objects(whole) or _listed(obj(whole)) or [obj(whole)], False
    values = [value_in(line) for line in raw.split(b"\n") if line.startswith(b"{")]
    records = _merged(objects(values))
    # Some frameworks print the whole conversation again as it grows.
    fullest = max(reversed(records), key=lambda record: len(_listed(record)), default={})
    return _listed(fullest) or records, bool(values) and values[-1] is None


def _merged(records: list[Json]) -> list[Json]:
    """Gemini CLI writes a message again, whole or in part, as it grows."""
    merged: dict[int | str, Json] = {}
    for index, record in enumerate(records):
        key = record.get("type") in ("gemini", "message_update") and first_string(record, ("id",))
        merged[key or index] = {**merged[key], **record, "type": "gemini"} if key in merged and key else record
    return list(merged.values())


def _listed(document: Json) -> list[Json]:
    """The longest list, unless another has each action with what it gave; then the document's own closing status."""
    holders = (document, obj(document.get("data")), obj(document.get("result")))
    lists = [objects(holder.get(name)) for holder in holders for name in _LISTS]
    steps = next((each for each in lists if each and "observation" in each[0]), [])
    status = dig(document, "info", "exit_status")
    return [*steps, {"exit_status": status}] if steps and status else steps or max(lists, key=len)


class _Steps:
    def __init__(self) -> None:
        self.steps: list[Json] = []
        self._open: Json = {}
        """The step that more text and calls would belong to."""
        self._message_id = ""
        self._fields: Json = {}
        """Those of the message that is being read."""
        self._unknown: Json | None = None
        """The latest record, where nothing in it was understood."""
        self._calls: dict[str, tuple[Json, Json]] = {}
        """By its id, the latest call and its step."""
        self._unanswered: dict[str, Json] = {}
        """By a call's id, its step."""
        self._issued_at: dict[str, float | None] = {}
        self._output_kind: str | None = None
        """That of the first record that was taken for a result by its place."""
        self._call_kinds: set[str] = set()
        """Those of the records that were a call and no more."""
        self.has_lost_a_call = False
        self.clock = Clock()

    @property
    def call_count(self) -> int:
        return len(self._calls)

    @property
    def unanswered(self) -> int:
        return len(self._unanswered)

    def take(self, record: Json) -> None:
        if record.get("parent_tool_use_id"):  # A subagent's.
            return
        self._fields = record
        self.clock.began_at = self.clock.began_at or _written_at(record)
        parts = [part for part in parts_of(record) if part.kind != "output" or self._answers(part)]
        if self._echoes(parts) and kind_of(record) not in self._call_kinds:
            del parts[0]
        elif parts and parts[0].kind == "call" and parts[0].fields is record:
            self._call_kinds.add(kind_of(record))
        self.has_lost_a_call |= not parts and kind_of(record) in self._call_kinds - {""}
        self._unknown = None if parts else record
        for part in parts:
            if part.kind in ("text", "thought", "call") and part.role == "agent":
                self.clock.last_words_at = _written_at(self._fields)
            self._add(part)

    def _add(self, part: Part) -> None:
        if part.kind == "opening":
            self._begin(part)
        elif part.kind in ("text", "thought"):
            self._say(part)
        elif part.kind == "call":
            self._call(part)
        elif part.kind == "arguments":
            call, _ = next(reversed(self._calls.values()), ({}, {}))
            call.setdefault("pieces", []).append(part.text)
        elif part.kind in ("result", "output"):
            self._result(part)
        elif part.kind == "lost":
            self.has_lost_a_call |= part.id not in self._calls
        else:
            self._end(part)

    def _echoes(self, parts: list[Part]) -> bool:
        """A result may repeat what the waiting call asked for."""
        if not self._unanswered or [part.kind for part in parts] != ["call", "result"]:
            return False
        call, _ = self._calls[next(reversed(self._unanswered))]
        asked = list(obj(call["arguments"]).values())
        return bool(asked) and all(value in asked for value in obj(parts[0].value).values())

    def _answers(self, part: Part) -> bool:
        """It has a waiting call's id, or is of the kind that first came after a call."""
        if self._unanswered and (self._output_kind is None or part.id in self._unanswered):
            self._output_kind = part.text
        return part.text == self._output_kind and bool(part.text or self._unanswered)

    def _begin(self, part: Part) -> None:
        self._fields = part.fields or {}
        is_the_same = bool(part.id) and part.id == self._message_id
        has_only_thought = self._open and not (self._open["message"] or self._open.get("tool_calls"))
        if not (is_the_same or self._fields.get("delta") is True or has_only_thought):
            self._open = {}
        self._message_id = part.id
        if part.role == "agent":
            _add_counts(self._step("agent"), self._fields)

    def _step(self, role: Role) -> Json:
        if self._open.get("source") != role:
            self._open = {"source": role, "message": "", "timestamp": _stamp(self._fields)}
            self.steps.append(self._open)
        return self._open

    def _say(self, part: Part) -> None:
        if not part.text:
            return
        if part.role == "user" and "<returncode>" in part.text[:200] and self.steps:  # It answers a command in a reply.
            self.steps[-1]["observation"] = {"results": [{"content": part.text}]}
            return
        step, field = self._step(part.role), "message" if part.kind == "text" else "reasoning_content"
        step.setdefault("pieces", {}).setdefault(field, []).append(part.text)
        step[field] = part.text

    def _call(self, part: Part) -> None:
        earlier, earlier_step = self._calls.get(part.id, ({}, {}))
        is_pending = part.id in self._unanswered or earlier_step is self._open
        if part.id and earlier.get("function_name") == part.text and is_pending:
            earlier["arguments"] = part.value or earlier["arguments"]
            return
        step = self._step("agent")
        call = {
            "tool_call_id": part.id or f"call-{len(self._calls) + 1}",
            "function_name": part.text,
            "arguments": part.value,
        }
        step.setdefault("tool_calls", []).append(call)
        self._calls[call["tool_call_id"]] = call, step
        self._unanswered[call["tool_call_id"]] = step
        self._issued_at[call["tool_call_id"]] = self.clock.last_words_at

    def _result(self, part: Part) -> None:
        """One that names no known call answers the first call of the last response that has no result."""
        call_id = part.id
        if call_id not in self._calls:
            latest = next(reversed(self._unanswered.values()), {})
            waiting = (call["tool_call_id"] for call in latest.get("tool_calls", ()))
            call_id = next(filter(self._unanswered.__contains__, waiting), "")
            self.has_lost_a_call |= not call_id
        if step := self._unanswered.pop(call_id, None):
            result = {"source_call_id": call_id, "content": part.value, "extra": part.fields}
            step.setdefault("observation", {"results": []})["results"].append(result)
            self._time(call_id, obj((part.fields or {}).get("time")))
        self._open = {}

    def _time(self, call_id: str, own: Json) -> None:
        """A record that has a call and its result has one stamp, which can't be both's."""
        start = _seconds(own.get("start")) or self._issued_at[call_id]
        end = _seconds(own.get("end")) or _written_at(self._fields)
        if start and end and (start < end or (start == end and own)):
            self.clock.spans[call_id] = start, end
        if own:
            self.clock.self_timed.add(call_id)

    def _end(self, part: Part) -> None:
        last = self.steps[-1] if self.steps else {}
        has_answered = last.get("source") == "agent" and not last.get("tool_calls")
        if part.kind == "error":
            self.steps.append({"source": "agent", "extra": {"stop_reason": "error", "error_message": part.text}})
        elif part.text and not has_answered:
            self.steps.append({"source": "agent", "message": part.text, "timestamp": _stamp(self._fields)})
            self.clock.last_words_at = _written_at(self._fields)
        elif last.get("source") == "agent" and "tokens" in (part.fields or {}):
            _add_counts(last, part.fields or {})
        self._open = {}

    def finished(self) -> list[Json]:
        """The steps, with the pieces of each text joined: a streamed message splits its words."""
        for step in self.steps:
            for field, pieces in step.pop("pieces", {}).items():
                step[field] = "".join(pieces)
        for call, _ in self._calls.values():
            if pieces := call.pop("pieces", None):
                call["arguments"] = "".join([first_string(call, ("arguments",)), *pieces])
        for step in self.steps[:-1]:  # An error that the run went on from need not be the model's.
            if error := dig(step, "extra", "error_message"):
                step.update(source="system", message=error, extra={})
        closing = {**obj(self._unknown), **obj(dig(self._unknown, "extra"))}
        closing = {name: value for name, value in closing.items() if name not in ("extra", "role")}
        if (
            closing and first_string(closing, ("exit_status", "type")).lower() not in _ROUTINE
        ):  # It may say how the run ended.
            self.steps.append({"source": "system", "message": orjson.dumps(closing).decode()[:_LONGEST_SHOWN]})
        return self.steps


def _add_counts(step: Json, fields: Json) -> None:
    holders = ("usage", "usage_metadata", "usageMetadata", "tokens", "metrics")
    usage = next(filter(None, map(obj, [*map(fields.get, holders), dig(fields, "extra", "response", "usage")])), {})
    if usage:
        counts = {name: next(filter(None, map(integer, map(usage.get, keys))), 0) for name, keys in _COUNTS.items()}
        apart = [*map(usage.get, _COUNTED_APART), dig(usage, "cache", "read")]
        counts["prompt_tokens"] += sum(filter(None, map(integer, apart)))
        step["metrics"] = {**counts, "cost_usd": number(fields.get("cost"))}
    details = obj(fields.get("response_metadata") or fields.get("incomplete_details"))
    if stop := first_string(fields, _STOPS) or first_string(details, _STOPS):
        step["extra"] = {"stop_reason": stop}
    step["model_name"] = first_string(fields, ("model", "model_name")) or step.get("model_name")


def _stamp(fields: Json) -> str | None:
    seconds = _written_at(fields) or _seconds(fields.get("created"))
    return datetime.fromtimestamp(seconds, UTC).isoformat() if seconds else None


def _written_at(fields: Json) -> float | None:
    """An API's `created` is left out, since it is when the response began."""
    given = (holder.get(name) for holder in (fields, obj(fields.get("extra"))) for name in _STAMPS)
    return next(filter(None, map(_seconds, given)), None)


def _seconds(given: object) -> float | None:
    """From ISO 8601, seconds or milliseconds."""
    seconds = moment(given) if isinstance(given, str) else number(given)
    if seconds is None or not _FIRST_SECONDS < seconds < _LAST_MILLIS:
        return None
    seconds = seconds / 1000 if seconds > _FIRST_MILLIS else seconds
    return seconds if seconds > _FIRST_SECONDS else None

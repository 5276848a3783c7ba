"""One conversation in Claude Code's entries. A response is written as an entry for each of its blocks."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from parsers.draft import Draft, DraftCall, DraftChild, Item, Outcome, Run, Turn, turns_in
from parsers.files.body import Body, Place
from parsers.files.json_values import Json, dig, integer, joined_strings, millis, moment, obj, objects, string, text_of
from parsers.formats import wordings
from parsers.formats.calls import is_same_call, new_call, record_output, stop_of
from parsers.model import ChildStatus, Duration, Message, Usage

_NO_MODEL = "<synthetic>"
_INTERRUPTION = "[Request interrupted by user"
_ENDED = ("completed", "failed", "killed", "stopped")
_CHILD_STATUSES: dict[str, ChildStatus] = {"completed": "ok", "failed": "failed"}
_SIDE_BY_SIDE_KINDS = ("look", "delegate")
_SIDE_BY_SIDE_TOOLS = ("WebFetch", "WebSearch")
_IN_TURN_KINDS = ("write", "edit")
_NEGLIGIBLE_DOUBT = 1.0


class Thread:
    def __init__(self) -> None:
        self.items: list[Item] = []
        self.started_at: float | None = None
        self._cwd = ""
        self._turn: Turn | None = None
        self._response_id = ""
        self._calls: dict[str, DraftCall] = {}
        self._issued_at: dict[DraftCall, float | None] = {}
        self._children: dict[DraftCall, DraftChild] = {}
        self._notices = _Notices()
        self._last_input_at: float | None = None
        self._is_models_move = False
        self._compaction_trigger = ""

    def take(self, entry: Json, place: Place) -> None:
        kind, at = entry.get("type"), moment(entry.get("timestamp"))
        self._cwd = self._cwd or string(entry.get("cwd"))
        if kind == "assistant":
            self._assistant(entry, at)
        elif kind == "user":
            self._user(entry, at, place)
        elif kind == "system":
            self._system(entry, at)
        elif entry.get("operation") == "enqueue":
            self._notices.add(text_of(entry.get("content")), queued_at=at)
        elif kind == "attachment" and dig(entry, "attachment", "type") == "queued_command":
            self._say(text_of(dig(entry, "attachment", "prompt")), at, is_injected=True)
        if self.items and self.started_at is None:
            self.started_at = at

    def draft(self) -> Draft:
        """The conversation so far. Its children are made anew, since linking changes them."""
        turns = turns_in(self.items)
        for turn in turns:
            _time_batch(turn, self._issued_at)
            for call in turn.calls:
                call.children = [replace(self._children[call])] if call in self._children else []
        self._notices.apply()
        return Draft(
            cwd=self._cwd, started_at=self.started_at, items=list(self.items), awaiting_model=self._awaits(turns)
        )

    def _awaits(self, turns: list[Turn]) -> bool:
        if turns and not all(call.done for call in turns[-1].calls):
            return False
        return self._is_models_move or _ends_mid_response(turns)

    def _assistant(self, entry: Json, at: float | None) -> None:
        message = obj(entry.get("message"))
        text = text_of(message.get("content"))
        self._is_models_move = False
        if entry.get("isApiErrorMessage") is True:
            self.items.append(Turn(stop="error", error=text, requested_at=self._last_input_at, answered_at=at))
            self._last_input_at = at
        elif message.get("model") == _NO_MODEL:
            self.items.append(Message("system", text, at))
        elif not self._only_repeats(objects(message.get("content"))):
            self._add_blocks(self._turn_of(message), message, at)

    def _only_repeats(self, blocks: list[Json]) -> bool:
        """Whether an entry is a copy of an earlier response's."""
        calls = [block for block in blocks if block.get("type") == "tool_use"]
        current = {call.id for call in self._turn.calls} if self._turn and calls else set()
        return bool(calls) and all(self._is_repeat(block) and block["id"] not in current for block in calls)

    def _is_repeat(self, block: Json) -> bool:
        earlier = self._calls.get(string(block.get("id")))
        return earlier is not None and is_same_call(earlier, block.get("input"))

    def _turn_of(self, message: Json) -> Turn:
        """A call can end while its response is still streaming, so a result doesn't close the response."""
        response_id = string(message.get("id"))
        if self._turn is None or response_id != self._response_id or self._has_read_results(self._turn, message):
            previous_end = self._turn.answered_at if self._turn else None
            requested_at = max(self._last_input_at or 0, previous_end or 0) or None
            self._turn = Turn(model=string(message.get("model")), requested_at=requested_at)
            self._response_id = response_id
            self.items.append(self._turn)
        return self._turn

    def _has_read_results(self, turn: Turn, message: Json) -> bool:
        """Some providers give every response the same id, or none. A new request has more input."""
        if self.items[-1] is turn and not any(call.done for call in turn.calls):
            return False
        return not self._response_id or 0 < turn.usage.input < _usage(message).input

    def _add_blocks(self, turn: Turn, message: Json, at: float | None) -> None:
        blocks = objects(message.get("content"))
        turn.text = joined_strings("\n\n", [turn.text, text_of(message.get("content"))])
        turn.reasoning = joined_strings("\n\n", [turn.reasoning, *(block.get("thinking") for block in blocks)])
        turn.answered_at = at
        if (usage := _usage(message)) != Usage():  # Each entry repeats the response's usage so far.
            turn.usage = usage
            turn.cached_tokens = integer(dig(message, "usage", "cache_read_input_tokens"))
        if message.get("stop_reason"):
            turn.stop = stop_of(message["stop_reason"])
            turn.stop_word = string(message["stop_reason"])
        for block in blocks:
            if block.get("type") == "tool_use":
                self._add_call(turn, block, at)

    def _add_call(self, turn: Turn, block: Json, at: float | None) -> None:
        call_id = string(block.get("id")) or f"unnamed-{len(self._issued_at) + 1}"
        if self._calls.get(call_id) in turn.calls or self._is_repeat(block):
            return
        call = self._calls[call_id] = new_call(call_id, string(block.get("name")) or "?", block.get("input"))
        self._issued_at[call] = at
        turn.calls.append(call)
        if call.intent.kind == "delegate":
            self._children[call] = call.child_asked_for()

    def _user(self, entry: Json, at: float | None, place: Place) -> None:
        content = dig(entry, "message", "content")
        self._last_input_at = max(self._last_input_at or 0, at or 0) or None
        self._is_models_move = True
        if isinstance(content, list):
            for index, block in enumerate(content):
                if obj(block).get("type") == "tool_result":
                    self._result(block, entry, at, place.into("message", "content", index, "content"))
        text = text_of(content)
        if entry.get("isCompactSummary") is True:
            self.items.append(Message("compaction", text, at, self._compaction_trigger))
        elif text.startswith(_INTERRUPTION):
            self.items.append(Turn(stop="aborted", error=text, answered_at=at))
            self._is_models_move = False
        else:
            self._say(text, at, is_injected=entry.get("isMeta") is True)

    def _say(self, text: str, at: float | None, is_injected: bool) -> None:
        if wordings.NOTICE.search(text):
            self._notices.add(text)
            self.items.append(Message("injected", text, at, "task-notification"))
        elif text.strip():
            self.items.append(Message("injected" if is_injected else "prompt", text, at))

    def _result(self, block: Json, entry: Json, at: float | None, place: Place) -> None:
        call = self._calls.get(string(block.get("tool_use_id")))
        if call is None or call.done:
            return
        call.done, call.ended_at = True, at
        call.is_error = block.get("is_error") is True
        record_output(call, Body.of(text_of(block.get("content")), place))
        if block.get("is_error") is False and call.intent.kind == "shell":  # Any such words are the command's own.
            call.is_error, call.printed_exit_code, call.timed_out_after = False, None, None
        details = obj(entry.get("toolUseResult"))
        if string(details.get("agentId")) and call not in self._children and not call.intent.manages:
            self._children[call] = call.child_asked_for()
        _record_details(call, details, self._children.get(call))
        self._notices.expect(call, details)

    def _system(self, entry: Json, at: float | None) -> None:
        subtype = string(entry.get("subtype"))
        if subtype == "compact_boundary":
            self._compaction_trigger = string(dig(entry, "compactMetadata", "trigger"))
        elif subtype == "api_error":
            self.items.append(Message("retry", _retry_in_words(entry), at))
        elif text := string(entry.get("content")):
            self.items.append(Message("system", text, at, subtype))


def _ends_mid_response(turns: list[Turn]) -> bool:
    """Some versions record no stop reasons, so a missing one counts only where every earlier response has one."""
    if not turns or turns[-1].calls or turns[-1].failed:
        return False
    *earlier, last = turns
    if last.stop != "unrecorded":
        return last.stop == "tool-use"
    return not last.text or (len(earlier) > 0 and all(turn.stop != "unrecorded" for turn in earlier))


def _retry_in_words(entry: Json) -> str:
    error = obj(entry.get("error"))
    reasons = [dig(error, "error", "error", "message"), dig(error, "error", "message"), dig(error, "cause", "code")]
    reason = next(filter(string, [*reasons, error.get("message")]), "an API error")
    if status := integer(error.get("status")):
        reason = f"{status} {reason}"
    wait = millis(entry.get("retryInMs")) or 0
    return f"Retry {integer(entry.get('retryAttempt')) or 1} after {wait:.1f} s: {reason}"


def _usage(message: Json) -> Usage:
    usage = obj(message.get("usage"))
    read = 0
    for key in ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"):
        read += integer(usage.get(key)) or 0
    return Usage(read, integer(usage.get("output_tokens")) or 0)


def _record_details(call: DraftCall, details: Json, child: DraftChild | None) -> None:
    call.truncated = call.truncated or details.get("truncated") is True or "persistedOutputPath" in details
    # A poll's details have the exit code of the command that it asks after, which is not its own.
    if "stdout" in details and "shellId" not in details:
        call.exit_code = integer(details.get("exitCode"))
    if child:
        _record_child(child, call, details)


def _record_child(child: DraftChild, call: DraftCall, details: Json) -> None:
    child.run_id = string(details.get("agentId"))
    child.background = details.get("isAsync") is True or details.get("status") == "async_launched"
    if call.is_error:
        child.status, child.error = "failed", call.output.start
    elif not child.background:
        child.status, child.seconds = "ok", millis(details.get("totalDurationMs"))


class _Notice(NamedTuple):
    status: str
    exit_code: int | None
    queued_at: float | None
    """It is queued as the task ends. It is delivered only when the model is next asked, which may be much later."""


class _Notices:
    """What Claude Code tells the model when a command or a subagent ends in the background."""

    def __init__(self) -> None:
        self._starters: dict[DraftCall, str] = {}
        self._by_task: dict[str, _Notice] = {}

    def expect(self, call: DraftCall, details: Json) -> None:
        """Remember the task that a call's result says it left running, if any."""
        task = string(details.get("backgroundTaskId"))
        if details.get("isAsync") is True or details.get("status") == "async_launched":
            task = string(details.get("agentId"))
        if task:
            self._starters[call] = task

    def add(self, text: str, queued_at: float | None = None) -> None:
        if not wordings.NOTICE.search(text):
            return
        task, status = wordings.NOTICE_TASK.search(text), wordings.NOTICE_STATUS.search(text)
        code = wordings.NOTICE_EXIT_CODE.search(text)
        if task and status and status[1] in _ENDED:
            self._by_task.setdefault(task[1], _Notice(status[1], int(code[1]) if code else None, queued_at))

    def apply(self) -> None:
        for call, task in self._starters.items():
            notice = self._by_task.get(task)
            if notice and call.children:
                call.children[0].status = _CHILD_STATUSES.get(notice.status, "unknown")
            elif notice:
                _settle_command(call, notice)


def _settle_command(call: DraftCall, notice: _Notice) -> None:
    call.outcome = Outcome(call.output, notice.exit_code, background=True)
    started_at = call.run.started_at if call.run else None
    if started_at and notice.queued_at and notice.queued_at >= started_at:
        duration = Duration(notice.queued_at - started_at, "measured", "session file; the notice of its end")
        call.run = Run(duration, started_at, notice.queued_at)


def _time_batch(turn: Turn, issued_at: Mapping[DraftCall, float | None]) -> None:
    """Give each finished call its run. Calls that only read go side by side, and the others in turn.

    Results are stamped as they arrive, in any order.
    """
    if turn.answered_at is None:
        return
    earlier_ended_at = 0.0
    """When all the calls before this one had ended."""
    group_free_at = 0.0
    """The same for those before its run of calls that go side by side."""
    previous: DraftCall | None = None
    for call in turn.calls:
        call.run = None
        issued, ended = issued_at[call], call.ended_at
        if not (issued and ended and ended >= issued):
            continue
        if not _ran_beside(call, previous, ended < earlier_ended_at):
            group_free_at = earlier_ended_at
        earliest = issued
        if _keeps_its_turn(call, previous):
            earliest = max(issued, group_free_at)
        # Some versions start a call as soon as its block has streamed, and others wait for the whole response.
        latest = max(moment for moment in (issued, turn.answered_at, group_free_at) if moment <= ended)
        call.run = _run(min(earliest, latest), latest, ended)
        earlier_ended_at, previous = max(earlier_ended_at, ended), call


def _ran_beside(call: DraftCall, previous: DraftCall | None, overtook: bool) -> bool:
    return previous is not None and (overtook or (_only_reads(call) and _only_reads(previous)))


def _keeps_its_turn(call: DraftCall, previous: DraftCall | None) -> bool:
    """Whether its place in the batch is sure. A shell command runs beside others only if it is judged read-only."""
    if previous is None or call.intent.kind in _IN_TURN_KINDS or previous.intent.kind in _IN_TURN_KINDS:
        return True
    return _only_reads(call) and _only_reads(previous)


def _only_reads(call: DraftCall) -> bool:
    return call.intent.kind in _SIDE_BY_SIDE_KINDS or call.tool in _SIDE_BY_SIDE_TOOLS


def _run(earliest_start: float, latest_start: float, ended_at: float) -> Run:
    seconds = ended_at - latest_start
    if latest_start - earliest_start < _NEGLIGIBLE_DOUBT:
        return Run(Duration(seconds, "measured", "session file"), latest_start, ended_at)
    return Run(Duration(seconds, "estimated", "session file; its share of a batch"), latest_start, ended_at)

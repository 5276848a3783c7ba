"""pi's messages, which its stream, its session files and its subagent updates share, and its reports of subagents.

An assistant message's `timestamp` is the start of its request, and its session entry's the end of the response. A
result's is the end of the call, or of its whole parallel batch.
"""

from parsers.draft import Draft, DraftCall, DraftChild, Turn
from parsers.files.body import Body, Place
from parsers.files.json_values import (
    Json,
    dig,
    first_string,
    integer,
    joined_strings,
    millis,
    moment,
    number,
    obj,
    objects,
    string,
    text_of,
)
from parsers.formats import wordings
from parsers.formats.calls import new_call, record_output, stop_of
from parsers.formats.recorded_times import read_time
from parsers.model import ChildStatus, Message, Usage

_STATUSES: dict[str, ChildStatus] = {
    **dict.fromkeys(("completed", "complete", "steered"), "ok"),
    **dict.fromkeys(("failed", "error", "aborted", "stopped", "timeout", "killed"), "failed"),
}
_ABORTED = "This operation was aborted"
"""Some providers' clients give this as an error when pi itself stops a request."""


class Conversation:
    """Collects messages into a draft, pairing each result with its call."""

    def __init__(self) -> None:
        self.draft = Draft()
        self.calls: dict[str, DraftCall] = {}
        """The latest call with each id."""
        self.turn: Turn | None = None
        self.notices: list[DraftChild] = []
        """Background children that have reported their end."""

    def add(self, message: Json, place: Place, written_at: float | None = None) -> bool:
        """Take one message; False where its role is unknown. `written_at` is its session entry's time."""
        role, at = message.get("role"), moment(message.get("timestamp"))
        stamp = at or written_at
        if role == "assistant":
            self._response(message, at, written_at)
        elif role == "toolResult":
            self._result(message, place, stamp)
        elif role == "user":
            self.say(Message("prompt", text_of(message.get("content")), stamp))
        elif role in ("custom", "hookMessage"):
            self.inject(message, stamp)
        elif role == "system":
            sections = joined_strings("\n\n", obj(message.get("sections")).values())
            self.say(Message("system", text_of(message.get("content")) or sections, at))
        elif role in ("bashExecution", "branchSummary", "compactionSummary"):
            text = joined_strings("\n", map(message.get, ("command", "output", "summary")))
            self.say(Message("injected", text, stamp, role))
        else:
            return False
        return True

    def say(self, message: Message) -> None:
        self.draft.items.append(message)

    def spend(self, usage: Json, spent_on: str, at: float | None) -> None:
        """Count a request that is no step. `spent_on` pairs it with its copy in the stream or the session file."""
        if usage:
            self.draft.items.append(Turn(text=spent_on, usage=_usage(usage), answered_at=at, is_bookkeeping=True))

    def inject(self, message: Json, at: float | None) -> None:
        label, text = string(message.get("customType")), text_of(message.get("content"))
        self.say(Message("injected", text, at, label))
        if label == "subagent-notify":
            self.notices += _finished_in_background(text, obj(message.get("details")))

    def call(self, event: Json) -> DraftCall:
        """The call that an event is about. Where the line that issued it was lost, it is made from the event."""
        call_id = string(event.get("toolCallId"))
        if not call_id and self.turn:
            call_id = next((call.id for call in self.turn.calls if call.ended_at is None), "")
        if call_id not in self.calls:
            call = new_call(call_id, string(event.get("toolName")) or "?", event.get("args"))
            self.calls[call_id] = call
            self._home_of(event).items.append(Turn(calls=[call]))
        return self.calls[call_id]

    def _home_of(self, event: Json) -> Draft:
        """Where a call belongs: in pi 1.10, one call can make others."""
        if self.turn is None:
            return self.draft
        parent_id = string(event.get("parentToolCallId"))
        parent = next((call for call in self.turn.calls if call.id == parent_id), None)
        if parent is None:
            return self.draft
        if parent.intent.kind == "delegate":
            return Draft()  # A workflow's launches: its result lists the same children.
        return _nested_in(parent)

    def finish(self, call: DraftCall, result: Json, place: Place) -> None:
        details = obj(result.get("details"))
        call.done = True
        record_output(call, Body.of(text_of(result.get("content")), place.into("content")))
        call.is_error = call.is_error or result.get("isError") is True
        call.truncated = dig(details, "truncation", "truncated") is True
        read_time(call, result, depth=1 if call.intent.runs_code and not call.intent.handle else 0)
        for code in (dig(result, "structuredContent", "exit_code"), details.get("exitCode")):
            if integer(code) is not None:
                call.exit_code = integer(code)
        if call.intent.kind == "delegate":
            call.children = _reported_children(call, details)

    def _result(self, message: Json, place: Place, at: float | None) -> None:
        call = self.call(message)
        self.finish(call, message, place)
        call.ended_at = at
        if not call.children and call.intent.kind != "delegate":  # A stream's events have told them, with results.
            for index, record in enumerate(objects(dig(message, "nestedCalls", "calls")), 1):
                _nested_in(call).items.append(Turn(calls=[_recorded_call(record, f"{call.id}/{index}")]))
        if "usage" in message and call.intent.kind != "delegate":  # A subagent's usage is counted as its own.
            self.spend(obj(message["usage"]), call.id, at)

    def _response(self, message: Json, at: float | None, written_at: float | None) -> None:
        blocks = objects(message.get("content"))
        self.turn = turn = Turn(
            text=text_of(message.get("content")),
            reasoning=joined_strings("\n", [block.get("thinking") for block in blocks]),
            usage=_usage(obj(message.get("usage"))),
            cached_tokens=integer(dig(message, "usage", "cacheRead")),
            model=first_string(message, ("responseModel", "model")),
            stop="aborted" if message.get("errorMessage") == _ABORTED else stop_of(message.get("stopReason")),
            stop_word=string(message.get("stopReason")),
            error=string(message.get("errorMessage")),
            requested_at=at,
            answered_at=written_at or _response_end(message, at),
        )
        for block in blocks:
            if block.get("type") == "toolCall":
                call_id = string(block.get("id")) or f"unnamed-{len(self.calls) + 1}"
                call = new_call(call_id, string(block.get("name")) or "?", block.get("arguments"))
                self.calls[call_id] = call
                turn.calls.append(call)
        self.draft.items.append(turn)
        self.draft.awaiting_model = False


def _nested_in(parent: DraftCall) -> Draft:
    if not parent.children:
        parent.children = [DraftChild(role="nested calls", draft=Draft())]
    return parent.children[0].draft or Draft()


def _recorded_call(record: Json, unnamed: str) -> DraftCall:
    """A nested call as its parent's result records it: with no output, and with no arguments if they were large."""
    arguments = record.get(
        "arguments", {"left out": f"{integer(record.get('argumentsBytes')) or 0} bytes of arguments"}
    )
    call = new_call(string(record.get("id")) or unnamed, string(record.get("name")) or "?", arguments)
    call.done = record.get("status") != "unfinished"
    call.own_seconds = millis(record.get("durationMs"))
    if record.get("status") == "error":
        record_output(call, Body.of(string(record.get("error"))))
        call.is_error = True
    else:
        call.output = Body.of("[pi records no output of a nested call]")
    return call


def _response_end(message: Json, requested_at: float | None) -> float | None:
    length = millis(message.get("durationMs"))
    if requested_at is None or length is None:
        return None
    return requested_at + length


def _usage(usage: Json) -> Usage:
    read = 0
    for key in ("input", "cacheRead", "cacheWrite"):
        read += integer(usage.get(key)) or 0
    return Usage(read, integer(usage.get("output")) or 0, number(dig(usage, "cost", "total")) or 0.0)


def _reported_children(call: DraftCall, details: Json) -> list[DraftChild]:
    """The children in a delegating call's result. Each subagent extension has its own shape of `details`."""
    if objects(details.get("results")):
        return _listed_children(call, details)
    if details.get("asyncId") or details.get("status") == "background":
        child = call.child_asked_for()
        child.background, child.run_id = True, string(details.get("asyncId"))
        return [child]
    if details.get("sessionFile") or details.get("agentId"):
        return [_single_child(call, details)]
    # pi-subagents 0.88 drops the details of a failed child. Other errors are calls that started none.
    if call.is_error and wordings.CHILD_FAILED.search(call.output.edges):
        return [_failed_child(call)]
    return []


def child_from(result: Json, call: DraftCall) -> DraftChild:
    """The child that one entry of a call's `results` describes."""
    code, task = integer(result.get("exitCode")), string(result.get("task"))
    return DraftChild(
        role=string(result.get("agent")) or call.intent.role,
        task=call.intent.task if task in ("", "[prompt redacted]") else task,
        status=_status_by_exit_code(code),
        exit_code=code,
        error=string(result.get("error")),
        seconds=millis(dig(result, "progressSummary", "durationMs")),
        run_id=string(result.get("runId")),
        session_file=string(result.get("sessionFile")),
        summaries=tuple(first_string(line, ("expandedText", "text")) for line in objects(result.get("toolCalls"))),
        answer=string(result.get("finalOutput")),
        usage=_child_usage(obj(result.get("usage"))),
    )


def _finished_in_background(text: str, details: Json) -> list[DraftChild]:
    """The children that a `subagent-notify` message says have ended."""
    children = []
    for run in objects(details.get("runs")) or _runs_in_words(text):
        child = DraftChild(
            role=string(run.get("agent")),
            status=_status_in(run),
            seconds=millis(run.get("durationMs")),
            background=True,
            run_id=string(run.get("runId")),
            session_file=string(run.get("sessionValue")),
        )
        if child.status == "failed":
            after_heading = text.partition("\n\n")[2]
            child.error = after_heading.partition("\n\n")[0]
        children.append(child)
    return children


def _runs_in_words(text: str) -> list[Json]:
    notice = wordings.BACKGROUND_TASK.search(text[:400])
    if not notice:
        return []
    run = {"status": notice[1], "agent": notice[2]}
    if file := wordings.CHILD_SESSION_FILE.search(text):
        run["sessionValue"] = file[1]
    return [run]


def _listed_children(call: DraftCall, details: Json) -> list[DraftChild]:
    trace = objects(dig(details, "workflow", "trace"))
    traced_seconds = {string(entry.get("runId")): millis(entry.get("durationMs")) for entry in trace}
    children = [child_from(result, call) for result in objects(details.get("results"))]
    for child in children:
        child.seconds = child.seconds or traced_seconds.get(child.run_id)
    return children


def _single_child(call: DraftCall, details: Json) -> DraftChild:
    child = call.child_asked_for()
    child.status = _status_in(details)
    child.session_file = string(details.get("sessionFile"))
    child.seconds = millis(details.get("durationMs"))
    child.usage = _child_usage(obj(details.get("tokenUsage")))
    if child.status == "failed":
        child.error = string(details.get("error")) or call.output.start.partition("\n")[0]
    return child


def _failed_child(call: DraftCall) -> DraftChild:
    first_paragraph = call.output.start.partition("\n\n")[0]
    child = call.child_asked_for()
    child.status = "failed"
    child.error = "\n".join(line for line in first_paragraph.splitlines() if not line.startswith("Run fan-out"))
    return child


def _status_in(report: Json) -> ChildStatus:
    return _STATUSES.get(string(report.get("status")), "unknown")


def _status_by_exit_code(code: int | None) -> ChildStatus:
    if code is None:
        return "unknown"
    return "failed" if code else "ok"


def _child_usage(usage: Json) -> Usage:
    return Usage(integer(usage.get("input")) or 0, integer(usage.get("output")) or 0, number(usage.get("cost")) or 0.0)

"""One Codex thread, from the lines of its rollout. A response is a run of items, and a token count follows it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from parsers.draft import Draft, DraftCall, Item, Run, Turn, calls_in
from parsers.files.body import Body, Place
from parsers.files.json_values import Json, dig, integer, joined_strings, moment, number, obj, string, text_of, value_in
from parsers.formats.calls import is_same_call, new_call, record_output
from parsers.formats.logs import Log
from parsers.model import Duration, Message, Usage

_WRITTEN_TOGETHER = 0.05
_SLACK = 0.5
_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call", "tool_search_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output", "local_shell_call_output", "tool_search_output")

_CONTEXT_OPENINGS = (
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<recommended_plugins>",
)
_LOCAL_SHELL_ARGUMENTS = {"command": "command", "timeout_ms": "timeout_ms", "working_directory": "workdir"}
"""Each with the name that Codex's other shells give it."""
_INJECTED_OPENINGS = ("<subagent_notification>", "<turn_aborted>", "<skill>", "<user_shell_command>")


class Rollout(Log):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.items: list[Item] = []
        self.agent_path = ""
        self.is_fork = False
        """It begins with a copy of another thread, and nothing marks where that ends."""
        self._header: Draft | None = None
        self._own_from_ordinal: int | None = None
        self._model = ""
        self._turn: Turn | None = None
        self._is_streaming = False
        """The next item from the model belongs to the latest response."""
        self._is_models_move = False
        self._last_input_at: float | None = None
        self._calls: dict[str, DraftCall] = {}
        self._unanswered: dict[str, tuple[DraftCall, Turn]] = {}
        self._tokens = _TokenCounts(self.items)

    def _take(self, event: Json, line: bytes) -> None:
        kind, payload, at = event.get("type"), obj(event.get("payload")), moment(event.get("timestamp"))
        if kind == "session_meta":
            self._meta(payload, at)
        elif "payload" not in event:
            self._bare(event, at, self._place(line))
        elif self._is_inherited(event):
            return
        elif kind == "response_item":
            self._item(payload, at, self._place(line).into("payload"))
        elif kind == "event_msg":
            self._event(payload, at)
        elif kind == "turn_context":
            self._model = string(payload.get("model")) or self._model
        elif kind == "compacted":
            self._compacted(string(payload.get("message")), at)

    def _bare(self, event: Json, at: float | None, place: Place) -> None:
        """The earliest rollouts have a header and items with nothing around them."""
        if "type" in event:
            self._item(event, at, place)
        elif "id" in event:
            self._meta(event, at)

    def draft(self) -> Draft:
        """The thread so far. Its calls have no children, which are linked anew on each reading."""
        for call in calls_in(self.items):
            call.children = []
        header = self._header or Draft()
        return replace(header, items=list(self.items), awaiting_model=self._awaits_model(), cut=self.cut)

    def _awaits_model(self) -> bool:
        turn = self._turn
        if turn is None:
            return self._is_models_move
        if not all(call.done for call in turn.calls):
            return False
        if self._is_models_move:
            return True
        if turn.stop != "unrecorded":
            return turn.stop == "tool-use"
        return not turn.text or (self._is_streaming and self._tokens.follow_responses)

    def _meta(self, meta: Json, at: float | None) -> None:
        if self._header:
            self.is_fork = self._own_from_ordinal is None
            return
        self._header = Draft(string(meta.get("id")), string(meta.get("cwd")), at)
        self.agent_path = string(dig(meta, "source", "subagent", "thread_spawn", "agent_path"))
        self._own_from_ordinal = integer(meta.get("subagent_history_start_ordinal"))

    def _is_inherited(self, event: Json) -> bool:
        ordinal = integer(event.get("ordinal"))
        return self._own_from_ordinal is not None and ordinal is not None and ordinal < self._own_from_ordinal

    def _item(self, item: Json, at: float | None, place: Place) -> None:
        kind = item.get("type")
        if kind in _CALLS:
            self._call(item, at)
        elif kind in _OUTPUTS:
            self._output(item, at, place)
        elif kind == "reasoning":
            turn = self._response(at)
            turn.reasoning = joined_strings("\n\n", [turn.reasoning, _reasoning_in(item)])
        elif kind == "message" and item.get("role") == "assistant":
            self._remark(item, at)
        elif kind in ("message", "agent_message"):
            message = _message_to_model(item, at)
            self.items.append(message)
            self._input(at, needs_response=message.kind == "prompt")

    def _response(self, at: float | None) -> Turn:
        """The response that an item with this stamp is part of."""
        if self._turn is None or not self._is_streaming:
            previous_end = self._turn.answered_at if self._turn else None
            requested_at = max(self._last_input_at or 0, previous_end or 0) or None
            self._turn = Turn(model=self._model, requested_at=requested_at)
            self._tokens.expect(self._turn)
            self.items.append(self._turn)
        self._turn.answered_at = at
        self._is_streaming, self._is_models_move = True, False
        return self._turn

    def _remark(self, item: Json, at: float | None) -> None:
        turn = self._response(at)
        turn.text = joined_strings("\n\n", [turn.text, text_of(item.get("content"))])
        self._tokens.note_output(is_call=False)
        if item.get("phase") == "commentary":
            turn.stop = "tool-use"
        elif item.get("phase") == "final_answer":
            turn.stop = "finished"

    def _call(self, item: Json, at: float | None) -> None:
        earlier = self._calls.get(string(item.get("call_id")))
        if earlier and is_same_call(earlier, item.get("arguments", item.get("input"))):
            return
        turn = self._response(at)
        call = _call_in(item, self._tokens.id_for_a_search())
        self._tokens.note_output(is_call=True)
        turn.calls.append(call)
        if not call.done:
            self._calls[call.id] = call
            self._unanswered[call.id] = call, turn
            return
        # The provider ran it, as part of the response. What follows is a step of its own, and may be the answer.
        call.ended_at, call.run = at, Run(Duration(), at, at)
        self._is_streaming = False

    def _output(self, item: Json, at: float | None, place: Place) -> None:
        call_id = string(item.get("call_id"))
        if call_id in self._unanswered:
            call, turn = self._unanswered.pop(call_id)
        elif call_id in self._calls:  # It was logged twice.
            return
        else:  # The line that issued it was lost.
            call = new_call(call_id or "unnamed", string(item.get("name")) or "?", {})
            turn = Turn(calls=[call])
            self.items.append(turn)
        _finish(call, item.get("output"), place.into("output"))
        call.ended_at = at
        self._correct_late_stamp(turn, call)
        self._input(at, needs_response=True)

    def _correct_late_stamp(self, turn: Turn, call: DraftCall) -> None:
        """Older versions write a response only once its calls have run, along with their outputs."""
        if not (turn.answered_at and call.ended_at) or call.ended_at - turn.answered_at > _WRITTEN_TOGETHER:
            return
        counted_at = self._tokens.give_early_count(turn)
        if (call.own_seconds or 0) > _SLACK:
            turn.answered_at = max(call.ended_at - (call.own_seconds or 0), turn.requested_at or 0)
        elif counted_at:
            turn.answered_at = counted_at

    def _input(self, at: float | None, needs_response: bool) -> None:
        self._last_input_at = at
        self._is_streaming = False
        self._is_models_move = self._is_models_move or needs_response

    def _compacted(self, summary: str, at: float | None) -> None:
        self.items.append(Message("compaction", summary, at))
        self._tokens.forget_early_count()
        turn = self._turn
        if turn and turn.text and not turn.calls and summary.endswith(turn.text):
            turn.is_bookkeeping = self._is_models_move = True  # It wrote the summary, and is no answer.
        self._input(at, needs_response=False)

    def _event(self, event: Json, at: float | None) -> None:
        kind = event.get("type")
        if kind == "token_count":
            if self._tokens.add(obj(event.get("info")), at):
                self._is_streaming = False
        elif kind == "stream_error":
            self.items.append(Message("retry", string(event.get("message")), at))
        elif kind == "error":
            self._fail(Turn(stop="error", error=string(event.get("message")), answered_at=at))
        elif kind == "turn_aborted":
            reason = string(event.get("reason")) or "no reason is recorded"
            self._fail(Turn(stop="aborted", error=f"The turn was aborted: {reason}", answered_at=at))
        elif kind in ("task_complete", "turn_complete"):
            self._complete(event, at)

    def _complete(self, event: Json, at: float | None) -> None:
        """A turn that failed is complete too, and then has no last message."""
        last = None if self._is_models_move else self._turn
        if last and last.failed:
            return
        if error := string(dig(event, "error", "message")):
            self._fail(Turn(stop="error", error=error, answered_at=at))
        elif last and not last.calls and event.get("last_agent_message", last.text):
            last.stop, self._is_streaming = "finished", False

    def _fail(self, failure: Turn) -> None:
        self.items.append(failure)
        self._turn, self._is_streaming, self._is_models_move = failure, False, False


class _TokenCounts:
    """Gives each token count to its response, once."""

    def __init__(self, items: list[Item]) -> None:
        self.follow_responses = False
        """A count has been seen after its response, so a response that lacks one has not ended."""
        self._precede_responses = False
        self._items = items
        self._total: Json = {}
        self._uncounted: Turn | None = None
        self._early: Turn | None = None
        """Holds the latest count that no response was waiting for."""
        self._early_at: float | None = None
        self._request_number = 1
        self._calls_in_request = 0
        self._request_has_output = False

    def expect(self, response: Turn) -> None:
        self._uncounted = response

    def add(self, info: Json, at: float | None) -> bool:
        """Take a count; whether it ends a response. The last count is sent again with each change of rate limits."""
        if self._request_has_output:
            self._request_number += 1
            self._calls_in_request, self._request_has_output = 0, False
        total, last = obj(info.get("total_token_usage")), obj(info.get("last_token_usage"))
        if not last or (total and total == self._total):
            return False
        self._total = total
        response, self._uncounted = self._uncounted, None
        if response and not self._precede_responses:
            _record(response, last)
            self.follow_responses, self._early = True, None
            return True
        self._early, self._early_at = Turn(is_bookkeeping=True), at
        _record(self._early, last)
        self._items.append(self._early)
        return False

    def give_early_count(self, response: Turn) -> float | None:
        """Give a response the count that was written before it, if there is one, and say when that was."""
        if self._early is None or self.follow_responses:
            return None
        response.usage, response.cached_tokens = self._early.usage, self._early.cached_tokens
        self._early.usage, self._early = Usage(), None
        self._precede_responses = True
        return self._early_at

    def forget_early_count(self) -> None:
        self._early = None

    def note_output(self, is_call: bool) -> None:
        self._request_has_output = True
        if is_call:
            self._calls_in_request += 1

    def id_for_a_search(self) -> str:
        """The id that Harbor gives a call that has none, which counts requests by their token counts."""
        return f"api_call_{self._request_number}_web_search_{self._calls_in_request}"


def _record(turn: Turn, usage: Json) -> None:
    turn.usage = Usage(integer(usage.get("input_tokens")) or 0, integer(usage.get("output_tokens")) or 0)
    turn.cached_tokens = integer(usage.get("cached_input_tokens"))


def _call_in(item: Json, spare_id: str) -> DraftCall:
    """`spare_id` is for a call that has none of its own."""
    kind = item["type"]
    call_id = string(item.get("call_id")) or string(item.get("id")) or spare_id
    action = obj(item.get("action"))
    if kind == "web_search_call":
        terms = {name: action[name] for name in ("query", "queries", "url") if name in action}
        call = new_call(call_id, kind, {"action_type": action.get("type", ""), **terms})
        call.done, call.is_error = True, item.get("status") == "failed"
        return call
    if kind == "local_shell_call":
        arguments = {_LOCAL_SHELL_ARGUMENTS[name]: action[name] for name in _LOCAL_SHELL_ARGUMENTS if action.get(name)}
        return new_call(call_id, "local_shell", arguments)
    return new_call(call_id, string(item.get("name")) or kind, item.get("arguments", item.get("input")))


def _finish(call: DraftCall, output: Any, place: Place) -> None:
    call.done = True
    wrapper = _wrapper(output)
    if not wrapper:
        if isinstance(output, dict):
            call.is_error = output.get("success") is False
            output, place = output.get("content"), place.into("content")
        record_output(call, Body.of(text_of(output), place))
        return
    # Codex has already cut this text short, so it costs little to keep whole.
    record_output(call, Body.of(wrapper["output"]))
    call.exit_code = integer(dig(wrapper, "metadata", "exit_code"))
    seconds = number(dig(wrapper, "metadata", "duration_seconds"))
    if seconds is not None and seconds >= 0:
        call.own_seconds = seconds


def _wrapper(output: Any) -> Json:
    """Some tools give their text inside a JSON string, beside its exit code and duration."""
    if not string(output).startswith("{") or '"metadata"' not in output[-200:] + output[:20]:
        return {}
    wrapper = obj(value_in(output.encode()))
    if isinstance(wrapper.get("output"), str) and isinstance(wrapper.get("metadata"), dict):
        return wrapper
    return {}


def _reasoning_in(item: Json) -> str:
    """The whole text where the provider gives it, or else its summary."""
    summary = item.get("summary")
    if not isinstance(summary, list):
        summary = []
    return text_of(item.get("content")) or text_of(summary) or joined_strings("\n", summary)


def _message_to_model(item: Json, at: float | None) -> Message:
    """Codex sends its own context and notices in the user's name."""
    text = text_of(item.get("content"))
    opening = text[:100].lstrip()
    if item.get("role", "user") != "user" or opening.startswith(_CONTEXT_OPENINGS):
        return Message("system", text, at)
    if opening.startswith(_INJECTED_OPENINGS):
        return Message("injected", text, at)
    return Message("prompt", text, at)

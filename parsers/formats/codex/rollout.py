"""One Codex thread, from the lines of its rollout. A response is a run of items, and a token count follows it."""

from dataclasses import replace
from pathlib import Path

from parsers.draft import Draft, DraftCall, Item, Run, Turn, calls_in
from parsers.files.body import Place
from parsers.files.json_values import Json, dig, integer, joined_strings, moment, obj, string, text_of
from parsers.formats.calls import new_call
from parsers.formats.codex.items import CALLS, OUTPUTS, call_in, finish, message_to_model, reasoning_in
from parsers.formats.codex.tokens import TokenCounts
from parsers.formats.logs import Log
from parsers.model import Duration, Message

_WRITTEN_TOGETHER = 0.05
_SLACK = 0.5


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
        """The latest response."""
        self._is_streaming = False
        """The next item from the model belongs to the latest response."""
        self._is_models_move = False
        self._last_input_at: float | None = None
        self._unanswered: dict[str, tuple[DraftCall, Turn]] = {}
        self._tokens = TokenCounts(self.items)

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
        if kind in CALLS:
            self._call(item, at)
        elif kind in OUTPUTS:
            self._output(item, at, place)
        elif kind == "reasoning":
            turn = self._response(at)
            turn.reasoning = joined_strings("\n\n", [turn.reasoning, reasoning_in(item)])
        elif kind == "message" and item.get("role") == "assistant":
            self._remark(item, at)
        elif kind in ("message", "agent_message"):
            message = message_to_model(item, at)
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
        turn = self._response(at)
        call = call_in(item, self._tokens.id_for_a_search())
        self._tokens.note_output(is_call=True)
        turn.calls.append(call)
        if not call.done:
            self._unanswered[call.id] = call, turn
            return
        # The provider ran it, as part of the response. What follows is a step of its own, and may be the answer.
        call.ended_at, call.run = at, Run(Duration(), at, at)
        self._is_streaming = False

    def _output(self, item: Json, at: float | None, place: Place) -> None:
        call_id = string(item.get("call_id"))
        if call_id in self._unanswered:
            call, turn = self._unanswered.pop(call_id)
        else:  # The line that issued it was lost.
            call = new_call(call_id or "unnamed", string(item.get("name")) or "?", {})
            turn = Turn(calls=[call])
            self.items.append(turn)
        finish(call, item.get("output"), place.into("output"))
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

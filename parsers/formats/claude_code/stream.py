"""What Claude Code prints with `--output-format stream-json`: its entries again, with no prompt and few stamps."""

from pathlib import Path

from parsers.draft import Draft, Turn, turns_in
from parsers.files.json_values import Json, dig, integer, number, string
from parsers.formats.claude_code.session_file import SessionFile
from parsers.model import Usage


class Stream(SessionFile):
    """What `--output-format stream-json` prints: the entries again, with no prompt and few stamps."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._result: Json = {}
        """What it printed as it ended, unless it has since gone on."""

    def _skim(self, line: bytes) -> bool:
        """The agent's stderr is mixed in, so a line that doesn't begin as an object is no fault."""
        return not line.startswith(b"{")

    def _take(self, event: Json, line: bytes) -> None:
        kind, parent_call = event.get("type"), string(event.get("parent_tool_use_id"))
        if kind == "result":
            self._result = event
        elif kind == "assistant" and not parent_call:
            self._result = {}
        entry = {
            **event,
            "sessionId": event.get("session_id"),
            "isSidechain": bool(parent_call),
            "agentId": parent_call,
            "toolUseResult": event.get("tool_use_result"),
            "isApiErrorMessage": kind == "assistant" and bool(event.get("error")),
        }
        super()._take(entry, line)

    def ended_with(self, answer: str) -> bool:
        said = string(self._result.get("result")).strip()
        return bool(said) and answer.strip().endswith(said)

    def finish(self, draft: Draft) -> None:
        """Add what only the last line says: whether the run had ended, how, and what it used."""
        turns = turns_in(draft.items)
        last = turns[-1] if turns else Turn()
        if not self._result:
            draft.awaiting_model = draft.awaiting_model or (last.stop == "unrecorded" and not last.calls)
            return
        draft.awaiting_model = False
        if not last.failed and self._result.get("is_error") is True and (failure := string(self._result.get("result"))):
            draft.items.append(Turn(stop="error", error=failure))
        # A response is printed with the count of output tokens that it had as it began.
        counted = sum(turn.usage.output for turn in turns)
        uncounted = (integer(dig(self._result, "usage", "output_tokens")) or 0) - counted
        usage = Usage(0, max(uncounted, 0), number(self._result.get("total_cost_usd")) or 0.0)
        draft.items.append(Turn(usage=usage, is_bookkeeping=True))

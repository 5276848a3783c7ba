"""Giving each of a rollout's token counts to its response, once."""

from parsers.draft import Item, Turn
from parsers.files.json_values import Json, integer, obj
from parsers.model import Usage


class TokenCounts:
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

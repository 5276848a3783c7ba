"""Finding the call that a stored id names."""

from collections.abc import Sequence

from parsers.model import Call

_MADE_UP = ("step-", "unnamed-", "summary-")
"""These ids only count a session's calls, so every session has them."""


class CallFinder:
    def __init__(self, calls: Sequence[Call]) -> None:
        self._calls = calls
        self._by_id = {call.id: call for call in calls}

    def find(self, stored_id: str) -> Call | None:
        """A subagent's id begins with its parent's, and another release or file may have given it another parent."""
        if not stored_id or stored_id in self._by_id:
            return self._by_id.get(stored_id)
        own_id = _own_part(stored_id)
        if own_id.startswith(_MADE_UP):
            return None
        alike = [call for call in self._calls if "/" in call.id and _own_part(call.id) == own_id]
        return alike[0] if len(alike) == 1 else None


def _own_part(call_id: str) -> str:
    return call_id.rpartition("/")[2]

"""What else is printed into pi's stream, as the agent's stderr goes to the same file."""

import re
from collections import deque

from parsers.draft import Item, Turn
from parsers.model import Message

_LINES_AT_EACH_END = 500
_LONGEST_LINE = 4_000

_OBJECT_START = re.compile(rb'\s*\{\s*"')
_EVENT_WITH_CONTENT = re.compile(rb'"type"\s*:\s*"(?:session|message_end|tool_execution_end|compaction_end)"')


def is_damaged_event(line: bytes) -> bool:
    """Whether a line that is no JSON has lost something: it holds part of an event, or a hole left by a crash."""
    if _OBJECT_START.match(line) or _EVENT_WITH_CONTENT.search(line) or b"\0\0" in line:
        return True
    closes_more_than_it_opens = line.count(b"}") > line.count(b"{")
    return closes_more_than_it_opens and b'":' in line and not line[:1].isspace()


class Chatter:
    """Adds each run of lines to a conversation as one message. Of a very long run, only the ends are kept."""

    def __init__(self, items: list[Item]) -> None:
        self._items = items
        self._index: int | None = None
        """Where the latest run's message is."""
        self._items_seen = 0
        self._first: list[str] = []
        self._last: deque[str] = deque(maxlen=_LINES_AT_EACH_END)
        self._count = 0

    def add(self, line: str) -> None:
        if self._index is None or any(map(_is_step, self._items[self._items_seen :])):
            self._start_run()
        self._items_seen = len(self._items)
        if len(line) > _LONGEST_LINE:
            line = line[:_LONGEST_LINE] + "…"
        self._count += 1
        if len(self._first) < _LINES_AT_EACH_END:
            self._first.append(line)
        else:
            self._last.append(line)

    def flush(self) -> None:
        """Bring the latest run's message up to date."""
        if self._index is None:
            return
        lines = list(self._first)
        if left_out := self._count - len(self._first) - len(self._last):
            lines.append(f"[{left_out:,} of {self._count:,} lines are left out here]")
        lines += self._last
        label = f"{self._count:,} lines" if self._count > 1 else ""
        self._items[self._index] = Message("stderr", "\n".join(lines), label=label)

    def _start_run(self) -> None:
        self.flush()
        self._index = len(self._items)
        self._items.append(Message("stderr", ""))
        self._first.clear()
        self._last.clear()
        self._count = 0


def _is_step(item: Item) -> bool:
    if not isinstance(item, Turn):
        return True
    return not item.is_bookkeeping and bool(item.calls or item.text or item.reasoning or item.failed)

"""A document laid out at one width. Long texts are kept as offsets, and a row is made only when it is drawn."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate

from rich.text import Text

from parsers.files.text import printable
from review.report.document import Block, Code, Document, Para, inlines
from tui.render import WIDEST, block_lines, is_spaced

_LONG = 8000
_NARROW = r"[\x00-\x09\x0b\x0c\x0e-\u10ff\u2010-\u2319\u2500-\u25fc]"
_CHUNK = 1 << 18
_MOST_MATCHES = 10_000


def _row_pattern(width: int) -> re.Pattern[str]:
    ends_line = rf"{_NARROW}{{0,{width}}}+(?:\r?\n|\r|\Z)"
    ends_at_a_space = rf"{_NARROW}{{{width // 2},{width - 1}}} "
    fills_the_row = rf"{_NARROW}{{{width}}}"
    may_be_wide = rf"[^\r\n]{{1,{width // 2}}}\n?"
    return re.compile(f"{ends_line}|{ends_at_a_space}|{fills_the_row}|{may_be_wide}")


class _LongText:
    def __init__(self, text: str, width: int, tick: Callable[[float], None]) -> None:
        self.text = text
        self.starts = array("L")
        for found in _row_pattern(width).finditer(text):
            self.starts.append(found.start())
            if not len(self.starts) % 4096:
                tick(found.start() / len(text))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> Text:
        row = self.text[self.starts[index] : self.starts[index + 1]]
        return Text(printable(row).rstrip("\n").replace("\t", " "))

    def matches(self, pattern: re.Pattern[str], length: int) -> list[int]:
        rows: list[int] = []
        for start in range(0, len(self.text), _CHUNK):
            for found in pattern.finditer(self.text, start, start + _CHUNK + length - 1):
                rows.append(bisect_right(self.starts, found.start()) - 1)
                if len(rows) >= _MOST_MATCHES:
                    return rows
        return rows


class Page:
    def __init__(
        self,
        document: Document,
        width: int,
        query: str = "",
        cramped: bool = False,
        tick: Callable[[float], None] = lambda _: None,
    ) -> None:
        width = min(width, WIDEST)
        self._parts: list[list[Text] | _LongText] = []
        for index, block in enumerate(document):
            if index and not cramped and is_spaced(document[index - 1]):
                self._parts.append([Text()])
            text = _plain(block)
            if len(text) > _LONG:
                self._parts.append(_LongText(text, max(width, 8), tick))
            else:
                self._parts.append(list(block_lines(block, width)))
            tick(index / len(document))
        self._starts = [0, *accumulate(map(len, self._parts))]
        self.matches = self._matches(query) if query else []
        """The rows that hold the query."""

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, index: int) -> Text:
        part = bisect_right(self._starts, index) - 1
        return self._parts[part][index - self._starts[part]]

    def _matches(self, query: str) -> list[int]:
        pattern = re.compile(re.escape(query), re.I)
        rows: set[int] = set()
        for start, part in zip(self._starts, self._parts, strict=False):
            if isinstance(part, _LongText):
                rows.update(start + row for row in part.matches(pattern, len(query)))
            else:
                rows.update(start + row for row, line in enumerate(part) if pattern.search(line.plain))
        return sorted(rows)


def _plain(block: Block) -> str:
    """The text of a block of the kinds that can be very long."""
    if isinstance(block, Code):
        return block.text
    if isinstance(block, Para):
        return "".join(part if isinstance(part, str) else part.text for part in inlines(block.words))
    return ""

"""A scrolling view of a document. Long texts are kept as offsets, and a row is made only when it is drawn."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from rich.text import Text
from textual.geometry import Size
from textual.strip import Strip

from parsers.files.text import printable
from review.report.document import Block, Code, Document, Para, inlines
from tui.render import WIDEST, block_lines, is_spaced
from tui.widgets.canvas import Canvas
from tui.work import Job, Jobs

_LONG = 8000
_NARROW = r"[\x00-\x09\x0b\x0c\x0e-\u10ff\u2010-\u2319\u2500-\u25fc]"
_CHUNK = 1 << 18
_MOST_MATCHES = 10_000
HEAVY = 100_000
"""Characters past which a detail is built off the UI thread."""
_CRAMPED = 13
"""With fewer rows than this, blocks have no blank line between them."""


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


class Detail(NamedTuple):
    subject: object
    """The place in the document is kept while this is the same."""
    build: Callable[[], Document]
    heavy: bool = False
    """It is built off the UI thread."""


class Pager(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.page = Page([], 80)
        self.jobs = Jobs(self, self._show_progress)
        self._detail = Detail(None, list)
        self._query = ""
        self._match = -1
        self._width = 0
        self._cramped = False
        self._fresh = True
        """The page on show is not yet the subject's."""
        self._postponed: list[Callable[[], object]] = []
        """Moves that were asked for before the subject's page was there."""

    def show(self, detail: Detail, query: str = "") -> None:
        if detail.subject != self._detail.subject or query != self._query:
            self._fresh = True
            self._postponed.clear()
        self._detail = detail
        self._query = query
        self._lay_out()

    def move(self, by: int) -> None:
        self._fit()
        if self._fresh:
            self._postponed.append(partial(self.move, by))
        else:
            self.scroll_to_row(self.scroll_offset.y + by)

    def next_match(self, direction: int) -> bool:
        """False where the page is known to have none."""
        self._fit()
        if self._fresh:
            self._postponed.append(partial(self.next_match, direction))
            return True
        matches = self.page.matches
        if not matches:
            return False
        self._match = (self._match + direction) % len(matches)
        self.scroll_to_row(matches[self._match] - self.page_rows // 3)
        return True

    def on_resize(self) -> None:
        self._fit()
        if not self._fresh and 0 <= self._match < len(self.page.matches):  # A shorter view may have lost the match.
            self.next_match(0)

    def on_unmount(self) -> None:
        self.jobs.close()

    def render_line(self, y: int) -> Strip:
        index = self.scroll_offset.y + y
        if index >= len(self.page):
            return self.strip(Text())
        text = self.page[index]
        if self._query:
            text = text.copy()
            text.highlight_words([self._query], "match", case_sensitive=False)
        return self.strip(text)

    def _fit(self) -> None:
        cramped = self.size.height < _CRAMPED
        if self.scrollable_content_region.width == self._width and cramped == self._cramped:
            return
        if self._query:  # The match has moved, and is looked for again.
            self._fresh = True
        self._lay_out()

    def _lay_out(self) -> None:
        width = self._width = self.scrollable_content_region.width
        cramped = self._cramped = self.size.height < _CRAMPED
        build = self._detail.build
        query = self._query
        self.jobs.cancel("layout")
        if not width:
            return
        if not self._detail.heavy:
            self._take(Page(build(), width, query, cramped))
            return

        def lay_out(job: Job) -> Page:
            return Page(build(), width, query, cramped, lambda done: job.progress(f"Laying out… {done:.0%}"))

        self.jobs.start("layout", lay_out, self._take, "Reading…")

    def _show_progress(self) -> None:
        if self._fresh and self.jobs.label:
            self._put(Page([Para(self.jobs.label, quiet=True)], self._width))

    def _take(self, page: Page) -> None:
        self._put(page)
        if not self._fresh:
            return
        self._fresh = False
        self._match = -1
        self.scroll_to_row(0)
        if page.matches and page.matches[0] >= self.page_rows:
            self.next_match(1)
        while self._postponed:
            self._postponed.pop(0)()

    def _put(self, page: Page) -> None:
        changed_rows = min(max(len(self.page), len(page)), self.size.height)
        self.page = page
        # Only the scroll bar depends on this size, so it is set without the layout of the whole screen.
        self.set_reactive(Pager.virtual_size, Size(0, len(page)))
        self.vertical_scrollbar.window_virtual_size = len(page)
        self.scroll_to_row(min(self.scroll_offset.y, self.max_scroll_y))
        self.refresh_lines(self.scroll_offset.y, changed_rows)

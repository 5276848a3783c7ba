"""A scrolling view of a document."""

from collections.abc import Callable

from rich.text import Text
from textual.geometry import Size
from textual.strip import Strip

from review.report.document import Document, Para
from tui.widgets.canvas import Canvas
from tui.widgets.page import Page
from tui.work import Job, Working

_CRAMPED = 13
"""With fewer rows than this, blocks have no blank line between them."""


class Pager(Working, Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.page = Page([], 80)
        self._build: Callable[[], Document] = list
        self._subject: object = None
        self._heavy = False
        self._query = ""
        self._match = -1
        self._width = 0
        self._cramped = False

    def show(self, subject: object, build: Callable[[], Document], heavy: bool = False, query: str = "") -> None:
        """The place is kept while the subject is the same. A heavy document is built off the UI thread."""
        fresh = subject != self._subject or query != self._query
        self._subject, self._build, self._heavy, self._query = subject, build, heavy, query
        self._lay_out(fresh)

    def move(self, by: int) -> None:
        self.scroll_to_row(self.scroll_offset.y + by)

    def next_match(self, direction: int) -> bool:
        matches = self.page.matches
        if matches:
            self._match = (self._match + direction) % len(matches)
            self.move(matches[self._match] - self.page_rows // 3 - self.scroll_offset.y)
        return bool(matches)

    def on_resize(self) -> None:
        if (self.scrollable_content_region.width, self.size.height < _CRAMPED) != (self._width, self._cramped):
            self._lay_out(fresh=not self._width or bool(self._query))

    def _lay_out(self, fresh: bool) -> None:
        self._width = width = self.scrollable_content_region.width
        build, query = self._build, self._query
        self._cramped = cramped = self.size.height < _CRAMPED
        self.cancel("layout")
        if not width:
            return
        if not self._heavy:
            self._take(Page(build(), width, query, cramped), fresh)
            return

        def lay_out(job: Job) -> Page:
            return Page(build(), width, query, cramped, lambda done: job.progress(f"Laying out… {done:.0%}"))

        if fresh:
            self._take(Page([Para("Reading…", quiet=True)], width), fresh)
        self.start("layout", lay_out, lambda page: self._take(page, fresh))

    def show_progress(self, text: str) -> None:
        if text and len(self.page) <= 1:
            self._take(Page([Para(text, quiet=True)], self._width), False)

    def _take(self, page: Page, fresh: bool) -> None:
        drawn, self.page = max(len(self.page), len(page)), page
        # Only the scroll bar depends on this size, so no layout of the screen is needed.
        self.set_reactive(Pager.virtual_size, Size(0, len(page)))
        self._scroll_update(self.virtual_size)
        if fresh:
            self._match = -1
            self.move(-self.scroll_offset.y)
            if page.matches and page.matches[0] >= self.page_rows:
                self.next_match(1)
        self.refresh_lines(self.scroll_offset.y, min(drawn, self.size.height))

    def render_line(self, y: int) -> Strip:
        index = self.scroll_offset.y + y
        text = self.page[index] if index < len(self.page) else Text()
        if self._query:
            text = text.copy()
            text.highlight_words([self._query], "match", case_sensitive=False)
        return self.strip(text)

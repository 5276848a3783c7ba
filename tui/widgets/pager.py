"""A scrolling view of a document."""

from collections.abc import Callable

from rich.text import Text
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from review.report.document import Document, Para
from tui.paint import paint_for
from tui.widgets.page import Page
from tui.work import Job, Working


class Pager(Working, ScrollView, can_focus=True, inherit_bindings=False):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.page = Page([], 80)
        self._build: Callable[[], Document] = list
        self._subject: object = None
        self._heavy = False
        self._query = ""
        self._match = -1
        self._width = 0

    @property
    def page_rows(self) -> int:
        return max(self.size.height - 1, 1)

    def show(self, subject: object, build: Callable[[], Document], heavy: bool = False, query: str = "") -> None:
        """The place is kept while the subject is the same. A heavy document is built off the UI thread."""
        fresh = subject != self._subject or query != self._query
        self._subject, self._build, self._heavy, self._query = subject, build, heavy, query
        self._lay_out(fresh)

    def move(self, by: int) -> None:
        self.scroll_to(y=self.scroll_offset.y + by, animate=False, immediate=True, force=True)

    def next_match(self, direction: int) -> bool:
        matches = self.page.matches
        if matches:
            self._match = (self._match + direction) % len(matches)
            self.move(matches[self._match] - self.page_rows // 3 - self.scroll_offset.y)
        return bool(matches)

    def on_resize(self) -> None:
        if self.scrollable_content_region.width != self._width:
            self._lay_out(fresh=not self._width)

    def _lay_out(self, fresh: bool) -> None:
        self._width = width = self.scrollable_content_region.width
        build, query = self._build, self._query
        self.cancel("layout")
        if not width:
            return
        if not self._heavy:
            self._take(Page(build(), width, query), fresh)
            return

        def lay_out(job: Job) -> Page:
            return Page(build(), width, query, lambda done: job.progress(f"Laying out… {done:.0%}"))

        if fresh:
            self._take(Page([Para("Reading…", quiet=True)], width), fresh)
        self.start("layout", lay_out, lambda page: self._take(page, fresh))

    def show_progress(self, text: str) -> None:
        if text and len(self.page) <= 1:
            self._take(Page([Para(text, quiet=True)], self._width), False)

    def _take(self, page: Page, fresh: bool) -> None:
        self.page = page
        # Only the scroll bar depends on this size, so no layout of the screen is needed.
        self.set_reactive(ScrollView.virtual_size, Size(0, len(page)))
        self._scroll_update(self.virtual_size)
        if fresh:
            self._match = -1
            self.move(-self.scroll_offset.y)
            if page.matches and page.matches[0] >= self.page_rows:
                self.next_match(1)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        index = self.scroll_offset.y + y
        text = self.page[index] if index < len(self.page) else Text()
        if self._query:
            text = text.copy()
            text.highlight_words([self._query], "match", case_sensitive=False)
        return paint_for(self).strip(text, self.scrollable_content_region.width, self.rich_style)

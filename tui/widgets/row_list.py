"""A list with a cursor, on the Line API: its cost depends on its height, never on its length."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from rich.text import Text
from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip

from tui.widgets.canvas import Canvas

_Item = TypeVar("_Item")
_REMEMBERED = 500


class Rows:
    """What a list shows. It keeps its own place, so that one widget can show several in turn."""

    cursor = 0
    top = 0
    empty = "Nothing here."

    def __len__(self) -> int:
        raise NotImplementedError

    def __bool__(self) -> bool:
        """An empty list is still a list."""
        return True

    def header(self, width: int) -> Text:
        raise NotImplementedError

    def line(self, index: int, width: int) -> Text:
        raise NotImplementedError

    def in_range(self, index: int) -> bool:
        return False


class ItemRows(Rows, Generic[_Item]):
    """Rows that are one item each."""

    items: Sequence[_Item] = ()

    def __len__(self) -> int:
        return len(self.items)

    @property
    def selected(self) -> _Item | None:
        return self.items[min(self.cursor, len(self.items) - 1)] if self.items else None


class RowList(Canvas):
    class Opened(Message):
        pass

    def __init__(self, rows: Rows | None = None, moved: Callable[[], object] = lambda: None) -> None:
        """`moved` is called at once, so that what depends on the cursor is drawn in the same frame."""
        super().__init__()
        self.rows = rows
        self._moved = moved
        self._strips: dict[tuple[int, str], Strip] = {}
        self._strips_frame: object = None

    def show(self, rows: Rows) -> None:
        """Show other rows, or the same ones after they changed."""
        if self.rows is not None and self.display:
            self.rows.top = self.scroll_offset.y
        self.rows = rows
        self.virtual_size = Size(0, len(rows) + 1)
        self.scroll_to_row(rows.top)
        self._go_to(rows, rows.cursor)
        self.redraw()

    def redraw(self) -> None:
        self._strips.clear()
        self.refresh()

    def move(self, by: int) -> None:
        if (rows := self.rows) is None:
            return
        before = rows.cursor
        self._go_to(rows, before + by)
        self.refresh_lines(min(before, rows.cursor) + 1, min(abs(before - rows.cursor), self.page_rows) + 1)
        self._moved()

    def on_resize(self) -> None:
        if self.rows is not None:
            self.virtual_size = Size(0, len(self.rows) + 1)
            self._go_to(self.rows, self.rows.cursor)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        index = self.scroll_offset.y + offset.y - 1 if offset and offset.y else -1
        if self.rows is not None and 0 <= index < len(self.rows):
            self.rows.cursor = index
            self.refresh()
            self._moved()
            if event.chain > 1:
                self.post_message(self.Opened())

    def on_focus(self) -> None:
        self.refresh()

    def on_blur(self) -> None:
        self.refresh()

    def render_line(self, y: int) -> Strip:
        rows, index, width = self.rows, self.scroll_offset.y + y - 1, self._frame[1] - 1
        if rows is None or (y and index >= len(rows)):
            return self.strip(Text(f" {rows.empty}" if rows is not None and not index else "", "quiet"))
        if y == 0:
            return self.strip(Text.assemble(" ", rows.header(width), style="quiet"))
        fill = "range" if rows.in_range(index) else ""
        if index == rows.cursor:
            return self.strip(self._line(rows, index, "▶"), "cursor" if self.has_focus else "idle-cursor")
        if self._strips_frame != self._frame or len(self._strips) > _REMEMBERED:
            self._strips, self._strips_frame = {}, self._frame
        if (index, fill) not in self._strips:
            self._strips[index, fill] = self.strip(self._line(rows, index, "┃" if fill else " "), fill)
        return self._strips[index, fill]

    def _line(self, rows: Rows, index: int, margin: str) -> Text:
        return Text.assemble((margin, "accent"), rows.line(index, self._frame[1] - 1))

    def _go_to(self, rows: Rows, index: int) -> None:
        rows.cursor = index = max(min(index, len(rows) - 1), 0)
        margin = min(2, (self.page_rows - 1) // 2)
        self.scroll_to_row(min(max(self.scroll_offset.y, index + margin + 1 - self.page_rows), index - margin))

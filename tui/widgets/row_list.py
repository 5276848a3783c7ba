"""A list with a cursor, on the Line API: its cost depends on its height, never on its length."""

from rich.text import Text
from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from tui.paint import paint_for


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


class RowList(ScrollView, can_focus=True, inherit_bindings=False):
    ALLOW_SELECT = False

    class Moved(Message):
        pass

    class Opened(Message):
        pass

    def __init__(self, rows: Rows | None = None) -> None:
        super().__init__()
        self.rows = rows

    @property
    def page_rows(self) -> int:
        return max(self.size.height - 1, 1)

    def show(self, rows: Rows) -> None:
        """Show other rows, or the same ones after they changed."""
        if self.rows is not None:
            self.rows.top = self.scroll_offset.y if self.display else self.rows.top
        self.rows = rows
        self.virtual_size = Size(0, len(rows) + 1)
        self.scroll_to(y=rows.top, animate=False, immediate=True, force=True)
        self.go_to(rows.cursor)

    def move(self, by: int) -> None:
        if self.rows is not None:
            self.go_to(self.rows.cursor + by)
            self.post_message(self.Moved())

    def go_to(self, index: int) -> None:
        if self.rows is None:
            return
        self.rows.cursor = index = max(min(index, len(self.rows) - 1), 0)
        margin = min(2, (self.page_rows - 1) // 2)
        top = min(max(self.scroll_offset.y, index + margin + 1 - self.page_rows), index - margin)
        self.scroll_to(y=max(top, 0), animate=False, immediate=True, force=True)
        self.refresh()

    def on_resize(self) -> None:
        if self.rows is not None:
            self.virtual_size = Size(0, len(self.rows) + 1)
            self.go_to(self.rows.cursor)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        index = self.scroll_offset.y + offset.y - 1 if offset and offset.y else -1
        if self.rows is not None and 0 <= index < len(self.rows):
            self.rows.cursor = index
            self.refresh()
            self.post_message(self.Moved())
            if event.chain > 1:
                self.post_message(self.Opened())

    def on_focus(self) -> None:
        self.refresh()

    def on_blur(self) -> None:
        self.refresh()

    def render_line(self, y: int) -> Strip:
        width, rows, index = self.scrollable_content_region.width, self.rows, self.scroll_offset.y + y - 1
        text, fill = Text(), ""
        if rows is not None and y == 0:
            text = Text.assemble(" ", rows.header(width - 1), style="quiet")
        elif rows is not None and index < len(rows):
            here = index == rows.cursor
            text = Text.assemble(
                ("▶" if here else "┃" if rows.in_range(index) else " ", "accent"), rows.line(index, width - 1)
            )
            fill = ("cursor" if self.has_focus else "idle-cursor") if here else "range" if rows.in_range(index) else ""
        elif rows is not None and not len(rows) and y == 1:
            text = Text(f" {rows.empty}", "quiet")
        return paint_for(self).strip(text, width, self.rich_style, fill)

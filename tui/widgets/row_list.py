"""A list with a cursor, on the Line API: its cost depends on its height, never on its length."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from rich.text import Text
from textual import events
from textual.geometry import Size
from textual.strip import Strip

from tui.widgets.canvas import Canvas, Frame

_Item = TypeVar("_Item")
_REMEMBERED = 500


class Choice(NamedTuple):
    """A row of a dialog's list."""

    label: str
    run: Callable[[], object]
    keys: str = ""
    """The keys that do the same, which the palette shows."""


class Rows:
    """What a list shows. It keeps its own place, so that one widget can show several in turn."""

    cursor = 0
    top = 0
    empty = "Nothing here."

    def __len__(self) -> int:
        return 0

    def __bool__(self) -> bool:
        """An empty list is still a list."""
        return True

    def header(self, width: int) -> Text:
        return Text()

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
        if not self.items:
            return None
        return self.items[min(self.cursor, len(self.items) - 1)]

    def select(self, is_wanted: Callable[[_Item], object], otherwise: int | None = None) -> None:
        """Put the cursor on the first such item. Where there is none, it goes to `otherwise` or stays."""
        staying = max(min(self.cursor, len(self.items) - 1), 0) if otherwise is None else otherwise
        self.cursor = next((index for index, item in enumerate(self.items) if is_wanted(item)), staying)


class RowList(Canvas):
    def __init__(self, rows: Rows, opened: Callable[[], object], moved: Callable[[], object] = lambda: None) -> None:
        """`moved` is called at once, so that what depends on the cursor is drawn in the same frame."""
        super().__init__()
        self.rows = rows
        self._opened = opened
        self._moved = moved
        self._strips: dict[tuple[int, bool], Strip] = {}
        self._strips_frame: Frame | None = None

    def show(self, rows: Rows) -> None:
        """Show other rows, or the same ones after they changed."""
        if self.display:
            self.rows.top = self.scroll_offset.y
        self.rows = rows
        self.virtual_size = Size(0, len(rows) + 1)
        self.scroll_to_row(rows.top)
        self._go_to(rows.cursor)
        self.redraw()

    def redraw(self) -> None:
        self._strips.clear()
        self.refresh()

    def move(self, by: int) -> None:
        before = self.rows.cursor
        self._go_to(before + by)
        after = self.rows.cursor
        self.refresh_lines(min(before, after) + 1, min(abs(before - after), self.page_rows) + 1)
        self._moved()

    def on_resize(self) -> None:
        self.virtual_size = Size(0, len(self.rows) + 1)
        self._go_to(self.rows.cursor)

    def on_click(self, event: events.Click) -> None:
        # A third click lands on whatever the second one opened or uncovered, and was not meant for that.
        if event.chain > 2 or not self.screen.is_active:
            return
        offset = event.get_content_offset(self)
        if offset is None or offset.y == 0:
            return
        index = self.scroll_offset.y + offset.y - 1
        if index >= len(self.rows):
            return
        self.rows.cursor = index
        self.refresh()
        self._moved()
        if event.chain == 2:
            self._opened()

    def on_focus(self) -> None:
        self.refresh()

    def on_blur(self) -> None:
        self.refresh()

    def render_line(self, y: int) -> Strip:
        index = self.scroll_offset.y + y - 1
        if y == 0:
            return self.strip(Text.assemble(" ", self.rows.header(self.frame.width - 1), style="quiet"))
        if index == 0 and not len(self.rows):
            return self.strip(Text(f" {self.rows.empty}", "quiet"))
        if index >= len(self.rows):
            return self.strip(Text("", "quiet"))
        if index == self.rows.cursor:
            has_the_keys = self.has_focus or not self.can_focus  # One that takes no focus is moved by its dialog.
            return self._row_strip(index, "▶", "cursor" if has_the_keys else "idle-cursor")
        return self._remembered_strip(index, self.rows.in_range(index))

    def _remembered_strip(self, index: int, in_range: bool) -> Strip:
        if self._strips_frame != self.frame or len(self._strips) > _REMEMBERED:
            self._strips.clear()
            self._strips_frame = self.frame
        key = (index, in_range)
        if key not in self._strips:
            self._strips[key] = self._row_strip(index, "┃", "range") if in_range else self._row_strip(index, " ")
        return self._strips[key]

    def _row_strip(self, index: int, margin: str, fill: str = "") -> Strip:
        return self.strip(Text.assemble((margin, "accent"), self.rows.line(index, self.frame.width - 1)), fill)

    def _go_to(self, index: int) -> None:
        cursor = max(min(index, len(self.rows) - 1), 0)
        self.rows.cursor = cursor
        margin = min(2, (self.page_rows - 1) // 2)
        least_top = cursor + margin + 1 - self.page_rows
        most_top = cursor - margin
        self.scroll_to_row(min(max(self.scroll_offset.y, least_top), most_top))

"""A page with a cursor, whose rows have any number of lines. Only those in view are ever drawn or measured."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, Protocol

from rich.text import Text
from textual import events
from textual.geometry import Size
from textual.scrollbar import ScrollDown, ScrollUp
from textual.strip import Strip

from tui.widgets.canvas import Canvas

_REMEMBERED = 5000
_WHEEL = 3
_MARGIN = 2


class TallRow(NamedTuple):
    lines: Sequence[Text] = ()
    """With none, the row is hidden."""
    main: int = 0
    """The line that the cursor points at."""


class TallRows(Protocol):
    cursor: int

    def __len__(self) -> int: ...

    def header(self, width: int) -> Text: ...

    def row(self, index: int, width: int) -> TallRow: ...

    def in_range(self, index: int) -> bool: ...


class _Line(NamedTuple):
    row: int
    line: int


class TallList(Canvas):
    def __init__(self, opened: Callable[[], object], moved: Callable[[], object]) -> None:
        super().__init__()
        self.display = False
        self._opened = opened
        self._moved = moved
        self._rows: TallRows | None = None
        self._query = ""
        self._drawn: dict[int, TallRow] = {}
        self._top = _Line(0, 0)
        self._window: list[_Line] = []

    @property
    def rows(self) -> TallRows:
        assert self._rows is not None
        return self._rows

    def show(self, rows: TallRows, query: str = "") -> None:
        """Show other rows, or the same ones after they changed."""
        self._rows, self._query = rows, query
        self.redraw()

    def redraw(self) -> None:
        self._drawn.clear()
        self._window = []  # Just after it is shown it has no size yet, and may be drawn before it is given one.
        if self._rows is None or not self.size.width:
            return
        row, line = self._top
        is_being_read = row == self.rows.cursor < len(self.rows) and line < len(self._row(row).lines)
        self._scroll(self._top if is_being_read else self._top_for_the_cursor(may_have_jumped=True))

    def move(self, by: int) -> None:
        rows, direction = self.rows, 1 if by > 0 else -1
        if abs(by) >= len(rows):
            passed = list(islice(self._shown(len(rows) - 1 if by > 0 else 0, -direction), 1))
        else:
            passed = list(islice(self._shown(rows.cursor + direction, direction), abs(by)))
        if passed and passed[-1] != rows.cursor:
            rows.cursor = passed[-1]
            self._scroll(self._top_for_the_cursor())
            self._moved()
        elif len(rows):  # The first or the last row may have more lines than are in view.
            self.scroll_lines(direction * (len(self._row(rows.cursor).lines) if abs(by) > 1 else self.page_rows))

    def turn_pages(self, by: int) -> None:
        before = self._top
        self.scroll_lines(by * (self.page_rows - 1))
        if self._top == before:
            self.move(by * len(self.rows))

    def scroll_lines(self, by: int) -> None:
        """The cursor is taken along where it would go out of sight."""
        self._scroll(self._from(self._top, by))
        in_view = [each.row for each in self._window if each.line == self._row(each.row).main]
        in_view = in_view or [each.row for each in self._window]
        if in_view and self.rows.cursor not in in_view:
            self.rows.cursor = in_view[0 if self.rows.cursor < in_view[0] else -1]
            self._moved()

    def on_resize(self) -> None:
        self.redraw()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.prevent_default().stop()
        self.scroll_lines(_WHEEL)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.prevent_default().stop()
        self.scroll_lines(-_WHEEL)

    def on_scroll_down(self, event: ScrollDown) -> None:
        event.prevent_default().stop()
        self.turn_pages(1)

    def on_scroll_up(self, event: ScrollUp) -> None:
        event.prevent_default().stop()
        self.turn_pages(-1)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        """The scroll bar counts rows, since the lines of those out of view are not known."""
        super().watch_scroll_y(old_value, new_value)
        if self._window and self.virtual_size.height and round(new_value) != self._top.row:
            self._top = _Line(round(new_value), 0)
            self.scroll_lines(0)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if event.chain > 2 or not self.screen.is_active or offset is None or not 0 < offset.y <= len(self._window):
            return
        self.rows.cursor = self._window[offset.y - 1].row
        self.refresh()
        self._moved()
        if event.chain == 2:
            self._opened()

    def render_line(self, y: int) -> Strip:
        if self._rows is None or y > len(self._window):
            return self.strip(Text())
        if y == 0:
            return self.strip(Text.assemble(" ", self.rows.header(self.frame.width - 1), style="quiet"))
        index, line = self._window[y - 1]
        row = self._row(index)
        margin, fill = ("┃", "range") if self.rows.in_range(index) else (" ", "")
        if index == self.rows.cursor:
            margin, fill = ("▶", "cursor") if line == row.main else ("│", fill)
        text = Text.assemble((margin, "accent"), row.lines[line])
        if self._query:
            text.highlight_words([self._query], "match", case_sensitive=False)
        return self.strip(text, fill)

    def _row(self, index: int) -> TallRow:
        if index not in self._drawn:
            self._drawn[index] = self.rows.row(index, self.scrollable_content_region.width - 1)
        return self._drawn[index]

    def _shown(self, start: int, direction: int) -> Iterator[int]:
        indices = range(start, len(self.rows)) if direction > 0 else range(min(start, len(self.rows) - 1), -1, -1)
        return (index for index in indices if self._row(index).lines)

    def _lines(self, start: _Line, direction: int) -> Iterator[_Line]:
        """From that line on, or back."""
        for index in self._shown(start.row, direction):
            for line in range(len(self._row(index).lines))[::direction]:
                if index != start.row or (line - start.line) * direction >= 0:
                    yield _Line(index, line)

    def _from(self, start: _Line, by: int) -> _Line:
        return [start, *islice(self._lines(start, 1 if by >= 0 else -1), abs(by) + 1)][-1]

    def _top_for_the_cursor(self, may_have_jumped: bool = False) -> _Line:
        """As near to where it was as shows the cursor's row. After a jump, what follows the row is shown too."""
        cursor = self.rows.cursor
        if not len(self.rows):
            return _Line(0, 0)
        first, last = _Line(cursor, 0), _Line(cursor, len(self._row(cursor).lines) - 1)
        top = min(self._top, self._from(first, -_MARGIN))
        if may_have_jumped and first > self._from(top, self.page_rows):
            top = self._from(first, -self.page_rows // 4)
        return max(top, min(self._from(self._from(last, 1), 1 - self.page_rows), first))

    def _scroll(self, top: _Line) -> None:
        if len(self._drawn) > _REMEMBERED:
            self._drawn.clear()
        window = list(islice(self._lines(top, 1), self.page_rows))
        if len(window) < self.page_rows:
            end = window[-1] if window else _Line(len(self.rows), 0)
            window = list(islice(self._lines(end, -1), self.page_rows))[::-1]
        self._window, self._top = [], window[0] if window else _Line(0, 0)
        height = len(self.rows) + self.size.height if len(window) == self.page_rows else 0
        self.virtual_size = Size(0, height)
        self.scroll_to_row(self._top.row)
        self._window = window
        self.refresh()

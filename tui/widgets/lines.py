"""A few lines: a banner, the tabs, the hints."""

from collections.abc import Callable, Sequence

from rich.text import Text
from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from tui.paint import paint_for


class Lines(Widget):
    """`draw` is given the width, and is asked again after `redraw`."""

    def __init__(self, draw: Callable[[int], Sequence[Text]], id: str) -> None:
        super().__init__(id=id)
        self.auto_links = False
        self._draw = draw
        self._lines: Sequence[Text] = ()
        self._drawn_width = -1

    @property
    def line_count(self) -> int:
        return len(self._lines)

    def redraw(self) -> None:
        width = self.size.width
        if not width:  # It is not laid out yet, or had no line then.
            self._drawn_width = -1
            self.refresh(layout=True)
            return
        lines = self._draw(width)
        if width != self._drawn_width or lines != self._lines:
            is_another_height = len(lines) != len(self._lines)
            self._lines = lines
            self._drawn_width = width
            self.refresh(layout=is_another_height)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._lines = self._draw(width)
        self._drawn_width = width
        return len(self._lines)

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        if width != self._drawn_width:
            self._lines = self._draw(width)
            self._drawn_width = width
        line = self._lines[y] if y < len(self._lines) else Text()
        return paint_for(self).strip(line, width, self.rich_style)

"""A few fixed lines: a banner, the tabs, the hints."""

from collections.abc import Callable, Sequence

from rich.text import Text
from textual.strip import Strip
from textual.widget import Widget

from tui.paint import paint_for


class Lines(Widget):
    """`draw` is given the width, and is asked again after `redraw`."""

    ALLOW_SELECT = False

    def __init__(self, draw: Callable[[int], Sequence[Text]], id: str) -> None:
        super().__init__(id=id)
        self.auto_links = False
        self._draw = draw
        self._drawn: tuple[int, Sequence[Text]] = (-1, ())

    def redraw(self) -> None:
        lines = self._draw(self.size.width)
        if (self.size.width, lines) != self._drawn:
            self._drawn = (self.size.width, lines)
            self.refresh()

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        if self._drawn[0] != width:
            self._drawn = (width, self._draw(width))
        lines = self._drawn[1]
        return paint_for(self).strip(lines[y] if y < len(lines) else Text(), width, self.rich_style)

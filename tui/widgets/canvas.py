"""What the scrolling widgets share: turning a row of text into a strip, cheaply."""

from typing import NamedTuple

from rich.style import Style
from rich.text import Text
from textual.geometry import Region
from textual.scroll_view import ScrollView
from textual.strip import Strip

from tui.paint import Paint, paint_for


class Frame(NamedTuple):
    """What every row of one frame needs, and is slow to look up."""

    paint: Paint
    width: int
    base: Style


class Canvas(ScrollView, can_focus=True, inherit_bindings=False):
    frame: Frame

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False

    @property
    def page_rows(self) -> int:
        return max(self.size.height - 1, 1)

    def scroll_to_row(self, top: int) -> None:
        if top != self.scroll_offset.y:
            self.scroll_to(y=max(top, 0), animate=False, immediate=True, force=True)

    def render_lines(self, crop: Region) -> list[Strip]:
        self.frame = Frame(paint_for(self), self.scrollable_content_region.width, self.rich_style)
        return super().render_lines(crop)

    def strip(self, text: Text, fill: str = "") -> Strip:
        return self.frame.paint.strip(text, self.frame.width, self.frame.base, fill)

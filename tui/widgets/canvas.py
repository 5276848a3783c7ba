"""What the scrolling widgets share: turning a row of text into a strip, cheaply."""

from rich.style import Style
from rich.text import Text
from textual.geometry import Region
from textual.scroll_view import ScrollView
from textual.strip import Strip

from tui.paint import Paint, paint_for


class Canvas(ScrollView, can_focus=True, inherit_bindings=False):
    ALLOW_SELECT = False

    _frame: tuple[Paint, int, Style]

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
        self._frame = (paint_for(self), self.scrollable_content_region.width, self.rich_style)  # Slow to look up.
        return super().render_lines(crop)

    def strip(self, text: Text, fill: str = "") -> Strip:
        paint, width, base = self._frame
        return paint.strip(text, width, base, fill)

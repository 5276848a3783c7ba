"""Styled text into the strips that Textual draws, in the style sheet's colours, and the widgets' bases that do so."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from rich.theme import Theme
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from tui.render import TONES

FILLS = ("cursor", "idle-cursor", "range", "match")
_CLASSES = {name: f"tone--{name}" for name in (*TONES, *FILLS)}
COMPONENT_CLASSES = set(_CLASSES.values())
"""A screen lists these as its own, to hold the tones for the widgets on it."""


class Paint:
    def __init__(self, sheet: dict[str, Style]) -> None:
        tones = {name: Style(color=sheet[name].color, bold=sheet[name].bold) for name in TONES}
        self._fills = {name: Style(bgcolor=sheet[name].bgcolor, underline=sheet[name].underline) for name in FILLS}
        self._renderer = Console(theme=Theme({**tones, **self._fills}), color_system=None)

    def strip(self, text: Text, width: int, base: Style, fill: str = "") -> Strip:
        if fill:
            base += self._fills[fill]
        segments = Segment.apply_style(Text.assemble(text).render(self._renderer), base)
        return Strip(segments).crop_extend(0, width, base)


def _paint_for(widget: Widget) -> Paint:
    return _paint_of(*map(widget.screen.get_component_rich_style, _CLASSES.values()))


@lru_cache(maxsize=8)
def _paint_of(*styles: Style) -> Paint:
    return Paint(dict(zip(_CLASSES, styles, strict=True)))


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

    def move(self, by: int) -> None:
        raise NotImplementedError

    def turn_pages(self, by: int) -> None:
        self.move(by * self.page_rows)

    def scroll_to_row(self, top: int) -> None:
        if top != self.scroll_offset.y:
            self.scroll_to(y=max(top, 0), animate=False, immediate=True, force=True)

    def render_lines(self, crop: Region) -> list[Strip]:
        self.frame = Frame(_paint_for(self), self.scrollable_content_region.width, self.rich_style)
        return super().render_lines(crop)

    def strip(self, text: Text, fill: str = "") -> Strip:
        return self.frame.paint.strip(text, self.frame.width, self.frame.base, fill)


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
        return _paint_for(self).strip(line, width, self.rich_style)

"""Styled text into the strips that Textual draws, in the colours of the style sheet."""

from functools import lru_cache

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from rich.theme import Theme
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


def paint_for(widget: Widget) -> Paint:
    return _paint_of(*map(widget.screen.get_component_rich_style, _CLASSES.values()))


@lru_cache(maxsize=8)
def _paint_of(*styles: Style) -> Paint:
    return Paint(dict(zip(_CLASSES, styles, strict=True)))

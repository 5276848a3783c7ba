"""Styled text into the strips that Textual draws, in the colours of the style sheet."""

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from rich.theme import Theme
from textual.strip import Strip
from textual.widget import Widget

from tui.render import TONES
from tui.work import WidgetMixin

FILLS = ("cursor", "idle-cursor", "range", "match")
COMPONENT_CLASSES = {f"tone--{name}" for name in (*TONES, *FILLS)}


class Paint:
    def __init__(self, host: Widget) -> None:
        sheet = {name: host.get_component_rich_style(f"tone--{name}") for name in (*TONES, *FILLS)}
        styles = {name: Style(color=sheet[name].color, bold=sheet[name].bold) for name in TONES}
        self._fills = {name: Style(bgcolor=sheet[name].bgcolor, underline=sheet[name].underline) for name in FILLS}
        self._console = Console(theme=Theme({**styles, **self._fills}), color_system=None)

    def strip(self, text: Text, width: int, base: Style, fill: str = "") -> Strip:
        base = base + self._fills[fill] if fill else base
        segments = Segment.apply_style(Text.assemble(text).render(self._console), base)
        return Strip(segments).crop_extend(0, width, base)


class Painted(WidgetMixin):
    """A screen that holds the tones for the widgets on it. It must list `COMPONENT_CLASSES` as its own."""

    _paint: Paint | None = None

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._paint = None


def paint_for(widget: Widget) -> Paint:
    host = widget.screen
    assert isinstance(host, Painted)
    if host._paint is None:
        host._paint = Paint(host)
    return host._paint

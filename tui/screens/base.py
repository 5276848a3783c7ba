"""What every screen shares: keys, hints, help and palette entries."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.timer import Timer

from review.store.settings import Settings
from tui.keys import EVERYWHERE, Action, keys_of
from tui.paint import COMPONENT_CLASSES, Painted
from tui.render import cell
from tui.widgets.lines import Lines
from tui.widgets.pager import Pager
from tui.widgets.row_list import RowList
from tui.work import Working

_FAR = 10**9
_TELL_SECONDS = 3


def bindings(actions: Iterable[Action]) -> list[BindingType]:
    # With priority, a key is acted on before the next is read, so keys typed ahead go where they were meant to.
    return [Binding(each.keys, each.call, each.hint, tooltip=each.help, id=each.id, priority=True) for each in actions]


def clickable(text: Text, action: str) -> Text:
    text.stylize(Style(meta={"@click": f"screen.{action}" if "app." not in action else action}))
    return text


class DeskScreen(Working, Painted, Screen[None], inherit_bindings=False):
    COMPONENT_CLASSES = COMPONENT_CLASSES
    BINDINGS = bindings(EVERYWHERE)
    ACTIONS: ClassVar[Sequence[Action]] = EVERYWHERE

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.pager = Pager()
        self.hints = Lines(self._hints, "hints")
        self._telling: tuple[str, Timer] | None = None

    @property
    def active(self) -> Pager | RowList:
        """What the movement keys move."""
        return self.focused if isinstance(self.focused, RowList) else self.pager

    @property
    def can_go_back(self) -> bool:
        return self is not self.app.screen_stack[0]

    def hint_ids(self) -> Sequence[str]:
        return ("down", "back")

    def key_for(self, action_id: str) -> str:
        return keys_of(next(each for each in self.ACTIONS if each.id == action_id), self.settings.keys)[0]

    def action_move(self, by: int) -> None:
        self.active.move(by)

    def action_page(self, by: int) -> None:
        self.active.move(by * self.active.page_rows)

    def action_edge(self, by: int) -> None:
        self.active.move(by * _FAR)

    def action_back(self) -> None:
        if self.can_go_back:
            self.dismiss()

    async def action_help(self) -> None:
        from tui.screens.reader import help_screen  # It is a screen of this kind itself.

        await self.app.push_screen(help_screen(self.settings, self.ACTIONS))

    def tell(self, message: str) -> None:
        """Say something in place of the hints for a moment. Errors stay longer, as notifications."""
        if self._telling:
            self._telling[1].stop()
        self._telling = (message, self.set_timer(_TELL_SECONDS, partial(self.tell, ""))) if message else None
        self.hints.redraw()

    def show_progress(self, text: str) -> None:
        self.hints.redraw()

    def _hints(self, width: int) -> list[Text]:
        def hint(action_id: str) -> Text:
            action = next(each for each in self.ACTIONS if each.id == action_id)
            key = f"{self.key_for('down')}/{self.key_for('up')}" if action_id == "down" else self.key_for(action_id)
            return clickable(Text.assemble((key, "heading"), f" {action.hint}  "), action.call)

        if self._telling:
            return [cell(self._telling[0], width, "heading")]
        busy = next((job.label for job in reversed(self.jobs.values()) if job.label), "")
        status = cell(busy, min(len(busy), width * 2 // 3), "medium", right=True)
        line, last = Text(), hint("help")
        for each in map(hint, self.hint_ids()):
            if line.cell_len + each.cell_len + last.cell_len + status.cell_len <= width + 2 * (not busy):
                line.append_text(each)
        line.append_text(last)
        return [Text.assemble(line, " " * (width - line.cell_len - status.cell_len), status)]

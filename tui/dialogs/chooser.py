"""Choosing one of a few things."""

from collections.abc import Callable, Sequence

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical

from tui.dialogs.base import Dialog, plain
from tui.paint import COMPONENT_CLASSES, Painted
from tui.render import cell
from tui.widgets.row_list import RowList, Rows

Choice = tuple[str, Callable[[], object]]

_MOST_SHOWN = 12


class _Choices(Rows):
    def __init__(self, choices: Sequence[Choice]) -> None:
        self.choices = choices

    def __len__(self) -> int:
        return len(self.choices)

    def header(self, width: int) -> Text:
        return Text()

    def line(self, index: int, width: int) -> Text:
        return Text.assemble(
            (f" {index + 1} " if index < 9 else "   ", "heading"), cell(self.choices[index][0], width - 3)
        )


class Chooser(Painted, Dialog):
    COMPONENT_CLASSES = COMPONENT_CLASSES
    BINDINGS = [
        Binding("j,down", "move(1)", "Down", priority=True, id="down"),
        Binding("k,up", "move(-1)", "Up", priority=True, id="up"),
        *(Binding(str(n + 1), f"pick({n})", "Pick", priority=True, id=f"pick-{n + 1}") for n in range(9)),
    ]

    def __init__(self, title: str, choices: Sequence[Choice], current: int = 0) -> None:
        super().__init__("enter or a number chooses, esc cancels")
        self._title, self._rows = title, _Choices(choices)
        self._rows.cursor = current
        self._list = RowList(self._rows)

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as box:
            box.border_title = plain(self._title)
            self._list.styles.height = min(len(self._rows), _MOST_SHOWN) + 1
            yield self._list
            yield self.remark

    def action_move(self, by: int) -> None:
        self._list.move(by)

    async def action_pick(self, index: int) -> None:
        if index < len(self._rows):
            self._rows.cursor = index
            await self.action_submit()

    async def on_row_list_opened(self) -> None:
        self.app.call_later(self.action_submit)

    def submit(self) -> None:
        self._rows.choices[self._rows.cursor][1]()

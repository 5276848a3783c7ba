"""Choosing one of a few things."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from rich.text import Text
from textual.binding import Binding
from textual.widget import Widget

from parsers.files.text import InputError
from tui.dialogs.base import Dialog
from tui.paint import COMPONENT_CLASSES
from tui.render import cell
from tui.widgets.row_list import ItemRows, RowList
from tui.work import complain

_MOST_SHOWN = 12
_NUMBERED = 9


class Choice(NamedTuple):
    label: str
    run: Callable[[], object]


class _ChoiceRows(ItemRows[Choice]):
    def line(self, index: int, width: int) -> Text:
        number = f" {index + 1} " if index < _NUMBERED else "   "
        return Text.assemble((number, "heading"), cell(self.items[index].label, width - 3))


class Chooser(Dialog):
    COMPONENT_CLASSES = COMPONENT_CLASSES
    BINDINGS = [
        Binding("j,down", "move(1)", "Down", priority=True, id="down"),
        Binding("k,up", "move(-1)", "Up", priority=True, id="up"),
        *(Binding(str(n + 1), f"pick({n})", "Pick", priority=True, id=f"pick-{n + 1}") for n in range(_NUMBERED)),
    ]

    def __init__(self, title: str, choices: Sequence[Choice], current: int = 0) -> None:
        super().__init__(title, "enter or a number chooses, esc cancels")
        self._rows = _ChoiceRows()
        self._rows.items = choices
        self._rows.cursor = current
        self._list = RowList(self._rows, self.submit)
        self._list.styles.height = min(len(choices), _MOST_SHOWN) + 1

    def contents(self) -> Iterable[Widget]:
        return [self._list]

    def action_move(self, by: int) -> None:
        self._list.move(by)

    def action_pick(self, index: int) -> None:
        if index < len(self._rows):
            self._rows.cursor = index
            self.submit()

    def submit(self) -> None:
        self.dismiss()  # First, since the choice may open another screen.
        try:
            self._rows.items[self._rows.cursor].run()
        except InputError as error:
            complain(self.app, str(error))

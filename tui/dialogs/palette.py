"""Choosing a command by typing some of its name."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from rich.text import Text
from textual.binding import Binding
from textual.fuzzy import Matcher
from textual.widget import Widget

from tui.dialogs.base import Dialog
from tui.dialogs.prompt import Field
from tui.paint import COMPONENT_CLASSES
from tui.render import cell
from tui.widgets.row_list import ItemRows, RowList


class Command(NamedTuple):
    name: str
    run: Callable[[], object]
    keys: str = ""


class _CommandRows(ItemRows[Command]):
    empty = "Nothing matches."
    query = ""

    def line(self, index: int, width: int) -> Text:
        command = self.items[index]
        keys = f" key: {command.keys} " if command.keys else ""
        name = cell(command.name, width - len(keys) - 1)
        if self.query:
            name.highlight_words(self.query.split(), "match", case_sensitive=False)
        return Text.assemble(" ", name, cell(keys, len(keys), "quiet"))


class Palette(Dialog):
    COMPONENT_CLASSES = COMPONENT_CLASSES
    BINDINGS = [
        Binding("down", "move(1)", "Down", priority=True),
        Binding("up", "move(-1)", "Up", priority=True),
        Binding("pagedown", "page(1)", "Page down", priority=True),
        Binding("pageup", "page(-1)", "Page up", priority=True),
    ]

    def __init__(self, title: str, commands: Sequence[Command]) -> None:
        super().__init__(title, "type to narrow, ↑ ↓ move, enter chooses, esc closes")
        self._commands = commands
        self._field = Field(placeholder="Search…", compact=True, select_on_focus=False)
        self._rows = _CommandRows()
        self._rows.items = commands
        self._list = RowList(self._rows, self.submit)
        self._list.can_focus = False

    def contents(self) -> Iterable[Widget]:
        return [self._field, self._list]

    def on_mount(self) -> None:
        self.set_focus(self._field)

    def on_input_changed(self) -> None:
        self._narrow()

    def action_move(self, by: int) -> None:
        self._narrow()
        self._list.move(by)

    def action_page(self, by: int) -> None:
        self.action_move(by * self._list.page_rows)

    def submit(self) -> None:
        self._narrow()
        if command := self._rows.selected:
            self.dismiss()
            command.run()

    def _narrow(self) -> None:
        """Also called before the list is used, since the field's message may still be on its way."""
        query = self._field.value.strip()
        if query == self._rows.query:
            return
        self._rows.query = query
        self._rows.items = _best_first(self._commands, query)
        self._rows.cursor = 0
        self._list.show(self._rows)


def _best_first(commands: Sequence[Command], query: str) -> Sequence[Command]:
    if not query:
        return commands
    matcher = Matcher(query)
    matching = [command for command in commands if matcher.match(command.name)]
    return sorted(matching, key=lambda command: -matcher.match(command.name))

"""Choosing one of a few things by its number, or a command by typing some of its name."""

from collections.abc import Iterable, Sequence

from rich.text import Text
from textual.binding import Binding
from textual.fuzzy import Matcher
from textual.widget import Widget

from parsers.files.text import InputError
from tui.dialogs.base import Dialog, Field
from tui.render import cell
from tui.widgets.canvas import COMPONENT_CLASSES
from tui.widgets.row_list import Choice, ItemRows, RowList
from tui.work import complain

_MOST_SHOWN = 12
_NUMBERED = 9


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


class _CommandRows(ItemRows[Choice]):
    empty = "Nothing matches."
    query = ""

    def line(self, index: int, width: int) -> Text:
        command = self.items[index]
        keys = f" key: {command.keys} " if command.keys else ""
        name = cell(command.label, width - len(keys) - 1)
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

    def __init__(self, title: str, commands: Sequence[Choice]) -> None:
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


def _best_first(commands: Sequence[Choice], query: str) -> Sequence[Choice]:
    if not query:
        return commands
    matcher = Matcher(query)
    matching = [command for command in commands if matcher.match(command.label)]
    return sorted(matching, key=lambda command: -matcher.match(command.label))

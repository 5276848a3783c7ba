"""Asking for one line of text."""

from collections.abc import Callable, Iterable

from textual.widget import Widget
from textual.widgets import Input

from parsers.files.text import printable
from tui.dialogs.base import Dialog, in_order


class Field(Input):
    BINDINGS = in_order(Input.BINDINGS)


class Prompt(Dialog):
    def __init__(self, title: str, submit: Callable[[str], object], value: str = "", hint: str = "") -> None:
        super().__init__(title, hint or "enter confirms, esc cancels")
        self._submit = submit
        self._field = Field(printable(value), compact=True)

    def contents(self) -> Iterable[Widget]:
        return [self._field]

    def on_mount(self) -> None:
        self.set_focus(self._field)

    def submit(self) -> None:
        self._submit(self._field.value)
        self.dismiss()

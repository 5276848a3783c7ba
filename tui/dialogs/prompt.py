"""Asking for one line of text."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Input

from parsers.files.text import printable
from tui.dialogs.base import Dialog, plain


class Prompt(Dialog):
    def __init__(self, title: str, submit: Callable[[str], object], value: str = "", hint: str = "") -> None:
        super().__init__(hint or "enter confirms, esc cancels")
        self._title, self._submit = title, submit
        self._field = Input(printable(value), compact=True)

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as box:
            box.border_title = plain(self._title)
            yield self._field
            yield self.remark

    def on_mount(self) -> None:
        self.set_focus(self._field)

    def submit(self) -> None:
        self._submit(self._field.value)

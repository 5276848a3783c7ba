"""What the dialogs share, and the simplest: asking for one line of text."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, Static

from parsers.files.text import InputError, printable


def plain(text: str) -> Content:
    return Content(printable(text))


def in_order(bindings: Iterable[BindingType]) -> list[BindingType]:
    """A field's bindings, with priority. Without it, a Backspace in a burst acts after the letters that follow it."""
    return [replace(binding, priority=True) for binding in Binding.make_bindings(bindings)]


class Dialog(ModalScreen[None]):
    """Enter submits. Where that fails, the dialog says why and stays open with all that was typed."""

    BINDINGS = [
        Binding("enter", "submit", "OK", priority=True, id="dialog-submit"),
        Binding("escape,ctrl+c", "cancel", "Cancel", priority=True, id="dialog-cancel"),
    ]

    def __init__(self, title: str, hint: str) -> None:
        super().__init__()
        self._heading = title
        self.remark = Static(plain(hint), id="remark")

    def contents(self) -> Iterable[Widget]:
        raise NotImplementedError

    def submit(self) -> None:
        """Act on what was entered, and close. An `InputError` before that is shown in the dialog."""
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as box:
            box.border_title = plain(self._heading)
            yield from self.contents()
            yield self.remark

    def action_submit(self) -> None:
        try:
            self.submit()
        except InputError as error:
            self.show_problem(str(error))

    def action_cancel(self) -> None:
        self.dismiss()

    def show_problem(self, message: str) -> None:
        self.remark.update(plain(f"! {message}"))
        self.remark.add_class("-problem")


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

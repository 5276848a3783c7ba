"""What the dialogs share."""

import asyncio

from textual.binding import Binding
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from parsers.files.text import InputError, printable


def plain(text: str) -> Content:
    return Content(printable(text))


class Dialog(ModalScreen[None]):
    """Enter submits. Where that fails, the dialog says why and stays open with all that was typed."""

    BINDINGS = [
        Binding("enter", "submit", "OK", priority=True, id="dialog-submit"),
        Binding("escape", "cancel", "Cancel", priority=True, id="dialog-cancel"),
    ]

    def __init__(self, hint: str) -> None:
        super().__init__()
        self.remark = Static(plain(hint), id="remark")

    def submit(self) -> None:
        raise NotImplementedError

    async def typed(self) -> None:
        """Wait until the field has taken the keys that came before this one."""
        if self.focused:
            taken = asyncio.Event()
            if self.focused.call_later(taken.set):
                await taken.wait()

    async def action_submit(self) -> None:
        await self.typed()
        try:
            self.submit()
        except InputError as error:
            self.show_problem(str(error))
        else:
            self.dismiss()

    async def action_cancel(self) -> None:
        self.dismiss()

    def show_problem(self, message: str) -> None:
        self.remark.update(plain(f"! {message}"))
        self.remark.add_class("-problem")

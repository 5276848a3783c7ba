"""A screen that shows one document."""

from textual.app import ComposeResult

from review.store.settings import Settings
from tui.screens.base import DeskScreen
from tui.widgets.pager import Detail


class ReaderScreen(DeskScreen):
    def __init__(self, settings: Settings, detail: Detail) -> None:
        super().__init__(settings)
        self._detail = detail

    def compose(self) -> ComposeResult:
        yield self.pager
        yield self.hints

    def on_mount(self) -> None:
        self.pager.show(self._detail)

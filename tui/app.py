"""The app: its theme, its palette, and what it does on a crash."""

import sys
from collections.abc import Iterable
from functools import partial
from typing import Any

from textual.app import App, SystemCommand
from textual.screen import Screen
from textual.worker import WorkerFailed

from parsers.files.text import InputError
from review.store.settings import Settings, did_you_mean
from tui.keys import keys_of
from tui.screens.base import DeskScreen

_THEMES = {"": "textual-dark", "dark": "textual-dark", "light": "textual-light"}


class TrialDesk(App[None]):
    TITLE = "trialdesk"
    CSS_PATH = "app.tcss"

    def __init__(self, settings: Settings, first: DeskScreen) -> None:
        super().__init__()
        self._settings, self._first = settings, first
        self.crash: BaseException | None = None
        theme = _THEMES.get(settings.theme, settings.theme)
        if theme not in self.available_themes:
            known = ["dark", "light", *self.available_themes]
            raise InputError(f"{settings.source}: unknown theme {settings.theme}; {did_you_mean(theme, known)}")
        self.theme = theme
        # Worker threads hand the interpreter back to the keys five times sooner than by default.
        sys.setswitchinterval(0.001)

    def get_default_screen(self) -> DeskScreen:
        return self._first

    def on_mount(self) -> None:
        if self._settings.keys:
            self.set_keymap(self._settings.keys)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for action in screen.ACTIONS if isinstance(screen, DeskScreen) else ():
            keys = ", ".join(keys_of(action, self._settings.keys))
            yield SystemCommand(action.help, f"key: {keys}", partial(screen.run_action, action.call))
        yield SystemCommand("Switch between light and dark", "", self.action_toggle_dark)
        yield SystemCommand("Choose a theme", "", self.action_change_theme)

    def _fatal_error(self) -> None:
        """Textual would print a traceback with every local variable, and so with untrusted text."""
        error = sys.exception() or self._exception
        self.crash = self.crash or (error.error if isinstance(error, WorkerFailed) else error)
        self._close_messages_no_wait()

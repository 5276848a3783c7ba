"""The app: its theme, its help and palette, the order of its input, and what it does on a crash."""

import io
import sys
from functools import partial

from rich.console import Console, RenderableType
from textual import events
from textual.app import App
from textual.binding import Binding

from parsers.files.text import InputError
from review.store.settings import Settings
from review.text.english import did_you_mean
from tui.screens.base import DeskScreen
from tui.type_ahead import TypeAhead, is_typed
from tui.widgets.row_list import Choice

_THEMES = {"": "textual-dark", "dark": "textual-dark", "light": "textual-light"}


class TrialDesk(App[None]):
    TITLE = "trialdesk"
    CSS_PATH = "app.tcss"
    ALLOW_SELECT = False  # Textual crashes where a selection begins on a notification that has just gone.
    ENABLE_COMMAND_PALETTE = False  # Textual's searches in the background, so keys typed ahead find it empty.

    def __init__(self, settings: Settings, first: DeskScreen) -> None:
        super().__init__()
        self._settings = settings
        self._first = first
        self.type_ahead = TypeAhead(self, super().on_event)
        self.crash: BaseException | None = None
        # After a crash Textual prints a traceback here, with every local variable, and so with untrusted text.
        self.error_console = Console(file=io.StringIO(), quiet=True)
        theme = _THEMES.get(settings.theme, settings.theme)
        if theme not in self.available_themes:
            known = ["dark", "light", *self.available_themes]
            raise InputError(f"{settings.source}: unknown theme {settings.theme}; {did_you_mean(theme, known)}")
        self.theme = theme
        # Worker threads hand the interpreter back to the keys five times sooner than by default.
        sys.setswitchinterval(0.001)

    def get_default_screen(self) -> DeskScreen:
        return self._first

    def on_load(self) -> None:
        self.type_ahead.expect_early_keys()

    def on_mount(self) -> None:
        self.app_resume_signal.subscribe(self, lambda _: self.refresh(layout=True))  # After Ctrl-Z it is blank.
        if self._settings.keys:
            self.set_keymap(self._settings.keys)

    async def on_event(self, event: events.Event) -> None:
        if is_typed(event):
            await self.type_ahead.take(event)
        else:
            await super().on_event(event)

    async def on_idle(self) -> None:
        await self.type_ahead.resume()

    def get_key_display(self, binding: Binding) -> str:
        """As Textual shows it, but Enter and Ctrl are spelled out, as they are in the dialogs and the manual."""
        if binding.key == "enter" or binding.key.startswith("ctrl+"):
            return binding.key
        return super().get_key_display(binding)

    def action_help(self) -> None:
        from tui.screens.reader import HelpScreen

        if isinstance(self.screen, DeskScreen):
            self.push_screen(HelpScreen(self.screen))

    def action_palette(self) -> None:
        from tui.dialogs.choosing import Palette

        screen = self.screen
        if not isinstance(screen, DeskScreen):
            return
        commands = []
        for action in screen.ACTIONS:
            if action.id != "palette":
                keys = ", ".join(screen.keys_for(action.id))
                commands.append(Choice(action.help, partial(self.call_next, screen.action_do, action.id), keys))
        commands.append(Choice("Switch between light and dark", self.action_toggle_dark))
        commands.append(Choice("Choose a theme", self._choose_theme))
        self.push_screen(Palette("Commands", commands))

    def bell(self) -> None:
        """Textual has no hook for an unhandled error, but while it handles one it calls either this or `panic`."""
        self._keep_crash()

    def panic(self, *renderables: RenderableType) -> None:
        self._keep_crash()
        super().panic()

    def _keep_crash(self) -> None:
        if self.return_code and self.crash is None:
            self.crash = sys.exception()

    def _choose_theme(self) -> None:
        from tui.dialogs.choosing import Palette

        def choose(name: str) -> None:
            self.theme = name

        commands = [Choice(name, partial(choose, name)) for name in sorted(self.available_themes)]
        self.push_screen(Palette("Themes", commands))

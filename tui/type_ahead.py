"""Keys typed ahead do what they would have done: each waits until the one before it has had its whole effect."""

import asyncio
import os
import sys
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from textual import events
from textual.app import App
from textual.errors import NoWidget
from textual.screen import Screen
from textual.widget import Widget

from tui.screens.base import DeskScreen
from tui.work import Job

_INTERRUPT = "ctrl+c"


def is_typed(event: events.Event) -> bool:
    """Whether this is a key, a paste or a click, fresh from the terminal."""
    typed = isinstance(event, events.Key | events.Paste | events.MouseDown | events.MouseUp)
    return typed and not event.is_forwarded


class TypeAhead:
    """Hands input to `deliver` in order, once the screen is drawn and no job holds the keys."""

    def __init__(self, app: App[Any], deliver: Callable[[events.Event], Awaitable[None]]) -> None:
        self.waiting: deque[events.Event] = deque()
        self._app = app
        self._deliver = deliver
        self._drawn: object = None
        self._early_keys = 0

    def expect_early_keys(self) -> None:
        """Called just before Textual takes the terminal, which until then has turned each Enter into a Ctrl-J."""
        self._early_keys = _unread_bytes()

    async def take(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and self._early_keys:
            self._early_keys -= 1
            if event.key == "ctrl+j":
                event = events.Key("enter", "\r")
        screen = self._app.screen
        waits_for_job = isinstance(screen, DeskScreen) and screen.jobs.holding is not None
        if isinstance(event, events.MouseEvent) and waits_for_job and not self.waiting:
            await self._play(event)  # It may be on the hint that cancels the job.
        elif isinstance(event, events.Key) and waits_for_job and _action_of(event, screen) == "suspend":
            await self._play(event)
        else:
            self.waiting.append(event)
            await self.resume()

    async def resume(self) -> None:
        """Play what is waiting, as far as the screen is ready for it."""
        while self.waiting and self._app.return_code is None:
            screen = self._app.screen
            is_ready = self._is_ready(screen) if isinstance(screen, DeskScreen) else self._is_drawn(screen, None)
            if not is_ready:
                return
            for each in self._app.screen_stack:  # A key that a dialog takes no longer waits for the screen below.
                if isinstance(each, DeskScreen):
                    each.show_waiting_keys(len(self.waiting) - 1)
            await self._play(self.waiting.popleft())

    def _is_ready(self, screen: DeskScreen) -> bool:
        while self.waiting and self.waiting[0].time < screen.jobs.keys_spoiled_at:
            self.waiting.popleft()
            screen.tell("The keys typed ahead were dropped.")
        screen.show_waiting_keys(len(self.waiting))
        job = screen.jobs.holding
        if job is None or self._need_not_wait(screen):
            return bool(self.waiting) and self._is_drawn(screen, screen.arrangement)
        if interrupt := self._interrupt(screen, job):
            self._give_up(screen, job, interrupt)
        return False

    def _need_not_wait(self, screen: DeskScreen) -> bool:
        first = self.waiting[0] if self.waiting else None
        return isinstance(first, events.Key) and screen.can_do_while_waiting(_action_of(first, screen))

    def _interrupt(self, screen: DeskScreen, job: Job) -> events.Key | None:
        """The key that gives up the wait, if one was typed."""
        keys = [event for event in self.waiting if isinstance(event, events.Key)]
        for key in keys:
            if key.key == _INTERRUPT:
                return key
        if job.vital:
            return None
        return _leaving_key(keys, screen, job)

    def _give_up(self, screen: DeskScreen, job: Job, interrupt: events.Key) -> None:
        while self.waiting.popleft() is not interrupt:
            continue
        screen.show_waiting_keys(0)
        if _action_of(interrupt, screen) == "quit":
            self._app.exit()
        else:
            screen.stop_waiting(job)
        self._app.check_idle()

    def _is_drawn(self, screen: Screen[Any], arrangement: object) -> bool:
        """What a key does may depend on the focus and on the panes' sizes, which are known only after a frame."""
        layout = (screen, arrangement)
        if layout == self._drawn:
            return True
        screen.call_after_refresh(self._was_drawn, layout)
        return False

    def _was_drawn(self, layout: object) -> None:
        self._drawn = layout
        self._app.check_idle()

    async def _play(self, event: events.Event) -> None:
        receiver = self._app.focused
        if isinstance(event, events.MouseEvent):
            with suppress(NoWidget):
                receiver, _ = self._app.screen.get_widget_at(event.x, event.y)
        await self._deliver(event)
        if receiver is not None and event.is_forwarded:
            await _caught_up(receiver)


def _action_of(key: events.Key, screen: Screen[Any]) -> str:
    return screen.actions_by_key().get(key.key, "") if isinstance(screen, DeskScreen) else ""


def _unread_bytes() -> int:
    if os.name != "posix" or not os.isatty(0):
        return 0
    import fcntl
    import termios

    return int.from_bytes(fcntl.ioctl(0, termios.FIONREAD, bytes(4)), sys.byteorder)


def _leaving_key(keys: list[events.Key], screen: DeskScreen, job: Job) -> events.Key | None:
    """A quit or a back with only moves before it. After any other key it may be part of a text, or close a dialog."""
    actions = screen.actions_by_key()
    for key in keys:
        action = actions.get(key.key, "")
        if action == "quit" or (action == "back" and key.time >= job.cancellable_from):
            return key
        if not screen.only_moves(action):
            break
    return None


async def _caught_up(widget: Widget) -> None:
    """Wait until the widget has handled all that was sent to it, or has stopped."""
    reached = asyncio.get_running_loop().create_future()
    if widget.is_running and widget.call_later(reached.set_result, None):
        await asyncio.wait([reached, widget.task], return_when=asyncio.FIRST_COMPLETED)

"""Driving the app by keys and clicks, and reading its screen."""

import asyncio
import threading
from contextlib import asynccontextmanager

from textual import events
from textual.geometry import Region, Size
from textual.notifications import Notify

from review.store.settings import Settings
from tui.commands.launch import make_app, make_demo

PATIENCE = 60

_KEY_NAMES = {" ": "space", "/": "slash", "?": "question_mark", "]": "right_square_bracket", "[": "left_square_bracket"}


def _send(app, keys):
    """All the keys arrive before the first is handled, as they do from a terminal in one read."""
    for key in keys:
        character = key if len(key) == 1 else None
        app.post_message(events.Key(_KEY_NAMES.get(key, key), character))


class User:
    def __init__(self, pilot, notifications):
        self.pilot, self.app = pilot, pilot.app
        self._notifications = notifications

    @property
    def screen(self):
        """The text of the top screen's widgets, each line of them on a line."""
        lines = []
        for widget in self.app.screen.walk_children():
            if widget.region.area and (not widget.children or widget.border_title):
                lines += [strip.text for strip in widget.render_lines(Region(0, 0, *widget.region.size))]
        return "\n".join(lines)

    @property
    def row(self):
        """The line with the cursor on it."""
        return next(line for line in self.screen.splitlines() if "▶" in line)

    @property
    def told(self):
        return " ".join(self._notifications)

    async def press(self, *keys):
        """One key at a time, as someone who waits to see each one's effect."""
        for key in keys:
            await self.burst(key)

    async def burst(self, *keys):
        self.send(*keys)
        await self.settle()

    def send(self, *keys):
        _send(self.app, keys)

    def send_clicks(self, x, y, times=1):
        for _ in range(times):
            for kind in (events.MouseDown, events.MouseUp):
                self.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False))

    async def resize(self, width, height):
        self.app.post_message(events.Resize(Size(width, height), Size(width, height)))
        await self.until(lambda: self.has_quit or self.app.screen.size == (width, height))

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE):
            while not condition() and not self.app.crash:
                await asyncio.sleep(0.005)
        assert self.app.crash is None

    async def sees(self, text):
        await self.until(lambda: text in self.screen)

    @property
    def has_quit(self):
        return self.app.return_code is not None

    async def settle(self):
        """Wait until every key has acted, no job is under way, and all that is drawn."""
        while True:
            await self.until(lambda: self.has_quit or self._is_idle())
            await self._next_frame()
            if self.has_quit or self._is_idle():
                return

    async def _next_frame(self):
        drawn = threading.Event()
        self.app.call_after_refresh(drawn.set)
        screen = self.app.screen
        await self.until(lambda: self.has_quit or drawn.is_set() or self.app.screen is not screen)

    def _is_idle(self):
        nodes = [self.app, *self.app.screen.walk_children(with_self=True)]
        if self.app.type_ahead.waiting or any(node.message_queue_size for node in nodes):
            return False
        return not any(getattr(node, "jobs", None) for node in nodes)


@asynccontextmanager
async def opened(path, size=(80, 24), typed_ahead=(), settled=True, call=None, **settings):
    """`typed_ahead` are keys that arrive while the app is starting. With no path, it is the demo."""
    app = make_app(path, Settings(**settings), call) if path else make_demo(Settings(**settings))
    notifications = []

    def watch(message):
        if isinstance(message, Notify):
            notifications.append(message.notification.message)
        elif isinstance(message, events.Load):
            _send(app, typed_ahead)

    async with app.run_test(size=size, notifications=True, message_hook=watch) as pilot:
        user = User(pilot, notifications)
        if settled:
            await user.settle()
        yield user


def wait_for_threads():
    """As the interpreter does before it exits."""
    for thread in threading.enumerate():
        if thread is not threading.current_thread() and not thread.daemon and not thread.name.startswith("asyncio"):
            thread.join(PATIENCE)
            assert not thread.is_alive()

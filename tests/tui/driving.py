"""Driving the app by keys, and reading its screen."""

import asyncio
from contextlib import asynccontextmanager

from review.store.settings import Settings
from tui.commands.launch import make_app

PATIENCE = 60


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def row(self):
        """The line with the cursor on it."""
        return next(line for line in self.screen.splitlines() if "▶" in line)

    @property
    def told(self):
        return " ".join(notification.message for notification in self.app._notifications)

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.settle()

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE):
            while not condition() and not self.app.crash:
                await self.pilot.pause(0.02)
        assert self.app.crash is None

    async def sees(self, text):
        await self.until(lambda: text in self.screen)

    async def settle(self):
        for _ in range(2):
            await self.pilot.pause()
            await self.until(
                lambda: not any(getattr(each, "jobs", None) for each in self.app.screen.walk_children(with_self=True))
            )


@asynccontextmanager
async def opened(path, size=(80, 24), **settings):
    async with make_app(path, Settings(**settings)).run_test(size=size) as pilot:
        await (user := User(pilot)).settle()
        yield user

"""A trial's steps are drawn before it is reviewed."""

import subprocess
import sys
import threading

import pytest

from tests.samples import ROOT, sample
from tests.tui.driving import opened
from tui.screens.trial import tabs

TRIAL = sample("2kFgcpe")


@pytest.fixture
def go_on(monkeypatch):
    """The review waits until this is set."""
    event, review = threading.Event(), tabs.review_to_show
    monkeypatch.setattr(tabs, "review_to_show", lambda *given: event.wait() and review(*given))
    yield event
    event.set()


def test_the_first_frame_needs_neither_the_rules_nor_the_tabs():
    script = f"""
import pathlib, sys; sys.path.insert(0, {str(ROOT)!r})
from review.store.settings import Settings
from tui.commands.launch import make_app
make_app(pathlib.Path({str(TRIAL)!r}), Settings())
print(*sys.modules)
"""
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"review.case", "review.rules", "review.sql", "tui.screens.trial.tabs", "sqlglot"} & set(imported)


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
async def test_the_steps_and_the_cursor_stay_where_they_are_when_the_verdict_comes(go_on, size):
    async with opened(TRIAL, size, settled=False) as user:
        user.send("j", "j")
        await user.sees("Call 2,")
        assert "the verdict follow" in user.screen
        before = user.app.screen.list.region
        go_on.set()
        await user.settle()
        assert "ERR → FAIL" in user.screen and user.row.startswith("▶ 2")
        assert user.app.screen.list.region == before


@pytest.mark.parametrize("key", ["q", "escape"])
async def test_leaving_does_not_wait_for_the_review(go_on, key):
    async with opened(TRIAL, settled=False) as user:
        await user.sees("the verdict follow")
        user.send(key)
        await user.until(lambda: user.has_quit)

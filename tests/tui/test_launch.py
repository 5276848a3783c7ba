"""A trial's steps are drawn before it is reviewed."""

import subprocess
import sys
import threading

import pytest

from parsers.files.text import InputError
from review.store.settings import Settings
from tests.samples import ROOT, RUNS, sample
from tests.tui.driving import opened
from tui.commands.launch import make_app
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


@pytest.mark.parametrize(("typed", "number"), [("4", "4"), ("1.22", "1.22"), (" #3.2", "3.2"), ("5.3-4", "4")])
async def test_the_app_opens_at_a_call_even_a_subagents(monkeypatch, typed, number):
    monkeypatch.setattr("parsers.trial._LARGE", 0)
    async with opened(sample("MVirB8r"), call=typed) as user:
        assert [call.n for call in user.app.screen.pane.selected_calls()] == [number]


@pytest.mark.parametrize(
    ("path", "typed", "said"),
    [
        (sample("MVirB8r"), "7", "has no call 7: its calls are 1 to 6"),
        (sample("MVirB8r"), "3.4", "has no call 3.4: the calls under call 3 are 3.1 to 3.3"),
        (sample("MVirB8r"), "4.1", "has no call 4.1: its calls are 1 to 6"),
        (sample("MVirB8r"), "-1", "--call takes a number"),
        (RUNS, "1", "holds several trials: name one"),
    ],
)
def test_a_call_that_is_not_there_is_refused_before_the_app_opens(path, typed, said):
    with pytest.raises(InputError, match=said):
        make_app(path, Settings(), typed)

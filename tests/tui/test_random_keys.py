"""Seeded random input on every screen and dialog. TRIALDESK_SEEDS=200 makes a long run."""

import os
import random
import re

import pytest

from tests.samples import ROOT, RUNS, sample
from tests.tui.driving import opened
from tui.keys import BOARD, EVERYWHERE, PANES, TRIAL

pytestmark = pytest.mark.slow

SEEDS = range(int(os.environ.get("TRIALDESK_SEEDS", "1")))
ONE_TRIAL = sample("MVirB8r")
STARTS = {
    "causes": (RUNS, ["6"]),
    "two arms": (RUNS, ["3", "m", "j", "c"]),
    "trial": (ONE_TRIAL, []),
    "board": (RUNS, []),
    "trial from the board": (RUNS, ["enter"]),
    "comparison": (RUNS, ["m", "j", "c"]),
    "help": (ONE_TRIAL, ["?"]),
    "palette": (ONE_TRIAL, ["ctrl+p"]),
    "note": (ONE_TRIAL, ["a"]),
    "prompt": (RUNS, ["f"]),
    "chooser": (ONE_TRIAL, ["V"]),
}
BOUND = {key for action in (*EVERYWHERE, *PANES, *TRIAL, *BOARD) for key in action.keys.split(",")}
# Enter and Esc come more often, so that dialogs close. The key named "slash" types no path for an export.
KEYS = [*sorted(BOUND - {"q"}), "backspace", "delete", "ctrl+j", "ctrl+r", "ctrl+w", "é", *["enter", "escape"] * 5]


@pytest.fixture(autouse=True)
def no_editor(monkeypatch):
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.delenv("EDITOR", raising=False)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("start", STARTS)
async def test_nothing_crashes(start, seed):
    chance = random.Random(f"{start} {seed}")
    path, opening = STARTS[start]
    async with opened(path, typed_ahead=opening) as user:
        for _ in range(5):
            width, height = user.app.size
            user.send(*chance.choices(KEYS, k=chance.randint(0, 6)))
            user.send_clicks(chance.randrange(width), chance.randrange(height), times=chance.randint(0, 3))
            user.send(*chance.choices(KEYS, k=chance.randint(0, 6)))
            if chance.random() < 0.3:
                await user.resize(chance.choice([8, 40, 80, 160]), chance.choice([3, 12, 24, 48]))
            await user.settle()
            if user.has_quit:  # By the palette, or by a click on the hint.
                break
            assert user.screen.replace("\n", "").isprintable()
        assert not user.app.return_code


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("start", ["trial", "board", "trial from the board"])
async def test_a_burst_does_what_single_keys_do(start, seed, tmp_path, monkeypatch):
    monkeypatch.setattr("tui.screens.base.DeskScreen.tell", lambda *_: None)  # How long it shows depends on the clock.
    path, opening = STARTS[start]
    in_turn = [key for key in KEYS if key != "ctrl+c"]  # It is meant to overtake the keys that wait.
    keys = [*opening, *random.Random(f"{start} {seed}").choices(in_turn, k=25)]
    screens = []
    for way in ("burst", "press"):
        (tmp_path / way).mkdir()
        monkeypatch.chdir(tmp_path / way)
        async with opened(path, notes_dir=tmp_path / way / "notes") as user:
            await getattr(user, way)(*keys)
            screens.append("" if user.has_quit else re.sub(r" +", " ", user.screen))
    assert screens[0] == screens[1], keys


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("trial", [ONE_TRIAL, next(ROOT.glob("demo_runs/*1/parish-*"))], ids=["subagents", "rounds"])
async def test_the_reading_view_keeps_its_cursor_in_sight(trial, seed):
    keys = [*"jjkkJKgGOzw]v12", "space", "space", "enter", "enter", "pagedown", "pageup", "escape"]
    async with opened(trial, typed_ahead=["space"]) as user:
        for key in random.Random(seed).choices(keys, k=40):
            await user.press(key)
            if user.app.screen.page.display:
                assert any(line.startswith(("▶", "│")) for line in user.screen.splitlines())

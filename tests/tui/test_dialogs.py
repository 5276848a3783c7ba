import pytest

from tests.build import answer, bash, review_of, trial_folder
from tests.samples import RUNS
from tests.tui.driving import opened


@pytest.fixture
def trial(tmp_path):
    return trial_folder(tmp_path / "job/t__1", bash("first"), bash("second"), answer(), reward=0)


async def test_enter_twice_in_the_palette(trial):
    async with opened(trial) as user:
        await user.burst("2", "ctrl+p", "enter", "enter")
        assert "[1 Trajectory]" in user.screen and "space list" in user.screen  # The second Enter began reading.


async def test_paging_in_the_palette_with_matches_and_without(trial):
    async with opened(trial) as user:
        await user.burst("ctrl+p", "pagedown")
        assert "Show the trajectory" not in user.row
        await user.burst(*"zzzz", "pagedown", "pageup", "enter")
        assert "Nothing matches." in user.screen


async def test_the_palette_chooses_a_theme(trial):
    async with opened(trial) as user:
        await user.burst("ctrl+p", *"a theme", "enter", *"nord", "enter")
        assert user.app.theme == "nord"


async def test_a_triple_click_in_a_chooser_chooses_once(trial):
    async with opened(trial) as user:
        await user.press("V")
        before = user.app.screen.query_one("RowList").region
        user.send_clicks(before.x + 9, before.y + 1, times=3)
        await user.settle()
        assert "PASS (reviewer)" in user.screen and "prompt" in user.row
    assert review_of(trial).annotations.verdict == "PASS"


async def test_clicking_a_notification_that_has_just_gone(trial):
    async with opened(trial) as user:
        user.app.screen.complain("Something failed.")
        await user.sees("Something failed.")
        await user.press("j")
        toast = user.app.screen.query_one("Toast")
        x, y = toast.content_region.offset
        with user.app.batch_update():  # Until the next frame, the screen still finds it under the pointer.
            await toast.remove()
            user.send_clicks(x, y)
            await user.until(lambda: not user.app.message_queue_size)
        await user.settle()
        assert "Something failed." not in user.screen


async def test_a_triple_click_opens_a_trial_once():
    async with opened(RUNS) as user:
        user.send_clicks(9, 5, times=3)
        await user.settle()
        assert "ERR → PASS (reward)" in user.screen
        await user.press("escape")
        assert "4 trials" in user.screen

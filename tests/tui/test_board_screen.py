from pathlib import Path

from tests.build import review_of, trial_folder
from tests.samples import RUNS, sample
from tests.tui.driving import opened


async def test_the_board_keeps_its_place():
    async with opened(RUNS) as user:
        assert "1 of 4 passed as recorded, 2 of 4 corrected" in user.screen
        await user.press("j", "enter")
        assert "ERR → PASS (reward)" in user.screen
        await user.press("escape")
        assert "MVirB8r" in user.row


async def test_the_review_queue():
    async with opened(RUNS) as user:
        await user.press("n")
        await user.press("r")
        await user.sees("ERR → PASS (reward)")
        await user.press("escape")
        assert "1 reviewed" in user.screen
        await user.press("r")
        assert "2 reviewed" in user.screen
    assert review_of(sample("2kFgcpe")).annotations.reviewed


async def test_filter_sort_grid_jobs_and_ledger():
    async with opened(RUNS, (160, 48)) as user:
        await user.press("f", *"rule:loop", "enter")
        assert "1 of 4 trials" in user.screen and "MVirB8r" in user.row
        await user.press("escape", "s", "8")
        assert "g36F5TQ" in user.row
        await user.press("2", "l", "l")
        assert "[ERR → FAIL]" in user.row
        await user.press("3")
        assert "2/4 (50%)" in user.screen
        await user.press("4", "j")
        assert "2nd of 2" in user.row
        await user.press("enter")
        assert "caPz7MV" in user.screen and user.row.startswith("▶ 8")


async def test_search_jumps_to_the_call():
    async with opened(RUNS) as user:
        await user.press("/", *"differences: 0", "enter")
        await user.press("enter")
        assert user.row.startswith("▶14") and "differences: 0" in user.screen


async def test_compare_and_export():
    async with opened(RUNS) as user:
        await user.press("space", "G", "space", "c")
        assert "A: query-optimize__2kFgcpe against B: query-optimize__g36F5TQ" in user.screen
        await user.press("escape", "e", "enter")
    assert "## Ledger" in Path("sample_runs.md").read_text()


async def test_new_trials_and_results_appear(tmp_path, monkeypatch):
    monkeypatch.setattr("tui.screens.board.view.POLL_SECONDS", 0.1)
    trial_folder(tmp_path / "job/t__1", reward=0)
    result = trial_folder(tmp_path / "job/t__2", reward=1) / "result.json"
    text = result.rename(result.with_name("config.json")).read_text()
    async with opened(tmp_path, (60, 15)) as user:
        assert "1 running" in user.screen
        result.write_text(text)
        trial_folder(tmp_path / "job/t__3", reward=1)
        await user.sees("2 of 3 passed as recorded")

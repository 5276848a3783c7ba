import shutil
import time
from pathlib import Path

import pytest

from review.jobs.scan import scan
from tests.build import answer, bash, review_of, trial_folder
from tests.samples import RUNS, sample
from tests.tui.driving import opened, wait_for_threads

pytestmark = pytest.mark.slow


async def test_the_board_keeps_its_place():
    async with opened(RUNS) as user:
        assert "4 jobs, from 0% to 100%   2 of 4 passed" in user.screen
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
        await user.press("2", "l")
        assert "[ERR → FAIL]" in user.row
        await user.press("3")
        assert "1/1 = 100%" in user.row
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
    monkeypatch.setattr("tui.screens.board.state.POLL_SECONDS", 0.1)
    trial_folder(tmp_path / "job/t__1", reward=0)
    result = trial_folder(tmp_path / "job/t__2", reward=1) / "result.json"
    text = result.rename(result.with_name("config.json")).read_text()
    async with opened(tmp_path, (60, 15)) as user:
        assert "1 running" in user.screen
        result.write_text(text)
        trial_folder(tmp_path / "job/t__3", reward=1)
        await user.sees("2/3 = 67%")


async def test_a_result_that_follows_its_reward_appears(tmp_path, monkeypatch):
    monkeypatch.setattr("tui.screens.board.state.POLL_SECONDS", 0.1)
    trial_folder(tmp_path / "job/t__1", reward=1)
    folder = trial_folder(tmp_path / "job/t__2", bash("ls"), answer(), reward=1)
    result = (folder / "result.json").read_text()
    (folder / "result.json").rename(folder / "config.json")
    (folder / "verifier/reward.txt").write_text("1")
    async with opened(tmp_path) as user:
        await user.press("1")
        assert "NONE" in user.screen
        (folder / "result.json").write_text(result)
        await user.until(lambda: "NONE" not in user.screen)
        assert "2/2 = 100%" in user.screen


async def test_a_retry_replaces_a_finished_row_and_no_other_is_read_again(tmp_path, monkeypatch):
    monkeypatch.setattr("tui.screens.board.state.POLL_SECONDS", 0.1)
    trial_folder(tmp_path / "job/t__1", reward=1)
    folder = trial_folder(tmp_path / "job/t__2", exception="RuntimeError")
    async with opened(tmp_path / "job") as user:
        assert "1/2 = 50%" in user.screen
        scanned = set()

        def spy(paths, *more):
            scanned.update(paths)
            return scan(paths, *more)

        monkeypatch.setattr("review.jobs.scan.scan", spy)
        shutil.rmtree(folder)
        trial_folder(folder, reward=1, id="result-2")
        await user.sees("2/2 = 100%")
    assert scanned == {folder}


@pytest.fixture
def endless_scan(monkeypatch):
    """Call it to make every later scan run until it is cancelled."""

    def scan_for_ever(paths, settings, cancelled=lambda: False):
        while not cancelled():
            time.sleep(0.01)
        return []

    return lambda: monkeypatch.setattr("review.jobs.scan.scan", scan_for_ever)


async def test_quitting_stops_an_export_of_trials_that_are_not_reviewed_yet(endless_scan, monkeypatch):
    at_exit = []
    monkeypatch.setattr("atexit.register", lambda _, message, **options: at_exit.append(message))
    endless_scan()
    async with opened(RUNS, settled=False) as user:
        await user.sees("4 trials")
        user.send("e", "enter")
        await user.sees("Exporting…")
        await user.press("q")
    wait_for_threads()
    assert not Path("sample_runs.md").exists() and "the export was not written" in at_exit[0]


async def test_quitting_lets_an_export_finish_from_the_rows_on_the_board(endless_scan):
    async with opened(RUNS) as user:
        await user.press("e", "enter")
        endless_scan()
        await user.burst("e", "enter", "q")
    wait_for_threads()
    assert Path("sample_runs-2.md").read_text() == Path("sample_runs.md").read_text()


async def test_the_demo_opens_on_causes_and_has_two_jobs_to_compare():
    async with opened(None) as user:
        assert "doubtful" in user.row and "36 trials" in user.screen
        await user.press("3")
        assert "made-up-small" in user.row and "made-up-small (made-up-1)" in user.screen
        await user.press("space", "j", "c")
        assert "gained" in user.row and "canal-locks" in user.row

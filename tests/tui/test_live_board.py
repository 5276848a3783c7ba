"""The board while its trials are still being read, and while they change under it."""

import shutil
import threading

import pytest

from parsers.trial import load_trial
from review.jobs.scan import scan
from review.review import notebook_for
from review.store.notes import Note
from review.store.settings import Settings
from tests.build import answer, bash, write
from tests.jobs import job_of, run
from tests.losses import TASK
from tests.tui.driving import opened

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr("tui.screens.board.state.POLL_SECONDS", 0.05)
    monkeypatch.setattr("tui.screens.board.state._FIRST_BATCH", 1)


@pytest.fixture
def go_on(monkeypatch):
    """The scan gives one row, and the others only once this is set."""
    event = threading.Event()

    def slow_scan(paths, settings, cancelled):
        for row in scan(paths, settings, cancelled):
            yield row
            while not (event.wait(0.01) or cancelled()):
                pass

    monkeypatch.setattr("review.jobs.neighbours.scan", scan)  # Only the board's is slow.
    monkeypatch.setattr("review.jobs.scan.scan", slow_scan)
    return event


@pytest.fixture
def jobs(tmp_path):
    job_of(tmp_path / "jobs/one", "f f p")
    job_of(tmp_path / "jobs/two", "p f f", day=1)
    return tmp_path / "jobs"


@pytest.mark.parametrize("is_stopped", [False, True])
async def test_a_comparison_waits_for_its_trials(jobs, go_on, is_stopped):
    async with opened(jobs, settled=False) as user:
        await user.sees("So far, with 5 to read")
        user.send(*["escape"] * is_stopped, "c")
        await user.sees("Reading")
        go_on.set()
        await user.settle()
        assert user.row.split() == ["▶", "+", "gained", "t0", "wrong", "output", "passed"]


async def test_every_tab_says_that_it_is_not_whole_yet(jobs, go_on):
    async with opened(jobs, settled=False) as user:
        await user.sees("So far, with 5 to read")
        for key, words in (("1", "cause, or findings"), ("2", "pass"), ("3", "Harbor"), ("4", "Nothing so far.")):
            user.send(key)
            await user.sees(words)
            assert "So far, with 5 to read" in user.screen
        go_on.set()
        await user.settle()
        assert "so far" not in user.screen.lower() and "No known issue" in user.screen


async def test_a_search_waits_for_the_trials_that_a_filter_will_show(jobs, go_on):
    async with opened(jobs, settled=False) as user:
        await user.sees("So far, with 5 to read")
        user.send("f", *"cause:wrong", "enter", "/", *"ls", "enter")
        await user.sees("Reading")
        go_on.set()
        await user.settle()
        assert "Matches in 4 of 4 losses" in user.screen


async def test_the_board_follows_another_windows_verdict_and_tag(jobs):
    notebook = notebook_for(load_trial(jobs / "one/t0__one-m-1"), Settings())
    async with opened(jobs) as user:
        await user.press("4")
        notebook.set("verdict", "PASS")
        await user.sees("one: 2/3")
        notebook.save(Note("odd", ("flaky",)))
        await user.sees("flaky")


async def test_the_board_follows_files_that_arrive_after_the_result(jobs, tmp_path):
    output = jobs / "one/t0__one-m-1/verifier/test-stdout.txt"
    shutil.move(output, tmp_path / "on its way")
    async with opened(jobs) as user:
        assert "cause unknown" in user.screen
        shutil.move(tmp_path / "on its way", output)
        await user.until(lambda: "cause unknown" not in user.screen)


@pytest.mark.parametrize("is_read", [True, False])
async def test_the_diff_has_the_pass_that_the_report_names(tmp_path, go_on, is_read):
    lost = run(tmp_path / "a/jobs/one", "t", 0, write("/app/tally.py", "x = 41\n"), bash("ls"), answer(), prompt=TASK)
    passed = run(tmp_path / "b/jobs/two", "t", 1, write("/app/tally.py", "x = 42\n"), answer(), prompt=TASK)
    async with opened(tmp_path, (160, 48), settled=False) as user:
        await user.sees("So far, with 1 to read")
        if is_read:
            go_on.set()
            await user.settle()
        user.send("enter", "6")
        await user.sees(f"{passed.name} passed")
        assert lost.name in user.screen
        user.send("7", "p")
        await user.sees(f"Against {passed.name}")

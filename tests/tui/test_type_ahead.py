"""Keys that arrive in a burst do what they would have done one at a time."""

import threading

import pytest

from parsers.trial import TrialReader
from tests.build import answer, bash, review_of, trial_folder
from tests.samples import RUNS, sample
from tests.tui.driving import opened, wait_for_threads

pytestmark = pytest.mark.slow

TRIAL = sample("2kFgcpe")
NOTE = ("A", *"bad query", "enter")


def notes_on(path):
    return [(each.place, each.note.text) for each in review_of(path).notes]


def is_reviewed(path):
    return review_of(path).annotations.reviewed


@pytest.fixture
def job(tmp_path):
    """Two trials, of which the large one is the more suspect."""
    calls = [bash(f"echo {n}", f"line {n}") for n in range(1, 401)]
    large = trial_folder(tmp_path / "job/large__1", *calls, answer(), reward=0)
    small = trial_folder(tmp_path / "job/small__1", bash("ls"), answer(), reward=1)
    return large, small


@pytest.fixture
def slow_reading(monkeypatch):
    """Reading a trial for its screen gets half way, and goes on once this is set."""
    finish, read = threading.Event(), TrialReader.read

    def read_slowly(reader, progress=None, growing=False):
        while progress and not finish.wait(0.01):
            progress(0.5)
        return read(reader, progress, growing)

    monkeypatch.setattr(TrialReader, "read", read_slowly)
    yield finish
    finish.set()


@pytest.mark.parametrize("opening", ["enter", "n"])
async def test_a_note_typed_while_a_trial_opens(job, slow_reading, opening):
    large, _ = job
    async with opened(large.parent) as user:
        user.send("1", opening, "j", "a", *"bad query", "enter")
        await user.sees("Reading… 50%  12 keys typed ahead")
        slow_reading.set()
        await user.settle()
        assert not user.has_quit
    assert notes_on(large) == [("call 1", "bad query")]


async def test_a_note_typed_before_the_board_has_rows():
    async with opened(RUNS, typed_ahead=("j", "enter", *NOTE)) as user:
        assert not user.has_quit
    assert notes_on(sample("MVirB8r")) == [("the trial", "bad query")]


async def test_a_note_typed_while_the_app_starts_on_a_large_trial(job, monkeypatch):
    monkeypatch.setattr("parsers.trial._LARGE", 0)
    large, _ = job
    async with opened(large, typed_ahead=("G", "k", "a", *"bad query", "enter")):
        assert notes_on(large) == [("call 400", "bad query")]


async def test_a_note_typed_while_the_next_trial_opens(job):
    large, small = job
    async with opened(large.parent) as user:
        await user.burst("1", "j", "enter", "r", *NOTE)
    assert (is_reviewed(small), notes_on(small), notes_on(large)) == (True, [], [("the trial", "bad query")])


async def test_a_note_typed_while_a_search_runs(job):
    large, _ = job
    async with opened(large) as user:
        await user.burst("/", *"line 399", "enter", "escape", "a", *"here", "enter")
    assert notes_on(large) == [("call 399", "here")]


async def test_a_match_is_opened_while_the_board_is_searched():
    async with opened(RUNS) as user:
        await user.burst("/", *"differences: 0", "enter", "enter")
        assert user.row.startswith("▶14")


async def test_editing_keys_and_dialogs_keep_their_order():
    async with opened(TRIAL) as user:
        await user.burst("A", *"ab", "backspace", "c", "left", "x", "tab", *"tg", "backspace", "enter", "V", "3", "5")
        assert "#t axc" in user.row and "UNKNOWN (reviewer)" in user.screen


async def test_keys_after_the_palette():
    async with opened(TRIAL) as user:
        await user.burst("ctrl+p", *"note on the trial", "enter", *"bad query", "enter")
    assert notes_on(TRIAL) == [("the trial", "bad query")]


async def test_the_end_of_a_page_that_is_not_laid_out_yet(tmp_path):
    folder = trial_folder(tmp_path / "t__1", bash("cat a", "row\n" * 200_000 + "LAST"), answer())
    async with opened(folder) as user:
        await user.burst("j", "z", "G")
        assert "LAST" in user.screen
        await user.burst("?", "G")
        assert "in the time bar" in user.screen


@pytest.mark.parametrize("keys", [["escape"], ["j", "2", "escape"], ["a", "q", "ctrl+c"]])
async def test_a_load_can_be_cancelled(job, slow_reading, keys):
    large, _ = job
    async with opened(large.parent) as user:
        user.send("1", "enter")
        await user.sees("Reading… 50%")
        await user.burst(*keys)
        assert "2 trials" in user.screen and "large__1" in user.row and not user.has_quit


async def test_quitting_does_not_wait_for_a_load(job, slow_reading):
    async with opened(job[0].parent) as user:
        await user.burst("1", "enter", "j", "q")
        assert user.has_quit
    wait_for_threads()


async def test_keys_typed_for_a_trial_that_cannot_be_read_are_dropped(job):
    large, small = job
    async with opened(large.parent) as user:
        large.rename(large.with_name("moved"))
        await user.burst("1", "enter", "a", *"bad query", "enter")
        unwrapped = " ".join(user.screen.split())
        assert "does not exist" in unwrapped and "dropped" in unwrapped and not user.has_quit
    assert not is_reviewed(small)


async def test_a_mark_on_the_board_is_saved_before_quitting():
    async with opened(RUNS) as user:
        await user.burst("r", "j", "r", "q")
        assert user.has_quit
    assert is_reviewed(TRIAL) and is_reviewed(sample("MVirB8r"))


async def test_marking_twice_in_a_trial_leaves_it_marked():
    async with opened(TRIAL) as user:
        await user.burst("r", "r")
        assert is_reviewed(TRIAL)
        await user.press("u")
        assert not is_reviewed(TRIAL)
        await user.press("r", "V", *"j" * 10, "enter")
        assert not is_reviewed(TRIAL)


async def test_marking_goes_down_the_queue_and_never_takes_a_mark_off(job):
    large, small = job
    async with opened(large.parent) as user:
        await user.burst("1", "enter", "r", "r", "r")
        assert is_reviewed(large) and is_reviewed(small) and "2 reviewed" in user.screen
        await user.burst("g", "r")
        assert not is_reviewed(large)


async def test_a_large_trial_shows_its_first_steps_while_the_rest_is_read(job, slow_reading, monkeypatch):
    monkeypatch.setattr("parsers.trial._LARGE", 0)
    large, _ = job
    async with opened(large, settled=False) as user:
        await user.sees("echo 1")
        user.send("j", "j", "a", *"here", "enter")
        await user.sees("Call 2,")
        assert "first steps" in user.screen and "FAIL" not in user.screen
        slow_reading.set()
        await user.settle()
        assert "FAIL" in user.screen and "first steps" not in user.screen
    assert notes_on(large) == [("call 2", "here")]

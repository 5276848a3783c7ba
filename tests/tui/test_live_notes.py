"""Notes while the trial changes under them, or while another instance writes too."""

import shutil
import time
from dataclasses import replace

import pytest

from parsers.trial import load_trial
from review.review import notebook_for
from review.store.notes import Note
from review.store.settings import Settings
from tests.build import answer, bash, iso, review_of, session_file, trial_folder, write_lines
from tests.tui.driving import opened

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr("tui.screens.trial.loading.POLL_SECONDS", 0.05)


@pytest.fixture
def folder(tmp_path):
    return trial_folder(tmp_path / "job/t__1", bash("first"), bash("second"), answer(), reward=0)


def retry(folder):
    """Replace the trial as Harbor does: another session, in a file of another name, that begins now."""
    fresh = trial_folder(folder.parent.parent / "fresh" / folder.name, id="result-2", started_at=iso(time.time()))
    steps = (bash("again"), bash("more"), answer())
    session_file(fresh / "agent/pi/sessions/retry.jsonl", *steps, id="session-2", start=time.time())
    shutil.rmtree(folder)
    fresh.rename(folder)


def other_instance(folder):
    return notebook_for(load_trial(folder), Settings())


def texts(folder):
    return [each.note.text for each in review_of(folder).notes]


async def test_a_note_being_typed_stays_with_its_attempt(folder):
    async with opened(folder) as user:
        await user.press("j", "a", *"old")
        retry(folder)
        await user.until(lambda: "A retry has replaced" in user.told)
        await user.press("enter")
        assert "saved for the earlier attempt" in user.screen and "✎" not in user.screen
        await user.press("5")
        assert "(from an earlier attempt) old" in user.row
    assert [(each.note.text, each.note.earlier_attempt) for each in review_of(folder).notes] == [("old", True)]


async def test_a_verdict_being_chosen_is_not_the_retrys(folder):
    async with opened(folder) as user:
        await user.press("V")
        retry(folder)
        await user.until(lambda: "A retry has replaced" in user.told)
        await user.press("1")
    assert review_of(folder).annotations.verdict == ""


async def test_drafts_and_ranges_do_not_cross_to_a_retry(folder):
    async with opened(folder) as user:
        await user.press("j", "a", *"draft", "escape", "j", "v", "k")
        retry(folder)
        await user.sees("again")
        await user.press("j", "a", *"new", "enter")
    assert [(each.place, each.note.text) for each in review_of(folder).notes] == [("call 1", "new")]


async def test_undo_outlives_the_arrival_of_the_result(folder):
    result = (folder / "result.json").read_text()
    (folder / "result.json").rename(folder / "config.json")
    session_file(folder / "agent/pi/sessions/root.jsonl", bash("first"), answer(), start=time.time())
    async with opened(folder) as user:
        await user.press("A", "x", "enter")
        assert "running" in user.screen
        (folder / "result.json").write_text(result)
        await user.sees("FAIL")
        await user.press("u")
        assert texts(folder) == []


async def test_another_instances_notes_appear(folder):
    async with opened(folder) as user:
        await user.press("A", *"mine", "enter", "5")
        other_instance(folder).save(Note("theirs"))
        await user.sees("theirs")
        assert "mine" in user.row


@pytest.mark.parametrize(("key", "kept"), [("enter", ["theirs", "first, mine"]), ("ctrl+r", ["first, mine"])])
async def test_editing_a_stale_copy_asks(folder, key, kept):
    other = other_instance(folder)
    other.save(Note("first"))
    async with opened(folder) as user:
        await user.press("5", "E", *", mine")
        other.save(replace(other.read().notes[0], text="theirs"))
        await user.press("enter")
        assert "changed elsewhere, to: theirs" in user.screen and texts(folder) == ["theirs"]
        await user.press(key)
    assert texts(folder) == kept


async def test_editing_a_note_that_was_deleted_elsewhere(folder):
    other = other_instance(folder)
    other.save(Note("first"))
    async with opened(folder) as user:
        await user.press("5", "E", "!")
        other.delete(other.read().notes[0])
        await user.press("enter")
        assert "deleted elsewhere" in user.screen
        await user.press("enter")
    assert texts(folder) == ["first!"]


@pytest.mark.parametrize("key", ["d", "u"])
async def test_deleting_and_undoing_spare_another_instances_words(folder, key, monkeypatch):
    monkeypatch.setattr("tui.screens.trial.loading.POLL_SECONDS", 600)
    async with opened(folder) as user:
        await user.press("A", "x", "enter", "5")
        other = other_instance(folder)
        other.save(replace(other.read().notes[0], text="theirs"))
        await user.press(key)
        assert "changed elsewhere" in user.told and "theirs" in user.row
    assert texts(folder) == ["theirs"]


async def test_a_note_that_may_be_another_trials_says_so(tmp_path):
    path = session_file(tmp_path / "s.jsonl", bash("ls"), answer(), id="unknown")
    record = {"format": 1, "id": "1", "kind": "note", "call": "call-1", "text": "whose?", "at": iso(time.time())}
    write_lines(Settings().notes_dir / "unknown.jsonl", [record])
    async with opened(path) as user:
        await user.press("j")
        assert "On call 1, maybe from another trial: whose?" in user.screen
        await user.press("5")
        assert "(maybe from another trial) whose?" in user.row


@pytest.mark.parametrize(
    ("keys", "stored"), [(["enter"], "theirs\n\nmine"), (["ctrl+r"], "mine"), (["escape"], "theirs")]
)
async def test_a_diagnosis_from_another_window_is_not_silently_replaced(folder, keys, stored):
    async with opened(folder) as user:
        await user.press("D", *"mine", "escape")
        other_instance(folder).set("diagnosis", "theirs")
        await user.press("D", "enter")
        assert "changed elsewhere, to: theirs" in user.screen
        await user.press(*keys)
    assert review_of(folder).annotations.diagnosis == stored


async def test_a_title_from_another_window_is_replaced_only_on_request(folder):
    async with opened(folder) as user:
        await user.press("T", *"mine")
        other_instance(folder).set("title", "theirs")
        await user.press("enter", "enter")
        assert "changed elsewhere, to: theirs" in user.screen and review_of(folder).title == "theirs"
        await user.press("ctrl+r")
    assert review_of(folder).title == "mine"


@pytest.mark.parametrize(("key", "kind", "theirs"), [("V", "verdict", "UNKNOWN"), ("C", "cause", "gave-up")])
async def test_a_choice_from_another_window_is_replaced_only_once_it_was_seen(folder, key, kind, theirs):
    async with opened(folder) as user:
        await user.press(key)
        other_instance(folder).set(kind, theirs)
        await user.press("2")
        assert f"changed elsewhere, to: {theirs}" in user.told
        assert getattr(review_of(folder).annotations, kind) == theirs
        await user.press(key, "2")
    assert getattr(review_of(folder).annotations, kind) not in (theirs, "")

import sqlite3
import sys
from contextlib import closing, nullcontext
from pathlib import Path

import pytest

from tests.build import answer, review_of, session_file, write
from tests.samples import copy_of
from tests.tui.driving import opened


@pytest.fixture
def trial(tmp_path):
    """A copy by itself, so that no other trial is reviewed beside it."""
    return copy_of("2kFgcpe", tmp_path)


def notes(trial):
    return [(each.place, each.note.text, each.note.tags) for each in review_of(trial).notes]


async def test_note_then_export(trial):
    async with opened(trial) as user:
        await user.press("]", "a", *"quite slow]", "enter", "e", "enter")
    assert "**On call 13:** quite slow\\]" in Path("query-optimize__2kFgcpe.md").read_text()


async def test_a_range_with_a_tag_and_a_note_on_the_trial(trial):
    async with opened(trial) as user:
        await user.press("]", "v", "j", "a", *"both", "tab", "9", "enter", "A", *"all", "enter")
        assert "✎" in user.row and "Notes (2)" in user.screen
    assert notes(trial) == [("the trial", "all", ()), ("calls 13 to 14", "both", ("weak-verification",))]


async def test_edit_delete_and_undo(trial):
    async with opened(trial) as user:
        await user.press("A", "x", "enter", "5", "E", "y", "enter")
        assert notes(trial)[0][1] == "xy"
        await user.press("d")
        assert notes(trial) == []
        await user.press("u", "u")
        assert notes(trial)[0][1] == "x"


async def test_confirm_dismiss_and_overrule(trial):
    async with opened(trial) as user:
        await user.press("2", "c", "j", "x", "V", "3", "V", "7")
        assert "ERR → UNKNOWN (reviewer)" in user.screen and "dismissed" in user.row
    review = review_of(trial)
    assert ([finding.state for finding in review.findings[:3]], review.verdict.attribution) == (
        ["confirmed", "dismissed", ""],
        "task",
    )


async def test_a_save_that_fails_keeps_the_text(trial, tmp_path):
    (blocker := tmp_path / "notes").write_text("")
    async with opened(trial, notes_dir=blocker / "here") as user:
        await user.press("a", *"precious", "enter")
        assert "not saved" in user.screen and "precious" in user.screen
        blocker.unlink()
        await user.press("escape", "a", "enter")
    assert review_of(trial, notes_dir=blocker / "here").notes[0].note.text == "precious"


async def test_the_editor(trial, monkeypatch):
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv(
        "EDITOR", f"""'{sys.executable}' -c "import sys; open(sys.argv[1], 'a').write(' and\\nmore')" """
    )
    async with opened(trial) as user:
        monkeypatch.setattr(user.app, "suspend", nullcontext)  # A test has no terminal to hand over.
        await user.press("A", *"some", "ctrl+e", "enter")
    assert notes(trial)[0][1] == "some and\nmore"


async def test_export_never_overwrites_silently_nor_writes_into_the_trial(trial):
    Path("query-optimize__2kFgcpe.md").write_text("mine")
    Path("x").write_text("mine")
    async with opened(trial) as user:
        await user.press("e", "enter")
        await user.press("e", "x", "enter")
        assert "exists" in user.screen and Path("x").read_text() == "mine"
        await user.press("enter")
        Path("t").symlink_to(trial)
        await user.press("e", *"t/r.md", "enter")
        assert "inside a trial" in user.screen
    assert Path("query-optimize__2kFgcpe.md").read_text() == "mine"
    assert Path("x").read_text() == Path("query-optimize__2kFgcpe-2.md").read_text() != "mine"


async def test_choosing_another_submission_then_measuring_and_cancelling(tmp_path):
    endless = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r"
    path = session_file(
        tmp_path / "s.jsonl", write("/app/a.sql", "SELECT x FROM t"), write("/app/b.sql", endless), answer()
    )
    with closing(sqlite3.connect("d")) as connection:
        connection.execute("CREATE TABLE t (x)")
    async with opened(path) as user:
        await user.pilot.press("m", "d", "enter")
        await user.sees("warming up")
        await user.press("escape")
        assert "cancelled" in user.screen and "Measurement" not in user.screen
        await user.press("s", "2")
        assert "/app/a.sql" in user.screen
        await user.press("m", "d", "enter")
        await user.sees("not slow enough")
    assert review_of(path).case.measurement.submitted.rows == 0

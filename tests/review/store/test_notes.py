import random
import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from parsers.files.text import InputError
from parsers.trial import load_trial
from review.store.notes import Note, Notebook, tags_in
from tests.build import bash, review_of, session_file, trial_folder
from tests.samples import ROOT, copy_of, lone_stream, sample

TRIAL = load_trial(sample("2kFgcpe"))

# The released format, as it was written. Never change these lines: later releases must still read them.
FORMAT_1 = """\
{"format": 1, "id": "a1", "author": "", "kind": "note", "call": "call_zaiSUQiKgwvJA1V0", "last_call": "call_aPX2b3v4834oZKXS", "tags": ["context-loss"], "text": "first", "at": "2026-12-25T10:00:00.000000Z", "trial": "t"}
{"format": 1, "id": "b2", "author": "", "kind": "note", "call": null, "last_call": null, "tags": [], "text": "gone", "at": "2026-12-25T10:00:01.000000Z", "trial": "t"}
{"format": 1, "id": "b2", "kind": "note", "deleted": true, "at": "2026-12-25T10:00:02.000000Z", "trial": "t"}
{"format": 1, "id": "finding:no-delegation:", "kind": "finding", "rule": "no-delegation", "call": null, "value": "dismissed", "at": "2026-12-25T10:00:03.000000Z"}
{"format": 1, "id": "verdict", "kind": "verdict", "value": "UNKNOWN", "at": "2026-12-25T10:00:04.000000Z"}
{"format": 1, "id": "attribution", "kind": "attribution", "value": "task", "at": "2026-12-25T10:00:04.000000Z"}
{"format": 1, "id": "submission", "kind": "submission", "value": "/app/sol.sql", "at": "2026-12-25T10:00:04.000000Z"}
{"format": 1, "id": "reviewed", "kind": "reviewed", "value": "yes", "at": "2026-12-25T10:00:05.000000Z"}
"""  # noqa: E501

WRITER = """
import os, signal, sys, time
from pathlib import Path
sys.path.insert(0, sys.argv[1])
from parsers.trial import load_trial
from review.store.notes import Note, Notebook
trial = load_trial(Path(sys.argv[2]))
for turn, delay in enumerate(map(float, sys.argv[5:])):
    if not (pid := os.fork()):
        for n in range(10**6):
            Notebook(Path(sys.argv[3], str(turn)), trial).save(Note(text := f"{sys.argv[4]} {turn} {n} " + "x" * 5000))
            os.write(1, text[:30].encode() + b"\\n")
    time.sleep(delay)
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
"""


def texts(notebook):
    return [note.text for note in notebook.read().notes]


def test_the_released_format_opens_whole(tmp_path):
    (tmp_path / "01a2ac66-5352-73bd-9df1-d2bf75fe4fbb.jsonl").write_text(FORMAT_1)
    review = review_of(sample("2kFgcpe"), notes_dir=tmp_path)
    assert [(each.place, each.note.text, each.note.tags) for each in review.notes] == [
        ("calls 1 to 2", "first", ("context-loss",))
    ]
    assert [finding.rule for finding in review.findings if finding.state == "dismissed"] == ["no-delegation"]
    assert (review.verdict.actual, review.verdict.attribution, review.annotations.reviewed) == ("UNKNOWN", "task", True)
    assert review.annotations.submission == "/app/sol.sql" and review.warnings == ()


@given(text=st.text(st.characters(exclude_categories=["Cs"])))
@example(text="\udcff \u2028\r\n=======\n\0")
def test_any_text_survives(tmp_path_factory, text):
    notebook = Notebook(tmp_path_factory.mktemp("notes"), TRIAL)
    notebook.save(Note(text))
    assert texts(notebook) == [text]


def test_edit_delete_and_undo(tmp_path):
    notebook = Notebook(tmp_path, TRIAL)
    notebook.save(Note("one"))
    notebook.save(replace(notebook.read().notes[0], text="two"))
    notebook.delete(notebook.read().notes[0])
    history = [texts(notebook)]
    while notebook.undo():
        history.append(texts(notebook))
    assert history == [[], ["two"], ["one"], []]


def test_a_note_follows_its_trial_and_its_call(tmp_path):
    Notebook(tmp_path / "notes", TRIAL).save(Note("here", call_id=TRIAL.calls[12].id))
    for path in (copy_of("2kFgcpe", tmp_path), lone_stream("2kFgcpe", tmp_path), sample("2kFgcpe") / "agent/pi.txt"):
        assert [each.place for each in review_of(path, notes_dir=tmp_path / "notes").notes] == ["call 13"]


def test_a_note_saved_before_the_transcript_existed_is_kept(tmp_path):
    folder = trial_folder(tmp_path / "t__1")
    Notebook(tmp_path / "notes", load_trial(folder)).save(Note("early"))
    session_file(folder / "agent/s.jsonl", bash("ls"), id="../../escape")
    notebook = Notebook(tmp_path / "notes", load_trial(folder))
    notebook.save(Note("late"))
    assert (texts(notebook), notebook.path.parent) == (["early", "late"], tmp_path / "notes")


def test_files_merge_by_joining_them_and_damage_costs_one_line(tmp_path):
    mine, theirs = Notebook(tmp_path / "a", TRIAL), Notebook(tmp_path / "b", TRIAL)
    mine.save(Note("shared"))
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    mine.save(Note("mine"))
    theirs.save(replace(theirs.read().notes[0], text="edited"))
    merged = (
        b"<<<<<<< a\n"
        + theirs.path.read_bytes()
        + b"=======\n"
        + mine.path.read_bytes()
        + b'>>>>>>> b\n{"format": 1, "id'
    )
    mine.path.write_bytes(merged)
    mine.save(Note("after"))
    assert (texts(mine), len(mine.read().warnings)) == (["edited", "mine", "after"], 1)


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs fork and kill -9")
@pytest.mark.slow
def test_two_writers_and_200_kills_lose_no_acknowledged_note(tmp_path):
    chance = random.Random(1)
    delays = [f"{chance.uniform(0.002, 0.03):.4f}" for _ in range(100)]
    logs = [tmp_path / name for name in "ab"]
    with logs[0].open("w") as first, logs[1].open("w") as second:
        start = [sys.executable, "-c", WRITER, ROOT, sample("2kFgcpe"), tmp_path / "notes"]
        writers = [subprocess.Popen([*start, name, *delays], stdout=log) for name, log in (("a", first), ("b", second))]
        assert [writer.wait() for writer in writers] == [0, 0]
    acknowledged = {line for log in logs for line in log.read_text().splitlines()}
    saved = {text[:30] for turn in range(100) for text in texts(Notebook(tmp_path / f"notes/{turn}", TRIAL))}
    assert acknowledged and acknowledged <= saved


def test_a_save_that_fails_says_so(tmp_path):
    (tmp_path / "file").write_text("")
    with pytest.raises(InputError, match="not saved"):
        Notebook(tmp_path / "file/notes", TRIAL).save(Note("x"))
    with pytest.raises(InputError, match="inside a trial"):
        Notebook(copy_of("caPz7MV", tmp_path) / "notes", TRIAL).save(Note("x"))


def test_tags_by_name_or_number():
    assert tags_in("2, #own b", ("a", "b")) == ("b", "own")

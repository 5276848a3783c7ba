"""A note stays with its own trial and attempt."""

import json
import os
import shutil
import time
from dataclasses import replace

import pytest

from parsers.files.text import InputError
from parsers.trial import load_trial
from review.jobs.ledger import ledger_of
from review.jobs.neighbours import Neighbours
from review.jobs.scan import row_of, toggle_reviewed
from review.report.markdown import markdown
from review.report.postmortem import post_mortem
from review.review import notebook_for
from review.store.notes import ChangedElsewhere, Note, notes_file
from review.store.settings import Settings
from tests.build import START, bash, iso, review_of, session_file, trial_folder, trialdesk, write_lines


def finished(folder, session_id, result_id=None, **fields):
    trial_folder(folder, reward=0, id=result_id or f"result-{folder.parent.name}-{folder.name}", **fields)
    session_file(folder / "agent/s.jsonl", bash("ls"), id=session_id)
    return folder


def begun(folder, session_id=None, at=START):
    """An attempt with no result yet, in place of whatever the folder held."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "agent").mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps({"trial_name": folder.name, "job_id": "job-1"}))
    os.utime(folder / "config.json", (at, at))
    (folder / "trial.log").write_text("")
    if session_id:
        session_file(folder / "agent/s.jsonl", bash("ls"), id=session_id, start=at + 30)
    return folder


def finish(folder, result_id, at=START):
    result = {"id": result_id, "trial_name": folder.name, "started_at": iso(at), "finished_at": iso(at + 60)}
    (folder / "result.json").write_text(json.dumps(result))


def notebook(folder):
    return notebook_for(load_trial(folder), Settings())


def shown(folder):
    return [(each.place, each.note.text) for each in review_of(folder).notes]


def stored_by_the_first_release(key, *records):
    defaults = {"format": 1, "kind": "note", "call": None, "at": iso(START + 10**6)}
    lines = [{**defaults, "id": str(n), **record} for n, record in enumerate(records)]
    write_lines(notes_file(Settings().notes_dir, key), lines)


@pytest.mark.parametrize("session_id", ["unknown", "agent-session", "session-1"])
@pytest.mark.parametrize("second", ["a/t__2", "b/t__1"])
def test_trials_with_one_session_id_keep_their_notes_apart(tmp_path, session_id, second):
    first, second = finished(tmp_path / "a/t__1", session_id), finished(tmp_path / second, session_id)
    for folder, verdict in ((first, "PASS"), (second, "UNKNOWN")):
        notebook(folder).save(Note(verdict))
        notebook(folder).set("verdict", verdict)
    assert (shown(first), shown(second)) == ([("the trial", "PASS")], [("the trial", "UNKNOWN")])
    assert (review_of(first).verdict.actual, review_of(second).verdict.actual) == ("PASS", "UNKNOWN")


def test_a_placeholder_and_a_regrade_are_keyed_by_their_result(tmp_path):
    source = finished(tmp_path / "a/t__1", "session-1")
    regrade = finished(tmp_path / "b/t__2", "session-1", "regrade", config={"source_trial": {"path": str(source)}})
    placeholder = finished(tmp_path / "a/t__3", "unknown", "third")
    assert [load_trial(each).keys[0] for each in (source, regrade, placeholder)] == ["session-1", "regrade", "third"]


def test_lone_transcripts_with_a_placeholder_keep_their_notes_apart(tmp_path):
    first = session_file(tmp_path / "a.jsonl", bash("ls"), id="unknown")
    second = session_file(tmp_path / "b.jsonl", bash("ls"), id="unknown", start=START + 5)
    notebook(first).save(Note("mine"))
    assert (shown(first.rename(tmp_path / "moved.jsonl")), shown(second)) == ([("the trial", "mine")], [])


def test_they_are_told_apart_by_their_ends_too_and_one_that_grows_keeps_its_note(tmp_path):
    opening = [bash("ls"), bash("pwd"), bash("id")]
    first = session_file(tmp_path / "a.jsonl", *opening, bash("make"), id="unknown")
    second = session_file(tmp_path / "b.jsonl", *opening, bash("tox"), id="unknown")
    notebook(first).save(Note("mine"))
    session_file(first, *opening, bash("make"), bash("ls"), id="unknown")
    assert (shown(first), shown(second)) == ([("the trial, maybe from another trial", "mine")], [])


def test_folders_with_only_a_transcript_are_not_known_by_their_names(tmp_path):
    first, second = tmp_path / "a/task", tmp_path / "b/task"
    session_file(first / "agent/pi/sessions/s.jsonl", bash("ls"), id="unknown")
    session_file(second / "agent/pi/sessions/s.jsonl", bash("pwd"), id="unknown")
    notebook(first).save(Note("mine"))
    assert (shown(first.rename(tmp_path / "a/renamed")), shown(second)) == ([("the trial", "mine")], [])


def test_a_stored_note_on_a_lone_transcript_outlasts_a_rename(tmp_path):
    first = session_file(tmp_path / "a.jsonl", bash("ls"), id="unknown")
    second = session_file(tmp_path / "b.jsonl", bash("pwd"), id="unknown")
    stored_by_the_first_release("unknown", {"text": "old", "trial": "a"})
    assert (shown(first), shown(second)) == ([("the trial", "old")], [])
    assert shown(first.rename(tmp_path / "c.jsonl")) == [("the trial, maybe from another trial", "old")]


def test_notes_on_a_copy_that_is_named_like_a_trial_reach_its_folder(tmp_path):
    folder = finished(tmp_path / "job/t__AbCd123", "session-1")
    stored_by_the_first_release("session-1", {"text": "old", "trial": "t__AbCd123-pi"})
    notebook(shutil.copy(folder / "agent/s.jsonl", tmp_path / "t__mycopy1.jsonl")).save(Note("new"))
    assert shown(folder) == [("the trial", "old"), ("the trial", "new")]


@pytest.mark.parametrize("session_id", ["unknown", "session-1"])
def test_stored_notes_stay_with_the_trial_that_they_name(tmp_path, session_id):
    first, second = finished(tmp_path / "job/t__1", session_id), finished(tmp_path / "job/t__2", session_id)
    reviewed = {"id": "reviewed", "kind": "reviewed", "value": "yes", "trial": "t__2"}
    stored_by_the_first_release(
        session_id, {"text": "one", "trial": "t__1"}, {"text": "two", "trial": "t__2"}, reviewed
    )
    assert (shown(first), shown(second)) == ([("the trial", "one")], [("the trial", "two")])
    assert [review_of(each).annotations.reviewed for each in (first, second)] == [False, True]


@pytest.mark.parametrize(
    ("session_id", "second", "named"),
    [
        ("unknown", "a/t__2", {}),
        ("unknown", "a/t__2", {"trial": "copies/pi.txt"}),
        ("unknown", "b/t__1", {"trial": "t__1"}),
        ("session-1", "b/t__1", {"trial": "t__1"}),
    ],
)
def test_where_the_name_cannot_tell_they_show_on_each_marked(tmp_path, session_id, second, named):
    first, second = finished(tmp_path / "a/t__1", session_id), finished(tmp_path / second, session_id)
    verdict = {"id": "verdict", "kind": "verdict", "value": "PASS", **named}
    stored_by_the_first_release(session_id, {"text": "whose?", "call": "call-1", **named}, verdict)
    assert shown(first) == shown(second) == [("call 1, maybe from another trial", "whose?")]
    assert "may be for another trial" in review_of(first).warnings[0]
    notebook(first).delete(review_of(first).notes[0].note)
    assert (shown(first), len(shown(second))) == ([], 1)


def test_a_copy_of_a_trial_is_the_same_trial(tmp_path):
    first = finished(tmp_path / "a/t__1", "unknown")
    copy = shutil.copytree(first, tmp_path / "b/t__1")
    stored_by_the_first_release("unknown", {"text": "old", "trial": "t__1"})
    notebook(first).save(Note("new"))
    assert shown(copy) == [("the trial", "old"), ("the trial", "new")]


def test_a_note_from_before_the_transcript_is_its_own_attempts(tmp_path):
    folder = begun(tmp_path / "job/t__1")
    notebook(folder).save(Note("early"))
    session_file(folder / "agent/s.jsonl", bash("ls"), start=time.time() + 30)
    assert shown(folder) == [("the trial", "early")]
    finish(folder, "attempt-1")
    assert shown(folder) == [("the trial", "early")]


@pytest.mark.parametrize("session_id", [None, "unknown", "t__1__agent"])
def test_on_the_retry_it_is_marked_as_from_an_earlier_attempt(tmp_path, session_id):
    folder = begun(tmp_path / "job/t__1", session_id)
    notebook(folder).save(Note("early", ("flaky",)))
    notebook(folder).set("verdict", "FAIL")
    retried_at = time.time() + 1
    begun(folder, session_id or "session-2", retried_at)
    assert shown(folder) == [("the trial, from an earlier attempt", "early")]
    finish(folder, "attempt-2", retried_at)
    notebook(folder).save(replace(review_of(folder).notes[0].note, text="edited"))
    notebook(folder).save(Note("its own"))
    review = review_of(folder)
    assert (review.annotations.verdict, list(ledger_of([row_of(review)]))) == ("", [])
    assert "**On the trial, from an earlier attempt (flaky):** edited" in markdown(post_mortem(review, Neighbours()))
    for command in ("show", "scan"):
        notes = json.loads(trialdesk(command, folder, "--json").stdout)["notes"]
        assert [(each["text"], each["earlier_attempt"]) for each in notes] == [("edited", True), ("its own", False)]


def test_a_stored_note_older_than_the_attempt_is_from_an_earlier_one(tmp_path):
    folder = finished(tmp_path / "job/t__1", "session-1")
    key = load_trial(folder).identity.folder_key
    stored_by_the_first_release(key, {"text": "before", "at": iso(START - 11)}, {"text": "after", "at": iso(START - 9)})
    assert shown(folder) == [("the trial, from an earlier attempt", "before"), ("the trial", "after")]


def test_a_note_typed_during_a_retry_stays_off_the_retrys_calls(tmp_path):
    folder = begun(tmp_path / "job/t__1", "session-1")
    kept = shutil.copytree(folder, tmp_path / "kept/t__1")
    typing = notebook(folder)
    begun(folder, "session-2")
    assert typing.follow(load_trial(folder)) is not typing
    typing.save(Note("typed", call_id="call-1"))
    assert shown(folder) == [("a call, from an earlier attempt", "typed")]
    assert shown(kept) == [("call 1", "typed")]


@pytest.mark.parametrize("retry_has_begun", [False, True])
def test_it_is_kept_even_where_the_retry_was_not_noticed(tmp_path, retry_has_begun):
    folder = begun(tmp_path / "job/t__1", "session-1")
    typing = notebook(folder)
    shutil.rmtree(folder)
    if retry_has_begun:
        begun(folder, "session-2")
    typing.save(Note("typed"))
    assert shown(begun(folder, "session-2")) == [("the trial, from an earlier attempt", "typed")]


def test_a_stale_row_does_not_mark_the_retry_reviewed(tmp_path):
    folder = finished(tmp_path / "job/t__1", "session-1")
    row = toggle_reviewed(row_of(review_of(folder)), Settings())
    assert row.reviewed
    begun(folder, "session-2", time.time())
    with pytest.raises(InputError, match="a retry has replaced it"):
        toggle_reviewed(replace(row, reviewed=False), Settings())
    assert not review_of(folder).annotations.reviewed


def test_undo_outlasts_the_arrival_of_the_transcript_and_the_result(tmp_path):
    folder = begun(tmp_path / "job/t__1")
    book = notebook(folder)
    book.save(Note("one"))
    session_file(folder / "agent/s.jsonl", bash("ls"))
    book = book.follow(load_trial(folder))
    book.save(Note("two"))
    finish(folder, "attempt-1")
    book = book.follow(load_trial(folder))
    assert (book.undo(), shown(folder)) == ("the note", [("the trial", "one")])
    assert (book.undo(), shown(folder)) == ("the note", [])


def test_a_stale_copy_overwrites_nothing(tmp_path):
    folder = finished(tmp_path / "t__1", "session-1")
    first, second = notebook(folder), notebook(folder)
    second.save(Note("draft"))
    stale = second.read().notes[0]
    assert not second.changed()
    first.save(replace(stale, text="the first's words"))
    assert second.changed()
    for change in (lambda: second.delete(stale), second.undo, lambda: second.save(replace(stale, text="mine"))):
        with pytest.raises(ChangedElsewhere) as refused:
            change()
        assert shown(folder) == [("the trial", "the first's words")]
    second.save(replace(stale, text="mine", at=refused.value.current.at))
    second.save(replace(stale, text="mine again"))
    assert shown(folder) == [("the trial", "mine again")]

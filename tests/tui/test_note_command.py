"""`trialdesk note` sets what the app's keys set."""

import pytest

from review.store.settings import Settings
from tests.build import bash, review_of, session_file, trial_folder, trialdesk


@pytest.fixture
def lost(tmp_path):
    return trial_folder(tmp_path / "job/lost__1", bash("ls"), reward=0)


@pytest.fixture
def passed(tmp_path):
    return trial_folder(tmp_path / "job/passed__1", bash("ls"), reward=1)


def test_labels_are_set_with_a_note_and_go_back_to_the_rules(lost):
    by_the_rules = review_of(lost)
    labels = ["--verdict", "unknown", "--cause", "Task-Broken", "--party", "harness", "--title", " Two\nlines "]
    assert trialdesk("note", lost, *labels, "--diagnosis", "No input.\nAt all.", "--call", 1, "Seen").returncode == 0
    review = review_of(lost)
    assert (review.verdict.actual, review.verdict.basis, review.verdict.attribution) == (
        "UNKNOWN",
        "reviewer",
        "harness",
    )
    assert (review.cause.kind, review.title, review.cause.summary) == ("task-broken", "Two lines", "No input.\nAt all.")
    assert [(each.place, each.note.text) for each in review.notes] == [("call 1", "Seen")]
    cleared = trialdesk("note", lost, "--verdict=", "--cause=", "--party=", "--title", "", "--diagnosis", " ")
    assert "The title is left to the rules, in place of: Two lines\n" in cleared.stdout
    review = review_of(lost)
    assert (review.verdict, review.cause, review.title) == (
        by_the_rules.verdict,
        by_the_rules.cause,
        by_the_rules.title,
    )
    assert len(review.notes) == 1


def test_a_pass_that_is_overruled_may_have_a_cause_at_once(passed):
    assert trialdesk("note", passed, "--cause", "wrong-output", "--verdict", "FAIL").returncode == 0
    assert (review_of(passed).cause.kind, review_of(passed).notes) == ("wrong-output", [])


@pytest.mark.parametrize(
    ("trial", "given", "said"),
    [
        ("passed", ["--cause", "gave-up", "a note"], "only a lost trial has a cause"),
        ("lost", ["--cause", "gave-up", "--verdict", "PASS", "a note"], "only a lost trial has a cause"),
        ("lost", ["--title", "fine", "--cause", "bad-luck", "a note"], "--cause can't be bad-luck; it is one of"),
        ("lost", ["--verdict", "ERR"], "PASS, FAIL, UNKNOWN"),
        ("lost", ["--party", "nobody"], "--party can't be nobody"),
        ("lost", ["--title", "x" * 301], "limit of 300"),
        ("lost", ["--title", "fine", "--call", "2", "a note"], "has no call 2"),
        ("lost", ["--title", "fine", "--call", "1"], "labels are on the whole trial"),
        ("lost", [], "the note is empty"),
    ],
)
def test_nothing_is_saved_where_any_of_it_is_wrong(request, trial, given, said):
    refused = trialdesk("note", request.getfixturevalue(trial), *given)
    assert refused.returncode == 1 and said in refused.stderr
    assert not Settings().notes_dir.exists()


def test_a_lone_transcript_has_a_cause_only_with_a_verdict(tmp_path):
    lone = session_file(tmp_path / "s.jsonl", bash("ls"))
    assert trialdesk("note", lone, "--cause", "gave-up").returncode == 1
    assert trialdesk("note", lone, "--cause", "gave-up", "--verdict", "FAIL").returncode == 0

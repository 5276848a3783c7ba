"""What a release stored. Each folder here was written by the commit that it is named for, and is never changed."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from review.review import review_path
from review.store.settings import load_settings
from tests.samples import ROOT, sample

HERE = Path(__file__).parent
LATEST = "3490bdf"
MEASURED = {"2280c20": (19.68, [8701, 3000, 8353, 5000]), LATEST: (13.38, [4443, 2000, 4226, 2000])}


def stored_by(commit, tmp_path):
    return load_settings(shutil.copytree(HERE / commit, tmp_path / "stored") / "config.toml")


@pytest.fixture(params=list(MEASURED))
def settings(request, tmp_path):
    return stored_by(request.param, tmp_path)


def test_its_settings_open_whole(settings):
    folder = settings.source.parent
    assert (settings.long, settings.tasks, settings.notes_dir) == (90, folder, folder / "notes")
    assert (settings.reviewer, settings.tags, settings.theme) == ("me", ("flaky", "harness-bug"), "light")
    assert settings.keys == {"note": "a,ctrl+n"}


def test_its_notes_and_marks_open_whole(settings):
    review = review_path(sample("2kFgcpe"), settings)
    assert [(each.place, each.note.text, each.note.tags, each.note.author) for each in review.notes] == [
        ("the trial", "On the trial,\nedited.", (), "me"),
        ("calls 13 to 14", "Never timed: `sol.sql` — twice.", ("flaky",), "me"),
    ]
    marks = {finding.rule: finding.state for finding in review.findings if finding.state}
    own_marks = {rule.id: "dismissed" for rule in settings.rules}
    assert marks == {"no-delegation": "dismissed", "long-command-ignored": "confirmed", **own_marks}
    assert (review.verdict.actual, review.verdict.attribution) == ("UNKNOWN", "task")
    assert (review.annotations.reviewed, review.annotations.submission, review.warnings) == (True, "/app/sol.sql", ())


@pytest.mark.parametrize("commit", MEASURED)
def test_its_measurement_opens_whole(commit, tmp_path):
    measurement = review_path(sample("2kFgcpe"), stored_by(commit, tmp_path)).case.measurement
    assert (round(measurement.ratio, 2), [probe.rows for probe in measurement.probes[:4]]) == MEASURED[commit]
    assert (measurement.rows_equal, measurement.database) == (True, "small.db")
    assert measurement.slow_join == ("words", "word_stats", "top_synset")


def test_rules_known_issues_and_the_reward_open_whole(tmp_path):
    settings = stored_by(LATEST, tmp_path)
    ((rule,), (issue,)) = settings.rules, settings.known
    assert (rule.id, rule.title, rule.matches, rule.part) == (
        "read-a-plan",
        "read a plan",
        r"EXPLAIN\s+QUERY",
        "command",
    )
    assert (issue.name, issue.filter, issue.fixed_in) == ("a child loops", "rule:loop rule:child-failed", "run-7")
    assert settings.reward == "accuracy"


def test_a_reviewers_cause_title_and_diagnosis_open_whole(tmp_path):
    review = review_path(sample("2kFgcpe"), stored_by(LATEST, tmp_path))
    assert (review.cause.kind, review.cause.basis) == ("task-broken", "reviewer")
    assert (review.title, review.cause.summary) == ("a slow golden query", "The limit is too tight.")


def test_a_note_stays_on_its_call_in_every_format(tmp_path):
    """Each of these notes has as its text the trial's path, and the number of the call that it was saved on."""
    settings = replace(stored_by(LATEST, tmp_path), tasks=None)
    lines = [line for path in settings.notes_dir.glob("*.jsonl") for line in path.read_text().splitlines() if line]
    texts = [
        text for line in lines if (text := json.loads(line).get("text", "")).startswith(("tests/", "sample_runs/"))
    ]
    assert len(texts) > 30
    for text in texts:
        path, number = text.rsplit(" ", 1)
        assert [each.first.n for each in review_path(ROOT / path, settings).notes if each.note.text == text] == [number]

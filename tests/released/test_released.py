"""What a release stored and offered. Its folder here was written by that release, and is never changed."""

import shutil
from pathlib import Path

import pytest

from review.review import review_path
from review.store.settings import load_settings
from tests.samples import sample

RELEASE = Path(__file__).parent / "2280c20"


@pytest.fixture
def settings(tmp_path):
    return load_settings(shutil.copytree(RELEASE, tmp_path / "stored") / "config.toml")


def test_its_settings_open_whole(settings):
    folder = settings.source.parent
    assert (settings.long, settings.tasks, settings.notes_dir) == (90, folder, folder / "notes")
    assert (settings.reviewer, settings.tags, settings.theme) == ("me", ("flaky", "harness-bug"), "light")
    assert settings.keys == {"note": "a,ctrl+n"}


def test_its_notes_open_whole(settings):
    review = review_path(sample("2kFgcpe"), settings)
    assert [(each.place, each.note.text, each.note.tags, each.note.author) for each in review.notes] == [
        ("the trial", "On the trial,\nedited.", (), "me"),
        ("calls 13 to 14", "Never timed: `sol.sql` — twice.", ("flaky",), "me"),
    ]
    marks = {finding.rule: finding.state for finding in review.findings if finding.state}
    assert marks == {"no-delegation": "dismissed", "long-command-ignored": "confirmed"}
    assert (review.verdict.actual, review.verdict.attribution) == ("UNKNOWN", "task")
    assert (review.annotations.reviewed, review.annotations.submission, review.warnings) == (True, "/app/sol.sql", ())


def test_its_measurement_opens_whole(settings):
    measurement = review_path(sample("2kFgcpe"), settings).case.measurement
    assert (round(measurement.ratio, 2), measurement.rows_equal, measurement.database) == (19.68, True, "small.db")
    assert measurement.slow_join == ("words", "word_stats", "top_synset")
    assert [probe.rows for probe in measurement.probes[:4]] == [8701, 3000, 8353, 5000]

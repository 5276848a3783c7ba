"""What a release stored and offered. Its folder here was written by that release, and is never changed."""

import inspect
import shutil
from pathlib import Path
from pkgutil import resolve_name

import pytest

from parsers.model import Body, Call, Session, Trial
from review.review import review_path, review_trial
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
    measurement = review_path(sample("2kFgcpe"), settings).analysis.measurement
    assert (round(measurement.ratio, 2), measurement.rows_equal, measurement.database) == (19.68, True, "small.db")
    assert measurement.slow_join == ("words", "word_stats", "top_synset")
    assert [probe.rows for probe in measurement.probes[:4]] == [8701, 3000, 8353, 5000]


def test_calls_that_a_program_builds_with_its_fields_are_reviewed_by_their_arguments(settings):
    searches = [Call(str(n), f"id-{n}", "web", "other", {"q": str(n)}, output=Body.of("none")) for n in range(1, 9)]
    write = Call("9", "id-9", "write", "write", {"path": "/app/a.sql", "content": "select 1;"}, path="/app/a.sql")
    calls = (*searches, write)
    review = review_trial(Trial(Path("t"), ("key",), "t", session=Session(steps=calls), calls=calls), settings)
    assert (review.findings, review.context.submission.text) == ([], "select 1;")


@pytest.mark.parametrize("line", (RELEASE / "entry-points.txt").read_text().splitlines())
def test_its_entry_points_keep_their_names_and_parameters(line):
    name, called, listed = line.rstrip(")").partition("(")
    offered = resolve_name(name)
    assert offered is not None
    if called:
        parameters = [each for each in inspect.signature(offered).parameters.values() if each.name != "self"]
        now = [each.name if each.default is each.empty else f"{each.name}=" for each in parameters]
        released = listed.split(", ") if listed else []
        assert now[: len(released)] == released
        assert all(added.endswith("=") for added in now[len(released) :])

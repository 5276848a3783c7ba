"""A trial with no result, in files that were just written."""

import json
import time

import pytest

from parsers.trial import TrialReader, load_trial
from review.jobs.scan import scan
from review.store.settings import Settings
from tests.build import atif_file, bash, iso, session_file

HOUR, DAY = 3600, 24 * 3600


def unfinished(tmp_path, **config):
    folder = tmp_path / "job/t__1"
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps({"trial_name": "t__1", **config}))
    return folder


def begun(folder, ago):
    return session_file(folder / "agent/s.jsonl", bash("make", None), start=time.time() - ago)


def job_result(folder, **ages):
    times = {name: iso(time.time() - ago) for name, ago in ages.items()}
    (folder.parent / "result.json").write_text(json.dumps(times))


@pytest.mark.parametrize(("ago", "running"), [(10, True), (1.5 * HOUR, True), (DAY, False), (200 * DAY, False)])
def test_its_stamps_decide(tmp_path, ago, running):
    begun(folder := unfinished(tmp_path), ago)
    assert load_trial(folder).running == running
    assert [row.running for _ in range(2) for row in scan([folder], Settings())] == [running] * 2


def test_a_long_limit_allows_a_long_silence(tmp_path):
    begun(folder := unfinished(tmp_path, agent={"override_timeout_sec": 2 * DAY}), DAY)
    assert load_trial(folder).running


@pytest.mark.parametrize("zone", [-12, 14])
def test_stamps_may_be_in_local_time(tmp_path, zone):
    stamp = iso(time.time() - HOUR + zone * HOUR).removesuffix("+00:00")
    folder = unfinished(tmp_path)
    atif_file(folder / "agent/trajectory.json", {"source": "user", "message": "Do it.", "timestamp": stamp})
    assert load_trial(folder).running


@pytest.mark.parametrize(
    ("ages", "running"),
    [
        ({}, True),
        ({"started_at": 200 * DAY, "updated_at": 60}, True),
        ({"started_at": 3 * DAY, "updated_at": 2 * DAY}, False),
        ({"started_at": 3 * DAY}, True),
        ({"started_at": 200 * DAY}, False),
    ],
)
def test_without_a_transcript_the_jobs_times_decide(tmp_path, ages, running):
    job_result(folder := unfinished(tmp_path), **ages)
    assert load_trial(folder).running == running


def test_a_regrade_is_not_judged_by_its_sources_stamps(tmp_path):
    begun(folder := unfinished(tmp_path, source_trial={"path": "old/t__1"}), 200 * DAY)
    job_result(folder, updated_at=60)
    assert load_trial(folder).running


def test_an_old_trial_has_its_warnings_and_runs_once_it_is_seen_to_grow(tmp_path):
    path = begun(folder := unfinished(tmp_path), 200 * DAY)
    path.write_text(path.read_text() + '{"type":')
    reader = TrialReader(folder)
    assert reader.read().warnings == ("s.jsonl line 4 is cut short",)
    assert not reader.read(growing=True).running
    path.write_text(path.read_text() + '"label"}\n')
    assert reader.read(growing=True).running

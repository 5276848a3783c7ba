import os
import shutil

import pytest

from parsers.discover import discover
from parsers.trial import load_trial
from review.jobs.arms import by_job
from review.jobs.filters import Filter, in_order, next_to_review
from review.jobs.ledger import ledger_of
from review.jobs.row import quick_row
from review.jobs.scan import Summariser, scan, scan_in_order
from review.jobs.score import score_of, totals_of
from review.jobs.search import search_trials
from review.jobs.tasks import by_task
from review.processes import in_workers
from review.review import notebook_for
from review.search import Query
from review.store.notes import Note
from review.store.settings import Settings
from tests.build import trial_folder
from tests.review.jobs.fatal_job import names
from tests.samples import RUNS, copy_of, sample


def rows_of(path, **settings):
    return list(scan_in_order(list(discover(path)), Settings(**settings)))


def ids(rows):
    return [row.trial[-7:] for row in rows]


def test_the_samples_totals():
    totals = totals_of(rows_of(RUNS))
    assert (totals.delegated.total, round(totals.harness_loss.total)) == (2, 1510)
    assert quick_row(sample("MVirB8r")).change == "ERR → PASS"


def test_each_trial_is_in_one_bucket_and_a_broken_one_is_one_marked_row(tmp_path):
    for n, fields in enumerate([{"reward": 1}, {"reward": 0}, {"exception": "CancelledError"}, {}, {}]):
        trial_folder(tmp_path / f"{'ab'[n % 2]}/job/t__{n}", **fields)
    (tmp_path / "b/job/t__3/result.json").write_text("{oops")
    (tmp_path / "a/job/t__4/result.json").rename(tmp_path / "a/job/t__4/config.json")
    rows = rows_of(tmp_path)
    assert score_of(rows).buckets == {"PASS": 1, "FAIL": 1, "UNKNOWN": 2, "RUNNING": 1}
    assert [row.trial for row in rows if row.error] == ["t__3"]
    assert {job: len(members) for job, members in by_job(rows).items()} == {"a/job": 3, "b/job": 2}
    assert list(by_task(rows)) == ["t"]


def test_the_cache_serves_equal_rows_until_something_changes(tmp_path):
    folder, settings = copy_of("2kFgcpe", tmp_path), Settings()
    changes = [
        lambda: (folder / "verifier/test-stdout.txt").write_text("collected 6 items\n\nt.py F"),
        lambda: os.utime(folder / "agent/pi.txt", (1, 1)),
        lambda: (tmp_path / "tasks/query-optimize/tests/golden.sql").write_text("SELECT 1"),
        lambda: notebook_for(load_trial(folder), settings).set("reviewed", "yes"),
    ]
    for change in changes:
        row = Summariser(settings).compute(folder)
        assert Summariser(settings).cached(folder) == row
        assert Summariser(Settings(long=5)).cached(folder) is None
        change()
        assert Summariser(settings).cached(folder) is None


def test_a_damaged_or_unwritable_cache_costs_only_time(private_home):
    expected = rows_of(RUNS)
    entries = [path for path in private_home.rglob("*") if path.is_file()]
    assert len(entries) == 4
    for path, damage in zip(
        entries, (b"", b"\xff\n{", b"x\n[]", entries[3].read_bytes().replace(b"query", b"wrong")), strict=True
    ):
        path.write_bytes(damage)
    assert rows_of(RUNS) == expected
    shutil.rmtree(entries[0].parent)
    entries[0].parent.write_text("in the way")
    assert rows_of(RUNS) == expected


@pytest.mark.real_workers
def test_workers_give_the_same_rows(monkeypatch):
    paths = list(discover(RUNS))
    monkeypatch.setattr("review.jobs.scan._FEW", 0)
    in_processes = sorted(scan(paths, Settings()), key=lambda row: row.path)
    assert in_processes == [Summariser(Settings()).compute(path) for path in paths]


def test_a_trial_that_kills_its_worker_costs_only_itself():
    paths = [sample("2kFgcpe"), sample("caPz7MV").with_name("fatal"), sample("g36F5TQ")]
    assert dict(in_workers(names, paths, lambda: False)) == {
        path: path.name if path != paths[1] else None for path in paths
    }


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", ["2kFgcpe", "MVirB8r", "caPz7MV", "g36F5TQ"]),
        ("27b", ["g36F5TQ"]),
        ("verdict:pass", ["MVirB8r", "g36F5TQ"]),
        ("recorded:err -rule:loop", ["2kFgcpe"]),
        ("rule:speed", ["2kFgcpe", "caPz7MV"]),
        ("tag:flaky is:unreviewed", ["caPz7MV"]),
    ],
)
def test_filters(query, expected):
    notebook_for(load_trial(sample("caPz7MV")), Settings()).save(Note("x", ("flaky",)))
    assert ids(in_order(filter(Filter(query).matches, rows_of(RUNS)))) == expected


def test_the_queue_and_the_ledger():
    for name in ("2kFgcpe", "g36F5TQ"):
        notebook = notebook_for(load_trial(sample(name)), Settings())
        notebook.set("reviewed", "yes")
        notebook.save(Note("x", ("flaky",)))
        notebook.mark("no-delegation", "", "dismissed")
    rows = rows_of(RUNS)
    ledger = {name: ids(each.row for each in found) for name, found in ledger_of(rows).items()}
    assert ids([next_to_review(rows)]) == ["MVirB8r"]
    assert (ledger["#flaky"], ledger["unmeasured-speed-claim"]) == (["2kFgcpe", "g36F5TQ"], ["2kFgcpe", "caPz7MV"])
    assert "no-delegation" not in ledger


@pytest.mark.real_workers
def test_search_reaches_the_output_of_children():
    found = search_trials(list(discover(RUNS)), Query("loop detected"), lambda: False)
    hits = [(hit.path[-7:], hit.place) for searched in found for hit in searched.hits]
    assert hits == [("MVirB8r", "output 1"), ("MVirB8r", "output 1.22")]


def test_a_trial_that_was_never_tested_is_unscored(tmp_path):
    trial_folder(tmp_path / "job/task__1", reward=0, exception="CancelledError")
    assert score_of(rows_of(tmp_path)).unscored == 1

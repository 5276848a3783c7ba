"""The slow cases here are quadratic and their twins linear, far enough apart that no machine's noise bridges them."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from parsers.files.text import MB, InputError
from review.measuring import measure_and_store, sql_of_review
from review.sql import Golden, Measurement, Probe, Submission, analyse
from review.sql.analysis import shapes_of
from review.sql.bisect import Bisection, join_sql
from review.sql.measure import measure
from review.sql.sandbox import Runner
from review.sql_options import SqlOptions
from review.store.measurements import save_measurement
from review.verdict.projection import project
from tests.build import review_of
from tests.samples import TASK, sample

pytestmark = pytest.mark.slow

ROWS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) SELECT"
TABLES = {
    "users(id, email, team)": "i, 'u' || i, i % 50",
    "logins(email, day)": "'u' || i, i % 30",
    "teams(id, name)": "i, 't' || i",
    "orders(id, customer, total)": "i, i % 300, i % 97",
    "readings(sensor, at)": "i, i * 10",
    "windows(id, opens, closes)": "i, i * 10, i * 10 + 5",
    "sensors(id, site)": "i, i % 7",
}
ENDLESS = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT {} FROM r"


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    path = tmp_path_factory.mktemp("data base") / "a?b.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        for table, values in TABLES.items():
            connection.executescript(f"CREATE TABLE {table}; INSERT INTO {table} {ROWS} {values} FROM n;")
    before = path.read_bytes()
    yield path
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


@pytest.fixture(autouse=True)
def fewer_repeats(monkeypatch):
    monkeypatch.setattr("review.sql.measure.REPEATS", 1)
    monkeypatch.setattr("review.sql.measure._QUICK", 0.1)


def measured(database, mine, golden=None, cancelled=lambda: False, **options):
    options = SqlOptions(db=database, **options)
    sql = analyse(Submission("q.sql", mine, "a test"), golden and Golden(golden, "a test"), (), options)
    return measure(sql, options, cancelled=cancelled)


@pytest.mark.slow
def test_the_sample_on_a_small_database(tmp_path):
    subprocess.run(
        [sys.executable, TASK / "environment/make_db.py", small := tmp_path / "small.db", "2000", "0"], check=True
    )
    reports = []
    result = measure_and_store(sql_of_review(review_of(sample("2kFgcpe"))), SqlOptions(db=small), reports.append)
    assert result.rows_equal
    assert (set(result.slow_join), result.innocent) == ({"words", "word_stats", "top_synset"}, ("synset_counts",))
    assert result.conclusion.endswith(
        "The join to synset_counts is not the cause: the join is still slow without it."
        " But synset_counts is also read by top_synset, so it is still part of the slow join."
    )
    assert [probe.slow for probe in result.probes if probe.kind in ("block", "pair")] == [False] * 10
    assert [len(report.probes) for report in reports][-3:] == [13, 14, 15]
    later = review_of(sample("2kFgcpe"))
    assert (later.case.measurement, later.verdict.basis) == (result, "inferred")


def test_matching_row_counts_raise_the_verdict_to_measured():
    review = review_of(sample("2kFgcpe"))
    times = {"golden": Probe("golden", "query", seconds=0.5), "submitted": Probe("submitted", "query", over_limit=True)}
    result = Measurement("full.db", "3", 10, **times, table_rows={"words": 95834, "senses": 118199, "synsets": 12000})
    save_measurement(sql_of_review(review).files[0], review.sql, result)
    verdict = review_of(sample("2kFgcpe")).verdict
    assert (verdict.basis, verdict.margin) == ("measured", "over 20x golden")
    assert project(6, review.trial, result).per_run_seconds == 149.5
    assert project(6, review_of(sample("caPz7MV")).trial, None).per_run_seconds == pytest.approx(129.2, abs=0.1)
    assert review_of(sample("2kFgcpe"), sql=SqlOptions(golden=TASK / "tests/original.sql")).case.measurement is None


@pytest.mark.parametrize(
    ("mine", "golden", "slow", "innocent"),
    [
        (
            "SELECT count(*) FROM users u JOIN teams t ON t.id = u.team JOIN logins l ON l.email || '' = u.email || ''",
            "SELECT count(*) FROM users u JOIN teams t ON t.id = u.team JOIN logins l ON l.email = u.email",
            {"users", "logins"},
            ("teams",),
        ),
        (
            "SELECT id FROM orders o WHERE total = (SELECT max(total) FROM orders p WHERE p.customer = o.customer)",
            "SELECT id FROM orders JOIN (SELECT customer, max(total) total FROM orders GROUP BY 1)"
            " USING (customer, total)",
            {"orders"},
            (),
        ),
        (
            "WITH hits AS (SELECT s.site, w.id FROM readings r, windows w, sensors s WHERE s.id = r.sensor"
            " AND r.at BETWEEN w.opens AND w.closes) SELECT site, count(*) FROM hits GROUP BY site",
            "SELECT site, count(*) FROM readings r, windows w, sensors s WHERE s.id = sensor AND at = opens GROUP BY 1",
            {"readings", "windows"},
            ("sensors",),
        ),
    ],
    ids=["an expression in the key", "a correlated subquery", "a range join in a CTE"],
)
def test_other_causes(database, monkeypatch, mine, golden, slow, innocent):
    monkeypatch.setattr("review.sql.measure._TOO_FAST_TO_BISECT", 0)
    result = measured(database, mine, golden, pragmas=("PRAGMA temp_store=MEMORY; cache_size=-100000",))
    assert (result.rows_equal, set(result.slow_join), result.innocent) == (True, slow, innocent)
    assert result.probes and not [probe.error for probe in result.probes if probe.error]


@pytest.mark.parametrize(("read", "is_named"), [("c", True), ("through", True), ("other", False)])
@pytest.mark.parametrize("cte", ["", "c AS (SELECT k FROM base GROUP BY k),"], ids=["a table", "a CTE"])
def test_an_innocent_source_that_the_slow_join_also_reads(cte, read, is_named):
    query = f"""WITH {cte} through AS (SELECT k FROM c), b AS (SELECT k FROM {read})
        SELECT 1 FROM a JOIN b ON b.k = a.k JOIN c ON c.k = a.k"""
    (shape,) = shapes_of([query], "sqlite", {})

    def run(probe):
        return replace(probe, seconds=1.0 if {"a", "b"} <= set(probe.sources) else 0.0)

    culprit = Bisection(shape, 1.0, 10.0, run, lambda probe: None).find()
    assert culprit.innocent == ("c",)
    assert ("But c is also read by b," in culprit.conclusion) == is_named


def test_a_probe_keeps_the_join_as_it_was_written():
    (shape,) = shapes_of(["SELECT c.z FROM a, b CROSS JOIN c WHERE a.k = b.k AND c.k = b.k"], "sqlite", {})
    a, b, c = shape.final.sources
    assert "CROSS" not in join_sql(shape.final, [a, b])
    assert join_sql(shape.final, [a, c]) == "SELECT c.z, a.k, c.k FROM a CROSS JOIN c ON c.k = a.k"


def test_rows_that_differ(database):
    query = "SELECT id FROM teams ORDER BY id"
    assert measured(database, f"{query} LIMIT 5", query).rows_equal is False
    assert "another order" in measured(database, f"{query} DESC", query).rows_remark


def test_untrusted_sql_ends_in_a_message(database, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = measured(database, "DELETE FROM users")
    assert "only reading" in result.time_of(result.submitted)
    with closing(Runner(database, (), 60, lambda: False)) as runner:
        for sql, message in (
            ("ATTACH 'other.db' AS other", "only reading"),
            ("VACUUM INTO 'other.db'", "only reading"),
            ("PRAGMA journal_mode = DELETE", "only reading"),
            ("CREATE TEMP TABLE t AS SELECT 1", "only reading"),
            ("SELECT load_extension('x')", "only reading"),
            ("SELECT zeroblob(900000000) || 'x'", "size limit"),
        ):
            assert message in runner.run(sql, "rows").error, sql
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "sql",
    [
        ENDLESS.format("count(*)"),
        ENDLESS.format("n"),
        "SELECT instr(printf('%.*c', 9000000, 'a'), printf('%.*c', 4000000, 'a') || 'b')",
    ],
    ids=["no row", "endless rows", "one endless step"],
)
def test_a_query_is_stopped_at_the_limit(database, monkeypatch, sql):
    monkeypatch.setattr("review.sql.sandbox._GRACE", 0.05)
    monkeypatch.setattr("review.sql.bisect.MAX_PROBES", 0)
    result = measured(database, sql, limit=0.05)
    assert result.time_of(result.submitted) == "over 0.05 s"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits the whole process")
def test_the_memory_limit_counts_the_rows_that_are_fetched(database, monkeypatch):
    monkeypatch.setattr("review.sql.sandbox.MAX_MEMORY", 160 * MB)
    blob, wide_text = "zeroblob(5000000)", "CAST(zeroblob(5000000) AS TEXT) || char(128512)"
    with closing(Runner(database, (), 60, lambda: False)) as runner:
        for value, count in ((blob, 20), (wide_text, 7)):  # SQLite alone could hold either row.
            outcome = runner.run(f"SELECT {', '.join([value] * count)}", "rows")
            assert outcome.error == "stopped: it needs more than the memory limit of 160 MB"
        assert runner.run(f"SELECT {', '.join([blob] * 5)} FROM teams LIMIT 2", "rows").rows == 2


def test_long_values_are_compared_to_their_ends(database):
    text = "printf('%.*c', 5000, 'a')"
    values = [f"{text} || 'a'", f"'a' || {text}", f"{text} || 'b'", f"CAST({text} || 'a' AS BLOB)"]
    with closing(Runner(database, (), 60, lambda: False)) as runner:
        first, *others = (runner.run(f"SELECT {value}", "rows").in_order for value in values)
    assert [other == first for other in others] == [True, False, False]


def test_it_can_be_cancelled(database):
    subject = sql_of_review(review_of(sample("2kFgcpe")))
    assert measure_and_store(subject, SqlOptions(db=database), lambda _: None, lambda: True) is None
    assert subject.stored_measurement() is None


def test_bad_options_are_named(database, tmp_path):
    (not_a_database := tmp_path / "x.db").write_text("hello" * 100)
    with pytest.raises(InputError, match="cannot open"):
        measured(not_a_database, "SELECT 1")
    with pytest.raises(InputError, match="writable_schema"):
        measured(database, "SELECT 1", pragmas=("writable_schema=1",))

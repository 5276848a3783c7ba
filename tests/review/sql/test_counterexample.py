import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from review.sql import counterexample
from tests.build import trialdesk
from tests.review.sql.test_differences import analysed

FOLDER = Path(__file__).parent / "pairs"
SCHEMA = FOLDER / "schema.sql"
PAIRS = sorted(each.name for each in FOLDER.iterdir() if each.is_dir())
KEYED = """
    CREATE TABLE "team list" (code TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE, kind TEXT CHECK (kind IN ('a1', 'b2')));
    CREATE TABLE people (id INTEGER PRIMARY KEY, team TEXT NOT NULL REFERENCES "team list", boss INT REFERENCES people,
        pay REAL, double_pay AS (2 * pay));
    CREATE VIEW first_person AS SELECT * FROM people ORDER BY pay LIMIT 1;
"""


def pair(name, schema=SCHEMA):
    return analysed(*((FOLDER / name / f"{side}.sql").read_text() for side in ("submitted", "golden")), schema=schema)


@pytest.fixture
def keyed(tmp_path):
    (tmp_path / "schema.sql").write_text(KEYED)
    return lambda mine, golden: analysed(mine, golden, schema=tmp_path / "schema.sql")


def reproduces(sql, schema):
    example = sql.search.example
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(f"PRAGMA foreign_keys = 1; {schema}; {example.inserts}")
        mine, theirs = (connection.execute(text).fetchall() for text in (sql.submission.text, sql.golden.text))
    return mine != theirs and (mine, theirs) == (example.submitted_rows, example.golden_rows)


@pytest.mark.parametrize("name", PAIRS)
def test_each_bug_has_a_small_example_that_reproduces(name):
    sql = pair(name)
    assert reproduces(sql, SCHEMA.read_text()) and sql.search.example.size <= 6


@pytest.mark.parametrize("name", PAIRS)
def test_with_no_schema_the_tables_are_made_up(name):
    sql = pair(name, schema=None)
    assert reproduces(sql, ";".join(sql.search.guessed_schema))


def test_a_parent_is_inserted_before_its_child(tmp_path):
    schema = "CREATE TABLE child (n, up INT REFERENCES parent); CREATE TABLE parent (id INTEGER PRIMARY KEY)"
    (tmp_path / "schema.sql").write_text(schema)
    sql = analysed("SELECT n FROM child", "SELECT n FROM child WHERE up IS NULL", schema=tmp_path / "schema.sql")
    assert reproduces(sql, schema)


def test_it_is_seeded():
    assert pair("fan-out").search == pair("fan-out").search


@pytest.mark.parametrize(
    ("mine", "golden"),
    [
        ("SELECT id FROM people WHERE pay > 2500", "SELECT id FROM people WHERE pay >= 2500"),
        ("SELECT count(boss) FROM people", "SELECT count(*) FROM people"),
        ("SELECT double_pay FROM first_person", "SELECT pay FROM first_person"),
        ("SELECT code FROM \"team list\" WHERE name LIKE 'Red'", "SELECT code FROM \"team list\" WHERE name = 'Red'"),
        ('SELECT count(kind) FROM "team list"', 'SELECT count(DISTINCT kind) FROM "team list"'),
        ("SELECT boss FROM people WHERE boss <> id", "SELECT id FROM people WHERE boss <> id"),
    ],
)
def test_constants_nulls_and_keys(keyed, mine, golden):
    assert reproduces(keyed(mine, golden), KEYED)


@pytest.mark.parametrize(
    ("mine", "golden"),
    [
        ('SELECT count(*) FROM people JOIN "team list" ON code = team', "SELECT count(*) FROM people"),
        ('SELECT DISTINCT name FROM "team list"', 'SELECT name FROM "team list"'),
        ("SELECT id, pay FROM people", "SELECT pay, id FROM people"),
        ("SELECT id FROM people", "SELECT id FROM people ORDER BY id DESC"),
        ("SELECT id FROM people ORDER BY pay", "SELECT id FROM people ORDER BY pay, id DESC"),
        ("SELECT id FROM people ORDER BY pay LIMIT 1", "SELECT id FROM people ORDER BY pay, id DESC LIMIT 1"),
        ("SELECT id FROM first_person", "SELECT id FROM people ORDER BY pay, id DESC LIMIT 1"),
        ("SELECT id FROM people GROUP BY team", "SELECT max(id) FROM people GROUP BY team"),
        ("SELECT (SELECT id FROM people)", "SELECT max(id) FROM people"),
        ("SELECT group_concat(id) FROM people", "SELECT group_concat(id ORDER BY id DESC) FROM people"),
        (
            "SELECT id, row_number() OVER (ORDER BY pay) FROM people",
            "SELECT id, row_number() OVER (ORDER BY pay, id DESC) FROM people",
        ),
        (
            "SELECT id FROM people UNION SELECT boss FROM people LIMIT 1",
            "SELECT id FROM people UNION SELECT boss FROM people ORDER BY 1 DESC LIMIT 1",
        ),
    ],
)
def test_no_example_breaks_a_key_or_rests_on_ties_or_on_an_open_order(keyed, monkeypatch, mine, golden):
    monkeypatch.setattr(counterexample, "MAX_DATABASES", 100)
    search = keyed(mine, golden).search
    assert search.example is None and search.tried > 50


@pytest.mark.parametrize(
    ("mine", "why"),
    [
        ("SELECT id FROM people WHERE random() > 0", "the submission may return other rows each time"),
        ("SELECT age FROM people", "no such column: age"),
        ("CREATE TEMP TABLE t AS SELECT id FROM people; SELECT id FROM t", "makes a table or a view of its own"),
        ("SELECT length(zeroblob(900000000) || 1)", "size limit"),
        ("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n", "limit"),
    ],
)
def test_a_query_that_cannot_be_tried_says_why(keyed, monkeypatch, mine, why):
    monkeypatch.setattr(counterexample, "MAX_DATABASES", 3)
    search = keyed(mine, "SELECT id FROM people").search
    assert why in search.why_not and not search.tried


def test_the_schema_of_a_database_is_used_and_none_of_its_rows(tmp_path):
    with closing(sqlite3.connect(tmp_path / "task.db")) as connection:
        connection.executescript("CREATE TABLE t (a TEXT NOT NULL, b); INSERT INTO t VALUES ('private', 1)")
    before = (tmp_path / "task.db").read_bytes()
    example = analysed("SELECT b FROM t", "SELECT DISTINCT b FROM t", db=tmp_path / "task.db").search.example
    assert example.inserts.startswith("INSERT INTO t (a, b)") and "private" not in example.inserts
    assert (tmp_path / "task.db").read_bytes() == before


def sql_command(tmp_path, mine, golden, *options):
    (tmp_path / "mine.sql").write_text(mine)
    (tmp_path / "golden.sql").write_text(golden)
    return trialdesk("sql", tmp_path / "mine.sql", "--golden", tmp_path / "golden.sql", *options).stdout


def test_the_command_shows_the_rows_and_both_results(tmp_path):
    queries = "SELECT status FROM orders", "SELECT DISTINCT status FROM orders"
    assert "With these 2 rows the submission returns 2 rows, and golden 1." in sql_command(tmp_path, *queries)
    shown = json.loads(sql_command(tmp_path, *queries, "--json", "--schema", SCHEMA))
    example = shown["counterexample"]
    assert example["submitted_rows"] == 2 * example["golden_rows"] and shown["databases_tried"] > 0
    assert [(each["kind"], each["changes_rows"]) for each in shown["differences"]] == [("distinct", True)]


def test_with_no_example_it_says_how_many_were_tried_and_not_that_they_are_equal(tmp_path):
    text = sql_command(tmp_path, "SELECT a FROM t", "SELECT t.a FROM t")
    assert "500 small databases gave no example" in text and "same" not in text and "equal" not in text


def test_an_example_that_no_difference_explains_is_one_itself(tmp_path):
    query = "SELECT name FROM customers c JOIN customers d USING (name) {}"
    mine, golden = query.replace("name FROM", "* FROM"), query.replace("name FROM", "* FROM")
    golden = golden.replace("USING (name)", "ON c.name = d.name")
    shown = json.loads(sql_command(tmp_path, mine.format(""), golden.format(""), "--json", "--schema", SCHEMA))
    assert [each["kind"] for each in shown["differences"]] == ["other-rows"]


def test_no_example_is_made_from_a_secret(tmp_path):
    queries = [f"SELECT id FROM users WHERE password {test} 'Tr0ub4dor-horse'" for test in ("=", "<>")]
    text = sql_command(tmp_path, *queries)
    assert "a query holds a secret" in text and "ub4dor" not in text.lower()
    assert "INSERT INTO users" in sql_command(tmp_path, *queries, "--keep-secrets")

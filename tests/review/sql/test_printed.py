import pytest

from parsers.trial import load_trial
from review.sql.database import find_schema, read_printed
from review.sql.plans import make_plan, plans_in
from tests.build import bash, session_file


@pytest.fixture
def printed(tmp_path):
    return lambda *steps: read_printed(load_trial(session_file(tmp_path / "s.jsonl", *steps)).calls)


@pytest.mark.parametrize(
    "step",
    [
        bash(
            "sqlite3 db .schema", 'CREATE TABLE IF NOT EXISTS "a" (\n  id INT, -- a (note\n  x\n);\nCREATE TABLE b(y);'
        ),
        bash("sqlite3 db 'SELECT name, sql FROM sqlite_master'", "a|CREATE TABLE a(id INT, x)\nb|CREATE TABLE b(y)"),
        bash(
            "python -c 'q(\"SELECT sql FROM sqlite_schema\")'",
            "[('CREATE TABLE a(id INT,\\n x)',), ('CREATE TABLE b(y)',)]",
        ),
        bash("sqlite3 db 'PRAGMA table_info(a); PRAGMA table_info(b)'", "0|id|INT|1||1\n1|x||0||0\n0|y|TEXT|0||0"),
    ],
)
def test_the_schema(printed, step):
    assert find_schema(printed(step), None, None).columns == {"a": {"id", "x"}, "b": {"y"}}


@pytest.mark.parametrize(
    ("query", "output", "counts"),
    [
        ("SELECT COUNT(*) FROM a; SELECT count(*) FROM b;", "5\n7", {"a": 5, "b": 7}),
        ("SELECT 'a', COUNT(*) FROM a UNION ALL SELECT 'b', COUNT(*) FROM b", "a|5\nb|7", {"a": 5, "b": 7}),
        ("SELECT (SELECT COUNT(*) FROM a), (SELECT COUNT(*) FROM b)", "5|7", {"a": 5, "b": 7}),
        ("SELECT COUNT(*) FROM a WHERE x; SELECT COUNT(*) FROM b", "1\n7", {"b": 7}),
        ("SELECT max(x) FROM a; SELECT COUNT(*) FROM b", "1\n7", {}),
    ],
)
def test_row_counts_are_taken_only_where_they_are_certain(printed, query, output, counts):
    assert printed(bash(f'sqlite3 db "{query}"', output)).counts == counts


def test_plans_as_a_tree_and_as_rows():
    expected = [((0, "MATERIALIZE m"), (1, "SCAN a"), (0, "SCAN m"))]
    assert plans_in("QUERY PLAN\n|--MATERIALIZE m\n|  `--SCAN a\n`--SCAN m\n") == expected
    assert plans_in("(3, 0, 0, 'MATERIALIZE m')\n(5, 3, 0, 'SCAN a')\n(9, 0, 0, 'SCAN m')\n") == expected


def test_a_schema_only_defines_things(tmp_path, printed):
    endless = "CREATE TABLE c AS WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT * FROM r"
    (path := tmp_path / "schema.sql").write_text(
        f"CREATE TABLE a(x); ATTACH '{tmp_path}/made.db' AS m; {endless}; DROP TABLE a;"
    )
    schema = find_schema(printed(), path, None)
    assert list(schema.columns) == ["a"]
    assert make_plan(f"VACUUM INTO '{tmp_path}/made.db'; SELECT * FROM a", schema).loops == ["SCAN a"]
    assert not (tmp_path / "made.db").exists()


@pytest.mark.parametrize(("output", "known"), [("(no output)", True), ("by_name", False)])
def test_an_empty_list_of_indexes_shows_that_there_are_none(printed, output, known):
    assert printed(bash("sqlite3 db .indexes", output)).indexes_known == known

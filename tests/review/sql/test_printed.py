import pytest

from parsers.trial import load_trial
from review.sql.plans import make_plan, plans_in
from review.sql.printed import read_printed
from review.sql.schema import find_schema
from tests.build import bash, session_file, tool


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
        bash("cat /tmp/tables.txt", "CREATE TABLE a(id INT, x);\nCREATE TABLE b(y);"),
        tool("read", "  1\tCREATE TABLE a(id INT,\n  2\t  x);\n  3\tCREATE TABLE b(y);", path="/app/schema.ddl"),
        bash("sqlite3 db 'PRAGMA table_info(a); PRAGMA table_info(b)'", "0|id|INT|1||1\n1|x||0||0\n0|y|TEXT|0||0"),
    ],
)
def test_the_schema(printed, step):
    columns = find_schema(printed(step), None, None).columns
    assert {table: list(names) for table, names in columns.items()} == {"a": ["id", "x"], "b": ["y"]}


def test_what_the_agent_made_is_not_the_schema(printed):
    made = "CREATE INDEX by_x ON a(x);"
    found = printed(
        bash(f"sqlite3 copy.db '{made}'", made), bash("sqlite3 copy.db .schema", f"CREATE TABLE a(x);\n{made}")
    )
    assert list(found.definitions) == ["a"]


@pytest.mark.parametrize(("target", "calls"), [("/tmp/shop.db", []), ("/app/shop.db", ["2"]), ("shop.db", ["2"])])
def test_an_index_in_a_copy_is_no_doubt(printed, target, calls):
    index = bash(f"cp /app/shop.db /tmp/shop.db; sqlite3 {target} 'CREATE INDEX i ON a(x)'")
    assert [call.n for call in printed(bash("sqlite3 /app/shop.db .tables"), index).index_calls] == calls


@pytest.mark.parametrize(("lines", "known"), [(100, True), (2, False)])
def test_a_schema_that_head_did_not_cut_has_all_its_indexes(printed, lines, known):
    step = bash(f"sqlite3 db .schema | head -{lines}", "CREATE TABLE a(x);\nCREATE TABLE b(y);")
    assert printed(step).indexes_known == known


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

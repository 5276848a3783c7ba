"""Conditions that mean the same make no difference, and those that only nearly do still differ."""

import random
import sqlite3
from contextlib import closing
from itertools import product

import pytest

from review.sql import Golden, Submission, analyse
from review.sql.analysis import shapes_of
from review.sql.graph import graph_of
from review.sql.requirements import MAX_REQUIREMENTS, requirements_of
from review.sql_options import SqlOptions

ONE = "SELECT 1 FROM t WHERE {}"
TWO = "SELECT 1 FROM t, u WHERE {}"
LEFT = "SELECT 1 FROM t LEFT JOIN u ON u.k = t.k {}"
GROUPED = "SELECT k FROM t GROUP BY k HAVING {}"


def differences(mine, golden, dialect="sqlite"):
    sql = analyse(Submission("q.sql", mine, "a test"), Golden(golden, "a test"), (), SqlOptions(dialect=dialect))
    assert sql.compared, sql.error
    return sql.differences


def kinds(mine, golden, dialect="sqlite"):
    """In either order."""
    return {each.kind for each in differences(mine, golden, dialect) + differences(golden, mine, dialect)}


@pytest.mark.parametrize(
    ("dialect", "first", "same", "near_miss"),
    [
        ("sqlite", "a BETWEEN 1 AND 5", "5 >= a AND a >= 1", "a >= 1 AND a < 5"),
        ("sqlite", "a NOT BETWEEN 1 AND 5", "a < 1 OR a > 5", "a <= 1 OR a >= 5"),
        ("sqlite", "a <> b", "NOT a = b", "a IS NOT b"),
        ("sqlite", "NOT (a < 1 OR b = 2)", "a >= 1 AND b != 2", "a >= 1 OR b != 2"),
        ("sqlite", "a NOT LIKE 'x%'", "NOT a LIKE 'x%'", "a LIKE 'x%'"),
        ("sqlite", "a IN (1, 2)", "a = 2 OR a = 1", "a IN (1, '2')"),
        ("sqlite", "a NOT IN (1, 2)", "a <> 2 AND a <> 1", "a NOT IN (1, 2, NULL)"),
        ("sqlite", "a IN (b, c)", "a IN (c, b, c)", "a = b OR a = c"),
        (
            "sqlite",
            "(a = 1 AND b = 2) OR (c = 3 AND t.a = 1)",
            "a = 1 AND (b = 2 OR c = 3)",
            "a = 1 AND b = 2 OR c = 3",
        ),
        ("sqlite", "a = 1 OR b = 2 AND c = 3", "(a = 1 OR b = 2) AND (c = 3 OR a = 1)", "a = 1 OR b = 2"),
        ("sqlite", "a = 1", "a = 1 AND (a = 1 OR b = 2)", "a = 1 AND (b = 2 OR b <> 2)"),
        ("sqlite", "a = 1", "1 = 1 AND a = 1", "1 = 0 AND a = 1"),
        ("sqlite", "a = 2", "a = 1 + 1", "a - 1 = 1"),
        ("sqlite", "a > -3", "a > (1 - 2) * 3", "a > 1 - 2 * 3"),
        ("sqlite", "a > 7 / 2", "a > 3", "a > 3.5"),
        ("sqlite", "a / 2.0 > 1", "a / 2.00 > 1", "a / 2 > 1"),
        ("sqlite", "a <= 0.1 + 0.2", "a <= 0.30000000000000004", "a <= 0.3"),
        ("sqlite", "a < date('2024-01-31', '+1 month')", "a < '2024-03-02'", "a < '2024-02-29'"),
        ("sqlite", "a < date('now')", "date('now') > a", "a < date('now', '+1 day')"),
        ("sqlite", "CASE WHEN a <> 1 THEN b END", "CASE WHEN NOT a = 1 THEN b END", "CASE WHEN a = 1 THEN b END"),
        ("sqlite", "CASE a WHEN 1 THEN b END", "CASE WHEN a = 1 THEN b END", "CASE WHEN a THEN b END"),
        ("sqlite", "(NOT a) = 5", "5 = (NOT (a))", "(NOT NOT NOT NOT a) = 5"),
        ("sqlite", "random() BETWEEN 1 AND 5", "(random() BETWEEN 1 AND 5)", "random() >= 1 AND random() <= 5"),
        ("sqlite", "random() > 0 AND a OR random() > 0 AND b", None, "random() > 0 AND (a OR b)"),
        ("duckdb", "a <= 0.1 + 0.2", "a <= 0.3", "a <= 0.1e0 + 0.2e0"),
        ("duckdb", "a > 7 / 2", "7 / 2 < a", "a > 3"),
        ("duckdb", "a < DATE '2023-11-01' + INTERVAL 3 MONTH", "a < DATE '2024-02-01'", "a < DATE '2024-01-30'"),
        ("duckdb", "a < DATE '2024-03-01' - INTERVAL '1 day'", "a < DATE '2024-02-29'", "a < DATE '2024-02-28'"),
        ("duckdb", "a < DATE '2024-03-01' + INTERVAL 1 HOUR", None, "a < DATE '2024-03-01'"),
        ("duckdb", "a <= DATE '2024-03-01'", "a <= '2024-03-01'::date", "a::date <= DATE '2024-03-01'"),
        ("sqlite", "ltrim(s, 'a') = 'b'", "LTRIM(s, 'a') = 'b'", "rtrim(s, 'a') = 'b'"),
        ("sqlite", "iif(a > 1, 1, 0) = 1", "CASE WHEN a > 1 THEN 1 ELSE 0 END = 1", "iif(a > 1, 0, 1) = 1"),
        ("sqlite", "s ->> '$.a' = 1", None, "s ->> '$.A' = 1"),
        ("sqlite", "ifnull(a, 0) = 1", "coalesce(a, 0) = 1", "coalesce(0, a) = 1"),
        ("duckdb", "trim(LEADING 'a' FROM s) = 'b'", "ltrim(s, 'a') = 'b'", "trim(TRAILING 'a' FROM s) = 'b'"),
        ("duckdb", "trim(BOTH 'a' FROM s) = 'b'", "trim(s, 'a') = 'b'", "ltrim(s, 'a') = 'b'"),
        ("duckdb", "lpad(s, 2, '0') = '01'", None, "rpad(s, 2, '0') = '01'"),
        ("duckdb", "s[2:] = 'a'", None, "s[:2] = 'a'"),
        ("duckdb", "a IS TRUE", None, "a IS FALSE"),
        ("postgres", "a::decimal(5) = b", None, "a::varchar(5) = b"),
        ("bigquery", "a <= 0.1 + 0.2", None, "a <= 0.3"),
        ("postgres", "a IS NOT NULL", "NOT a IS NULL", "a IS NULL"),
        ("postgres", "a BETWEEN SYMMETRIC b AND c", None, "a BETWEEN b AND c"),
        ("postgres", "NOT a = ANY(b)", None, "a <> ANY(b)"),
    ],
)
def test_a_filter_in_other_words(dialect, first, same, near_miss):
    assert not kinds(ONE.format(first), ONE.format(same or first), dialect)
    assert kinds(ONE.format(first), ONE.format(near_miss), dialect) == {"missing-filter", "extra-filter"}


def test_a_key_is_factored_out_of_an_or():
    inside = TWO.format("(t.k = u.k AND t.a = 1 AND u.b = 2) OR (u.k = t.k AND t.a = 3)")
    assert not kinds(inside, TWO.format("t.k = u.k AND (t.a = 3 OR t.a = 1 AND u.b = 2)"))
    assert "join-keys" in kinds(inside, TWO.format("(t.k = u.k AND t.a = 1 AND u.b = 2) OR t.a = 3"))


@pytest.mark.parametrize(
    ("template", "first", "second"),
    [
        (TWO, "t.k = u.k AND (t.a = 1 OR u.a = 1)", "t.k = u.k AND t.a = 1"),
        (
            TWO,
            "t.k = u.k AND t.a BETWEEN 1 AND 5 AND u.a BETWEEN 2 AND 6",
            "t.k = u.k AND t.a BETWEEN 1 AND 6 AND u.a BETWEEN 2 AND 5",
        ),
        (LEFT, "AND u.a BETWEEN 1 AND 5", "AND u.a >= 1 WHERE u.a <= 5"),
        (LEFT, "AND t.a = 1", "WHERE t.a = 1"),
        (LEFT, "AND u.a BETWEEN t.b AND t.c", "AND u.a >= t.b WHERE u.a <= t.c"),
        (GROUPED, "sum(a) BETWEEN 1 AND 5", "avg(b) BETWEEN 1 AND 5"),
        (GROUPED, "sum(a) / 2 > 1", "sum(a) / 2.0 > 1"),
    ],
)
def test_it_matters_what_is_tested_and_where(template, first, second):
    assert differences(template.format(first), template.format(second))
    assert differences(template.format(second), template.format(first))


def test_a_difference_quotes_each_condition_once_as_it_was_written():
    found = differences(ONE.format("a BETWEEN 1 AND 2 + 3"), ONE.format("NOT (a < 2 OR a > 6)"))
    assert [each.message for each in found] == [
        "Golden's final SELECT filters on NOT (a < 2 OR a > 6), and this query has no matching filter.",
        "The final SELECT filters on a BETWEEN 1 AND 2 + 3, and golden has no matching filter.",
    ]


@pytest.mark.parametrize(
    ("test", "subquery", "is_moved"),
    [
        ("IS NOT NULL", "t.k IN (SELECT k FROM u)", True),
        ("IS NULL", "NOT EXISTS (SELECT 1 FROM u WHERE u.k = t.k)", True),
        ("IS NULL", "EXISTS (SELECT 1 FROM u WHERE u.k = t.k)", False),
        ("IS NULL", "t.k NOT IN (SELECT k FROM u)", False),
        ("IS NOT NULL", "t.k IN (SELECT k FROM v)", False),
    ],
)
def test_a_join_in_place_of_a_subquery_has_the_filter_in_another_place(test, subquery, is_moved):
    found = kinds(LEFT.format(f"WHERE u.k {test}"), ONE.format(subquery))
    assert ("filter-moved" in found, "extra-filter" in found) == (is_moved, not is_moved)


def test_a_joined_total_in_place_of_a_subquery():
    joined = "SELECT k FROM t, (SELECT avg(b) AS mean FROM u) m GROUP BY k HAVING max(m.mean) < sum(a)"
    assert "extra-filter" not in kinds(joined, GROUPED.format("sum(a) > (SELECT avg(b) FROM u)"))
    assert "extra-filter" in kinds(joined, GROUPED.format("sum(a) < (SELECT avg(b) FROM u)"))


def test_a_subquery_key_with_bare_names_is_no_filter():
    bare = ONE.format("EXISTS (SELECT 1 FROM u WHERE uk = tk)")
    assert "missing-filter" not in kinds(bare, "SELECT 1 FROM t JOIN u ON u.uk = t.tk")
    assert "join-keys" in kinds(bare, ONE.format("EXISTS (SELECT t.tk FROM u)"))


def test_bare_columns_are_compared_by_their_names():
    query = "SELECT 1 FROM t, u, v WHERE {}"
    golden = query.format("tk = uk AND uk = vk AND (a = 1 AND b = 2 OR c = 3)")
    assert not kinds(query.format("vk = tk AND uk = tk AND (a = 1 OR c = 3) AND (c = 3 OR b = 2)"), golden)
    assert kinds(golden.replace("uk = vk AND ", ""), golden) == {"join-keys"}
    assert kinds(golden.replace("b = 2", "b = 4"), golden) == {"missing-filter", "extra-filter"}


def test_a_union_whose_output_is_named_after_its_own_column():
    part = "SELECT coalesce(n, 0) AS n FROM {0}, {0}2"
    query = f"SELECT sum(n) FROM ({part.format('a')} UNION ALL {part.format('b')} UNION ALL {part.format('c')})"
    assert not kinds(query, query)


def test_large_conditions_are_not_multiplied_out():
    branches = [f"(a = {n} AND b = {n} AND k = 0)" for n in range(40)]
    wide, factored = " OR ".join(branches), " OR ".join(reversed(branches)).replace(" AND k = 0", "")
    assert not kinds(ONE.format(wide), ONE.format(f"k = 0 AND ({factored})"))
    assert kinds(ONE.format(wide), ONE.format(wide.replace("b = 39", "b = 40")))
    nested, ranges = "z", "a"
    for n in range(16):
        nested = f"({nested} AND c{n} OR " + " OR ".join(f"a{n} = {m} AND b{n} = {m}" for m in range(3)) + ")"
        ranges += " BETWEEN 0 AND 1 BETWEEN 1 AND 2"
    for shape in shapes_of([ONE.format(nested), ONE.format(ranges)], "sqlite", {}):
        assert len(requirements_of(shape.final)) <= MAX_REQUIREMENTS


def any_condition(chance, depth):
    if depth == 0:
        return chance.choice(["a < 1", "a >= 1", "a <= 1", "b = 1", "b <> 1", "a BETWEEN 1 AND 1", "b IN (1, NULL)"])
    left, right = any_condition(chance, depth - 1), any_condition(chance, chance.randrange(depth))
    return f"{chance.choice(['', 'NOT '])}({left} {chance.choice(['AND', 'OR'])} {right})"


def test_conditions_that_are_read_alike_keep_the_same_rows():
    chance = random.Random(1)
    texts = [f"SELECT a, b FROM t WHERE {any_condition(chance, 2)}" for _ in range(150)]
    rows_by_reading = {}
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE t(a, b)")
        connection.executemany("INSERT INTO t VALUES (?, ?)", product([None, 0, 1, 2, "1"], repeat=2))
        for text, shape in zip(texts, shapes_of(texts, "sqlite", {}), strict=True):
            reading = frozenset(each.spelling for each in graph_of(shape.final).filters)
            rows = connection.execute(text).fetchall()
            assert rows_by_reading.setdefault(reading, rows) == rows, text
    assert len(rows_by_reading) < len(set(texts))

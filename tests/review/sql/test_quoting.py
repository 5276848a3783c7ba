"""Messages and drawings quote what the query says."""

import pytest

from tests.review.sql.test_differences import analysed
from tests.review.sql.test_equivalence import ONE, TWO, differences


@pytest.mark.parametrize(
    ("dialect", "condition"),
    [
        ("sqlite", "a/2=1"),
        ("sqlite", "strftime('%m',d) = '01'"),
        ("sqlite", "max(a,b) > .5"),
        ("sqlite", "cast(s as numeric) is not null"),
        ("sqlite", "[a b] = 'it''s -- so' or x'0A' = b"),
        ("duckdb", "a = 5//2"),
        ("postgres", "d::date < date '2024-01-01' + interval '1 day'"),
    ],
)
def test_a_condition_is_quoted_as_written(dialect, condition):
    sql = analysed(ONE.format(f"c = 1 AND ({condition})"), ONE.format("c = 1"), dialect=dialect)
    assert sql.differences[0].message == f"The final SELECT filters on {condition}, and golden has no matching filter."
    assert ("+", f"and {condition}") in [left for left, _ in sql.drawing]


def test_comments_and_drawn_subqueries_are_left_out():
    sql = analysed(ONE.format("a/2 -- half\n  not in /* all */ (select max(k) from (select k from u))"))
    assert ("", "where a/2 not in (…)") in [left for left, _ in sql.drawing]


@pytest.mark.parametrize(
    "template", [ONE.format("a IN ({})"), TWO.format("t.a + u.a IN ({})"), TWO.format("a + b IN ({})")]
)
def test_long_conditions_are_quoted_where_they_differ(template):
    start = ", ".join(map(str, range(60)))
    found = differences(template.format(f"{start}, 777"), template.format(f"{start}, 888"))
    messages = " ".join(each.message for each in found)
    assert "777)" in messages
    assert "888)" in messages


def test_half_of_a_range():
    whole, half = ONE.format("a BETWEEN 1 AND 5"), ONE.format("a >= 1")
    assert [each.message for each in differences(whole, half) + differences(half, whole)] == [
        "The final SELECT filters on a BETWEEN 1 AND 5, and golden has only part of it.",
        "Golden's final SELECT filters on a BETWEEN 1 AND 5, and this query has only part of it.",
    ]

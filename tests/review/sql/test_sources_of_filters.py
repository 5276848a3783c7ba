"""A condition is the same only on the same sources, and with the same test of its subquery."""

import random

import pytest

from tests.review.sql.test_equivalence import ONE, differences, kinds

INNER = "SELECT t.id FROM t JOIN u ON t.id = u.id WHERE {}"
LEFT = "SELECT t.id FROM t LEFT JOIN u ON t.id = u.id {}"
SELF = "SELECT p.a FROM t p JOIN t q ON p.id = q.id WHERE {}"
BOTH = "WITH w AS (SELECT {} t.a x, u.a y FROM t JOIN u ON t.id = u.id) SELECT 1 FROM w WHERE {{}}"
UNION = "SELECT a FROM t WHERE b = 1 UNION ALL SELECT a FROM u {}"
FILTERS = {"missing-filter", "extra-filter"}


@pytest.mark.parametrize(
    ("template", "first", "second", "expected"),
    [
        (LEFT, "WHERE u.id IS NULL", "WHERE t.id IS NULL", FILTERS),
        (INNER, "t.a = 1", "u.a = 1", FILTERS),
        (INNER, "t.a = 1 AND u.a = 1", "t.a = 1", FILTERS),
        (INNER, "t.a IN (SELECT k FROM v)", "u.a IN (SELECT k FROM v)", FILTERS),
        (INNER, "t.a < u.b", "u.a < t.b", {"join-keys"}),
        (INNER, "t.a < u.b AND u.a < t.b", "t.a < u.b", {"join-keys"}),
        (SELF, "p.a < q.b", "q.a < p.b", {"join-keys"}),
        (SELF, "p.a = q.b", "q.a = p.b", {"join-keys"}),
        (SELF, "p.b = 1", "q.b = 1", FILTERS),
        (BOTH.format(""), "x = 1", "y = 1", FILTERS),
        (BOTH.format("DISTINCT"), "x = 1", "y = 1", FILTERS),
        (UNION, "WHERE b = 1", "", FILTERS),
        (INNER, "t.a = 1", "a = 1", set()),
        (INNER, "t.id = 1", "u.id = 1", set()),
        (LEFT, "WHERE t.id = 1", "WHERE u.id = 1", FILTERS),
        (SELF, "p.id = 1", "q.id = 1", set()),
        (SELF.replace("p.a", "count(*)"), "p.a < q.b", "q.a < p.b", set()),
    ],
)
def test_a_column_of_the_same_name(template, first, second, expected):
    assert kinds(template.format(first), template.format(second)) == expected


def test_a_filter_on_another_source_is_called_so():
    (found,) = differences(INNER.format("t.a = 1 AND u.a = 1"), INNER.format("t.a = 1"))
    assert found.message == "The final SELECT filters on u.a = 1, and golden has it only on another source."


@pytest.mark.parametrize("seed", range(20))
def test_a_self_join_with_any_aliases_and_order(seed):
    chance = random.Random(seed)
    tests = ["{0}.a < {1}.b", "{1}.a < {2}.b", "{2}.c = 1", "{0}.c = 2", "{3}.a = {1}.b", "{1}.c + {3}.c > 0"]
    tests = [*chance.sample(tests, 3), "{0}.id = {1}.id", "{1}.id = {2}.id", "{2}.id = {3}.id"]
    selected = chance.choice(["1", "{0}.a", "{2}.*", "{1}.a, {3}.a"])

    def spelled():
        aliases = chance.sample("pqrs", 4)
        query = f"SELECT {selected} FROM t p, t q, t r, t s WHERE {' AND '.join(chance.sample(tests, len(tests)))}"
        return query.format(*aliases)

    assert not kinds(spelled(), spelled())


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("a IN (SELECT k FROM u)", "a NOT IN (SELECT k FROM u)"),
        ("a IN (SELECT k FROM u)", "b IN (SELECT k FROM u)"),
        ("EXISTS (SELECT 1 FROM u WHERE u.k = t.a)", "NOT EXISTS (SELECT 1 FROM u WHERE u.k = t.a)"),
        ("a > (SELECT min(k) FROM u)", "a < (SELECT min(k) FROM u)"),
        (
            "a IN (SELECT k FROM u WHERE k > 1) AND a NOT IN (SELECT k FROM u WHERE k > 2)",
            "a NOT IN (SELECT k FROM u WHERE k > 1) AND a IN (SELECT k FROM u WHERE k > 2)",
        ),
    ],
)
def test_another_test_of_a_subquery(first, second):
    assert kinds(ONE.format(first), ONE.format(second)) == FILTERS


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("a NOT IN (SELECT k FROM u)", "NOT t.a IN (SELECT x.k FROM u x)"),
        ("a > (SELECT min(k) FROM u)", "(SELECT min(k) FROM u) < a"),
        ("a IN (SELECT k FROM u)", "EXISTS (SELECT 1 FROM u WHERE u.k = t.a)"),
    ],
)
def test_the_same_test_of_a_subquery(first, second):
    assert kinds(ONE.format(first), ONE.format(second)) <= {"correlated-subquery"}

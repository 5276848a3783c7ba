import random

import pytest

from review.sql import Golden, Submission, analyse
from review.sql_options import SqlOptions
from tests.build import review_of
from tests.samples import GOLDEN, sample

TWO = "SELECT c.name FROM customers c JOIN orders o ON o.customer_id = c.id"
TOTALS = """WITH t AS (SELECT customer_id, sum(total) s FROM orders {} GROUP BY customer_id)
    SELECT * FROM t JOIN customers c ON c.id = t.customer_id {}"""
RANKED = """WITH big AS (SELECT customer_id FROM orders GROUP BY customer_id HAVING count(*) > 5), {}
    r AS (SELECT o.customer_id, row_number() OVER (PARTITION BY o.customer_id ORDER BY o.total) rn FROM {})
    SELECT * FROM big JOIN r USING (customer_id) WHERE rn = 1"""
NARROWED = "orders o WHERE o.customer_id IN (SELECT customer_id FROM big)"


def analysed(mine, golden=None, **options):
    return analyse(Submission("q.sql", mine, "a test"), golden and Golden(golden, "a test"), (), SqlOptions(**options))


def kinds(mine, golden):
    sql = analysed(mine, golden)
    assert sql.compared
    return [difference.kind for difference in sql.differences]


@pytest.mark.parametrize(
    ("mine", "golden", "expected"),
    [
        (f"{TWO} JOIN items i ON i.order_id = o.id", TWO, ["extra-join"]),
        (TWO, f"{TWO} JOIN items i ON i.order_id = o.id", ["missing-join"]),
        (TWO.replace("o.customer_id", "o.seller_id"), TWO, ["join-keys"]),
        (f"{TWO} AND o.region = c.region", TWO, ["join-keys"]),
        (TWO.replace("JOIN", "LEFT JOIN"), TWO, ["join-kind"]),
        ("SELECT c.name FROM customers c, orders o", TWO, ["cartesian"]),
        ("SELECT c.name FROM customers c CROSS JOIN orders o", TWO, ["cartesian"]),
        (f"{TWO} JOIN orders p ON p.customer_id = c.id", TWO, ["repeated-source", "extra-join"]),
        (
            f"{TWO} WHERE o.total > (SELECT avg(i.price) FROM items i WHERE i.order_id = o.id)",
            TWO,
            ["correlated-subquery", "extra-filter"],
        ),
        (TOTALS.format("", "WHERE t.customer_id < 9"), TOTALS.format("WHERE customer_id < 9", ""), ["filter-moved"]),
        (
            TWO.replace("JOIN", "LEFT JOIN") + " WHERE o.paid = 1",
            TWO.replace("JOIN", "LEFT JOIN") + " AND o.paid = 1",
            ["filter-moved"],
        ),
        (f"{TWO} WHERE c.vip = 1", TWO, ["extra-filter"]),
        (f"{TWO} GROUP BY c.id", TOTALS.format("", "").replace("*", "c.name"), ["grouping-moved", "group-keys"]),
        ("SELECT name FROM sellers", "SELECT name FROM customers", ["other-source"]),
    ],
)
def test_each_kind(mine, golden, expected):
    assert kinds(mine, golden) == expected


@pytest.mark.parametrize(
    "golden",
    [
        RANKED.format("", NARROWED),
        RANKED.format("", "orders o JOIN big USING (customer_id)"),
        RANKED.format(f"few AS (SELECT DISTINCT o.* FROM {NARROWED}),", "few o"),
    ],
    ids=["by IN", "by a join", "upstream"],
)
def test_unnarrowed_input_comes_first(golden):
    assert kinds(RANKED.format("", "orders o"), golden)[0] == "unnarrowed-input"
    assert "unnarrowed-input" not in kinds(golden, RANKED.format("", "orders o")) + kinds(
        RANKED.format("", NARROWED), golden
    )


def test_the_samples_against_the_fast_query():
    fast = review_of(sample("g36F5TQ")).sql.submission.text
    slow = [review_of(sample(name)).sql.submission.text for name in ("2kFgcpe", "caPz7MV")]
    assert [kinds(text, fast)[0] for text in [*slow, GOLDEN.read_text()]] == ["unnarrowed-input"] * 3
    assert not {"cartesian", "unnarrowed-input"} & set(kinds(fast, GOLDEN.read_text()))


@pytest.mark.parametrize(
    "mine",
    [
        "SELECT c.name FROM customers c CROSS JOIN orders o ON o.customer_id = c.id",
        "SELECT c.name FROM orders o CROSS JOIN customers c WHERE (c.id = o.customer_id)",
        "SELECT name FROM orders, customers WHERE customer_id = id",
        ".timer on\nPRAGMA cache_size = 9;\n-- note\n"
        'select "C".name from CUSTOMERS "C" inner join Orders on Orders.customer_id = "C".id;',
        "SELECT x.name FROM (SELECT * FROM customers) x JOIN orders o ON o.customer_id = x.id",
    ],
)
def test_other_spellings_of_one_join(mine):
    assert kinds(mine, TWO) == []


def test_a_bare_column_is_not_taken_for_a_correlation_nor_one_row_for_a_product():
    query = f"{TWO}, (SELECT max(price) top FROM items) m WHERE o.id IN (SELECT order_id FROM items WHERE price > 1)"
    assert not {"correlated-subquery", "cartesian"} & set(kinds(query, TWO))


def any_spelling(chance):
    """One query, with any names, formatting, inner-join order, and USING or ON."""
    names = [f"x{letter}" for letter in chance.sample("abcdefghijklmnop", 9)]
    totals, ranked, amount, rank, c, t, r, o, i = names

    def joined(sources, key):
        text, first = "", None
        for table, alias in chance.sample(sources, len(sources)):
            on = " = ".join(chance.sample([f"{alias}.{key}", f"{first}.{key}"], 2))
            join = chance.choice(["JOIN", "INNER JOIN", "CROSS JOIN"])
            condition = chance.choice([f"ON {on}", f"ON ({on})", f"USING ({key})"])
            text += f" {join} {table} {alias} {condition}" if first else f"{table} AS {alias}"
            first = chance.choice([first or alias, alias])
        return text

    ctes = [
        f"{totals} AS (SELECT {o}.cid, SUM({i}.price) AS {amount} FROM {joined([('orders', o), ('items', i)], 'oid')}"
        f" GROUP BY {o}.cid HAVING {chance.choice([amount, f'SUM({i}.price)'])} > 10)",
        f"{ranked} AS (SELECT cid, ROW_NUMBER() OVER (PARTITION BY cid ORDER BY day) {rank} FROM orders)",
    ]
    final = joined([("customers", c), (totals, t), (ranked, r)], "cid")
    query = f"WITH {', '.join(chance.sample(ctes, 2))} SELECT {c}.name, {t}.{amount} FROM {final} WHERE {r}.{rank} = 1"
    return chance.choice([str, str.lower, str.upper])(query).replace(" ", chance.choice([" ", "\n  ", " /* */ "]))


@pytest.mark.parametrize("seed", range(15))
def test_names_formatting_order_and_using_make_no_difference(seed):
    chance = random.Random(seed)
    assert kinds(any_spelling(chance), any_spelling(chance)) == []


@pytest.mark.parametrize("having", ["count(id) >= 2", "2 <= sum(paid)", "count(*) >= 3", "count(*) <= 2"])
def test_it_matters_what_a_threshold_is_on(having):
    query = "SELECT customer_id FROM orders GROUP BY customer_id HAVING {}"
    assert kinds(query.format(having), query.format("count(*) >= 2")) == ["missing-filter", "extra-filter"]


def test_a_renamed_recursive_cte():
    walk = "WITH RECURSIVE {0}({1}) AS (SELECT 1 UNION ALL SELECT b FROM {0} JOIN e ON a = {1}) SELECT * FROM {0}"
    assert kinds(walk.format("r", "n"), walk.format("w", "m")) == []


def test_a_self_join_in_either_order():
    assert kinds("SELECT 1 FROM e a JOIN e b ON a.boss = b.id", "SELECT 1 FROM e x JOIN e y ON y.boss = x.id") == []


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("SELECT a\nFROM t WHERE (b = ", "line 2, column"),
        ("SELECT 1,\n 'open", "line 2, column 2"),
        ("DELETE FROM t", "is a SELECT"),
        ("SELECT 1\nFROM t\0", "line 2 has a NUL"),
        ("SELECT " + "(" * 5000 + "1" + ")" * 5000, "depth"),
        ("SELECT 1" + " " * 200_000, "limit of 100,000"),
    ],
    ids=["syntax", "quote", "no query", "nul", "deep", "long"],
)
def test_sql_that_cannot_be_analysed_says_why(text, error):
    assert error in analysed(text, TWO).error


def test_without_golden_its_own_shape_is_drawn():
    assert [left[1] for left, _ in analysed(TWO).drawing][1:3] == ["● customers c", "└─ JOIN orders o"]


def test_another_dialect_gets_the_shapes_and_no_plan():
    sql = analysed(f"{TWO} JOIN items i ON i.sku::int = o.id", TWO, dialect="postgres")
    assert (sql.differences[0].kind, sql.plan) == ("extra-join", None)
    assert "SQLite only" in sql.plan_remark

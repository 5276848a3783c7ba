"""All of a query is compared, and each difference says whether it may change the rows."""

import pytest

from tests.review.sql.test_counterexample import PAIRS, SCHEMA, pair
from tests.review.sql.test_differences import analysed

JOINED = "FROM customers c JOIN orders o ON o.customer_id = c.id"
RANKED = (
    "WITH r AS (SELECT customer_id, total, row_number() OVER (PARTITION BY customer_id ORDER BY id) rn FROM orders)"
)
TOTALS = "SELECT customer_id, sum(total) s FROM orders {} GROUP BY customer_id"


def differences(mine, golden):
    sql = analysed(mine, golden, schema=SCHEMA)
    assert sql.compared, sql.error
    return sql.differences


def kinds(mine, golden):
    return [each.kind for each in differences(mine, golden)]


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "correlated-filter": ["join-keys"],
        "fan-out": ["grouping-moved"],
        "group-key-dropped": ["group-keys"],
        "having-wrong-measure": ["missing-filter", "extra-filter"],
        "left-join-defeated": ["filter-moved"],
        "missing-distinct": ["distinct"],
        "not-in-nulls": ["join-keys", "missing-filter", "extra-filter"],
        "order-limit": ["order"],
        "union-for-union-all": ["set-operation"],
        "window-order": ["window"],
        "window-partition": ["window"],
        "wrong-aggregate": ["columns"],
    }.items(),
)
def test_each_bug_is_named_and_marked(name, expected):
    sql = pair(name)
    assert [each.kind for each in sql.differences if each.changes_rows] == expected
    assert any(mark not in ("", "#") for row in sql.drawing for mark, _ in row)


@pytest.mark.parametrize("name", PAIRS)
def test_no_query_differs_from_itself(name):
    text = pair(name).golden.text
    assert not kinds(text, text.lower().replace(" ", "\n "))


@pytest.mark.parametrize(
    ("mine", "golden", "message"),
    [
        ("SELECT id FROM orders", "SELECT id FROM orders LIMIT 500", "has no LIMIT, where golden has LIMIT 500"),
        ("SELECT id FROM orders LIMIT 5 OFFSET 1", "SELECT id FROM orders LIMIT 5", "has LIMIT 5 OFFSET 1, where"),
        (
            "SELECT total, id FROM orders",
            "SELECT id, total FROM orders",
            "the same columns as golden, in another order",
        ),
        (f"SELECT o.id {JOINED}", f"SELECT c.id {JOINED}", "selects orders.id, where golden selects customers.id"),
        ("SELECT * FROM refunds", "SELECT id, amount FROM refunds", "also selects refunds.customer_id"),
        (
            "SELECT id FROM orders UNION ALL SELECT amount FROM refunds",
            "SELECT id FROM orders UNION ALL SELECT -amount FROM refunds",
            "Part 2 of the final SELECT selects refunds.amount, where golden selects -amount",
        ),
        (
            "SELECT id FROM orders WHERE total = (SELECT min(amount) FROM refunds)",
            "SELECT id FROM orders WHERE total = (SELECT max(amount) FROM refunds)",
            "selects min(amount), where golden selects max(amount)",
        ),
        (
            "SELECT sum(total) OVER (ORDER BY id ROWS 1 PRECEDING) FROM orders",
            "SELECT sum(total) OVER (ORDER BY id) FROM orders",
            "computes sum(total) OVER (ORDER BY id ROWS 1 PRECEDING), where",
        ),
        ("SELECT value FROM json_each('[1]')", "SELECT value FROM json_each('[2]')", "[1]"),
    ],
)
def test_one_difference_and_its_words(mine, golden, message):
    (found,) = differences(mine, golden)
    assert message in found.message and found.changes_rows


@pytest.mark.parametrize(
    ("mine", "golden"),
    [
        ('SELECT id FROM customers WHERE region = "Africa"', "SELECT id FROM customers WHERE region = 'Africa'"),
        ("SELECT id FROM orders WHERE total > '5'", "SELECT id FROM orders WHERE total > 5"),
        ("SELECT count(id) FROM orders", "SELECT count(*) FROM orders"),
        ("SELECT status FROM orders GROUP BY 1", "SELECT DISTINCT status FROM orders"),
        ("SELECT total AS t FROM orders ORDER BY t DESC", "SELECT total FROM orders ORDER BY 1 DESC"),
        ("SELECT * FROM refunds", "SELECT id, customer_id, amount FROM refunds"),
        (
            f"SELECT c.id, count(*) {JOINED} GROUP BY c.id, c.name",
            f"SELECT o.customer_id, count(*) {JOINED} GROUP BY 1",
        ),
        (
            f"SELECT s + 1 FROM ({TOTALS.format('')})",
            "SELECT x FROM (SELECT sum(total) + 1 x FROM orders GROUP BY customer_id)",
        ),
        ("SELECT id FROM orders UNION SELECT id FROM items", "SELECT id FROM items UNION SELECT id FROM orders"),
    ],
)
def test_other_words_for_the_same(mine, golden):
    assert not kinds(mine, golden) and not kinds(golden, mine)


def test_a_quoted_name_is_a_column_where_there_is_one():
    assert kinds('SELECT id FROM customers WHERE region = "name"', "SELECT id FROM customers WHERE region = 'name'")
    unknown = analysed('SELECT "x" FROM t WHERE y = "Africa"', "SELECT x FROM t WHERE y = 'Asia'")
    assert [each.kind for each in unknown.differences] == ["missing-filter", "extra-filter"]


def test_a_default_inside_an_outer_join_is_not_one_after_it():
    query = "SELECT {} FROM customers c LEFT JOIN (SELECT customer_id k, {} s FROM orders GROUP BY 1) t ON k = c.id"
    mine, golden = query.format("s", "coalesce(sum(total), 0)"), query.format("coalesce(s, 0)", "sum(total)")
    assert kinds(mine, golden) == ["columns"]


def test_a_join_that_moved_is_one_difference():
    early = "SELECT t.s FROM (SELECT sum(qty) s, sku FROM items JOIN orders o ON o.id = order_id GROUP BY sku) t"
    late = (
        "SELECT t.s FROM (SELECT sum(qty) s, sku, order_id FROM items GROUP BY sku) t JOIN orders o ON o.id = order_id"
    )
    assert kinds(late, early) == kinds(early, late) == ["join-moved"]


def test_a_rank_tested_inside_an_aggregate_is_no_missing_filter():
    picked = f"{RANKED} SELECT customer_id, max(CASE WHEN rn = 1 THEN total END) FROM r GROUP BY customer_id"
    assert kinds(picked, f"{RANKED} SELECT customer_id, total FROM r WHERE rn = 1") == ["filter-moved", "group-keys"]


@pytest.mark.parametrize(
    ("template", "changes_rows"),
    [
        (f"SELECT * FROM ({TOTALS}) {{}}", False),
        (f"SELECT * FROM ({TOTALS} LIMIT 3) {{}}", True),
        ("SELECT * FROM (SELECT customer_id, rank() OVER (PARTITION BY customer_id) FROM orders {}) {}", False),
        ("SELECT * FROM (SELECT customer_id, rank() OVER (ORDER BY total) FROM orders {}) {}", True),
    ],
)
def test_a_filter_that_moves_past_a_limit_or_a_window_may_change_the_rows(template, changes_rows):
    (moved,) = differences(template.format("", "WHERE customer_id > 1"), template.format("WHERE customer_id > 1", ""))
    assert (moved.kind, moved.changes_rows) == ("filter-moved", changes_rows)


def test_narrowing_a_window_changes_only_the_cost():
    query = """WITH big AS (SELECT customer_id FROM orders GROUP BY 1 HAVING count(*) > 5),
        r AS (SELECT customer_id, row_number() OVER (PARTITION BY customer_id ORDER BY id) rn FROM orders {})
        SELECT rn FROM big JOIN r USING (customer_id)"""
    wide, narrow = query.format(""), query.format("WHERE customer_id IN (SELECT customer_id FROM big)")
    assert [(each.kind, each.changes_rows) for each in differences(wide, narrow)] == [("unnarrowed-input", False)]
    assert [(each.kind, each.changes_rows) for each in differences(narrow, wide)] == [("filter-moved", False)]


@pytest.mark.parametrize(
    ("template", "mine", "golden", "words"),
    [
        ("SELECT avg(n) FROM (SELECT {} n FROM orders GROUP BY status)", "min(id)", "max(id)", "avg(n) (n is min(id))"),
        ("SELECT 1 FROM (SELECT {} n FROM orders) WHERE n > 1", "min(id)", "max(id)", "n > 1 (n is min(id))"),
        ("WITH k AS (SELECT {} FROM items) SELECT 1 FROM orders WHERE id IN k", "id", "qty", "items.qty"),
        ("SELECT 1 FROM orders o WHERE EXISTS (SELECT 1 FROM items i WHERE {}.id = o.id)", "o", "i", "o.id = o.id"),
        ("SELECT id FROM orders LIMIT {}", "(SELECT 6 / 2)", "4", "has LIMIT (SELECT 6 / 2),"),
        (
            "WITH j AS (SELECT total FROM customers c JOIN orders o ON {} = c.id) SELECT sum(total) FROM j",
            "o.id",
            "customer_id",
            "CTE j has the join condition o.id = c.id",
        ),
    ],
)
def test_a_difference_is_told_where_and_as_it_is_written(template, mine, golden, words):
    assert any(words in each.message for each in differences(template.format(mine), template.format(golden)))


def test_a_block_that_both_have_is_not_held_against_another():
    totals = f"WITH t AS ({TOTALS.format('')})"
    early = (
        f"{totals}, top AS (SELECT * FROM t ORDER BY s LIMIT 3) SELECT s FROM top JOIN customers ON id = customer_id"
    )
    late = f"{totals} SELECT s FROM t JOIN customers ON id = customer_id ORDER BY s LIMIT 3"
    found = differences(late, early)
    assert "limit" in [each.kind for each in found] and "t" not in [each.block for each in found]


def test_union_all_is_drawn_as_such():
    assert (("~", "UNION of its parts"), ("~", "UNION ALL of its parts")) in pair("union-for-union-all").drawing

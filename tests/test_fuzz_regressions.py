"""Inputs that once hung the analysis. Each must end in a report."""

import pytest

from benchmarks.fuzz import TARGETS

pytestmark = pytest.mark.slow


def chain(first, step, count):
    return f"WITH c0 AS ({first})," + ",".join(f"c{n + 1} AS ({step.format(f'c{n}')})" for n in range(count))


INPUTS = {
    "stars that double": (
        "sql",
        chain("SELECT * FROM a", "SELECT p.*, q.* FROM {0} p JOIN {0} q USING (id)", 30)
        + " SELECT * FROM c30 NATURAL JOIN b",
        "Join shapes",
    ),
    "an expression that doubles in the planner": (
        "sql",
        chain("SELECT id x FROM a", "SELECT x + x AS x FROM {0} WHERE x > 1", 90) + " SELECT * FROM c90",
        "needs more than the memory",
    ),
    "quotes that never close": ("shell", "'\"`$(" * 50_000 + " a.sql >", "# "),
    "definitions that never close": ("shell", "CREATE TABLE a( " * 20_000 + "\n.schema; echo select > a.sql", "# "),
    "a variable that doubles": ("shell", "A=select;" + "A=$A$A;" * 60 + "echo $A > a.sql", "# "),
}


@pytest.mark.parametrize("name", INPUTS)
def test_it_ends_in_a_report(tmp_path, name):
    target, text, expected = INPUTS[name]
    odd_length = text + " " * (1 - len(text) % 2)  # The SQL target plans against a schema for inputs of odd length.
    assert expected in TARGETS[target](odd_length.encode(), tmp_path)

"""The SQL differences between equivalent queries, and between queries that were changed on purpose.

FOLDER is `tests/fixtures/optimizer` in sqlglot's repository, where each TPC query stands beside a rewrite of it.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import sqlglot
from sqlglot import exp

from review.sql import Golden, SqlAnalysis, Submission, analyse
from review.sql_options import SqlOptions

SUITES = ("tpc-h", "tpc-ds")
FILTER_KINDS = frozenset({"missing-filter", "extra-filter"})
KEY_KINDS = frozenset({"join-keys", "cartesian"})


class Pair(NamedTuple):
    name: str
    original: str
    rewrite: str


class Mutation(NamedTuple):
    name: str
    apply: Callable[[exp.Expr], bool]
    """Changes the tree at the first place that it can, and says whether there was one."""
    kinds: frozenset[str]
    """The differences that count as finding it."""


def read_pairs(folder: Path) -> Iterator[Pair]:
    for suite in SUITES:
        lines = (folder / suite / f"{suite}.sql").read_text().splitlines()
        text = "\n".join(line for line in lines if not line.startswith(("#", "--")))
        queries = [query for query in text.split(";") if query.strip()]
        for number, (original, rewrite) in enumerate(zip(queries[::2], queries[1::2], strict=True), 1):
            yield Pair(f"{suite} {number}", original, rewrite)


def analysed(mine: str, golden: str, dialect: str) -> SqlAnalysis:
    submission = Submission("query.sql", mine, "the benchmark")
    return analyse(submission, Golden(golden, "the benchmark"), (), SqlOptions(dialect=dialect))


def drop_key(query: exp.Expr) -> bool:
    for equality in query.find_all(exp.EQ):
        left, right = equality.left, equality.right
        if not isinstance(left, exp.Column) or not isinstance(right, exp.Column):
            continue
        within_one_source = bool(left.table) and left.table == right.table
        if _is_required(equality) and not within_one_source:
            equality.replace(exp.true())
            return True
    return False


def change_kind(query: exp.Expr) -> bool:
    for join in query.find_all(exp.Join):
        if join.args.get("on"):
            join.set("side", None if join.side else "LEFT")
            join.set("kind", None)
            return True
    return False


def change_constant(query: exp.Expr) -> bool:
    for literal in query.find_all(exp.Literal):
        in_condition = isinstance(literal.find_ancestor(exp.Where, exp.Having, exp.Join, exp.Select), _CONDITIONS)
        if in_condition and isinstance(literal.parent, exp.Predicate):
            literal.set("this", f"{literal.name}x" if literal.is_string else f"7{literal.name}")
            return True
    return False


def _is_required(condition: exp.Expr) -> bool:
    """Only AND stands between it and its WHERE or ON."""
    parent = condition.parent
    while isinstance(parent, exp.And | exp.Paren):
        parent = parent.parent
    return isinstance(parent, exp.Where | exp.Join)


_CONDITIONS = (exp.Where, exp.Having, exp.Join)
MUTATIONS = (
    Mutation("a dropped join key", drop_key, KEY_KINDS),
    Mutation("a changed join kind", change_kind, frozenset({"join-kind"})),
    Mutation("a changed constant", change_constant, FILTER_KINDS | {"join-keys"}),
)


def report_pairs(pairs: list[Pair], dialect: str, listing: bool) -> None:
    """A pair counts only where it holds with either query as golden."""
    compared = same_as_itself = same = close = 0
    for name, original, rewrite in pairs:
        alone = [analysed(text, text, dialect) for text in (original, rewrite)]
        same_as_itself += sum(sql.compared and not sql.differences for sql in alone)
        both_ways = [analysed(rewrite, original, dialect), analysed(original, rewrite, dialect)]
        kinds = {difference.kind for sql in both_ways for difference in sql.differences}
        errors = {sql.error for sql in both_ways if sql.error}
        if not errors:
            compared += 1
            same += not kinds
            close += kinds.isdisjoint(FILTER_KINDS | KEY_KINDS)
        if listing and (kinds or errors):
            print(f"{name}: {', '.join(sorted(kinds | errors))}")
    print(f"pairs that compare: {compared} of {len(pairs)}")
    print(f"queries with no difference from themselves: {same_as_itself} of {2 * len(pairs)}")
    print(f"pairs with no difference: {same}")
    print(f"pairs with none of {', '.join(sorted(FILTER_KINDS | KEY_KINDS))}: {close}")


def report_mutation(mutation: Mutation, pairs: list[Pair], dialect: str, listing: bool) -> None:
    """Each query is changed, and compared with its unchanged self and with the other query of its pair."""
    made = 0
    found: Counter[str] = Counter()
    for name, original, rewrite in pairs:
        for side, text, partner in (("original", original, rewrite), ("rewrite", rewrite, original)):
            tree = sqlglot.parse_one(text, dialect=dialect)
            unchanged = tree.sql(dialect)
            if not mutation.apply(tree):
                continue
            made += 1
            for against, golden in (("itself", unchanged), ("its partner", partner)):
                before = _messages(analysed(unchanged, golden, dialect), mutation.kinds)
                after = _messages(analysed(tree.sql(dialect), golden, dialect), mutation.kinds)
                if after - before:
                    found[against] += 1
                elif listing:
                    print(f"{name}, {side}: {mutation.name} is missed against {against}")
    print(f"{mutation.name}: {made} made, {found['itself']} found against itself, {found['its partner']} its partner")


def _messages(sql: SqlAnalysis, kinds: frozenset[str]) -> Counter[str]:
    return Counter(difference.message for difference in sql.differences if difference.kind in kinds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--dialect", default="duckdb")
    parser.add_argument("--list", action="store_true", help="name the pairs that differ, and the changes missed")
    arguments = parser.parse_args()
    try:
        pairs = list(read_pairs(arguments.folder))
    except OSError as error:
        parser.error(str(error))
    report_pairs(pairs, arguments.dialect, arguments.list)
    for mutation in MUTATIONS:
        report_mutation(mutation, pairs, arguments.dialect, arguments.list)


if __name__ == "__main__":
    main()

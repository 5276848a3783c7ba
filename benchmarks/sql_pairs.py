"""Differences and counterexamples for queries that a model wrote, each beside its golden one.

FOLDER has `pairs.jsonl`, with `db`, `golden`, `submitted` and `differ`, and `schemas/DB.sql`. Each example is checked
in Python's own SQLite, with none of the product's code.
"""

import argparse
import json
import sqlite3
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any

from review.sql import Counterexample, Golden, Submission, analyse
from review.sql_options import SqlOptions


def holds(example: Counterexample, schema: str, submitted: str, golden: str) -> bool:
    """Whether both results come again, with the tables read forwards and backwards, and differ."""
    for backwards in (0, 1):
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.executescript(f"{schema};{example.inserts}; PRAGMA reverse_unordered_selects = {backwards}")
            results = [Counter(connection.execute(query)) for query in (submitted, golden)]
        if results != [Counter(example.submitted_rows), Counter(example.golden_rows)]:
            return False
    return example.submitted_rows != example.golden_rows


def scored(pair: dict[str, Any], schema: Path | None) -> tuple[set[str], int | None, float]:
    """What holds of the pair, its example's size, and the seconds that it took."""
    start = time.perf_counter()
    submission = Submission("query.sql", pair["submitted"], "the benchmark")
    sql = analyse(submission, Golden(pair["golden"], "the benchmark"), (), SqlOptions(schema=schema))
    example = sql.search.example
    seconds = time.perf_counter() - start
    may_differ = any(each.changes_rows for each in sql.differences)
    facts = {"pairs", "a difference in rows is listed" if may_differ else "no difference in rows is listed"}
    facts.add("an example" if example else "no example")
    if example:
        definitions = schema.read_text() if schema else ";".join(sql.search.guessed_schema)
        if not holds(example, definitions, pair["submitted"], pair["golden"]):
            facts.add("a false example")
        if not may_differ:
            facts.add("only the example shows it")
    return facts, example.size if example else None, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--no-schema", action="store_true", help="give trialdesk only the queries")
    parser.add_argument("--list", metavar="FACT", help="print the pairs of which that line of the result holds")
    arguments = parser.parse_args()
    pairs = [json.loads(line) for line in (arguments.folder / "pairs.jsonl").read_text().splitlines()]
    for differ in (True, False):
        counts: Counter[str] = Counter()
        sizes, times = [0], [0.0]
        for pair in (each for each in pairs if each["differ"] == differ):
            schema = None if arguments.no_schema else arguments.folder / "schemas" / f"{pair['db']}.sql"
            facts, size, seconds = scored(pair, schema)
            counts.update(facts)
            sizes += [size] if size is not None else []
            times.append(seconds)
            if arguments.list in facts:
                print(f"{pair['db']}\n  {pair['golden']}\n  {pair['submitted']}")
        print("labelled as different:" if differ else "labelled as not seen to differ:", dict(sorted(counts.items())))
        print(
            f"  rows: median {median(sizes[1:] or sizes)}; seconds: median {median(times):.3f}, most {max(times):.2f}"
        )


if __name__ == "__main__":
    main()

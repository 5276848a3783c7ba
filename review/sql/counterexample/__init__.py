"""Looking for a tiny database on which two queries return different rows, and shrinking it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from enum import IntEnum
from random import Random
from typing import NamedTuple

from sqlglot import exp

from review.sql.counterexample.guessing import guessed_schema
from review.sql.counterexample.tables import Rows, TinyDatabase, size_of
from review.sql.counterexample.ties import with_ties_shuffled
from review.sql.counterexample.values import RowMaker
from review.sql.parse import Parsed, SqlError, is_query, statements
from review.sql.result import Counterexample, Row, Search
from review.sql.sandbox import comparable
from review.sql.shape import Shape
from review.sql.spelling import is_volatile

MAX_DATABASES = 500
MAX_SECONDS = 3.0

_FEW_ROWS = 5
_MOST_SHRUNK = 4
"""The search goes on past a long example, in case another shrinks further."""
_SHUFFLES = 24


class _Query(NamedTuple):
    text: str
    shuffled: str
    is_ordered: bool
    may_break_ties: bool
    """It has a LIMIT, a window or a subquery, any of which may pick among equal rows."""


class _Strength(IntEnum):
    """What differs, the most telling first."""

    ROWS = 0
    ORDER = 1
    COUNT = 2
    """Only the number of rows is certain: a bare column in a group may be from any of its rows."""


class _Found(NamedTuple):
    strength: _Strength
    rows: Rows
    results: list[list[Row]]

    @property
    def rank(self) -> tuple[_Strength, int]:
        """The less the better."""
        return self.strength, size_of(self.rows)


def search(mine: Shape, theirs: Shape, definitions: Sequence[str], other: str) -> Search:
    """A table that the schema lacks is made up from the columns that the queries use, if the other query reads it."""
    known = mine.final.columns.tables
    guessed = guessed_schema(
        [mine, theirs], theirs.final.tables - known if known else mine.final.tables | theirs.final.tables
    )
    definitions = [*definitions, *guessed]
    with closing(TinyDatabase(definitions, MAX_SECONDS)) as database:
        try:
            named = (mine.parsed, "the submission"), (theirs.parsed, other)
            finder = _Finder(database, [_runnable(parsed, name, database) for parsed, name in named])
        except SqlError as error:
            return Search(why_not=str(error))
        best = finder.best_among(RowMaker(database.tables, [mine.parsed.query, theirs.parsed.query], definitions))
        example = best and Counterexample(database.inserts(best.rows), size_of(best.rows), *best.results)
    keyless = tuple(table.name for table in database.tables if best and best.rows[table.name] and not table.has_a_key)
    return Search(example, finder.tried, "" if finder.tried else database.error, guessed, keyless)


def _runnable(parsed: Parsed, name: str, database: TinyDatabase) -> _Query:
    written = [each for each in statements(parsed.text) if is_query(each)]
    if parsed.made or not written:
        raise SqlError(f"{name} {'makes a table or a view of its own' if parsed.made else 'is no plain SELECT'}")
    if is_volatile(parsed.query):
        raise SqlError(f"{name} may return other rows each time")
    if not database.will_be_read_by(written[-1]):
        raise SqlError(f"{name} doesn't run on the schema: {database.error}")
    query = parsed.query
    may_break_ties = query.find(exp.Limit, exp.Window, exp.Subquery) is not None
    return _Query(written[-1], with_ties_shuffled(query, database.views), bool(query.args.get("order")), may_break_ties)


class _Finder:
    def __init__(self, database: TinyDatabase, queries: list[_Query]) -> None:
        self.tried = 0
        self._database = database
        self._queries = queries

    def best_among(self, maker: RowMaker) -> _Found | None:
        chance = Random(0)
        examples: list[_Found] = []
        for attempt in range(MAX_DATABASES):
            rows, results = self._run_on(maker.rows(chance, attempt))
            self.tried += bool(results)
            if found := self._example_in(rows, results):
                examples.append(self._shrunk(found))
                if examples[-1].rank <= (_Strength.ROWS, _FEW_ROWS) or len(examples) == _MOST_SHRUNK:
                    break
            if self._database.is_out_of_time:
                break
        return min(examples, key=lambda each: each.rank, default=None)

    def _run_on(self, rows: Rows) -> tuple[Rows, list[list[Row]]]:
        """The rows that the keys allow, and both results. None of those where a query fails."""
        kept = self._database.fill(rows)
        if kept is None:
            return rows, []
        mine, theirs = (self._database.run(query.text) for query in self._queries)
        return kept, [] if mine is None or theirs is None else [mine, theirs]

    def _example_in(self, rows: Rows, results: list[list[Row]]) -> _Found | None:
        """The order of the columns never counts, and that of the rows only where both queries ask for one."""
        if not results:
            return None
        mine, theirs = ([_values_of(row) for row in result] for result in results)
        if Counter(mine) != Counter(theirs):
            may_break_ties = any(query.may_break_ties for query in self._queries)
            strengths = [_Strength.ROWS, *([] if may_break_ties or len(mine) == len(theirs) else [_Strength.COUNT])]
        else:
            strengths = [_Strength.ORDER] if mine != theirs and all(each.is_ordered for each in self._queries) else []
        for strength in strengths:
            if all(self._is_certain(*each, strength) for each in zip(self._queries, results, strict=True)):
                return _Found(strength, rows, results)
        return None

    def _is_certain(self, query: _Query, result: list[Row], strength: _Strength) -> bool:
        """Whether the query gives that result however its ties are broken."""
        expected = _what_is_compared(strength, result)
        runs = (self._database.run(query.shuffled) for _ in range(_SHUFFLES))
        return all(again is not None and _what_is_compared(strength, again) == expected for again in runs)

    def _shrunk(self, found: _Found) -> _Found:
        while not self._database.is_out_of_time:
            smaller = (self._example_in(*self._run_on(rows)) for rows in _with_fewer(found.rows))
            better = next((each for each in smaller if each and each.rank < found.rank), None)
            if better is None:
                break
            found = better
        return found


def _what_is_compared(strength: _Strength, result: list[Row]) -> object:
    rows = [tuple(map(comparable, row)) for row in result]
    return {_Strength.ROWS: Counter(rows), _Strength.ORDER: rows, _Strength.COUNT: len(rows)}[strength]


def _values_of(row: Row) -> tuple[str, ...]:
    return tuple(sorted(repr(comparable(value)) for value in row))


def _with_fewer(rows: Rows) -> Iterator[Rows]:
    """Each table without all of its rows, then without a half, and so on down to one."""
    step = max(map(len, rows.values()), default=0)
    while step:
        for table, own in rows.items():
            if step <= len(own):
                yield from ({**rows, table: own[:at] + own[at + step :]} for at in range(0, len(own), step))
        step //= 2

"""A database in memory that holds only what two queries read, and keeps the schema's keys."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from random import Random

import apsw

from parsers.files.text import MB
from review.sql.counterexample.ties import SHUFFLE
from review.sql.result import Row
from review.sql.sandbox import Sandbox, explain_error, quoted
from review.sql.schema import declared_columns
from review.sql.shape import Declared

Rows = dict[str, list[Row]]
"""By the table's name, with a value for each of its filled columns."""

_MEMORY = 64 * MB
_LONGEST_VALUE = 10_000
_MOST_RESULTS = 2000
_MOST_STEPS = 2_000_000
"""Of SQLite's machine, for one query on one database."""
_DEFINED = "SELECT type, name, sql FROM sqlite_schema WHERE name NOT GLOB 'sqlite_*'"
_UNIQUE_COLUMNS = """
    SELECT lower(min(part.name)) FROM pragma_index_list(?) AS key, pragma_index_info(key.name) AS part
    WHERE key."unique" GROUP BY key.name HAVING count(*) = 1
"""
_FOREIGN_KEYS = """
    SELECT id, lower("table"), lower("from"),
        lower(coalesce("to", (SELECT name FROM pragma_table_info("table") WHERE pk = seq + 1), 'rowid'))
    FROM pragma_foreign_key_list(?)
"""


@dataclass
class Table:
    name: str
    columns: dict[str, Declared]
    """Those that take a value, in lower case."""
    unique: set[str]
    parents: list[tuple[str, dict[str, str]]]
    """For each foreign key, the table that it refers to, and the column there for each column here."""
    has_a_key: bool
    wanted: set[str] = field(default_factory=set)

    @property
    def filled(self) -> list[str]:
        return [name for name in self.columns if name in self.wanted]

    @property
    def filled_keys(self) -> list[tuple[str, dict[str, str]]]:
        return [(parent, key) for parent, key in self.parents if self.wanted & key.keys()]


def size_of(rows: Rows) -> int:
    return sum(map(len, rows.values()))


class TinyDatabase:
    def __init__(self, definitions: Sequence[str], seconds: float) -> None:
        self.error = ""
        """Why the last statement that failed did."""
        self._deadline = time.monotonic() + seconds
        self._sandbox = Sandbox(None, seconds, _MEMORY)
        self._sandbox.define_all(definitions)
        self._connection = self._sandbox.connection
        self._connection.limit(apsw.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
        chance = Random(0)
        self._connection.create_scalar_function(SHUFFLE, lambda *_: chance.random(), 0)
        self._connection.execute("PRAGMA automatic_index = 0")  # Such an index would put shuffled rows back in order.
        with self._sandbox.for_our_own() as connection:
            listed = [[*map(str, row)] for row in connection.execute(_DEFINED)]
            self._all = {name.lower(): _table(connection, name) for kind, name, _ in listed if kind == "table"}
        self.views = {name.lower(): sql for kind, name, sql in listed if kind == "view"}
        self.tables: list[Table] = []
        """Those that are filled, each after the ones that it refers to."""

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() > self._deadline

    def close(self) -> None:
        self._sandbox.close()

    def will_be_read_by(self, query: str) -> bool:
        """Note the columns that the query reads. False where it doesn't compile."""
        try:
            reads = self._sandbox.columns_read_by(query)
        except (apsw.Error, MemoryError, ValueError) as error:
            self.error = _in_words(error)
            return False
        for table, column in reads:
            self._want(table.lower(), {column.lower()})
        self.tables = []
        for name, each in self._all.items():
            if each.wanted:
                self._list_after_its_parents(name, set())
        return True

    def _list_after_its_parents(self, name: str, children: set[str]) -> None:
        table = self._all.get(name)
        if table and name not in children and table not in self.tables:
            for parent, _ in table.filled_keys:
                self._list_after_its_parents(parent, children | {name})
            self.tables.append(table)

    def _want(self, name: str, columns: set[str]) -> None:
        table = self._all.get(name)
        if table is None or (table.wanted and columns & table.columns.keys() <= table.wanted):
            return
        table.wanted |= {name for name, declared in table.columns.items() if name in columns or declared.is_required}
        table.wanted = table.wanted or {next(iter(table.columns))}
        for parent, key in table.filled_keys:
            table.wanted |= key.keys()
            self._want(parent, set(key.values()))

    def fill(self, rows: Rows) -> Rows | None:
        """Put in those of the rows that break no key or check, and return them. None where that fails."""
        self._sandbox.allow_steps(_MOST_STEPS)
        try:
            with self._sandbox.for_our_own() as connection:
                for table in self.tables:
                    connection.execute(f"DELETE FROM {quoted(table.name)}")
                    marks = ", ".join("?" * len(table.filled))
                    connection.executemany(
                        f"INSERT OR IGNORE INTO {_heading(table)} VALUES ({marks})", rows[table.name]
                    )
                while sum(map(self._drop_orphans, self.tables)):
                    pass
                return {table.name: connection.execute(_select(table)).fetchall() for table in self.tables}
        except (apsw.Error, MemoryError) as error:
            self.error = _in_words(error)
            return None

    def _drop_orphans(self, table: Table) -> int:
        dropped = 0
        for parent, key in table.filled_keys:
            if parent in self._all and set(key.values()) <= self._all[parent].columns.keys():
                is_set = " AND ".join(f"child.{quoted(column)} IS NOT NULL" for column in key)
                matches = " AND ".join(f"parent.{quoted(to)} = +child.{quoted(column)}" for column, to in key.items())
                has_parent = f"EXISTS (SELECT 1 FROM {quoted(parent)} AS parent WHERE {matches})"
                self._connection.execute(
                    f"DELETE FROM {quoted(table.name)} AS child WHERE {is_set} AND NOT {has_parent}"
                )
                dropped += self._connection.changes()
        return dropped

    def run(self, query: str) -> list[Row] | None:
        """None where it fails, or is stopped."""
        self._sandbox.allow_steps(_MOST_STEPS)
        try:
            cursor = self._connection.execute(query)
            rows = list(islice(cursor, _MOST_RESULTS + 1))
            cursor.close(True)
        except (apsw.Error, MemoryError, ValueError) as error:
            self.error = _in_words(error)
            return None
        if len(rows) > _MOST_RESULTS:
            self.error = f"a query returns more than {_MOST_RESULTS:,} rows"
            return None
        return rows

    def inserts(self, rows: Rows) -> str:
        statements = []
        for table in self.tables:
            values = [f"({', '.join(map(apsw.format_sql_value, row))})" for row in rows[table.name]]
            if values:
                statements.append(f"INSERT INTO {_heading(table)} VALUES {', '.join(values)};")
        return "\n".join(statements)


def _in_words(error: Exception) -> str:
    if isinstance(error, apsw.TooBigError):
        return f"a value is over the size limit of {_LONGEST_VALUE:,} bytes"
    return "a query ran past the limit on its work" if isinstance(error, apsw.InterruptError) else explain_error(error)


def _heading(table: Table) -> str:
    return f"{quoted(table.name)} ({', '.join(map(quoted, table.filled))})"


def _select(table: Table) -> str:
    return f"SELECT {', '.join(map(quoted, table.filled))} FROM {quoted(table.name)} NOT INDEXED"


def _table(connection: apsw.Connection, name: str) -> Table:
    columns = {column: each for column, each in declared_columns(connection, name).items() if not each.is_generated}
    unique = {column for column, each in columns.items() if each.is_key}
    unique.update(column for (column,) in connection.execute(_UNIQUE_COLUMNS, [name]))
    keys = groupby(connection.execute(_FOREIGN_KEYS, [name]), key=lambda row: row[:2])
    parents = [(parent, {row[2]: row[3] for row in key}) for (_, parent), key in keys]
    has_a_key = bool(unique or connection.execute('SELECT max("unique") FROM pragma_index_list(?)', [name]).get)
    return Table(name, columns, unique, parents, has_a_key)

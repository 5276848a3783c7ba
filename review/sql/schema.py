"""The schema that queries are read, planned and tried with: from a database, a file or the transcript."""

from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import apsw

from parsers.files.text import MB, InputError, read_text
from review.sql.parse import is_definition, statements
from review.sql.printed import Printed
from review.sql.result import MAX_SQL
from review.sql.sandbox import Sandbox
from review.sql.shape import Declared
from review.text.english import cited

_PLANNING_SECONDS = 5.0
_PLANNING_MEMORY = 64 * MB


@dataclass(frozen=True, slots=True)
class Schema:
    origin: str
    definitions: tuple[str, ...] = ()
    database: Path | None = None
    doubt: str = ""
    """Why a plan made from it may not be the real one."""
    columns: dict[str, dict[str, Declared]] = field(default_factory=dict)

    def open(self, more_definitions: Iterable[str] = ()) -> Sandbox:
        """The database as it is, or else an empty one that has the definitions."""
        sandbox = Sandbox(self.database, _PLANNING_SECONDS, _PLANNING_MEMORY)
        if not self.database:
            sandbox.define_all([*self.definitions, *more_definitions])
        return sandbox


def find_schema(printed: Printed, schema_file: Path | None, database: Path | None) -> Schema | None:
    if database:
        schema = _from_database(database)
    elif schema_file:
        schema = _from_file(schema_file)
    elif printed.definitions:
        schema = _from_transcript(printed)
    else:
        return None
    return replace(schema, columns=_columns(schema))


def _from_database(path: Path) -> Schema:
    schema = Schema(path.name, database=path)
    with closing(schema.open().connection) as connection:
        written = connection.execute("SELECT sql FROM sqlite_schema WHERE sql NOT NULL").fetchall()
    return replace(schema, definitions=tuple(filter(is_definition, (str(sql) for (sql,) in written))))


def _from_file(path: Path) -> Schema:
    definitions = [each for each in statements(read_text(path, MAX_SQL)) if is_definition(each)]
    if not definitions:
        raise InputError(f"{path} holds no CREATE TABLE statement")
    return Schema(path.name, tuple(definitions))


def _from_transcript(printed: Printed) -> Schema:
    doubt = ""
    if printed.index_calls:
        index_calls = cited([call.n for call in printed.index_calls])
        doubt = f"The agent creates an index in {index_calls}; if that stayed in the tested database, this may lack it."
    elif not printed.indexes_known:
        doubt = "The transcript doesn't show whether the tables have indexes."
    schema_calls = cited([call.n for call in printed.schema_calls])
    return Schema(f"the schema printed in {schema_calls}", tuple(printed.definitions.values()), doubt=doubt)


def _columns(schema: Schema) -> dict[str, dict[str, Declared]]:
    columns = {}
    with closing(schema.open()) as sandbox, sandbox.for_our_own() as connection:
        for (name,) in connection.execute("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')").fetchall():
            with suppress(apsw.Error):  # A view on something that is missing: its columns stay unknown.
                columns[str(name).lower()] = declared_columns(connection, str(name))
    return columns


def declared_columns(connection: apsw.Connection, table: str) -> dict[str, Declared]:
    asked = """SELECT lower(name), upper(type), "notnull", pk, hidden FROM pragma_table_xinfo(?)"""
    rows = connection.execute(asked, [table]).fetchall()
    has_one_key = sum(bool(place) for *_, place, _ in rows) == 1
    return {
        str(name): Declared(str(kind), bool(not_null or place), has_one_key and bool(place), bool(hidden))
        for name, kind, not_null, place, hidden in rows
    }

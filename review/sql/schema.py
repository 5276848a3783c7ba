"""The schema to plan with: a database's, a file's, or the one that the agent printed."""

import re
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

import apsw

from parsers.files.text import MB, InputError, read_text
from review.sql.printed import Printed
from review.sql.result import MAX_SQL
from review.sql.sandbox import Sandbox, column_names, quoted
from review.sql.statements import is_definition, statements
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
    columns: dict[str, frozenset[str]] = field(default_factory=dict)

    def connect(self, more_definitions: Iterable[str] = ()) -> apsw.Connection:
        """To the database as it is, or else to an empty one that has the definitions."""
        sandbox = Sandbox(self.database, _PLANNING_SECONDS, _PLANNING_MEMORY)
        if self.database:
            return sandbox.connection
        tables_first = sorted(self.definitions, key=lambda text: not re.match(r"create\s+table", text, re.I))
        for definition in [*tables_first, *more_definitions]:
            try:
                sandbox.define(next(statements(definition)))
            except (apsw.Error, MemoryError):
                continue  # What is missing is named by the plan that needs it.
        return sandbox.connection


def find_schema(printed: Printed, schema_file: Path | None, database: Path | None) -> Schema | None:
    if database:
        schema = Schema(database.name, database=database)
    elif schema_file:
        schema = _from_file(schema_file)
    elif printed.definitions:
        schema = _from_transcript(printed)
    else:
        return None
    return replace(schema, columns=_columns(schema))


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


def _columns(schema: Schema) -> dict[str, frozenset[str]]:
    columns = {}
    with closing(schema.connect()) as connection:
        names = connection.execute("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')").fetchall()
        for (name,) in names:
            try:
                columns[str(name).lower()] = frozenset(column_names(connection, f"SELECT * FROM {quoted(name)}"))
            except apsw.Error:
                continue  # A view on something that is missing: its columns stay unknown.
    return columns

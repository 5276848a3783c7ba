"""What is known of the database: its schema, row counts and version, as the agent printed them or from a file."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import apsw

from parsers.files.text import MB, InputError, read_text
from parsers.model import Call
from review.sql.parse import is_definition, statements
from review.sql.result import MAX_SQL
from review.sql.sandbox import Sandbox, column_names, quoted
from review.text.english import cited

_ABOUT_SQL = re.compile(r"sqlite|\.db\b|\.schema|\bpragma\b|\bselect\b|\bexplain\b", re.I)
_ASKS_SCHEMA = re.compile(r"\.(?:full)?schema\b|\.dump\b|sqlite_(?:master|schema)", re.I)
_ASKS_COLUMNS = re.compile(r"table_info\W{1,4}(\w+)", re.I)
_ASKS_PART_OF_SCHEMA = re.compile(r"type\W+table|\bhead\b")
_LISTS_INDEXES = re.compile(r"""sqlite3 \S+ ["']?\.ind(?:exes|ices)["']?""")
_ASKS_VERSION = re.compile(r"sqlite3\s+--?version|sqlite_version")
_CREATES_INDEX = re.compile(r"create\s+(unique\s+)?index\s+\w", re.I)
_CREATE = re.compile(
    r"\bCREATE\s+(?:UNIQUE\s+)?(?P<kind>TABLE|INDEX|VIEW)\s+(?:IF\s+NOT\s+EXISTS\s+)?"
    r"[\"'`\[]?(?P<name>\w+)(?=\W{0,2}\s*(?:\(|ON\b|AS\b))",
    re.I,
)
_VIEW_BODY = re.compile(r"(?:(?!\nCREATE\b)[^;])*", re.I)
_AFTER_COLUMNS = re.compile(r"(?:\s*(?:WITHOUT ROWID|WHERE [^;\n]*))?", re.I)
_COLUMN_ROW = re.compile(r"^\(?(\d+)(?:\||, ')(\w+)(?:\||', ')([\w ()]*)(?:\||', )([01])[|,].*?[| ](\d+)\)?\s*$", re.M)
_COUNT = re.compile(r"\bcount\s*\(", re.I)
_WHOLE_COUNT = re.compile(
    r"count\s*\(\s*[*1]\s*\)(?:\s+(?:as\s+)?(?!from)\w+)?\s+from\s+"
    r"(?:[\"`]?(?P<table>\w+)[\"`]?\s*(?=[;)'\"]|union\b|\Z)|(?P<opening>\())",
    re.I,
)
_STATEMENT_END = re.compile(r"\s*\w*\s*(?:[;'\"]|\Z)")
_NUMBERS = re.compile(
    r"^[(\s]*(?:'?(?P<label>[A-Za-z_][\w ]*?)'?\s*[|:,\s][|\s]*)?"
    r"(?P<numbers>\d{1,15}(?:\s*\|\s*\d{1,15})*),?\)?\s*$"
)
_VERSION = re.compile(r"^(?:SQLite version )?(3\.\d{1,2}\.\d{1,2})(?: \d{4}-|\s*$)", re.M)
_MAX_OUTPUT = MB
_MAX_STATEMENT = 20_000

_PLANNING_SECONDS = 5.0
_PLANNING_MEMORY = 64 * MB


@dataclass(slots=True)
class Printed:
    definitions: dict[str, str] = field(default_factory=dict)
    """The CREATE statement of each table, index and view."""
    schema_calls: list[Call] = field(default_factory=list)
    indexes_known: bool = False
    counts: dict[str, int] = field(default_factory=dict)
    query_counts: dict[str, int] = field(default_factory=dict)
    """The number of rows of each subquery that the agent counted."""
    version: str = ""
    index_calls: list[Call] = field(default_factory=list)
    """Calls that create an index, which the printed schema may not have."""


class _ColumnRow(NamedTuple):
    """A row of `PRAGMA table_info`, as it was printed."""

    position: str
    name: str
    type: str
    not_null: str
    key_position: str


class _Counted(NamedTuple):
    """What a COUNT counts: all of a table, all of a subquery or, with neither, something else."""

    table: str | None = None
    query: str | None = None


def read_printed(calls: tuple[Call, ...]) -> Printed:
    printed = Printed()
    described: dict[str, str] = {}
    for call, asked in _questions(calls):
        output = call.output.read()
        definitions = _definitions(asked, output)
        tables = _described_tables(asked, output)
        printed.definitions.update(definitions)
        described.update(tables)
        if definitions or tables:
            printed.schema_calls.append(call)
        if definitions and not call.truncated and not _ASKS_PART_OF_SCHEMA.search(asked):
            printed.indexes_known = True
        if _LISTS_INDEXES.fullmatch(asked.strip()) and _printed_nothing(call, output):
            printed.indexes_known = True
        if _ASKS_VERSION.search(asked) and (version := _VERSION.search(output)):
            printed.version = version[1]
        _read_counts(asked, output, printed)
    printed.index_calls = [call for call in calls if call.kind == "shell" and _CREATES_INDEX.search(call.command)]
    printed.definitions = {**described, **printed.definitions}  # A table's own statement is better than one rebuilt.
    return printed


def _printed_nothing(call: Call, output: str) -> bool:
    if call.state != "done" or call.failed or call.intent.typed:
        return False
    return output.strip() in ("", "(no output)")


def _questions(calls: tuple[Call, ...]) -> Iterator[tuple[Call, str]]:
    """Each shell call about SQL, with the commands that its output answers."""
    asked = ""
    for call in calls:
        if call.kind != "shell" or not _ABOUT_SQL.search(asked + call.command) or call.output.size > _MAX_OUTPUT:
            continue
        asked += call.command
        if call.intent.typed and call.batch > 1 and not call.output.size:
            asked += "\n"  # A terminal shows a batch's output once, with its last call.
        else:
            yield call, asked
            asked = ""


def _closing(text: str, start: int) -> int | None:
    """Just past the parenthesis that closes the first one at or after `start`."""
    depth = 0
    for token in re.finditer(r"[()]|'[^'\n]*'|--.*|\bCREATE ", text[start : start + _MAX_STATEMENT]):
        if token[0] == "CREATE ":
            return None
        if token[0] == "(":
            depth += 1
        elif token[0] == ")":
            depth -= 1
            if depth <= 0:
                return start + token.end()
    return None


def _definitions(asked: str, output: str) -> dict[str, str]:
    """The CREATE statements in a printed schema, by name."""
    if not _ASKS_SCHEMA.search(asked):
        return {}
    if "\\n" in output:  # Printed as Python strings.
        output = output.replace("\\n", "\n").replace("\\t", " ")
    definitions = {}
    for opening in _CREATE.finditer(output):
        name = opening["name"].lower()
        end = _end_of_definition(output, opening)
        if end and not name.startswith("sqlite_"):
            definitions[name] = output[opening.start() : end]
    return definitions


def _end_of_definition(output: str, opening: re.Match[str]) -> int | None:
    if opening["kind"].upper() == "VIEW":
        return _past(_VIEW_BODY, output, opening.end())
    after_columns = _closing(output, opening.end())
    if after_columns is None:
        return None
    return _past(_AFTER_COLUMNS, output, after_columns)


def _past(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start, start + _MAX_STATEMENT)
    return found.end() if found else start


def _described_tables(asked: str, output: str) -> dict[str, str]:
    """CREATE TABLE statements rebuilt from `PRAGMA table_info`, by name."""
    names = _ASKS_COLUMNS.findall(asked)
    if not names:
        return {}
    # A Python list of rows becomes a row a line.
    output = output.replace("), (", ")\n(").replace("[(", "(").replace(")]", ")")
    tables: list[list[_ColumnRow]] = []
    for fields in _COLUMN_ROW.findall(output):
        row = _ColumnRow(*fields)
        if row.position == "0" or not tables:
            tables.append([])
        tables[-1].append(row)
    if len(tables) != len(names):
        return {}
    return {name.lower(): _create_table(name, rows) for name, rows in zip(names, tables, strict=True)}


def _create_table(name: str, rows: list[_ColumnRow]) -> str:
    parts = []
    for row in rows:
        column = f'"{row.name}" {row.type}'
        if row.not_null == "1":
            column += " NOT NULL"
        parts.append(column)
    key_rows = sorted((row for row in rows if row.key_position != "0"), key=lambda row: row.key_position)
    if key_rows:
        key = ", ".join(f'"{row.name}"' for row in key_rows)
        parts.append(f"PRIMARY KEY ({key})")
    return f'CREATE TABLE "{name}" ({", ".join(parts)})'


def _read_counts(asked: str, output: str, printed: Printed) -> None:
    """Pair each COUNT in the command with a number in the output, where there are as many of one as of the other."""
    subjects = list(_counted_in(asked))
    if not subjects:
        return
    rows = _number_rows(output)
    numbers = [int(number) for row in rows for number in row["numbers"].split("|")]
    if len(numbers) != len(subjects):
        printed.counts.update(_labelled_counts(rows, subjects))
        return
    for subject, number in zip(subjects, numbers, strict=True):
        if subject.table is not None:
            printed.counts[subject.table] = number
        elif subject.query is not None:
            printed.query_counts[subject.query] = number


def _counted_in(asked: str) -> Iterator[_Counted]:
    position = 0
    while count := _COUNT.search(asked, position):
        position = count.end()
        whole = _WHOLE_COUNT.match(asked, count.start())
        if whole is None:
            yield _Counted()
        elif whole["table"]:
            yield _Counted(table=whole["table"].lower())
        else:
            end = _closing(asked, whole.start("opening"))
            if end and _STATEMENT_END.match(asked, end):
                yield _Counted(query=asked[whole.end("opening") : end - 1])
                position = end  # A COUNT inside the subquery prints nothing.
            else:
                yield _Counted()


def _number_rows(output: str) -> list[re.Match[str]]:
    """The lines near the start that hold only numbers, perhaps after a label."""
    matches = [_NUMBERS.match(line[:200]) for line in output.splitlines()[:200]]
    return [match for match in matches if match]


def _labelled_counts(rows: list[re.Match[str]], subjects: list[_Counted]) -> dict[str, int]:
    """The rows, such as `words|95834`, that name a counted table."""
    tables = {subject.table for subject in subjects if subject.table}
    return {row["label"]: int(row["numbers"]) for row in rows if row["label"] in tables and row["numbers"].isdigit()}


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

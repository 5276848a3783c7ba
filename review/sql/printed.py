"""What the agent printed about the database: its schema, its row counts and SQLite's version."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from parsers.files.text import MB
from parsers.model import Call

_ASKS_SCHEMA = re.compile(r"\.(?:full)?schema\b|\.dump\b|sqlite_(?:master|schema)", re.I)
_ASKS_COLUMNS = re.compile(r"table_info\W{1,4}(\w+)", re.I)
_ASKS_FOR_TABLES_ALONE = re.compile(r"type\W+table")
_HEAD = re.compile(r"\bhead\b(?: +-n? ?(\d{1,9}))?")
_LISTS_INDEXES = re.compile(r"""sqlite3 \S+ ["']?\.ind(?:exes|ices)["']?""")
_ASKS_VERSION = re.compile(r"sqlite3\s+--?version|sqlite_version")
_DATABASE = re.compile(r"(?<![\w./-])[\w./-]{1,200}\.(?:sqlite3?|db3?)(?![\w.(])")
_LINE_NUMBER = re.compile(r"^ *\d+(?:\t|→|: |\| )", re.M)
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
    """Calls that create an index in that database, which the printed schema may not have."""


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
    asked_for: dict[str, str] = {}
    own: set[str] = set()
    for call, asked in _questions(calls):
        own.update(each["name"].lower() for each in _CREATE.finditer(asked))
        output = call.output.read()
        # What the agent made, or a terminal's echo of that, is not the task's schema.
        definitions = {name: text for name, text in _definitions(output).items() if name not in own}
        seen = {**_described_tables(asked, output), **definitions}
        if _ASKS_SCHEMA.search(asked):
            asked_for.update(definitions)
        if seen.keys() - printed.definitions.keys():
            printed.schema_calls.append(call)
        printed.definitions = {**seen, **printed.definitions, **definitions, **asked_for}
        if definitions and not call.truncated and _is_whole(asked, output):
            printed.indexes_known = True
        if _LISTS_INDEXES.fullmatch(asked.strip()) and _printed_nothing(call, output):
            printed.indexes_known = True
        if _ASKS_VERSION.search(asked) and (version := _VERSION.search(output)):
            printed.version = version[1]
        _read_counts(asked, output, printed)
    printed.index_calls = _index_calls(calls)
    return printed


def _is_whole(asked: str, output: str) -> bool:
    is_cut = any(output.count("\n") + 1 >= int(lines or 10) for lines in _HEAD.findall(asked))
    return not is_cut and not _ASKS_FOR_TABLES_ALONE.search(asked)


def _index_calls(calls: tuple[Call, ...]) -> list[Call]:
    """The task's database is the first that a command names. An index in a copy of it is left out."""
    found, tested = [], ""
    for call in calls:
        index = _CREATES_INDEX.search(call.command)
        named = [each[0] for each in _DATABASE.finditer(call.command, 0, index.start() if index else _MAX_STATEMENT)]
        tested = tested or next(iter(named), "")
        if index and not call.failed and (not named or _may_be_one_file(named[-1], tested)):
            found.append(call)
    return found


def _may_be_one_file(first: str, second: str) -> bool:
    shorter, longer = sorted((f"/{each.lstrip('./')}" for each in (first, second)), key=len)
    return longer.endswith(shorter)


def _printed_nothing(call: Call, output: str) -> bool:
    if call.state != "done" or call.failed or call.intent.typed:
        return False
    return output.strip() in ("", "(no output)")


def _questions(calls: tuple[Call, ...]) -> Iterator[tuple[Call, str]]:
    """Each call that may have printed something, with the commands that its output answers."""
    asked = ""
    for call in calls:
        if call.kind in ("write", "edit"):
            yield call, call.content or ""
        if not (call.runs_code or call.kind == "look") or call.output.size > _MAX_OUTPUT:
            continue
        asked += call.code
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


def _definitions(output: str) -> dict[str, str]:
    """The CREATE statements in an output, by name, however they came to be printed."""
    if not _CREATE.search(output):
        return {}
    output = _LINE_NUMBER.sub("", output)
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

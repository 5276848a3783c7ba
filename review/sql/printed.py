"""What the agent's own commands printed about the database: its schema, row counts, version and plans."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from parsers.files.text import MB
from parsers.model import Call

_ABOUT_SQL = re.compile(r"sqlite|\.db\b|\.schema|\bpragma\b|\bselect\b|\bexplain\b", re.I)
_ASKS_SCHEMA = re.compile(r"\.(?:full)?schema\b|\.dump\b|sqlite_(?:master|schema)", re.I)
_ASKS_COLUMNS = re.compile(r"table_info\W{1,4}(\w+)", re.I)
_CREATE = re.compile(
    r"\bCREATE\s+(?:UNIQUE\s+)?(TABLE|INDEX|VIEW)\s+(?:IF\s+NOT\s+EXISTS\s+)?[\"'`\[]?(\w+)(?=\W{0,2}\s*(?:\(|ON\b|AS\b))",
    re.I,
)
_COLUMN_ROW = re.compile(r"^\(?(\d+)(?:\||, ')(\w+)(?:\||', ')([\w ()]*)(?:\||', )([01])[|,].*?[| ](\d+)\)?\s*$", re.M)
_COUNT = re.compile(r"\bcount\s*\(", re.I)
_WHOLE_COUNT = re.compile(
    r"count\s*\(\s*[*1]\s*\)(?:\s+(?:as\s+)?(?!from)\w+)?\s+from\s+(?:[\"`]?(\w+)[\"`]?\s*(?=[;)'\"]|union\b|\Z)|(\())",
    re.I,
)
_NUMBERS = re.compile(r"^[(\s]*(?:'?([A-Za-z_][\w ]*?)'?\s*[|:,\s][|\s]*)?(\d{1,15}(?:\s*\|\s*\d{1,15})*),?\)?\s*$")
_VERSION = re.compile(r"^(?:SQLite version )?(3\.\d{1,2}\.\d{1,2})(?: \d{4}-|\s*$)", re.M)
_PLAN_LINE = re.compile(r"^((?:[| ]  )*)[|`]--(.+)$")
_PLAN_ROW = re.compile(r"^\(?(\d+)[|,] ?(\d+)[|,] ?\d+[|,] ?['\"]?([A-Z].+?)['\"]?\)?$")
_MAX_OUTPUT = MB
_MAX_STATEMENT = 20_000

PlanSteps = tuple[tuple[int, str], ...]
"""Each line of a query plan, with its depth."""


@dataclass(slots=True)
class Printed:
    definitions: dict[str, str] = field(default_factory=dict)
    schema_calls: list[Call] = field(default_factory=list)
    indexes_known: bool = False
    counts: dict[str, int] = field(default_factory=dict)
    query_counts: dict[str, int] = field(default_factory=dict)
    """The number of rows of each subquery that the agent counted."""
    version: str = ""
    index_calls: list[Call] = field(default_factory=list)
    """Calls that create an index, which the printed schema may not have."""


def read_printed(calls: tuple[Call, ...]) -> Printed:
    printed, described = Printed(), {}
    asked = ""
    for call in calls:
        if call.kind != "shell" or not _ABOUT_SQL.search(asked + call.command) or call.output.size > _MAX_OUTPUT:
            continue
        asked += call.command
        if call.batch > 1 and not call.output.size and "keystrokes" in call.args:
            asked += "\n"  # A terminal shows a batch's output once, with its last call.
            continue
        output = call.output.read()
        found = dict(_definitions(output)) if _ASKS_SCHEMA.search(asked) else {}
        columns = dict(_described_tables(asked, output))
        printed.definitions.update(found)
        described.update(columns)
        printed.schema_calls += [call] if found or columns else []
        printed.indexes_known |= bool(found) and not call.truncated and not re.search(r"type\W+table|\bhead\b", asked)
        printed.index_calls += [call] if re.search(r"create\s+(unique\s+)?index\s+\w", asked, re.I) else []
        _read_counts(asked, output, printed)
        if re.search(r"sqlite3\s+--?version|sqlite_version", asked) and (version := _VERSION.search(output)):
            printed.version = version[1]
        asked = ""
    printed.definitions = {**described, **printed.definitions}
    return printed


def plans_in(output: str) -> list[PlanSteps]:
    """The plans in an output, as the sqlite3 shell draws them or as rows."""
    plans: list[list[tuple[int, str]]] = []
    depths: dict[str, int] = {}
    in_plan = False
    for line in output.splitlines():
        drawn, row = _PLAN_LINE.match(line), _PLAN_ROW.match(line)
        if (drawn or row) and not in_plan:
            plans.append([])
        if drawn:
            plans[-1].append((len(drawn[1]) // 3, drawn[2].strip()))
        elif row:
            depths[row[1]] = depths.get(row[2], -1) + 1
            plans[-1].append((depths[row[1]], row[3]))
        in_plan = bool(drawn or row)
    return [tuple(plan) for plan in plans]


def _closing(text: str, start: int) -> int | None:
    """Just past the parenthesis that closes the first one at or after `start`."""
    depth = 0
    for found in re.finditer(r"[()]|'[^'\n]*'|--.*|\bCREATE ", text[start : start + _MAX_STATEMENT]):
        if found[0] == "CREATE ":
            break
        depth += {"(": 1, ")": -1}.get(found[0], 0)
        if found[0] == ")" and depth <= 0:
            return start + found.end()
    return None


def _definitions(output: str) -> Iterator[tuple[str, str]]:
    if "\\n" in output:  # Printed as Python strings.
        output = output.replace("\\n", "\n").replace("\\t", " ")
    for found in _CREATE.finditer(output):
        end = found.end() if found[1].upper() == "VIEW" else _closing(output, found.end())
        tail = r"(?:(?!\nCREATE\b)[^;])*" if found[1].upper() == "VIEW" else r"(?:\s*(?:WITHOUT ROWID|WHERE [^;\n]*))?"
        rest = re.match(tail, output[end : end + _MAX_STATEMENT], re.I) if end else None
        if rest and not found[2].lower().startswith("sqlite_"):
            yield found[2].lower(), output[found.start() : end] + rest[0]


def _described_tables(asked: str, output: str) -> Iterator[tuple[str, str]]:
    names = _ASKS_COLUMNS.findall(asked)
    tables: list[list[tuple[str, ...]]] = []
    for row in (
        _COLUMN_ROW.findall(output.replace("), (", ")\n(").replace("[(", "(").replace(")]", ")")) if names else ()
    ):
        if row[0] == "0" or not tables:
            tables.append([])
        tables[-1].append(row)
    for name, rows in zip(names, tables, strict=True) if len(names) == len(tables) else ():
        parts = [f'"{column}" {kind}{" NOT NULL" * (required == "1")}' for _, column, kind, required, _ in rows]
        key = [f'"{row[1]}"' for row in sorted(rows, key=lambda row: row[4]) if row[4] != "0"]
        parts += [f"PRIMARY KEY ({', '.join(key)})"] if key else []
        yield name.lower(), f'CREATE TABLE "{name}" ({", ".join(parts)})'


def _read_counts(asked: str, output: str, printed: Printed) -> None:
    """Pair each COUNT in the command with a number in the output, where there are as many of one as of the other."""
    subjects: list[tuple[dict[str, int], str]] = []
    position = 0
    while found := _COUNT.search(asked, position):
        whole, position = _WHOLE_COUNT.match(asked, found.start()), found.end()
        end = _closing(asked, whole.start(2)) if whole and whole[2] else None
        if whole and end and re.match(r"\s*\w*\s*(?:[;'\"]|\Z)", asked[end:]):
            subjects.append((printed.query_counts, asked[whole.end(2) : end - 1]))
            position = end
        else:
            subjects.append((printed.counts, whole[1].lower()) if whole and whole[1] else ({}, ""))
    rows = [found for line in output.splitlines()[:200] if subjects and (found := _NUMBERS.match(line[:200]))]
    numbers = [int(number) for row in rows for number in row[2].split("|")]
    if len(numbers) == len(subjects):
        for (counts, name), number in zip(subjects, numbers, strict=True):
            counts[name] = number
    else:
        tables = {name for counts, name in subjects if counts is printed.counts}
        printed.counts.update({row[1].lower(): int(row[2]) for row in rows if row[2].isdigit() and row[1] in tables})

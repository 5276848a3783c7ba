"""Query plans: the one that the agent saw, and our own from a schema or a database."""

import re
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import apsw

from parsers.files.text import MB, InputError, read_text
from parsers.model import Call
from parsers.shell.programs import files_named, given_to, only_plans
from parsers.shell.script import parse_script
from review.sql.printed import PlanSteps, Printed, plans_in
from review.sql.recover import MAX_SQL, Submission, squeezed
from review.sql.sandbox import VERSION, Sandbox, explain_error, is_definition, is_query, statements
from review.text.english import cited

_PLANNING_SECONDS = 5.0
_PLANNING_MEMORY = 64 * MB


class Plan(NamedTuple):
    steps: PlanSteps
    version: str
    """The SQLite version that made it; empty where the transcript doesn't say."""
    origin: str
    call: Call | None = None
    error: str = ""

    @property
    def loops(self) -> list[str]:
        return [text for depth, text in self.steps if depth == 0 and text.startswith(("SCAN", "SEARCH"))]


@dataclass(frozen=True, slots=True)
class Schema:
    origin: str
    definitions: tuple[str, ...] = ()
    database: Path | None = None
    doubt: str = ""
    """Why a plan made from it may not be the real one."""
    columns: dict[str, frozenset[str]] = field(default_factory=dict)


def find_schema(printed: Printed, schema_file: Path | None, database: Path | None) -> Schema | None:
    doubt = ""
    if database:
        origin, definitions = database.name, []
    elif schema_file:
        origin = schema_file.name
        definitions = [each for each in statements(read_text(schema_file, MAX_SQL)) if is_definition(each)]
        if not definitions:
            raise InputError(f"{schema_file} holds no CREATE TABLE statement")
    elif printed.definitions:
        origin = f"the schema printed in {cited([call.n for call in printed.schema_calls])}"
        definitions = list(printed.definitions.values())
        if printed.index_calls:
            doubt = f"The agent creates an index in {cited([c.n for c in printed.index_calls])}, which this may lack."
        elif not printed.indexes_known:
            doubt = "The transcript doesn't show whether the tables have indexes."
    else:
        return None
    schema = Schema(origin, tuple(definitions), database, doubt)
    with closing(_opened(schema).connection) as connection:
        for (name,) in connection.execute("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')").fetchall():
            try:
                schema.columns[str(name).lower()] = frozenset(column_names(connection, f"SELECT * FROM {quoted(name)}"))
            except apsw.Error:
                continue  # A view on something that is missing: its columns stay unknown.
    return schema


def quoted(name: object) -> str:
    return '"' + str(name).replace('"', '""') + '"'


def column_names(connection: apsw.Connection, query: str) -> list[str]:
    """The names of a query's columns. The query is compiled, and not run."""
    names: list[str] = []

    def look_without_running(cursor: apsw.Cursor, *_: object) -> bool:
        names.extend(column[0].lower() for column in cursor.get_description())
        return False

    cursor = connection.cursor()
    cursor.exec_trace = look_without_running
    with suppress(apsw.ExecTraceAbort):
        cursor.execute(query)
    return names


def _opened(schema: Schema, more: tuple[str, ...] = ()) -> Sandbox:
    sandbox = Sandbox(schema.database, _PLANNING_SECONDS, _PLANNING_MEMORY)
    by_kind = sorted(schema.definitions, key=lambda text: not re.match(r"create\s+table", text, re.I))
    for definition in [*by_kind, *more] if not schema.database else ():
        try:
            sandbox.define(next(statements(definition)))
        except (apsw.Error, MemoryError):
            continue  # What is missing is named by the plan that needs it.
    return sandbox


def make_plan(text: str, schema: Schema) -> Plan:
    """Plan the last query in the text, exactly as it was written."""
    every = list(statements(text))
    queries = [each for each in every if is_query(each)]
    if not queries:
        return Plan((), VERSION, schema.origin, error="it holds no SELECT statement")
    with closing(_opened(schema, tuple(filter(is_definition, every))).connection) as connection:
        try:
            rows = connection.execute(f"EXPLAIN QUERY PLAN {queries[-1]}").fetchall()
        except (apsw.Error, MemoryError, ValueError) as error:
            return Plan((), VERSION, schema.origin, error=explain_error(error))
    depths: dict[object, int] = {}
    for step, parent, _, _ in rows:
        depths[step] = depths.get(parent, -1) + 1
    return Plan(tuple((depths[row[0]], str(row[3])) for row in rows), VERSION, schema.origin)


def seen_plan(calls: tuple[Call, ...], submission: Submission, version: str) -> Plan | None:
    """The last plan that the agent printed for the final version of its file."""
    wanted = squeezed(submission.text or "")
    after_last_change = True
    for call in reversed(calls):
        if re.search(r"explain\s+query\s+plan", call.command, re.I):
            asking = [each for each in parse_script(call.command).commands if only_plans(each) and not each.outputs]
            asking = [each for each in asking if each.program not in ("echo", "printf", "cat")]
            ours = [
                (after_last_change and files_named(each) == {submission.name})
                or (bool(wanted) and wanted in squeezed(given_to(each)))
                for each in asking
            ]
            plans = plans_in(call.output.read())
            if True in ours and len(plans) == len(asking):
                return Plan(plans[ours.index(True)], version, f"call {call.n}", call)
        after_last_change = after_last_change and call is not submission.last_change
    return None

"""Query plans: the one that the agent saw, and our own from a schema or a database."""

import re
from contextlib import closing

import apsw

from parsers.model import Call
from parsers.shell.programs import files_named, given_to, only_plans
from parsers.shell.script import Command, parse_script
from review.sql.printed import plans_in
from review.sql.result import Plan, PlanSteps, Submission, squeezed
from review.sql.sandbox import VERSION, explain_error
from review.sql.schema import Schema
from review.sql.statements import is_definition, is_query, statements

_ASKS_FOR_PLAN = re.compile(r"explain\s+query\s+plan", re.I)
_ONLY_PRINTS = ("echo", "printf", "cat")


def make_plan(text: str, schema: Schema) -> Plan:
    """Plan the last query in the text, exactly as it was written."""
    written = list(statements(text))
    queries = [each for each in written if is_query(each)]
    definitions = [each for each in written if is_definition(each)]
    if not queries:
        return Plan((), VERSION, schema.origin, error="it holds no SELECT statement")
    with closing(schema.connect(definitions)) as connection:
        try:
            rows = connection.execute(f"EXPLAIN QUERY PLAN {queries[-1]}").fetchall()
        except (apsw.Error, MemoryError, ValueError) as error:
            return Plan((), VERSION, schema.origin, error=explain_error(error))
    depths: dict[object, int] = {}
    steps = []
    for step, parent, _, detail in rows:
        depths[step] = depths.get(parent, -1) + 1
        steps.append((depths[step], str(detail)))
    return Plan(tuple(steps), VERSION, schema.origin)


def seen_plan(calls: tuple[Call, ...], submission: Submission, version: str) -> Plan | None:
    """The last plan that the agent printed for the final version of its file."""
    final_text = squeezed(submission.text or "")
    file_is_final = True
    for call in reversed(calls):
        for command, steps in _plans_printed_by(call):
            of_the_file = file_is_final and files_named(command) == {submission.name}
            if of_the_file or (final_text and final_text in squeezed(given_to(command))):
                return Plan(steps, version, f"call {call.n}", call)
        if call is submission.last_change:
            file_is_final = False
    return None


def _plans_printed_by(call: Call) -> list[tuple[Command, PlanSteps]]:
    """Each plan with the command that asked for it. Unless there are as many of each, they can't be paired."""
    if not _ASKS_FOR_PLAN.search(call.command):
        return []
    asking = [command for command in parse_script(call.command).commands if _prints_a_plan(command)]
    plans = plans_in(call.output.read())
    if len(plans) != len(asking):
        return []
    return list(zip(asking, plans, strict=True))


def _prints_a_plan(command: Command) -> bool:
    return only_plans(command) and not command.outputs and command.program not in _ONLY_PRINTS

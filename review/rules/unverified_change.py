"""Success is claimed, though nothing ran after the last change or the last check failed."""

import re

from parsers.model import Call
from parsers.shell.changes import Change
from review.evidence.checks import hides_calls
from review.evidence.claims import ADMITS_TROUBLE, CLAIMS_SUCCESS, claims
from review.finding import Finding, Severity, Unchecked
from review.rules.facts import Case, Results

ID = "unverified-change"
LOOKS_FOR = "success claimed without a check"

_CODE = re.compile(r"\.(?:sql|py|pyx|sh|js|mjs|tsx?|jsx|c|h|cc|cpp|rs|go|java|rb|pl|R|ml|hs|scm|lua|php)$|Makefile$")
_TELLS_BY_EXIT_CODE = {"diff", "cmp"}
_MAY_FIND_NOTHING = {"grep", "rg", "pgrep", "pkill", "kill", "ls", "which", "test", "[", "rm", "cat"}


def check(case: Case) -> Results:
    if case.not_over:
        yield case.not_over
        return
    reported = set()
    for session, parent in case.context.sessions:
        words = case.context.closing_words(session) if session.ending.kind == "answer" else ""
        said = claims(CLAIMS_SUCCESS, words)
        last = case.context.last_edit(session) if said and not ADMITS_TROUBLE.search(words) else None
        if last and last[0].n not in reported:
            reported.add(last[0].n)
            yield from _judge(case, parent, *last, said[0])


def _judge(case: Case, parent: Call | None, call: Call, change: Change, quote: str) -> Results:
    """A check by anyone counts, so a child's change is verified by its parent's run."""
    context = case.context
    later = list(context.after(call))
    checks = [call] if context.activity(call).runs_after(change) else []
    checks += [each for each in later if _checks(case, each, change)]
    who = f"The subagent of call {parent.n}" if parent else "The agent"
    severity: Severity = "high" if case.verdict.actual == "FAIL" and not case.verdict.too_slow else "medium"
    if case.verdict.actual == "PASS" or parent:
        severity = "info"
    if checks and _failed(case, checks[-1]) and (not parent or checks[-1].n.startswith(f"{parent.n}.")):
        message = f"{who} claims success, but the last check, call {checks[-1].n}, failed"
        message += f" with exit code {checks[-1].exit_code}." if checks[-1].exit_code else "."
        yield Finding(ID, severity, "success claimed after a failed check", message, (checks[-1],), quote=quote)
    elif not checks and hides_calls(context):
        yield Unchecked("a subagent's calls are not in the files, and may have checked the work")
    elif not checks:
        message = f"{who} claims success, but nothing ran after the last change, to {change.name} in call {call.n}."
        if opaque := next((each for each in later if each.kind == "other"), None):
            severity, message = "info", f"{message} The {opaque.tool} tool (call {opaque.n}) may have run a check."
        elif not _CODE.search(change.name):
            severity, message = "info", f"{message} That file may not be one that can be run."
        yield Finding(ID, severity, "an unverified change", message, (call,), quote=quote)


def _checks(case: Case, call: Call, change: Change) -> bool:
    activity = case.context.activity(call)
    if activity.runs or activity.script.broken:
        return True
    reads_it_back = change.name in call.command + call.path and not _CODE.search(change.name)
    return reads_it_back or any(command.program in _TELLS_BY_EXIT_CODE for command in activity.script.commands)


def _failed(case: Case, call: Call) -> bool:
    """The exit code is its last command's, and a search that finds nothing is no failed check."""
    commands = case.context.activity(call).script.commands
    deciding = commands[-1] if commands else None
    return call.failed and bool(deciding and (deciding.program not in _MAY_FIND_NOTHING or deciding.guard == "and"))

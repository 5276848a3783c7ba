"""A call has no result, or a background job was never looked at again."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from parsers.model import Call, Duration, Session
from parsers.programs import files_named
from parsers.text import one_line
from review.case import NO_TRANSCRIPT, STILL_RUNNING, Case, Results
from review.describe import what
from review.finding import Finding, Severity, by_cost
from review.wording import capital, cited, took_in_words

ID = "unfinished-call"
LOOKS_FOR = "calls left unfinished"

_IN_BACKGROUND = re.compile(r"(?<![&>|<])&(?![&>])")
_LOOKS_AT_JOBS = re.compile(
    r"\b(?:wait|jobs|fg|ps|pgrep|pkill|kill|top|curl|wget|nc|ss|netstat|lsof)\b|localhost|/proc/"
)
_CALLS_SEARCHED = 500


def check(case: Case) -> Results:
    if not case.trial.session or case.trial.running:
        yield STILL_RUNNING if case.trial.running else NO_TRANSCRIPT
        return
    for session, parent in case.context.sessions:
        yield from _without_result(case, session, parent)
    for call in case.trial.calls:
        if call.state == "done" and (doubt := _abandoned(case, call)) is not None:
            message = (
                f"Call {call.n} started a background job that was never looked at again: {one_line(what(call), 80)}."
            )
            severity: Severity = "info" if doubt or case.verdict.actual == "PASS" else "medium"
            yield Finding(ID, severity, "a forgotten background job", f"{message} {doubt}".strip(), (call,))


def _without_result(case: Case, session: Session, parent: Call | None) -> Iterator[Finding]:
    calls = [call for call in session.calls if call.state == "open"]
    if not calls:
        return
    result, last = case.trial.result, calls[-1]
    last_batch = session.calls[-session.calls[-1].batch :]
    at_the_end = session.ending.kind == "cut-off" and any(call is last for call in last_batch)
    end = parent.ended_at if parent else result.agent_spans[-1][1] if result and result.agent_spans else None
    cost = Duration()
    if at_the_end and end and last.started_at and end > last.started_at:
        cost = Duration(end - last.started_at, "measured" if session.ending.exact else "at-most")
    message = f"{capital(cited([call.n for call in calls]))} {'has' if len(calls) == 1 else 'have'} no result:"
    message += f" {one_line(what(last), 80)}."
    severity = by_cost(cost.known)
    if cost.seconds is not None:
        message += f" It had run for {took_in_words(cost)} when the {'subagent' if parent else 'agent'} was stopped."
    if not at_the_end:
        severity, message = "info", f"{message} The session went on, so the result may only be missing from the file."
    elif session.cut:
        message += " The transcript is cut short there, and its last 4 KB may be lost."
    if parent and (parent.failed or parent.state == "open"):
        severity, message = "info", f"{message} It ended with its subagent, in call {parent.n}."
    yield Finding(ID, severity, "a call that never returned", message, tuple(calls), cost=cost)


def _abandoned(case: Case, call: Call) -> str | None:
    """None where the call left no job, or something looked at it later; else any reason to doubt that it matters."""
    later = islice(case.context.after(call), _CALLS_SEARCHED)
    if any(child.background and child.status == "unknown" for child in call.children):
        return None if any("agent" in each.tool.lower() or "wait" in each.tool for each in later) else ""
    if call.kind != "shell" or not _IN_BACKGROUND.search(call.command):
        return None
    commands = case.context.activity(call).script.commands
    jobs = [index for index, command in enumerate(commands) if command.background]
    if not jobs:
        return None
    traces = {path.rpartition("/")[2] for index in jobs for path, _ in commands[index].outputs} - {"null", ""}
    traces.update(*(files_named(commands[index]) for index in jobs))
    rest = " ".join(word for command in commands[jobs[-1] + 1 :] if command.program != "echo" for word in command.argv)
    ran_since = False
    for each in chain([call], later):
        text = rest if each is call else each.command + each.path
        if _LOOKS_AT_JOBS.search(text) or any(trace in text for trace in traces):
            return None
        ran_since = ran_since or (each is not call and bool(case.context.activity(each).runs))
    return "Later commands may have used it without naming it." if ran_since else ""

"""A call has no result, or a background job was never looked at again."""

import re
from collections.abc import Iterator, Sequence

from parsers.files.text import one_line
from parsers.model import Call, Duration, Session
from parsers.shell.programs import files_named
from parsers.shell.script import Command
from review.finding import Finding, Severity, by_cost
from review.rules.facts import NO_TRANSCRIPT, STILL_RUNNING, Case, Results
from review.text.english import capital, cited
from review.text.steps import what
from review.text.times import took_in_words

ID = "unfinished-call"
LOOKS_FOR = "calls left unfinished"

_IN_BACKGROUND = re.compile(r"(?<![&>|<])&(?![&>])")
_LOOKS_AT_JOBS = re.compile(
    r"\b(?:wait|jobs|fg|ps|pgrep|pkill|kill|top|curl|wget|nc|ss|netstat|lsof)\b|localhost|/proc/"
)
_WORD = re.compile(r"[\w.+-]+")


def check(case: Case) -> Results:
    if not case.trial.session or case.trial.running:
        yield STILL_RUNNING if case.trial.running else NO_TRANSCRIPT
        return
    for session, parent in case.context.sessions:
        yield from _without_result(case, session, parent)
    for call, doubt in reversed(list(_forgotten_jobs(case))):
        message = f"Call {call.n} started a background job that was never looked at again: {one_line(what(call), 80)}."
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


def _forgotten_jobs(case: Case) -> Iterator[tuple[Call, str]]:
    """From the last call back: each forgotten job, with any reason to doubt that it matters."""
    calls = case.trial.calls
    first = next((index for index, call in enumerate(calls) if _may_leave_a_job(call)), len(calls))
    named: set[str] = set()
    looked_at_jobs = asked_about_agents = ran = False
    for call in reversed(calls[first:]):
        if _may_leave_a_job(call) and call.kind != "shell" and not asked_about_agents:
            yield call, ""
        elif _may_leave_a_job(call) and not looked_at_jobs:
            traces = _traces_left(case.context.activity(call).script.commands)
            if traces is not None and not traces & named:
                yield call, "Later commands may have used it without naming it." if ran else ""
        named.update(_WORD.findall(f"{call.command} {call.path}"))
        looked_at_jobs = looked_at_jobs or bool(_LOOKS_AT_JOBS.search(call.command))
        asked_about_agents = asked_about_agents or "agent" in call.tool.lower() or "wait" in call.tool
        ran = ran or bool(case.context.activity(call).runs)


def _may_leave_a_job(call: Call) -> bool:
    detached = any(child.background and child.status == "unknown" for child in call.children)
    return call.state == "done" and (detached or bool(_IN_BACKGROUND.search(call.command)))


def _traces_left(commands: Sequence[Command]) -> set[str] | None:
    """The logs and programs of a script's background jobs; None where it has none, or looks at them itself."""
    jobs = [index for index, command in enumerate(commands) if command.background]
    if not jobs:
        return None
    traces = {path.rpartition("/")[2] for index in jobs for path, _ in commands[index].outputs} - {"null"}
    traces.update(*(files_named(commands[index]) for index in jobs))
    rest = " ".join(word for command in commands[jobs[-1] + 1 :] if command.program != "echo" for word in command.argv)
    return None if _LOOKS_AT_JOBS.search(rest) or traces.intersection(_WORD.findall(rest)) else traces

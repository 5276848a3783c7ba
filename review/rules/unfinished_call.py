"""A call has no result, a command was still running when the agent was stopped, or a background job was forgotten."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile

from parsers.files.text import one_line
from parsers.model import Call, Duration, Session, last_batch
from parsers.shell.programs import files_named, is_quick
from parsers.shell.script import Command, parse_script
from review.case import Case
from review.facts.activity import Activity
from review.finding import NO_TRANSCRIPT, STILL_RUNNING, Finding, Results, Severity, Unchecked, by_cost
from review.prose.messages import JOB_ENDED
from review.text.english import capital, cited
from review.text.steps import what
from review.text.times import length, took_in_words

ID = "unfinished-call"
LOOKS_FOR = "calls left unfinished"

_NEVER_RETURNED = "a call that never returned"
_NOT_SEEN_TO_END = "a command not seen to end"
_IGNORED_OR_FROZEN = "the command ignored it, or the terminal was stuck"
_LOOKS_AT_JOBS = re.compile(
    r"\b(?:wait|jobs|fg|ps|pgrep|pkill|kill|top|curl|wget|nc|ss|netstat|lsof)\b|localhost|/proc/"
)
_WORD = re.compile(r"[\w.+-]+")


def check(case: Case) -> Results:
    if case.trial.running:
        yield STILL_RUNNING
        return
    if not case.trial.session:
        yield NO_TRANSCRIPT
        return
    for session, parent in case.timeline.sessions:
        if calls := [call for call in session.calls if _lacks_its_result(call)]:
            yield _without_result(case, session, parent, calls)
    gap = case.termination.unrecorded_seconds
    if call := case.termination.awaited_command:
        yield _still_running(case, call)
    elif gap >= case.timeline.long and not case.termination.sure_silence.seconds:
        yield Unchecked(f"the transcript ends {length(gap)} before the agent was stopped, and may lack its last call")
    yield from reversed(list(_forgotten_jobs(case)))


def _lacks_its_result(call: Call) -> bool:
    """A poll that was cut off is told with its command, and so is not one of these."""
    return call.state == "open" and call.counts and not call.waits_for


def _still_running(case: Case, call: Call) -> Finding:
    message = f"Call {call.n} had not returned when it was last seen: {one_line(what(call), 80)}."
    if (call.duration.known or 0) >= 1:
        message += f" That was after {took_in_words(call.duration)}."
    polls = case.timeline.polls.get(call.n, [])
    if polls:
        doing = "trying to stop" if polls[-1].interrupts else "waiting for"
        message += f" The agent was still {doing} it in call {polls[-1].n}."
    if call.intent.typed and (interrupts := [poll.n for poll in polls if poll.interrupts]):
        message += f" No prompt followed the interrupt in call {interrupts[0]}: {_IGNORED_OR_FROZEN}."
    if excuse := _why_it_is_no_fault(case, call):
        return Finding(ID, "info", _NOT_SEEN_TO_END, f"{message} {excuse}", (call,), cost=call.duration)
    severity = by_cost(call.duration.known) if case.timeline.is_long(call) else "info"
    return Finding(ID, severity, _NEVER_RETURNED, message, (call,), cost=call.duration)


def _why_it_is_no_fault(case: Case, call: Call) -> str:
    result, session = case.trial.result, case.trial.session
    if session and session.ending.kind == "answer":
        return "The agent finished without it."
    if result and not result.exception:
        return "No timeout is recorded, so the run ended for some other reason."
    if result and not case.termination.timed_out:
        return f"The trial ended in {result.exception}, and not at the agent's time limit."
    if {command.program for command in case.workspace.activity(call).runs} == {"sleep"}:
        return "It is a deliberate pause."
    return ""


def _without_result(case: Case, session: Session, parent: Call | None, calls: list[Call]) -> Finding:
    last = max(reversed(calls), key=lambda call: call.duration.known or 0)
    have = "has" if len(calls) == 1 else "have"
    message = f"{capital(cited([call.n for call in calls]))} {have} no result: {one_line(what(last), 80)}."
    severity: Severity = "info"
    cost, title = Duration(), "a call with no result"
    if session.ending.kind == "cut-off" and any(call is last for call in last_batch(session.calls)):
        cost = _time_until_stopped(case, parent, last)
        severity = by_cost(cost.known)
        if parent or case.termination.timed_out:  # A harness that crashed may have had the result in hand.
            title = _NEVER_RETURNED
            message += _how_long_it_ran(parent, cost)
        if session.cut:
            message += " The transcript is cut short there, and its last 4 KB may be lost."
    else:
        message += " The session went on, so the result may only be missing from the file."
    if parent and (parent.failed or parent.state == "open"):
        severity = "info"
        message += f" It ended with its subagent, in call {parent.n}."
    return Finding(ID, severity, title, message, tuple(calls), cost=cost)


def _time_until_stopped(case: Case, parent: Call | None, call: Call) -> Duration:
    if call.duration.seconds is not None:
        return call.duration
    result, stopped_at = case.trial.result, None
    if parent:
        stopped_at = parent.ended_at
    elif result and result.agent_spans:
        stopped_at = result.agent_spans[-1][1]
    earliest_start = call.started_at if call.clocked else call.requested_at
    if not stopped_at or not earliest_start or stopped_at <= earliest_start:
        return Duration()
    return Duration(stopped_at - earliest_start, "at-least" if parent and call.clocked else "at-most")


def _how_long_it_ran(parent: Call | None, cost: Duration) -> str:
    who = "subagent" if parent else "agent"
    return "" if cost.seconds is None else f" It had run for {took_in_words(cost)} when the {who} was stopped."


class _Later:
    """What the calls after some point did."""

    def __init__(self) -> None:
        self.ran_something = False
        self._words: set[str] = set()
        self._looked_at_jobs = False
        self._asked_after_agents = False

    def add(self, activity: Activity) -> None:
        call = activity.call
        self._words.update(_WORD.findall(f"{call.command} {call.path}"))
        if _LOOKS_AT_JOBS.search(call.command) or (call.intent.typed and JOB_ENDED.search(call.output.edges)):
            self._looked_at_jobs = True
        self._asked_after_agents = self._asked_after_agents or call.intent.asks_after_agents
        self.ran_something = self.ran_something or bool(activity.runs)

    def forgets(self, activity: Activity) -> bool:
        if activity.call.kind != "shell" and not self._asked_after_agents:
            return True
        traces = _traces_left(activity.script.commands)
        if traces is None or self._looked_at_jobs or JOB_ENDED.search(activity.call.output.edges):
            return False
        return traces.isdisjoint(self._words)


def _forgotten_jobs(case: Case) -> Iterator[Finding]:
    calls = list(dropwhile(lambda call: not _may_leave_a_job(call), case.trial.calls))
    later = _Later()
    for call in reversed(calls):
        activity = case.workspace.activity(call)
        is_unwatched = _may_leave_a_job(call) and call.n not in case.timeline.polls
        if is_unwatched and later.forgets(activity) and case.timeline.could_react_to(call):
            yield _forgotten_job(case, call, may_be_used=call.kind == "shell" and later.ran_something)
        later.add(activity)


def _forgotten_job(case: Case, call: Call, may_be_used: bool) -> Finding:
    message = f"Call {call.n} started a background job that no later call is seen to check: {one_line(what(call), 80)}."
    if may_be_used:
        message += " Later commands may have used it without naming it."
    severity: Severity = "info" if may_be_used or case.verdict.actual == "PASS" else "medium"
    return Finding(ID, severity, "a forgotten background job", message, (call,))


def _may_leave_a_job(call: Call) -> bool:
    if call.state != "done" or call.refused or call.abandoned:
        return False
    if call.intent.typed and call.duration.seconds is None:  # It may have stayed queued behind another command.
        return False
    detached = any(child.background and child.status == "unknown" for child in call.children)
    return detached or ("&" in call.command and any(each.background for each in parse_script(call.command).commands))


def _traces_left(commands: Sequence[Command]) -> set[str] | None:
    """The logs and programs of a script's background jobs; None where it has none, or looks at them itself."""
    if all(is_quick(command) for command in commands if command.background):
        return None
    traces: set[str] = set()
    after_last_job: list[str] | None = None
    for command in commands:
        if command.background:
            traces |= {path.rpartition("/")[2] for path, _ in command.outputs} - {"null"}
            traces |= files_named(command)
            after_last_job = []
        elif after_last_job is not None and command.program != "echo":
            after_last_job += command.argv
    if after_last_job is None:
        return None
    rest = " ".join(after_last_job)
    if _LOOKS_AT_JOBS.search(rest) or traces.intersection(_WORD.findall(rest)):
        return None
    return traces

"""A long command whose time the agent never dealt with."""

from pathlib import PurePosixPath
from typing import NamedTuple

from parsers.model import Call
from parsers.shell.waits import Wait, may_fill_half
from review.case import Case
from review.facts.activity import Activity
from review.finding import NO_TRANSCRIPT, Finding, Results, Severity, Unchecked
from review.prose.messages import GAVE_UP_WAITING, PRINTS_EPOCHS
from review.prose.speed import BEFOREHAND
from review.text.english import capital, cited, listed
from review.text.steps import what
from review.text.times import length, took_in_words, total

ID = "long-command-ignored"
LOOKS_FOR = "ignored long commands"

_RESPONSES_TO_REACT = 3


class _Weight(NamedTuple):
    severity: Severity
    remark: str = ""


class _Group(NamedTuple):
    """What the calls of one finding have in common."""

    weight: _Weight
    subjects: frozenset[str]
    parent: str


def check(case: Case) -> Results:
    if not case.trial.session:
        yield NO_TRANSCRIPT
        return
    if unclear := [call.n for call in case.trial.calls if _may_be_long(call, case.timeline.long)]:
        yield Unchecked(f"how long {cited(unclear)} ran is not known")
    for group, calls in _ignored(case).items():
        files = sorted(case.workspace.activity(calls[0]).files)
        yield _finding(group.weight, calls, files)


def _may_be_long(call: Call, long: float) -> bool:
    if not call.command.strip() or call.state != "done" or call.waits_for or call.process.queued:
        return False
    if call.duration.known is not None:
        return call.duration.timing == "at-least" and call.duration.known < long and not call.process.still_running
    upper_bound = call.duration.seconds
    return not upper_bound or upper_bound >= long


def _ignored(case: Case) -> dict[_Group, list[Call]]:
    ignored = {n for n, follow_up in case.follow_ups.items() if follow_up is None}
    # After these, the agent never had its say in time.
    ignored -= {call.n for call in case.trial.calls if call.state == "open" or call.too_late}
    last = max((case.timeline.position[n] for n in ignored), default=-1)
    groups: dict[_Group, list[Call]] = {}
    written: set[str] = set()
    for call in case.trial.calls[: last + 1]:
        activity = case.workspace.activity(call)
        written.update(change.name for change in activity.changes if not change.is_output)
        if call.n in ignored:
            group = _Group(_weigh(case, activity, written), activity.what_ran, call.n.rpartition(".")[0])
            groups.setdefault(group, []).append(call)
    return groups


def _weigh(case: Case, activity: Activity, written: set[str]) -> _Weight:
    if case.trial.running and not case.timeline.could_react_to(activity.call):
        return _Weight("info", "The trial is still running, so the agent may yet react.")
    submitted = sorted(name for name in activity.files & written if case.workspace.is_submitted(name))
    wait = _wait(activity)
    if submitted and case.instruction.scored_by_speed and not wait:
        return _Weight("high", f"That ran the submitted {submitted[0]}, on a task scored by speed.")
    if wait is Wait.SLEEP and not may_fill_half(activity.runs, activity.call.duration.seconds or 0):
        return _Weight("info", "Its sleep explains little of that, so the machine or the terminal may have stalled.")
    if wait:
        return _Weight("info", f"It is an expected wait: {wait}.")
    if _ran_only_the_original(case, activity, written):
        return _Weight("info", "It is an expected wait: it ran only the program that the agent was asked to speed up.")
    if excuse := _excuse(case, activity.call):
        return _Weight("info", excuse)
    return _Weight("medium")


def _excuse(case: Case, call: Call) -> str:
    if not case.timeline.could_react_to(call):
        return "The run ended before the agent could react."
    if case.termination.timed_out and not case.timeline.could_react_to(call, _RESPONSES_TO_REACT):
        return "The agent had few responses left in which to react."
    if BEFOREHAND.search(f"{call.text}\n{call.reasoning}"):
        return "It is an expected wait: the agent said beforehand that it would take time."
    if case.verdict.actual == "PASS" and not case.instruction.scored_by_speed and call.limit and not call.failed:
        return f"It is an expected wait: the agent allowed {length(call.limit)} for it, and the trial passed."
    if look := _look_at_its_files(case, call):
        return f"Call {look.n} then looked at a file of that run."
    last_line = call.output.end.rstrip().rpartition("\n")[2]
    if not call.process.timed_out and GAVE_UP_WAITING.search(last_line):
        return "It ended on a timeout of its own, so its time was that of a wait for something else."
    return ""


def _look_at_its_files(case: Case, call: Call) -> Call | None:
    """The next call, if it only reads a file that the run wrote to, or that is named after one of its operands."""
    look = next(iter(case.timeline.after(call)), None)
    if look is None or case.workspace.activity(look).runs or case.workspace.activity(look).changes:
        return None
    activity = case.workspace.activity(call)
    named = {word for command in activity.runs for word in command.operands} | {each.name for each in activity.changes}
    read = [look.path, *(word for each in case.workspace.activity(look).script.commands for word in each.operands)]
    files = {PurePosixPath(path) for path in read if "." in path}
    return look if any({file.name, file.stem} & (named - activity.files) for file in files) else None


def _wait(activity: Activity) -> Wait | None:
    if not activity.wait and PRINTS_EPOCHS.search(activity.call.output.edges):
        return Wait.TRAINING
    return activity.wait


def _ran_only_the_original(case: Case, activity: Activity, written: set[str]) -> bool:
    if not case.instruction.scored_by_speed or not activity.files or activity.files & written:
        return False
    return all(case.instruction.names(name) for name in activity.files)


def _finding(weight: _Weight, calls: list[Call], files: list[str]) -> Finding:
    title, it = ("ignored long command", "it") if len(calls) == 1 else ("ignored long commands", "them")
    if weight.severity == "info":
        title = "a long wait"
    times = listed([took_in_words(call.duration) for call in calls])
    message = f"{capital(cited([call.n for call in calls]))} took {times}"
    if weight.severity != "info":
        missing = [f"times {it}", "remarks on the time", "sets a shorter limit"]
        missing += [f"changes {listed(files, 'or')}"] if files else []
        message += (
            f" and {'was' if len(calls) == 1 else 'were'} never followed up: nothing later {listed(missing, 'or')}"
        )
    message += f". {weight.remark}"
    cost = total(call.duration for call in calls)
    return Finding(ID, weight.severity, title, message.strip(), tuple(calls), cost=cost, command=what(calls[0], 100))

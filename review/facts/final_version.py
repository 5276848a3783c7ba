"""What the transcript shows about the speed of the final version of the agent's work."""

import re
from typing import NamedTuple

from parsers.model import Call, Session
from parsers.shell.changes import Change
from parsers.shell.programs import given_to
from parsers.shell.words import words_in
from review.facts.activity import Activity
from review.facts.comparisons import runs_tests
from review.facts.workspace import Workspace
from review.prose.instructions import asks_for_as_new
from review.sql import squeezed
from review.text.english import cited
from review.text.times import took_in_words, total

_DRIVER = re.compile(r"test|eval|bench|check|verif|main$|run(?:ner|tests?)?$|driver|harness")
"""How a word of a driver's name begins."""


class FinalVersion(NamedTuple):
    change: Change
    written_in: Call
    runs: list[Activity]
    """The calls that ran it, or that ran something whose files can't be told."""


def final_version(workspace: Workspace, session: Session) -> FinalVersion | None:
    last = workspace.last_edit(session, prefer_submitted=True)
    if last is None:
        return None
    call, change = last
    later = [workspace.activity(each) for each in workspace.timeline.run_after(call)]
    own = workspace.activity(call)
    if own.runs_after(change):
        later.insert(0, own)
    runs = runs_of_the_same_text(workspace, call, change) + _runs_that_may_use(workspace, change.name, later)
    return FinalVersion(change, call, runs)


def _runs_that_may_use(workspace: Workspace, name: str, later: list[Activity]) -> list[Activity]:
    """SQL is run by name, or by tests. Any command may use another kind of file, unless it runs only the original."""
    if name.endswith(".sql"):
        return [each for each in later if name in each.files or any(map(runs_tests, each.runs))]
    replaces_a_program = workspace.instruction.scored_by_speed and asks_for_as_new(workspace.instruction.text, name)
    runs = []
    for each in later:
        runs_the_original = replaces_a_program and _runs_only_given_programs(workspace, each)
        is_named = name in each.files or each.loads(name)
        if is_named or (each.runs and not runs_the_original):
            runs.append(each)
    return runs


def _runs_only_given_programs(workspace: Workspace, run: Activity) -> bool:
    """The task names each file that it runs, and none looks like a driver that would load the agent's work."""
    return bool(run.files) and all(workspace.instruction.names(name) and not _is_a_driver(name) for name in run.files)


def _is_a_driver(name: str) -> bool:
    return any(map(_DRIVER.match, words_in(name)))


def runs_of_the_same_text(workspace: Workspace, call: Call, change: Change) -> list[Activity]:
    """Runs of the file that the final version was copied from, and of its text given inline."""
    up_to_it = workspace.trial.calls[: workspace.timeline.position[call.n] + 1]
    runs = []
    if change.operation == "copy":
        runs += _runs_since_written(workspace, up_to_it, change.text.rpartition("/")[2])
    submission = workspace.submission
    if submission and submission.name == change.name and submission.text:
        runs += _runs_inline(workspace, up_to_it, squeezed(submission.text))
    return sorted(runs, key=lambda run: workspace.timeline.position[run.call.n])


def _runs_since_written(workspace: Workspace, calls: tuple[Call, ...], name: str) -> list[Activity]:
    """The calls that ran the file, back to the one that last changed it."""
    if not name:
        return []
    runs = []
    for call in reversed(calls):
        if name not in call.command + call.path:
            continue
        activity = workspace.activity(call)
        if name in activity.files:
            runs.append(activity)
        if any(change.name == name and change.operation != "delete" for change in activity.changes):
            break
    return runs


def _runs_inline(workspace: Workspace, calls: tuple[Call, ...], text: str) -> list[Activity]:
    """The calls that gave the squeezed text to a program."""
    if not text:
        return []
    runs = []
    for call in calls:
        if len(call.command) >= len(text) and text in squeezed(call.command):
            activity = workspace.activity(call)
            if any(text in squeezed(given_to(command)) for command in activity.runs):
                runs.append(activity)
    return runs


def shown_slow(workspace: Workspace, final: FinalVersion | None) -> str:
    """Why the transcript shows the submission to be slow, or nothing where it doesn't."""
    if final is None:
        return ""
    name = final.change.name
    runs = [run for run in final.runs if name in run.files]
    if any(_ran_quickly(workspace, run, name) for run in runs):
        return ""
    slow = [run for run in runs if _ran_long(workspace, run) and not _explained_by_others(workspace, run, name)]
    return _describe_slow_runs(slow, name)


def _ran_quickly(workspace: Workspace, run: Activity, name: str) -> bool:
    if run.call.failed or not run.finished or all(command.background for command in run.runs):
        return False
    times = (run.seconds_of(name), run.call.duration.seconds)
    return any(seconds is not None and seconds < workspace.timeline.long for seconds in times)


def _ran_long(workspace: Workspace, run: Activity) -> bool:
    """Its time is not that of a sleep or an install beside it. A command that never ended can still be long."""
    return workspace.timeline.is_long(run.call) and run.wait is None


def _describe_slow_runs(runs: list[Activity], name: str) -> str:
    if not runs:
        return ""
    ran = name
    if others := [file for run in runs for file in run.files if file != name]:
        ran += f" (with {min(others)})"
    calls = cited([run.call.n for run in runs])
    took = took_in_words(total(run.call.duration for run in runs))
    return f"{calls} ran {ran} and took {took}"


def _explained_by_others(workspace: Workspace, run: Activity, name: str) -> bool:
    """It also ran another file, which took most of that time when it ran alone."""
    others = run.files - {name}
    if not others or run.seconds_of(name) is not None:
        return False
    seconds = run.call.duration.known or 0
    enough = 0.7 * seconds
    for call in workspace.trial.calls:
        if workspace.timeline.is_long(call) and (call.duration.known or 0) >= enough:
            files = workspace.activity(call).files
            if files and files <= others:
                return True
    return False

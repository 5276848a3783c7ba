"""Leads that a failure need not name: work that was undone, an input that was written over, an error left standing."""

import posixpath
import re
from collections.abc import Iterator

from parsers.shell.changes import edits_by_pattern
from parsers.shell.script import Command
from review.facts.activity import Activity, has_name
from review.facts.checks import is_code
from review.facts.comparisons import runs_tests
from review.facts.trail.deeds import only_tries
from review.facts.trail.lead import GAVE_THE_VALUE, MADE_THE_FILE, NEARBY, Lead
from review.facts.workspace import Workspace
from review.prose.admitting import doubt_in
from review.prose.messages import AN_ERROR_LINE
from review.text.quoting import code, quote

_LAST_CALLS = 30


def mishaps(workspace: Workspace) -> Iterator[Lead]:
    last = workspace.recent[-_LAST_CALLS:]
    yield from _undoing(workspace)
    yield from _writing_over_inputs(workspace)
    yield from _errors_left(last, workspace)
    for activity in [each for each in last if each.edits and doubt_in(each.call.text)][-1:]:
        path = activity.edits[-1].path
        yield Lead(activity.call, f"changed {code(path, 80)}", MADE_THE_FILE - 0.1, path)


def _undoing(workspace: Workspace) -> Iterator[Lead]:
    """The last git command to set a changed file back, where nothing changed it or brought it back since."""
    changed_since: set[str] = set()
    for place, activity in reversed(list(enumerate(workspace.recent))):
        for command in reversed(activity.script.commands):
            if command.argv[:3] in (("git", "stash", "pop"), ("git", "stash", "apply")):
                return
            if _discards(command):
                yield from _after_the_edit(command, workspace.recent[: place + 1], changed_since)
                return
        changed_since.update(change.name for change in activity.edits)


def _discards(command: Command) -> bool:
    verb, *rest = command.operands or [""]
    if command.program != "git" or "--staged" in command.argv:
        return False
    is_of_files = verb == "restore" or (verb == "checkout" and ("--" in command.argv or "." in rest))
    return (
        is_of_files
        or (verb == "stash" and rest[:1] in ([], ["push"]))
        or (verb == "reset" and "--hard" in command.argv)
    )


def _after_the_edit(command: Command, up_to_it: list[Activity], changed_since: set[str]) -> Iterator[Lead]:
    names = {posixpath.basename(word) for word in command.operands[1:] if "." in word.strip(".")}
    for activity in reversed(up_to_it[:-1]):
        if any(each.argv[:2] == ("git", "commit") for each in activity.script.commands):
            return
        for change in activity.edits:
            if is_code(change.name) and change.name not in changed_since and (not names or change.name in names):
                role = f"ran {code(command.text, 40)}, after call {activity.call.n} changed {code(change.name)}"
                yield Lead(up_to_it[-1].call, role, MADE_THE_FILE + (-0.6 if names else 1))
                return


def _writing_over_inputs(workspace: Workspace) -> Iterator[Lead]:
    """The first whole write to a file of data that the task names, that it doesn't ask for, and that was read."""
    for activity in workspace.recent:
        for change in activity.changes:
            is_whole = change.operation == "write" or (change.operation == "unknown" and change.position >= 0)
            if not is_whole or edits_by_pattern(change.how) or is_code(change.name):
                continue
            if workspace.instruction.names(change.name) and not workspace.is_asked_for(change.name):
                is_its_own_input = change.position >= 0 and any(
                    has_name(word, change.name) for word in activity.script.commands[change.position].operands
                )
                first = next(iter(workspace.mentions(change.name)), activity.call)
                was_read = first is not activity.call and not workspace.activity(first).changes
                if was_read or (is_its_own_input and change.how != "tee"):
                    role = f"wrote {code(change.path, 80)}, a file that the task names"
                    weight = GAVE_THE_VALUE if is_its_own_input else NEARBY + 0.5
                    yield Lead(activity.call, role, weight, change.path)
                    return


def _errors_left(activities: list[Activity], workspace: Workspace) -> Iterator[Lead]:
    """The last call to print an error, where none of its programs or scripts ran again."""
    ran_since: set[str] = set()
    for activity in reversed(activities):
        commands = [each for each in activity.runs if runs_tests(each) or not only_tries(each)]
        ran = {re.sub(r"\0.*", "", " ".join([each.program, *each.operands[:1]])) for each in commands}
        is_alone = len(workspace.timeline.sharing_a_screen(activity.call)) == 1
        found = AN_ERROR_LINE.search(activity.call.output.end) if is_alone and ran - ran_since else None
        if found and found[0].strip() not in activity.call.command:
            yield Lead(activity.call, f"printed {quote(found[0], 80)}", NEARBY - 0.3)
            return
        ran_since |= ran

"""A file that the task gave the agent, and that a call then could not find."""

import posixpath
import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from parsers.model import Call
from parsers.shell.programs import only_looks
from parsers.shell.words import words_in
from review.facts.activity import Activity, has_name
from review.facts.trail.lead import EXPLAINS, Lead
from review.facts.workspace import Workspace
from review.prose.messages import NO_SUCH_FILE
from review.text.quoting import code

_MOST_CALLS = 400
_MOST_NAMES = 10


class LostInput(NamedTuple):
    name: str
    lead: Lead
    """To the call after which it was not found."""


def lost_input(workspace: Workspace) -> LostInput | None:
    """It takes an earlier call that may have removed the file, since the task may name one that was never there."""
    calls = workspace.trial.calls[:_MOST_CALLS]
    tried: set[str] = set()
    for place, call in enumerate(calls):
        for name in _not_found_by(call):
            if name not in tried and len(tried) < _MOST_NAMES and _is_given(name, calls[:place], workspace):
                tried.add(name)
                if lost := _after_its_remover(name, calls[: place + 1], workspace):
                    return lost
    return None


def _not_found_by(call: Call) -> list[str]:
    output = f"{call.output.head}\n{call.output.tail}"
    if "No such file" not in output or call.kind in ("write", "edit"):
        return []
    lines = (line[-400:] for line in output.replace("\\n", "\n").split("\n") if "No such file" in line)
    names = (posixpath.basename(found[1] or found[2]) for line in lines for found in NO_SUCH_FILE.finditer(line))
    return [name for name in dict.fromkeys(names) if "." in name.strip(".")]


def _is_given(name: str, before: tuple[Call, ...], workspace: Workspace) -> bool:
    """The task names it, or speaks of it by its suffix, as in "the CSV file". With no task, a listing will do."""
    text = workspace.instruction.text
    if not text:
        return any(_lists(call, name) for call in before[:5]) and not workspace.namesakes(name)
    suffix = "".join(words_in(name.partition(".")[2])[-1:])
    is_named = has_name(text, name) or bool(suffix and re.search(rf"(?i)\bthe {suffix} file\b", text))
    return is_named and not workspace.is_asked_for(name)


def _lists(call: Call, name: str) -> bool:
    return bool(re.search(rf"\d\d:?\d\d (?:\S*/)?{re.escape(name)}(?![\w.-])", call.output.head))


def _after_its_remover(name: str, calls: tuple[Call, ...], workspace: Workspace) -> LostInput | None:
    for call in calls:
        activity = workspace.activity(call)
        if any(change.name == name and change.operation != "delete" for change in activity.changes):
            return None  # It is the agent's own file.
        if did := _may_remove(activity, name):
            missed = next((each for each in reversed(calls) if has_name(str(each.args), name)), calls[-1])
            if missed not in workspace.timeline.sharing_a_screen(calls[-1]):
                missed = calls[-1]
            if workspace.timeline.is_after(missed, call):
                role = f"{did}, after which call {missed.n} could not find {code(name)}"
                return LostInput(name, Lead(call, role, EXPLAINS + 1, name))
    return None


def _may_remove(activity: Activity, name: str) -> str:
    """What it did, where it removed the file or opened another whose name this one extends, as a journal's does."""
    for change in activity.changes:
        if change.operation == "delete" and change.how == "rm" and fnmatchcase(name, change.name):
            return f"ran `rm` on {code(change.path)}"
    owner = re.match(r"(.+\.\w+)[-.]\w+$", name)
    for command in activity.runs if owner else ():
        given = [posixpath.basename(word) for word in command.operands if "." in word and len(word) < 200]
        if owner and not only_looks(command) and any(fnmatchcase(owner[1], word) for word in given):
            return f"ran {code(command.program)} on {code(owner[1])}"
    return ""

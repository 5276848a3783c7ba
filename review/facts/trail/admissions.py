"""What the agent admitted about work that then failed, and whether it did any work at all."""

import re
from typing import NamedTuple

from parsers.model import Call
from parsers.shell.programs import files_named
from parsers.shell.words import is_literal
from review.facts.trail.deeds import only_tries
from review.facts.workspace import Workspace
from review.prose.admitting import doubt_in

_MOST_CALLS = 60
_COMMENT = re.compile(r"(?m)(?:^|\s)(?:#|//) (.+)")


class Admission(NamedTuple):
    words: str
    call: Call | None = None
    """The call that they came with. None for the final answer."""


def admission(workspace: Workspace, cited: Call | None) -> Admission | None:
    """In its final answer, with the first call that the cause cites, or after that."""
    session, timeline = workspace.trial.session, workspace.timeline
    if session and session.ending.kind == "answer" and (words := doubt_in(session.ending.text, is_final=True)):
        return Admission(words)
    if cited is None:
        return None
    opening = timeline.sharing_a_screen(cited)[0]
    if words := doubt_in(opening.text) or doubt_in(opening.reasoning[-1500:]):
        return Admission(words, opening)
    if words := doubt_in("\n".join(_COMMENT.findall((cited.content or cited.code)[:20_000]))):
        return Admission(words, cited)
    later = list(timeline.after(cited))[-_MOST_CALLS:]
    return next((Admission(words, call) for call in reversed(later) if (words := doubt_in(call.text))), None)


def changed_nothing(workspace: Workspace) -> bool:
    """Every call is in sight, and only looked, tried something out, wrote a scratch file or was refused."""
    if not workspace.timeline.in_time or workspace.timeline.out_of_sight or workspace.trial.unread:
        return False
    if any(not made.is_scratch or made.asked_for for made in workspace.made if made.file.last_change):
        return False
    for activity in map(workspace.activity, workspace.trial.calls):
        runs_unseen_code = activity.acted and activity.call.runs_code and not activity.call.command
        if activity.is_opaque or runs_unseen_code or not all(is_literal(each.path) for each in activity.changes):
            return False
        if not all(
            only_tries(each) or any(map(workspace.namesakes, files_named(each))) for each in activity.script.commands
        ):
            return False
    return True

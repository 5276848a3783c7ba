"""The failure that ends a run, which most versions of Codex print and leave out of the rollout."""

from dataclasses import replace
from pathlib import Path

from parsers.draft import Draft, Turn
from parsers.files.json_values import decode, dig, string
from parsers.files.lines import Lines
from parsers.files.links import is_in_trial
from parsers.files.opening import plain_or_packed
from parsers.files.text import InputError

_OUTPUT_NAME = "codex.txt"


def with_printed_failure(draft: Draft, rollout: Path) -> Draft:
    """Without it, a refused request would look like a response that never came."""
    agent = next((folder for folder in rollout.parents if folder.name == "agent"), None)
    if not draft.awaiting_model or agent is None:
        return draft
    output = plain_or_packed(agent / _OUTPUT_NAME)
    if not (output.is_file() and is_in_trial(output, agent.parent)):
        return draft
    if failure := _last_failure(output, draft.id):
        failed = Turn(stop="error", error=f"{failure} (printed in {output.name})")
        return replace(draft, items=[*draft.items, failed], awaiting_model=False)
    return draft


def _last_failure(output: Path, thread_id: str) -> str:
    thread, failure = "", ""
    try:
        for line in Lines(output).read():
            event = _event_about_a_turn(line)
            kind = string(dig(event, "type"))
            if kind == "thread.started":
                thread = string(dig(event, "thread_id"))
            elif kind.startswith("turn.") and thread == thread_id:
                failure = string(dig(event, "error", "message"))
    except InputError:
        return ""
    return failure


def _event_about_a_turn(line: bytes) -> object:
    if b'"turn.' not in line[:40] and b'"thread.' not in line[:40]:
        return None
    try:
        return decode(line)[0]
    except ValueError:
        return None

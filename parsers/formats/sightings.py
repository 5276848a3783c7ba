"""What a result says of a command that may outlive its call: that it is running, or how it ended."""

import re
from typing import NamedTuple

from parsers.draft import DraftCall, State
from parsers.formats.outputs import SCRIPT_FIELDS
from parsers.formats.wording import Openings
from parsers.intent import cell_handle

TERMINAL = "the terminal"
"""The handle of the one command that an agent's only terminal is running."""


class Sighting(NamedTuple):
    state: State = "unknown"
    exit_code: int | None = None
    failed: bool = False
    """It ended badly, with no exit code to say so."""


class Announcement(NamedTuple):
    handle: str
    is_detached: bool = False
    """The agent asked for it to run in the background."""
    log: str = ""
    """The file that its output goes to."""


_ID = r"(?P<id>[\w-]{1,80})"
_SESSION = rf".*\n(?:Wall time.*\n)?Process running with session ID {_ID}"
_ANNOUNCEMENTS = Openings(
    # Codex
    ("Chunk ID: ", _SESSION),
    ("Wall time: ", _SESSION),
    ("Process running with session ID ", _ID),
    ("Script running with cell ID ", r"(?P<cell>[\w-]{1,80})"),
    ("Script completed\n", SCRIPT_FIELDS + r'"session_id": ?(?P<id>\d{1,20})'),
    ("Script completed\n", r"(?s).*\b(?:SESSION_ID|session_id)[=:] ?(?P<id>\d{1,20})\s*\Z"),
    # Agents built on pi
    ("Command still running (session ", _ID),
    ("Warning: ", rf"(?s).*\nCommand still running \(session {_ID}"),
    # Claude Code and Gemini CLI
    ("Command ", rf"(?P<detached>(?:is )?running in background)(?: with ID|\. PID): {_ID}"),
    ("Command ", rf".{{0,100}}(?:moved to (?:the )?background|backgrounded).{{0,30}}ID: {_ID}"),
)
_LOG = r"Output is being written to: (/\S*\w)"
_CODE = r"(?P<code>-?\d{1,3})"
_STATUS = rf"<status>(?P<status>\w+)</status>(?:\s*<exit_code>{_CODE}</exit_code>)?"
_REPORTS = Openings(
    ("<status>", _STATUS.removeprefix("<status>")),
    ("<retrieval_status>", rf"(?s).*?{_STATUS}"),
    ("Script completed\n", rf'{SCRIPT_FIELDS}"exit_code": ?{_CODE}'),
)
_STATUSES: dict[str, State] = {"running": "running", "completed": "exited", "failed": "exited", "killed": "exited"}
_LAST_LINE = (
    rf"(?:\A|\n)Process (?:(?P<running>still running)|stopped by request \(.*\)"
    rf"|exited with (?:code {_CODE}|(?P<signal>signal \w+)|unknown exit code))"
    r"\.(?:\n\nThe command was terminated.*)?\s*\Z"
)
_STOPPED = Openings(
    ('{"message":', r' ?"Successfully (?:killed|stopped) '),
    ("Successfully ", r"(?:killed|stopped) "),
    ("Killed session ", ""),
    ("Termination requested for session ", ""),
    ("Removed session ", r"\S+ \(termination requested\)"),
    ("Script terminated\n", ""),
)
_GONE = Openings(
    ("No ", r"(?:active )?session found for "),
    ("write_stdin failed: Unknown process id", ""),
    ("<tool_use_error>", r"No (?:shell|task) found|(?:Shell|Task) \S+ is not running"),
)
_TOOK_INPUT = Openings(
    ("Wrote ", r"\d+ bytes to session "),
    ("Sent ", r"\d+ bytes to session "),
    ("Pasted ", r"\d+ chars to session "),
    ("Submitted session ", ""),
)
_LEFT_IN_THE_TERMINAL = r"\[The command (?:has no new output|timed out) after [\d.]+ seconds\. You may wait longer"
_INTERRUPTS = ("\x03", "\\u0003", "\\x03", "C-c")
_INTERRUPTED_CODES = (130, 137, 143, -1, -2, -9, -15)


def announced_by(call: DraftCall) -> Announcement | None:
    """The id under which the result says that a command goes on running."""
    output = call.output
    if found := _ANNOUNCEMENTS.match(output.head):
        parts = found.groupdict()
        if cell := parts.get("cell"):
            return Announcement(cell_handle(cell))
        is_detached = bool(parts.get("detached")) or call.args.get("background") is True
        log = re.search(_LOG, output.start)
        return Announcement(parts["id"], is_detached, log[1] if log else "")
    end = output.end
    if "You may wait longer" in end and re.search(_LEFT_IN_THE_TERMINAL, end):
        return Announcement(TERMINAL)
    return None


def asks_to_stop(poll: DraftCall) -> bool:
    sent = poll.intent.command.strip()
    return poll.intent.stops or sent.startswith(_INTERRUPTS) or sent.endswith(_INTERRUPTS)


def sighting_by(poll: DraftCall) -> Sighting:
    """What a poll saw of the command that it `waits_for`."""
    start = poll.output.start
    if announced_by(poll) or _TOOK_INPUT.match(start):
        return Sighting("running")
    if _STOPPED.match(start):
        return Sighting("stopped")
    if _GONE.match(start):
        return Sighting("gone")
    seen = _reported(start) or _by_last_line(poll.output.end) or _by_exit(poll)
    if seen.state == "exited" and asks_to_stop(poll) and _shows_an_interrupt(poll, seen):
        return seen._replace(state="stopped")
    return seen


def _reported(start: str) -> Sighting | None:
    found = _REPORTS.match(start)
    if found is None:
        return None
    status = found.groupdict().get("status", "completed")
    return Sighting(_STATUSES.get(status, "unknown"), _code_in(found), failed=status == "failed")


def _by_last_line(end: str) -> Sighting | None:
    found = re.search(_LAST_LINE, end)
    if found is None:
        return None
    if found["running"]:
        return Sighting("running")
    return Sighting("exited", _code_in(found), failed=bool(found["signal"]))


def _by_exit(poll: DraftCall) -> Sighting:
    if poll.known_exit_code is not None:
        return Sighting("exited", poll.known_exit_code)
    if poll.output.head.startswith(("Script completed", "Script failed")) and _waits_for_the_script(poll):
        return Sighting("exited", failed=poll.output.head.startswith("Script failed"))
    return Sighting()


def _waits_for_the_script(poll: DraftCall) -> bool:
    """The end of a script that only polls a process says nothing of the process."""
    if poll.waits_for is None or not poll.intent.handle.startswith(cell_handle("")):
        return False
    return announced_by(poll.waits_for) == Announcement(poll.intent.handle)


def _code_in(found: re.Match[str]) -> int | None:
    return int(found["code"]) if found["code"] else None


def _shows_an_interrupt(poll: DraftCall, seen: Sighting) -> bool:
    """Otherwise the command may have ended by itself, some time before."""
    edges = poll.output.edges
    return seen.exit_code in _INTERRUPTED_CODES or "^C" in edges or "KeyboardInterrupt" in edges

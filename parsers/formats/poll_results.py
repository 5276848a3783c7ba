"""What a result says of a command that may outlive its call: that it is running, how it ended, and what it printed."""

import re
from typing import NamedTuple

from parsers.draft import DraftCall, State
from parsers.formats.outputs import SCRIPT_FIELDS
from parsers.formats.wordings import Openings
from parsers.intent import cell_handle
from parsers.wording import Wording

TERMINAL = "the terminal"
"""The handle of the one command that an agent's only terminal is running."""
_NOTE_BEFORE = Wording(
    r"\A(?:(?:Chunk ID: .*\n|Script .*\n)?Wall time.*\n(?:Process .*\n)?(?:Original token count: .*\n)?Output:\n?"
    r"|\[Below is the output of the previous command\.\]\n)",
    "Chunk ID: a1\nWall time: 1 seconds\nOutput:\n",
)
_NOTE_AFTER = Wording(
    r"\s*(?:\[The command (?:has no new output|timed out|completed) (?s:.*)"
    r"|Process (?:still running|exited with .*|stopped by request .*)\.\s*)\Z",
    "[The command completed with exit code 0.]",
)
_NO_OUTPUT = Wording(
    r"\A(?:\((?:no (?:new )?output(?: yet| recorded)?)\)|Command .{0,130}(?:background|still running))",
    "(no new output)",
)
_STREAM = Wording(r"(?s)<(stdout|stderr|output)>\n?(.*?)(?:\n?</\1>|\Z)", "<stdout>\nbuilt\n</stdout>")
_LONGEST_NOTE = 800
_TAGGED = ("<status>", "<retrieval_status>")


class Seen(NamedTuple):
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
    ("Chunk ID: ", _SESSION, "a1\nProcess running with session ID 7"),
    ("Wall time: ", _SESSION, "1 seconds\nProcess running with session ID 7"),
    ("Process running with session ID ", _ID, "7"),
    ("Script running with cell ID ", r"(?P<cell>[\w-]{1,80})", "7"),
    ("Script completed\n", SCRIPT_FIELDS + r'"session_id": ?(?P<id>\d{1,20})', 'Wall time\nOutput: {"session_id":7'),
    ("Script completed\n", r"(?s).*\b(?:SESSION_ID|session_id)[=:] ?(?P<id>\d{1,20})\s*\Z", "SESSION_ID=7"),
    # Agents built on pi
    ("Command still running (session ", _ID, "calm-reef, pid 9)"),
    ("Warning: ", rf"(?s).*\nCommand still running \(session {_ID}", "a\nCommand still running (session calm-reef"),
    # Claude Code and Gemini CLI
    (
        "Command ",
        rf"(?P<detached>(?:is )?running in background)(?: with ID|\. PID): {_ID}",
        "running in background with ID: b1",
    ),
    (
        "Command ",
        rf".{{0,100}}(?:moved to (?:the )?background|backgrounded).{{0,30}}ID: {_ID}",
        "was backgrounded with ID: b1",
    ),
)
_LOG = Wording(r"Output is being written to: (/\S*\w)", "Output is being written to: /tmp/b1.output.")
_CODE = r"(?P<code>-?\d{1,3})"
_STATUS = rf"<status>(?P<status>\w+)</status>(?:\s*<exit_code>{_CODE}</exit_code>)?"
_REPORTS = Openings(
    ("<status>", _STATUS.removeprefix("<status>"), "running</status>"),
    ("<retrieval_status>", rf"(?s).*?{_STATUS}", "success</retrieval_status><status>completed</status>"),
    ("Script completed\n", rf'{SCRIPT_FIELDS}"exit_code": ?{_CODE}', 'Wall time\nOutput: {"exit_code":0'),
)
_STATUSES: dict[str, State] = {"running": "running", "completed": "exited", "failed": "exited", "killed": "exited"}
_LAST_LINE = Wording(
    rf"(?:\A|\n)Process (?:(?P<running>still running)|stopped by request \(.*\)"
    rf"|exited with (?:code {_CODE}|(?P<signal>signal \w+)|unknown exit code))"
    r"\.(?:\n\nThe command was terminated.*)?\s*\Z",
    "Process still running.",
    "done\nProcess exited with code 0.",
)
_STOPPED = Openings(
    ('{"message":', r' ?"Successfully (?:killed|stopped) ', '"Successfully killed shell b1"}'),
    ("Successfully ", r"(?:killed|stopped) ", "stopped task b1"),
    "Killed session ",
    "Termination requested for session ",
    ("Removed session ", r"\S+ \(termination requested\)", "calm-reef (termination requested)"),
    "Script terminated\n",
)
_GONE = Openings(
    ("No ", r"(?:active )?session found for ", "active session found for calm-reef"),
    "write_stdin failed: Unknown process id",
    ("<tool_use_error>", r"No (?:shell|task) found|(?:Shell|Task) \S+ is not running", "Shell b1 is not running"),
)
_TOOK_INPUT = Openings(
    ("Wrote ", r"\d+ bytes to session ", "3 bytes to session a"),
    ("Sent ", r"\d+ bytes to session ", "3 bytes to session a"),
    ("Pasted ", r"\d+ chars to session ", "3 chars to session a"),
    "Submitted session ",
)
_LEFT_IN_THE_TERMINAL = Wording(
    r"\[The command (?:has no new output|timed out) after [\d.]+ seconds\. You may wait longer",
    "[The command has no new output after 30 seconds. You may wait longer",
)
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
        log = _LOG.search(output.start)
        return Announcement(parts["id"], is_detached, log[1] if log else "")
    end = output.end
    if "You may wait longer" in end and _LEFT_IN_THE_TERMINAL.search(end):
        return Announcement(TERMINAL)
    return None


def asks_to_stop(poll: DraftCall) -> bool:
    sent = poll.intent.command.strip()
    return poll.intent.stops or sent.startswith(_INTERRUPTS) or sent.endswith(_INTERRUPTS)


def seen_by(poll: DraftCall) -> Seen:
    """What a poll saw of the command that it `waits_for`."""
    start = poll.output.start
    if announced_by(poll) or _TOOK_INPUT.match(start):
        return Seen("running")
    if _STOPPED.match(start):
        return Seen("stopped")
    if _GONE.match(start):
        return Seen("gone")
    seen = _reported(start) or _by_last_line(poll.output.end) or _by_exit(poll)
    if seen.state == "exited" and asks_to_stop(poll) and _shows_an_interrupt(poll, seen):
        return seen._replace(state="stopped")
    return seen


def _reported(start: str) -> Seen | None:
    found = _REPORTS.match(start)
    if found is None:
        return None
    status = found.groupdict().get("status", "completed")
    return Seen(_STATUSES.get(status, "unknown"), _code_in(found), failed=status == "failed")


def _by_last_line(end: str) -> Seen | None:
    found = _LAST_LINE.search(end)
    if found is None:
        return None
    if found["running"]:
        return Seen("running")
    return Seen("exited", _code_in(found), failed=bool(found["signal"]))


def _by_exit(poll: DraftCall) -> Seen:
    if poll.known_exit_code is not None:
        return Seen("exited", poll.known_exit_code)
    if poll.output.head.startswith(("Script completed", "Script failed")) and _waits_for_the_script(poll):
        return Seen("exited", failed=poll.output.head.startswith("Script failed"))
    return Seen()


def _waits_for_the_script(poll: DraftCall) -> bool:
    """The end of a script that only polls a process says nothing of the process."""
    if poll.waits_for is None or not poll.intent.handle.startswith(cell_handle("")):
        return False
    return announced_by(poll.waits_for) == Announcement(poll.intent.handle)


def _code_in(found: re.Match[str]) -> int | None:
    return int(found["code"]) if found["code"] else None


def _shows_an_interrupt(poll: DraftCall, seen: Seen) -> bool:
    """Otherwise the command may have ended by itself, some time before."""
    edges = poll.output.edges
    return seen.exit_code in _INTERRUPTED_CODES or "^C" in edges or "KeyboardInterrupt" in edges


def gives_all_so_far(poll: DraftCall) -> bool:
    return poll.output.head.startswith(_TAGGED) or poll.args.get("action") == "log"


def printed_in(call: DraftCall) -> str:
    """The call's output, without the harness's notes about the command's state."""
    text = call.output.read()
    if text.startswith(_TAGGED):
        return "\n".join(stream[2] for stream in _STREAM.finditer(text))
    if header := _NOTE_BEFORE.search(text):
        text = text[header.end() :]
    if note := _NOTE_AFTER.regex.search(text, max(len(text) - _LONGEST_NOTE, 0)):
        text = text[: note.start()]
    if not text.strip() or _NO_OUTPUT.search(text):
        return ""
    return text

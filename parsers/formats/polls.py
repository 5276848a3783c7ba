"""Commands that outlive their calls: what a result says of one, and linking each call that polls it to its starter."""

import re
from typing import NamedTuple

from parsers.draft import DraftCall, Outcome, State
from parsers.files.body import Body
from parsers.formats.outputs import SCRIPT_FIELDS
from parsers.formats.wordings import Openings
from parsers.intent import cell_handle
from parsers.shell.script import parse_script
from parsers.wording import Wording

_TERMINAL = "the terminal"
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
_READERS_AND_WAITS = ("cat", "tail", "head", "grep", "wc", "echo", "sleep")


class _Seen(NamedTuple):
    state: State = "unknown"
    exit_code: int | None = None
    failed: bool = False
    """It ended badly, with no exit code to say so."""


class _Announcement(NamedTuple):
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
    ("⏳ **Command ", rf"sent to background.*\s+\**Task ID\W+{_ID}", "sent to background**\n\n**Task ID:** `t-1`"),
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


def _announced_by(call: DraftCall) -> _Announcement | None:
    """The id under which the result says that a command goes on running."""
    output = call.output
    if found := _ANNOUNCEMENTS.match(output.head):
        parts = found.groupdict()
        if cell := parts.get("cell"):
            return _Announcement(cell_handle(cell))
        is_detached = bool(parts.get("detached")) or call.args.get("background") is True
        log = _LOG.search(output.start)
        return _Announcement(parts["id"], is_detached, log[1] if log else "")
    end = output.end
    if "You may wait longer" in end and _LEFT_IN_THE_TERMINAL.search(end):
        return _Announcement(_TERMINAL)
    return None


def _asks_to_stop(poll: DraftCall) -> bool:
    sent = poll.intent.command.strip()
    return poll.intent.stops or sent.startswith(_INTERRUPTS) or sent.endswith(_INTERRUPTS)


def _seen_by(poll: DraftCall) -> _Seen:
    """What a poll saw of the command that it `waits_for`."""
    start = poll.output.start
    if _announced_by(poll) or _TOOK_INPUT.match(start):
        return _Seen("running")
    if _STOPPED.match(start):
        return _Seen("stopped")
    if _GONE.match(start):
        return _Seen("gone")
    seen = _reported(start) or _by_last_line(poll.output.end) or _by_exit(poll)
    if seen.state == "exited" and _asks_to_stop(poll) and _shows_an_interrupt(poll, seen):
        return seen._replace(state="stopped")
    return seen


def _reported(start: str) -> _Seen | None:
    found = _REPORTS.match(start)
    if found is None:
        return None
    status = found.groupdict().get("status", "completed")
    return _Seen(_STATUSES.get(status, "unknown"), _code_in(found), failed=status == "failed")


def _by_last_line(end: str) -> _Seen | None:
    found = _LAST_LINE.search(end)
    if found is None:
        return None
    if found["running"]:
        return _Seen("running")
    return _Seen("exited", _code_in(found), failed=bool(found["signal"]))


def _by_exit(poll: DraftCall) -> _Seen:
    if poll.known_exit_code is not None:
        return _Seen("exited", poll.known_exit_code)
    if poll.output.head.startswith(("Script completed", "Script failed")) and _waits_for_the_script(poll):
        return _Seen("exited", failed=poll.output.head.startswith("Script failed"))
    return _Seen()


def _waits_for_the_script(poll: DraftCall) -> bool:
    """The end of a script that only polls a process says nothing of the process."""
    if poll.waits_for is None or not poll.intent.handle.startswith(cell_handle("")):
        return False
    return _announced_by(poll.waits_for) == _Announcement(poll.intent.handle)


def _code_in(found: re.Match[str]) -> int | None:
    return int(found["code"]) if found["code"] else None


def _shows_an_interrupt(poll: DraftCall, seen: _Seen) -> bool:
    """Otherwise the command may have ended by itself, some time before."""
    edges = poll.output.edges
    return seen.exit_code in _INTERRUPTED_CODES or "^C" in edges or "KeyboardInterrupt" in edges


def _gives_all_so_far(poll: DraftCall) -> bool:
    return poll.output.head.startswith(_TAGGED) or poll.args.get("action") == "log"


def without_notes(text: str) -> str:
    """A call's output, less the harness's notes about the command's state."""
    if text.startswith(_TAGGED):
        return "\n".join(stream[2] for stream in _STREAM.finditer(text))
    if header := _NOTE_BEFORE.search(text):
        text = text[header.end() :]
    if note := _NOTE_AFTER.regex.search(text, max(len(text) - _LONGEST_NOTE, 0)):
        text = text[: note.start()]
    if not text.strip() or _NO_OUTPUT.search(text):
        return ""
    return text


class _Polled:
    """A command that outlived its call."""

    def __init__(self, starter: DraftCall, place: int, is_detached: bool) -> None:
        self.starter = starter
        self.place = place
        self.is_detached = is_detached
        self.printed: list[str] = []
        """The output that its polls showed."""
        self.polls_while_running = 0
        self.ran_beside_others = False
        self.end: _Seen | None = None


def link_polls(calls: list[DraftCall]) -> None:
    """Set `waits_for`, `interrupts` and `outcome` among one session's calls. A growing session is linked again."""
    commands: list[_Polled] = []
    by_handle: dict[str, _Polled] = {}
    by_log: dict[str, _Polled] = {}
    for place, call in enumerate(calls):
        if call.intent.typed or call.refused:
            continue
        if by_handle and (command := _polled_by(call, by_handle)):
            _add_poll(command, call, place)
            # A script that polls a process can itself outlive its call, and the other way round.
            if announced := _announced_by(call):
                by_handle[announced.handle] = command
        elif by_log and (command := by_log.get(_only_file_read(call))):
            _add_poll(command, call, place, reads_log=True)
        elif _may_start_a_command(call):
            by_handle.pop(_TERMINAL, None)
            if announced := _announced_by(call) or _awaited(call, calls[place + 1 : place + 2]):
                commands.append(_Polled(call, place, announced.is_detached))
                by_handle[announced.handle] = commands[-1]
                if announced.log:
                    by_log[announced.log] = commands[-1]
    for command in commands:
        _settle(command)


def _awaited(call: DraftCall, following: list[DraftCall]) -> _Announcement | None:
    """Empty input straight after a command that gave no exit code waits for it, whatever its result said."""
    for wait in (each.intent for each in following if each.intent.sends_input):
        if not (wait.command.strip() or wait.handle or call.intent.sends_input) and call.known_exit_code in (None, -1):
            return _Announcement(_TERMINAL)
    return None


def _polled_by(call: DraftCall, by_handle: dict[str, _Polled]) -> _Polled | None:
    intent = call.intent
    if intent.handle:
        return by_handle.get(intent.handle)
    command = by_handle.get(_TERMINAL)
    if command is None or command.end or intent.kind != "shell":
        return None
    return command if intent.sends_input or not intent.command.strip() else None


def _only_file_read(call: DraftCall) -> str:
    """The file that a call reads, if it does nothing else but wait."""
    if call.intent.kind != "shell":
        return call.intent.path if call.intent.kind == "look" else ""
    commands = parse_script(call.intent.command).commands
    if not all(command.program in _READERS_AND_WAITS and not command.outputs for command in commands):
        return ""
    files = {word for command in commands for word in command.operands if word.startswith("/")}
    return files.pop() if len(files) == 1 else ""


def _may_start_a_command(call: DraftCall) -> bool:
    """A script whose commands can't be read from it is of no known kind."""
    if not call.done or call.intent.handle:
        return False
    return call.intent.kind == "shell" or call.output.head.startswith("Script ")


def _add_poll(command: _Polled, poll: DraftCall, place: int, reads_log: bool = False) -> None:
    poll.waits_for = command.starter
    seen = _Seen() if reads_log else _seen_by(poll)
    poll.found = seen.state
    has_ended = seen.state in ("exited", "stopped", "gone")
    poll.interrupts = _asks_to_stop(poll) and command.end is None and seen.state != "gone"
    if seen.state in ("running", "exited", "stopped"):
        _clear_of_failure(poll)
    if _shows_output(poll, seen):
        _add_output(command, poll, reads_log)
    if command.end is None:
        command.polls_while_running += 1
        command.ran_beside_others = place - command.place > command.polls_while_running
        command.end = seen if has_ended else None
    elif command.end.state == "gone" and seen.state == "exited":
        command.end = seen


def _clear_of_failure(poll: DraftCall) -> None:
    """How the command ended is told on the call that started it. The poll keeps its records for the next linking."""
    poll.is_error = False
    poll.timed_out_after = None
    poll.outcome = Outcome(poll.output)


def _shows_output(poll: DraftCall, seen: _Seen) -> bool:
    """Some results only acknowledge a request, or say why it failed."""
    if poll.is_error or seen.state == "gone" or poll.intent.stops:
        return False
    return not (poll.intent.manages and poll.intent.sends_input)


def _add_output(command: _Polled, poll: DraftCall, reads_log: bool) -> None:
    """Most polls give only what is new. Those that give all there is so far replace the polls before them."""
    if text := without_notes(poll.output.read()):
        if reads_log or _gives_all_so_far(poll):
            command.printed.clear()
        command.printed.append(text)


def _whole_output(command: _Polled) -> Body:
    if not command.printed and command.end is None:
        return command.starter.output
    pieces = [without_notes(command.starter.output.read()), *command.printed]
    return Body.of("\n".join(piece.rstrip("\r\n") for piece in pieces if piece))


def _end_of(command: _Polled) -> _Seen | None:
    """As a poll saw it, or as the format found it recorded elsewhere."""
    recorded = command.starter.outcome
    if recorded is None or recorded.still_running:
        return command.end
    end = command.end or _Seen("exited")
    if end.exit_code is None:
        return end._replace(exit_code=recorded.exit_code)
    return end


def _settle(command: _Polled) -> None:
    starter, end = command.starter, _end_of(command)
    if end and end.failed:
        starter.is_error = True
    is_left_alone = command.is_detached and not command.polls_while_running
    starter.outcome = Outcome(
        _whole_output(command),
        exit_code=end.exit_code if end else None,
        still_running=end is None,
        background=command.ran_beside_others or is_left_alone,
    )

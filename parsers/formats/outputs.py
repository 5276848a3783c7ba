"""What a harness writes around a command's output: its exit code, its time, or the limit that stopped it.

A command can print anything, so each wording counts only at the place where its harness puts it.
"""

import re

from parsers.draft import DraftCall
from parsers.formats.wording import Openings, initials_of

_NUMBER = r"\d{1,9}(?:\.\d{1,20})?"
_CODE = r"(-?\d{1,3})\b"
_SECONDS = rf"(?P<seconds>{_NUMBER})"
_MILLIS = rf"(?P<millis>{_NUMBER})"
_MINUTES = rf"(?P<minutes>{_NUMBER}) minutes"
_SECONDS_IN = {"millis": 0.001, "seconds": 1, "minutes": 60, "hours": 3600}

_WALL_TIME = rf"Wall time:? {_SECONDS} seconds"
_EXIT_AFTER_WALL_TIME = rf".*\n(?:Wall time.*\n)?Process exited with code {_CODE}"
SCRIPT_FIELDS = r'Wall time.*\nOutput:\s*\{\s*(?:"\w+":[^,\n]+,\s*)*'
"""What precedes a field of a tool's result, where a script of Codex's prints that result whole."""
_EXITS_AT_START = Openings(
    ("Exit code", rf":? {_CODE}"),
    ("Chunk ID: ", _EXIT_AFTER_WALL_TIME),
    ("Wall time: ", _EXIT_AFTER_WALL_TIME),
    ("Process exited with code ", _CODE),
    # A 0 here would be only the first of the script's commands'.
    ("Script completed\n", rf'{SCRIPT_FIELDS}"exit_code": ?(?!0){_CODE}'),
    ("<returncode>", _CODE),
    ('{"returncode":', rf" ?{_CODE}"),
    ("{\n", rf'\s*"returncode": ?{_CODE}'),
)
_EXIT_AT_END = (
    r"(?:Command exited with code|\[The command completed with exit code|\[Command finished with exit code"
    rf"|\[exit_code\]|\nProcess exited with code(?= \S+\.\Z)) {_CODE}"
    r"|\nExit Code: (-?\d{1,3})\n(?:Signal: |Background PIDs: |Process Group PGID: |</untrusted_context>)"
)
_HEADER_OF_A_HARNESS = r"Exit code:? \S+\n(?:stdout:|stderr:|Signal: |Timed out |Wall time)"

_OWN_TIMES = Openings(
    ("Wall time", rf":? {_SECONDS} seconds"),
    ("Chunk ID: ", rf".*\n{_WALL_TIME}"),
    ("Exit code: ", rf".*\n{_WALL_TIME}"),
    ("Script ", rf".*\n{_WALL_TIME}"),
    ("Command did not complete within its ", rf"{_SECONDS}s timeout and was moved to the background"),
)
_LEFT_RUNNING_AFTER = rf"\[The command timed out after {_SECONDS} seconds\. You may wait longer"

_CLOCK = rf"(?=[\d.]+[hms]\b)(?:(?P<hours>\d{{1,3}})h ?)?(?:(?P<minutes>\d{{1,4}})m ?)?(?:{_SECONDS}s)?"
_CANCELLED = "Command was automatically cancelled because it exceeded the timeout of "
_TIMEOUTS_AT_START = Openings(
    # pim
    ("Exit code: ", rf"\S+\n(?:Signal: \w+\n)?Timed out after {_MILLIS} ms"),
    # Claude Code
    ("Exit code ", rf"\d+\nCommand timed out after {_CLOCK}"),
    ("Command timed out after ", _CLOCK),
    # Codex
    ("Exit code: ", rf".*\nWall time: .*\n(?:Total output .*\n)?Output:\ncommand timed out after {_MILLIS} milli"),
    ("command timed out after ", rf"{_MILLIS} milliseconds"),
    # Gemini CLI
    (_CANCELLED, _MINUTES),
    (f"<untrusted_context>\n{_CANCELLED}", _MINUTES),
    # SWE-agent and mini-swe-agent
    ("The command '", rf"(?s).*' was cancelled because it took more than {_SECONDS} seconds"),
    ("<exception>", rf"(?s).*' timed out after {_SECONDS} seconds</exception>"),
)
_TIMEOUT_AT_END = (
    # pi, and the agents built on it, which may add advice
    rf"Command timed out after {_SECONDS} seconds(?:\.|\. .*[.)](?:\n\nIf it should keep running.*)?)?\Z"
    # opencode
    rf"|tool terminated command after exceeding timeout {_MILLIS} ?ms\b.*\s*(?:</\w+>\s*)?\Z"
)
_INITIALS = initials_of(_EXITS_AT_START, _OWN_TIMES, _TIMEOUTS_AT_START)


def read_notes(call: DraftCall, start: str, end: str) -> None:
    """Take what the harness wrote at the start or the end of a shell's result."""
    call.timed_out_after = call.printed_exit_code = None
    if start[:2] in _INITIALS:
        _read_first_lines(call, start)
    # Looking for a word is far quicker than trying a pattern.
    if call.printed_exit_code is None and ("ode" in end or " time" in end):
        _read_last_lines(call, end)
    if call.timed_out_after:
        call.is_error = True


def read_own_time(call: DraftCall, start: str) -> None:
    if own_time := _OWN_TIMES.match(start):
        call.own_seconds = _seconds(own_time)


def _read_first_lines(call: DraftCall, start: str) -> None:
    if "time" in start:
        read_own_time(call, start)
    if ("imed out" in start or "cancelled" in start) and (timeout := _TIMEOUTS_AT_START.match(start)):
        call.timed_out_after = _seconds(timeout)
    header = _EXITS_AT_START.match(start)
    if header and not _is_echoed(header, call.intent.command):
        call.printed_exit_code = int(header[1])
        call.intent = call.intent._replace(verbatim=False)


def _is_echoed(header: re.Match[str], command: str) -> bool:
    """Agents often end a command with `echo "Exit code: $?"`."""
    if "Exit code" not in command:
        return False
    label = header.string[: header.start(1)]
    return label in command and not re.match(_HEADER_OF_A_HARNESS, header.string)


def _read_last_lines(call: DraftCall, end: str) -> None:
    last_lines = "\n".join(end.rstrip().rsplit("\n", 6)[-6:])
    if "ode" in last_lines and (found := re.search(_EXIT_AT_END, last_lines)):
        call.printed_exit_code = int(found[1] or found[2])
    if " time" not in end:
        return
    if timeout := re.search(_TIMEOUT_AT_END, end):
        call.timed_out_after = _seconds(timeout)
    elif left_running := re.search(_LEFT_RUNNING_AFTER, end):
        call.own_seconds = _seconds(left_running)


def _seconds(found: re.Match[str]) -> float:
    return sum(float(amount) * _SECONDS_IN[unit] for unit, amount in found.groupdict().items() if amount)

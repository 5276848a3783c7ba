"""What a harness writes around a command's output: its exit code, its time, or the limit that stopped it.

A command can print anything, so each wording counts only at the place where its harness puts it.
"""

import re

from parsers.formats.wording import Openings

_NUMBER = r"\d{1,9}(?:\.\d{1,20})?"
_CODE = r"(-?\d{1,3})\b"
_SECONDS = rf"(?P<seconds>{_NUMBER})"
_MILLIS = rf"(?P<millis>{_NUMBER})"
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
    ("{", rf'\s*"returncode": ?{_CODE}'),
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
    ("Command was automatically cancelled because it exceeded the timeout of ", rf"(?P<minutes>{_NUMBER}) minutes"),
    # SWE-agent and mini-swe-agent
    ("The command '", rf"(?s).*' was cancelled because it took more than {_SECONDS} seconds"),
    ("<exception>", rf"(?s).*' timed out after {_SECONDS} seconds</exception>"),
)
_TIMEOUTS_AT_END = (
    # pi, and the agents built on it, which may add advice
    rf"Command timed out after {_SECONDS} seconds(?:\.|\. .*[.)](?:\n\nIf it should keep running.*)?)?\Z",
    # opencode
    rf"tool terminated command after exceeding timeout {_MILLIS} ?ms\b.*\s*(?:</\w+>\s*)?\Z",
)


def exit_code_in(start: str, end: str, command: str) -> int | None:
    """The exit code that a harness wrote before or after the command's output."""
    if header := _EXITS_AT_START.match(start):
        return None if _is_echoed(start, command) else int(header[1])
    if " code " not in end and "_code]" not in end and "Exit Code: " not in end:
        return None
    last_lines = "\n".join(end.rstrip().rsplit("\n", 6)[-6:])
    found = re.search(_EXIT_AT_END, last_lines)
    return int(found[1] or found[2]) if found else None


def _is_echoed(start: str, command: str) -> bool:
    """Agents often end a command with `echo "Exit code: $?"`."""
    return "Exit code" in command and start.startswith("Exit code") and not re.match(_HEADER_OF_A_HARNESS, start)


def has_header(start: str) -> bool:
    """Whether the harness put lines of its own before the command's output."""
    return _EXITS_AT_START.match(start) is not None


def own_seconds_in(start: str, end: str) -> float | None:
    """How long the harness says that the call took."""
    found = _OWN_TIMES.match(start)
    if not found and "You may wait longer" in end:
        found = re.search(_LEFT_RUNNING_AFTER, end)
    return _seconds(found)


def timeout_in(start: str, end: str) -> float | None:
    """The time limit at which the tool says that it stopped the command."""
    if found := _TIMEOUTS_AT_START.match(start.removeprefix("<untrusted_context>\n")):
        return _seconds(found)
    if ("timed out after" not in end and "exceeding timeout" not in end) or has_header(start):
        return None
    for pattern in _TIMEOUTS_AT_END:
        if found := re.search(pattern, end):
            return _seconds(found)
    return None


def _seconds(found: re.Match[str] | None) -> float | None:
    if found is None:
        return None
    return sum(float(amount) * _SECONDS_IN[unit] for unit, amount in found.groupdict().items() if amount)

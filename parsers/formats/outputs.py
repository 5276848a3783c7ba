"""What a harness writes around a tool's output: a wrapper, an exit code, a time, or the limit that stopped it.

A command can print anything, so each wording counts only at the place where its harness puts it.
"""

import re

from parsers.draft import DraftCall
from parsers.files.body import Body
from parsers.files.json_values import Json, first_string, integer, joined_strings, millis, obj, string, value_in
from parsers.formats import wordings
from parsers.formats.wordings import Openings, initials_of
from parsers.formats.wrappers import unwrap_json
from parsers.wording import Wording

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
    ("Exit code", rf":? {_CODE}", " 2"),
    ("Chunk ID: ", _EXIT_AFTER_WALL_TIME, "a1\nProcess exited with code 2"),
    ("Wall time: ", _EXIT_AFTER_WALL_TIME, "1 seconds\nProcess exited with code 2"),
    ("Process exited with code ", _CODE, "2"),
    # A 0 here would be only the first of the script's commands'.
    (
        "Script completed\n",
        rf'{SCRIPT_FIELDS}"exit_code": ?(?!0){_CODE}',
        'Wall time 1 seconds\nOutput: {"exit_code":2',
    ),
    ("<returncode>", _CODE, "2</returncode>"),
    ('{"returncode":', rf" ?{_CODE}", " 2,"),
    ("{\n", rf'\s*"returncode": ?{_CODE}', '  "returncode": 2,'),
)
_EXIT_AT_END = Wording(
    r"(?:Command exited with code|\[The command completed with exit code|\[Command finished with exit code"
    rf"|\[exit_code\]|\nProcess exited with code(?= \S+\.\Z)) {_CODE}"
    r"|\nExit Code: (-?\d{1,3})\n(?:Signal: |Background PIDs: |Process Group PGID: |</untrusted_context>)",
    "Command exited with code 2",
    "\nExit Code: 2\nSignal: (none)",
    but_not=("\nExit Code: 2\n",),
)
_EXIT_WORDS = r"(?:exit|return)[ _]?(?:code|status)"
_EXIT_LINE = Wording(
    r"(?i)\A(?:[\[(<](?:[a-z:,.]{1,20} ){0,6}?"
    r"|(?:error: )?(?:the )?(?:command|process|shell) (?:[a-z]{1,20} ){1,3}?\(?)"
    rf"(?:{_EXIT_WORDS}|(?<=exited with )code|exit)[:=>]? ?{_CODE}(?:[.\])>]{{0,2}}|</\w+>)\Z",
    "<exit_code>2</exit_code>",
    "Error: Command failed (exit code: 1)",
    "<exited with exit code 1>",
    "[exit code: 2]",
    "(Command exited with code 2)",
    "Command failed with exit code: 1.",
    but_not=("error Command failed with exit code 1.", "Exit code: 1", "[exit code 1] and more"),
)
"""A harness's own line: the first, the last, or one above the heading of the output."""
_EXIT_FIELD = Wording(rf"(?i)\A(?:{_EXIT_WORDS}|exit)[:=] ?{_CODE}\Z", "returncode: 1", "Exit Code: 2", "exit: 0")
"""A program may print the same, so it counts only beside other fields, or where most results have it."""
_EXIT_IN_A_TAG = Wording(
    rf'\A<(\w{{1,30}}) (?:[^<>\n]{{0,200}} )?(?:{_EXIT_WORDS}|exit|rc|code)="(-?\d{{1,2}}|1\d\d|255)"',
    '<proc exit="0">',
)
_OUTPUT_HEADING = Wording(r"(?m)^[ \t]{0,20}Output:$", "The command failed with exit code: 1\nOutput:\n")
_STREAM_FIELD = Wording(r"(?im)^(?:stdout|stderr|std error):", "command: ls\nstdout: a")
_HEADER_OF_A_HARNESS = Wording(
    r"\AExit code:? \S+\n(?:stdout:|stderr:|Signal: |Timed out |Wall time)", "Exit code: 0\nstdout:"
)

_OWN_TIMES = Openings(
    ("Wall time", rf":? {_SECONDS} seconds", ": 1.5 seconds"),
    ("Chunk ID: ", rf".*\n{_WALL_TIME}", "a1\nWall time: 1.5 seconds"),
    ("Exit code: ", rf".*\n{_WALL_TIME}", "0\nWall time: 1.5 seconds"),
    ("Script ", rf".*\n{_WALL_TIME}", "completed\nWall time 1.5 seconds"),
)
_SENT_TO_THE_BACKGROUND = Wording(
    rf"\A\W{{0,6}}Command (?=.{{0,80}}\bto (?:the )?background).{{0,80}}?\b(?:after|within its) {_SECONDS} ?s",
    "Command did not complete within its 120s timeout and was moved to the background",
    "**Command sent to background** (still running after 15.0s)",
)
_LEFT_RUNNING_AFTER = Wording(
    rf"\[The command timed out after {_SECONDS} seconds\. You may wait longer",
    "[The command timed out after 30.0 seconds. You may wait longer",
)

_CLOCK = rf"(?=[\d.]+[hms]\b)(?:(?P<hours>\d{{1,3}})h ?)?(?:(?P<minutes>\d{{1,4}})m ?)?(?:{_SECONDS}s)?"
_CANCELLED = "Command was automatically cancelled because it exceeded the timeout of "
_TIMEOUTS_AT_START = Openings(
    # pim
    ("Exit code: ", rf"\S+\n(?:Signal: \w+\n)?Timed out after {_MILLIS} ms", "none\nTimed out after 30000 ms"),
    # Claude Code
    ("Exit code ", rf"\d+\nCommand timed out after {_CLOCK}", "143\nCommand timed out after 2m 5s"),
    ("Command timed out after ", _CLOCK, "2m"),
    # Codex
    (
        "Exit code: ",
        rf".*\nWall time: .*\n(?:Total output .*\n)?Output:\ncommand timed out after {_MILLIS} milli",
        "124\nWall time: 1 seconds\nOutput:\ncommand timed out after 1000 milliseconds",
    ),
    ("command timed out after ", rf"{_MILLIS} milliseconds", "1000 milliseconds"),
    # Gemini CLI
    (_CANCELLED, _MINUTES, "5.0 minutes"),
    (f"<untrusted_context>\n{_CANCELLED}", _MINUTES, "5.0 minutes"),
    # SWE-agent and mini-swe-agent
    (
        "The command '",
        rf"(?s).*' was cancelled because it took more than {_SECONDS} seconds",
        "make' was cancelled because it took more than 25 seconds",
    ),
    (
        "<exception>",
        rf"(?s).*' timed out after {_SECONDS} seconds</exception>",
        "Command 'make' timed out after 30 seconds</exception>",
    ),
)
_TIMEOUT_AT_END = Wording(
    # pi, and the agents built on it, which may add advice
    rf"Command timed out after {_SECONDS} seconds(?:\.|\. .*[.)](?:\n\nIf it should keep running.*)?)?\Z"
    # opencode
    rf"|tool terminated command after exceeding timeout {_MILLIS} ?ms\b.*\s*(?:</\w+>\s*)?\Z",
    "Command timed out after 90 seconds",
    "bash tool terminated command after exceeding timeout 2000 ms\n</bash_metadata>",
    but_not=("Command timed out after 5 seconds\nretrying",),
)
_CODE_TIMEOUT = Wording(
    r"(?i)\A\W{0,3}(?:\w{0,20}error: )?(?:(?:the|cell|code|script|execution|command) ){1,3}timed out after "
    rf"(?:{_MILLIS} ?ms|{_SECONDS} ?s|{_MINUTES})",
    "TimeoutError: Cell execution timed out after 300 seconds",
    but_not=("Request timed out after 5 s",),
)
_INITIALS = initials_of(_EXITS_AT_START, _OWN_TIMES, _TIMEOUTS_AT_START)
_MINI_FIELDS = {"returncode", "output", "output_head", "output_tail", "elided_chars", "warning", "exception_info"}
_STATUS_FIELDS = {"status", "tool", "error"}
_MINI_NOT_EXECUTED = "action was not executed"
_CURSOR_REFUSALS = ("rejected", "permissionDenied", "writePermissionDenied")
_CURSOR_FAILURES = ("failure", "error", "timeout", "spawnError", "fileNotFound", *_CURSOR_REFUSALS)


def read_notes(call: DraftCall, start: str, end: str) -> None:
    """Take what the harness wrote at the start or the end of a shell's result."""
    call.timed_out_after = call.printed_exit_code = None
    if start[:2] in _INITIALS:
        _read_first_lines(call, start)
    # Looking for a word is far quicker than trying a pattern.
    if "background" in start and (moved := _SENT_TO_THE_BACKGROUND.search(start)):
        call.own_seconds = _seconds(moved)
    if call.printed_exit_code is None and ("ode" in end or " time" in end):
        _read_last_lines(call, end)
    if call.printed_exit_code is None and not call.intent.typed and _may_name_an_exit(start, end):
        call.printed_exit_code = _exit_on_a_line(call, _EXIT_LINE)
        if call.printed_exit_code is None and _STREAM_FIELD.search(call.output.edges):
            call.printed_exit_code = exit_field(call)
    if call.printed_exit_code is None and start[:1] == "<" and (tag := _EXIT_IN_A_TAG.search(start)):
        call.printed_exit_code = int(tag[2]) if end.rstrip().endswith(f"</{tag[1]}>") else None
    if call.timed_out_after:
        call.is_error = True


def _may_name_an_exit(start: str, end: str) -> bool:
    outer = (start[:200] + end[-80:]).lower()
    return "exit" in outer or "return" in outer


def exit_field(call: DraftCall) -> int | None:
    """The code in a first or last line such as `exit_code: 1`, which may be the harness's or the program's."""
    return _exit_on_a_line(call, _EXIT_FIELD)


def _exit_on_a_line(call: DraftCall, wording: Wording) -> int | None:
    if "$?" in call.intent.command:
        return None
    start = call.output.start
    heading = _OUTPUT_HEADING.search(start)
    header = start[: heading.start()] if heading else start.partition("\n")[0]
    lines = [call.output.end.rstrip().rpartition("\n")[2], *header.split("\n")]
    return next((int(found[1]) for line in lines if (found := wording.search(line.strip()))), None)


def read_own_time(call: DraftCall, start: str) -> None:
    if own_time := _OWN_TIMES.match(start):
        call.own_seconds = _seconds(own_time)


def read_code_timeout(call: DraftCall, start: str, end: str) -> None:
    lines = start.partition("\n")[0], end.rstrip().rpartition("\n")[2]
    if timeout := next(filter(None, map(_CODE_TIMEOUT.search, lines)), None):
        call.is_error, call.timed_out_after = True, _seconds(timeout)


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
    return label in command and not _HEADER_OF_A_HARNESS.search(header.string)


def _read_last_lines(call: DraftCall, end: str) -> None:
    last_lines = "\n".join(end.rstrip().rsplit("\n", 6)[-6:])
    if "ode" in last_lines and (found := _EXIT_AT_END.search(last_lines)):
        call.printed_exit_code = int(found[1] or found[2])
    if " time" not in end:
        return
    if timeout := _TIMEOUT_AT_END.search(end):
        call.timed_out_after = _seconds(timeout)
    elif left_running := _LEFT_RUNNING_AFTER.search(end):
        call.own_seconds = _seconds(left_running)


def _seconds(found: re.Match[str]) -> float:
    return sum(float(amount) * _SECONDS_IN[unit] for unit, amount in found.groupdict().items() if amount)


def unwrap(call: DraftCall) -> bool:
    """Take the call's output out of any wrapper. True where that tells all, and the text need not be searched."""
    start = call.output.start
    if not start.startswith(("{", "[")):
        _drop_echo(call)
        return False
    if call.tool.endswith("ToolCall"):
        return _from_cursor(call, _object_in(call.output))
    if (
        '"returncode"' in start
        and call.intent.kind in ("shell", "finish")
        and _from_mini(call, _object_in(call.output))
    ):
        return True
    if '"status"' in call.output.edges and '"error"' in call.output.edges:
        result = _object_in(call.output)
        if result.get("status") == "error" and result.keys() <= _STATUS_FIELDS:
            return _from_status(call, result)
    if unwrap_json(call) and call.exit_code is not None:
        call.intent = call.intent._replace(verbatim=False)
        return True
    return False


def _drop_echo(call: DraftCall) -> None:
    """Some versions of Codex repeat the command, at any length, before their usual header."""
    if call.intent.kind != "shell":
        return
    text = call.output.read()
    if header := wordings.CHUNK_HEADER.search(text):
        call.output = Body.of(text[header.start() :])


def _object_in(output: Body) -> Json:
    return obj(value_in(output.read().encode()))


def _from_mini(call: DraftCall, result: Json) -> bool:
    if not result.keys() <= _MINI_FIELDS or result.keys().isdisjoint(("output", "output_head")):
        return False
    text = string(result.get("output"))
    if "output_head" in result:
        call.truncated = True
        text = joined_strings("\n[the middle was left out]\n", [result["output_head"], result.get("output_tail")])
    problem = string(result.get("exception_info"))
    if problem == _MINI_NOT_EXECUTED and call.intent.may_finish:
        problem = ""  # The run ends before the result of the call that ends it is kept.
    elif problem:
        call.is_error, call.refused = True, problem == _MINI_NOT_EXECUTED
        if timeout := wordings.MINI_TIMEOUT.search(problem[-100:]):
            call.timed_out_after = float(timeout[1])
    else:
        call.printed_exit_code = integer(result.get("returncode"))
    call.output = Body.of(joined_strings("\n", [text, problem]))
    return True


def _from_cursor(call: DraftCall, result: Json) -> bool:
    verdict = next((name for name in ("success", *_CURSOR_FAILURES) if isinstance(result.get(name), dict)), None)
    if verdict is None:
        return False
    fields = result[verdict]
    call.is_error = call.is_error or verdict != "success"
    call.refused = verdict in _CURSOR_REFUSALS
    call.own_seconds = millis(fields.get("executionTime"))
    if verdict == "timeout":
        call.timed_out_after = millis(fields.get("timeoutMs")) or call.intent.limit
    if call.intent.kind == "shell":
        call.printed_exit_code = integer(fields.get("exitCode"))
    _take_cursors_text(call, fields)
    return True


def _take_cursors_text(call: DraftCall, fields: Json) -> None:
    # What an edit streams may be only the part that changed.
    if isinstance(whole_file := fields.get("afterFullFileContent"), str):
        call.intent = call.intent._replace(content=whole_file)
    if "stdout" in fields or "stderr" in fields:
        call.output = Body.of(joined_strings("\n", [fields.get("stdout"), fields.get("stderr")]))
    elif text := first_string(fields, ("content", "message", "errorMessage", "error", "reason")):
        call.output = Body.of(text)


def _from_status(call: DraftCall, result: Json) -> bool:
    """`{"status": "error", …}`. A server or a file may hold the same words, and then it doesn't name the tool."""
    if _relays_text(call) and string(result.get("tool")).lower() != call.tool.lower():
        return False
    call.is_error = True
    problem = string(result.get("error"))
    call.refused = wordings.REFUSED_BY_STATUS.search(problem) is not None
    if call.intent.kind == "shell" and problem:
        call.output = Body.of(problem)  # It may be a command's output, and end with its exit code or its timeout.
        return call.refused
    return True


def _relays_text(call: DraftCall) -> bool:
    intent = call.intent
    if intent.kind == "shell":
        return wordings.RELAYS_TEXT.search(intent.command) is not None
    return intent.kind == "look" and ".json" in intent.path

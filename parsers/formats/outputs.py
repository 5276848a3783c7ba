"""What a harness writes around a tool's output: an exit code, a time, a timeout or a refusal.

A command can print anything, so each wording counts only at the place where its harness puts it.
"""

import re

from parsers.draft import DraftCall
from parsers.files.body import Body

_NUMBER = r"(\d{1,9}(?:\.\d{1,20})?)"
_SECONDS_IN = {"ms": 0.001, "milliseconds": 0.001, "s": 1.0, "seconds": 1.0, "minutes": 60.0}

_EXIT_AT_END = re.compile(
    r"(?:Command exited with code|\[The command completed with exit code|\[Command finished with exit code"
    r"|\[exit_code\]) (-?\d{1,3})\b"
)
_EXIT_AT_START = re.compile(
    r'(?:^Process exited with code |\AExit code:? |\A<returncode>|\A\{\s*"returncode": ?)(-?\d{1,3})\b', re.M
)
_WALL_TIME = re.compile(rf"(?:(?:Chunk ID:|Exit code:|Script) .*\n)?Wall time:? {_NUMBER} seconds")

_TIMEOUTS_AT_START = (
    # pim
    rf"Exit code: \S+\n(?:Signal: \w+\n)?Timed out after {_NUMBER} (ms)",
    # Codex
    rf"(?:Exit code: .*\nWall time: .*\n(?:Total output lines: .*\n)?Output:\n)?command timed out after {_NUMBER} "
    r"(milliseconds)",
    # Gemini CLI
    rf"(?:<untrusted_context>\n)?Command was automatically cancelled because it exceeded the timeout of {_NUMBER} "
    r"(minutes)",
    # SWE-agent
    rf"The command '(?s:.*)' was cancelled because it took more than {_NUMBER} (seconds)",
)
_TIMEOUTS_AT_END = (
    # pi, and the agents built on it, which may add advice
    rf"Command timed out after {_NUMBER} (seconds)(?:\. .*|\W*)\Z",
    # opencode
    rf"tool terminated command after exceeding timeout {_NUMBER} ?(ms)\b.*\s*(?:</\w+>\s*)?\Z",
)
_TIMEOUT_AT_START = re.compile("|".join(_TIMEOUTS_AT_START))
_TIMEOUT_AT_END = re.compile("|".join(_TIMEOUTS_AT_END))
_CLAUDE_CODE_TIMEOUT = re.compile(
    r"(?:Exit code \d+\n|Error: )?Command timed out after (?=\d+[hms]\b)"
    r"(?:(\d{1,3})h ?)?(?:(\d{1,4})m ?)?(?:(\d{1,6}(?:\.\d{1,9})?)s)?"
)

_REFUSALS = (
    # pi and its guards
    r"Tool (?P<unknown>\S+) not found\Z",
    r'Validation failed for tool "',
    r"Tool (?:call|execution|use) (?:was )?(?:blocked|denied|rejected)\b",
    r"(?i:loop (?:guard|detected)\b.{0,80}\b(?:tool use|tool calls?|same \S+ call)\b)",
    r"Skipped due to queued user message",
    r"\w+ aborted before execution\.",
    # Claude Code
    r"<tool_use_error>(?:InputValidationError|Error: No such tool|Sibling tool call|Cancelled: parallel|Blocked:)",
    r"The user doesn't want to (?:proceed with this tool use|take this action)",
    r"Permission to use \w+ (?s:.*)has been denied",
    r"Claude requested permissions to ",
    r"PreToolUse:\w+ hook (?:blocking )?error",
    # Codex
    r"failed to parse function arguments: ",
    r"unsupported (?:custom tool )?call: ",
    r"(?:exec command|patch) rejected(?: by user|: )",
    # Gemini CLI
    r'Tool "[^"\n]+" not found(?: in registry|\. Did you mean)',
    r"params(?:/\w+)* must (?:have required property|be) ",
    # opencode
    r"The \w+ tool was called with invalid arguments",
    r"The arguments provided to the tool are invalid",
    r"The user (?:rejected permission|has specified a rule which prevents you)",
    # OpenHands
    r"Error validating (?:args|tool) ",
    r"\s*(?:\[Below is the output of the previous command\.\]\n(?s:.*))?\[Your command \"(?s:.*)\" is NOT executed",
)
_REFUSAL = re.compile("|".join(_REFUSALS))


def is_refusal(call: DraftCall) -> bool:
    """Whether the result says that the harness never ran the call."""
    found = _REFUSAL.match(call.output.start)
    return found is not None and found["unknown"] in (None, call.tool)


def timeout_in(output: Body) -> float | None:
    """The time limit at which the tool says that it stopped the command."""
    start, end = output.start, output.end
    if not _mentions_timeout(start) and not _mentions_timeout(end):
        return None
    if found := _TIMEOUT_AT_START.match(start) or _TIMEOUT_AT_END.search(end):
        amount, unit = filter(None, found.groups())
        return float(amount) * _SECONDS_IN[unit]
    if found := _CLAUDE_CODE_TIMEOUT.match(start):
        hours, minutes, seconds = (float(part or 0) for part in found.groups())
        return 3600 * hours + 60 * minutes + seconds
    return None


def _mentions_timeout(text: str) -> bool:
    """Far quicker than the patterns, and nearly always False."""
    return "imed out" in text or "timeout" in text or "took more" in text


def wall_time_in(output: Body) -> float | None:
    found = _WALL_TIME.match(output.head)
    return float(found[1]) if found else None


def exit_code_in(output: Body) -> int | None:
    """The exit code that a harness wrote before or after a shell's output."""
    last_lines = "\n".join(output.end.rstrip().rsplit("\n", 4)[-4:])
    found = _EXIT_AT_START.search(output.start[:160]) or _EXIT_AT_END.search(last_lines)
    return int(found[1]) if found else None

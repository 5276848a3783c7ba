"""What the words that a program, a test, a harness or a provider printed say."""

import re

from parsers.files.json_values import dig, string, value_in
from parsers.wording import Wording

OUTPUT_LIMIT = Wording(
    r"Output(?:Token|Length)ExceededError|exceeded (?:the )?\d* ?output token",
    "The response exceeded the 32000 output token maximum",
)
CONTEXT_TOO_LONG = Wording(
    r"(?i)context[ _]?(?:window|length|size)|prompt is too long|maximum context|token count exceeds",
    "ContextWindowExceededError",
    "Prompt is too long",
)
SANDBOX_GONE = Wording(
    r"(?i)\b(?:container|sandbox|pod)\b.{0,100}\b(?:not running|not found|is dead|killed|shut down|terminated|stopped)"
    r"|no such container|service \"\w+\" is not running|connect to the docker daemon",
    "container 4f2a is not running",
    but_not=("the process was killed",),
)
NAMES_A_SANDBOX = Wording(
    r"(?i)daytona|\bmodal\b|\be2b|runloop|sandbox", "DaytonaError", "modal.exception", but_not=("MultimodalError",)
)
NO_TERMINAL = Wording(
    r"no server running|can't find (?:session|pane)|error connecting to \S*tmux", "no server running on /tmp/tmux-0"
)
NO_ANSWER = Wording(r"(?i)timed? ?out|connection|blocked|broken pipe|failed to send", "Command timed out")
BAD_ARGUMENTS = Wording(
    r"(?i)\b(?:invalid|unknown|unrecognized) (?:flag|option)|\busage: |command too long", "send-keys: unknown flag -x"
)
PACKAGES_LOCKED = Wording(r"Could not get lock|dpkg was interrupted|dpkg frontend lock", "E: Could not get lock")
NETWORK_OR_PACKAGES = Wording(
    r"(?i)^E: |^curl: \(|download|fetch|resolve|network|connect|timed out|no space left|not found",
    "uvx: command not found",
    but_not=("no tests ran in 0.01s",),
)
_AMOUNT_OF_TIME = r"\W{1,4}\d[\d.]* ?(?:[mun\xb5]?s|sec\w*)\b"
PRINTS_ITS_TIME = Wording(
    rf"(?i)run time: real|\b(?:elapsed(?: time)?|took|(?:run ?|execution |wall |query )time|wall){_AMOUNT_OF_TIME}",
    "Elapsed: 3.2s",
    "Run Time: real 0.5",
    but_not=("time: 3 s",),
)
PRINTS_SOME_TIME = Wording(
    rf"(?i)\b(?:median|mean|time|(?:done|finished|completed|ran|executed) in){_AMOUNT_OF_TIME}|\bspeed-?up\W{{1,4}}\d",
    "median 0.4 ms",
)
WALL_TIME_HEADING = Wording(r"^(?:.{0,80}\n){0,3}Wall time\b.*", "Exit code: 0\nWall time: 3 seconds")
PRINTS_EPOCHS = Wording(r"(?im)^\W{0,3}epoch\W{0,2}\d{1,4}\b.{0,80}\b(?:loss|acc|accuracy)\b", "Epoch 3: loss 0.2")
GAVE_UP_WAITING = Wording(r"(?i)\b(?:time-?out|timed out) (?:while )?waiting\b", "timed out waiting for the port")
SHOWS_A_FAILURE = Wording(
    r"(?m)\b[1-9]\d* (?:failed|failures?|errors?)\b|\b(?:FAIL(?:ED|URE)?|MISMATCH|DIFFER(?:S|ENT)?)\b(?![:=] ?0\b)"
    r"|^(?:Traceback \(most|\w*Error\b|\d+(?:,\d+)?[acd]\d+(?:,\d+)?$|@@ -\d)|^(?:Binary f|F)iles .* differ$"
    r"| differ: (?:byte|char) |^(?:diff|cmp): |: command not found|\bno tests ran\b",
    "2 failed",
    "Files a and b differ",
    but_not=("0 failed", "FAILED: 0"),
)
NO_SUCH_COMMAND = Wording(
    r"(?m)^[\w/]*sh: (?:line \d+: |\d+: )?([\w.+-]{1,40}): (?:command )?not found *\r?$",
    "bash: line 1: jq: command not found",
)
JOB_ENDED = Wording(r"(?m)^\[\d+\][+-]? +(?:Done|Exit \d+|Killed|Terminated)\b", "[1]+  Done    make")
BY_A_GUARD = Wording(r"(?i)\bloop\b|\bguard\b|\bblocked\b|same \w+ call|\brepeated\b|not allowed", "Loop detected")
ONLY_INFORMS = Wording(
    r"notify|summary|breadcrumb|(?<![a-z])(?:ack$|reference)", "subagent-notify", but_not=("callback",)
)
WAS_TO_BE_LEFT_ALONE = Wording(
    r"(?i)modifi|unchanged|untouched|intact|tamper|(?:been|was|were|no_\w{1,40}|not)[ _]changed",
    "The input was changed",
)
"""Such a test is about a file that the agent was not to write."""
SAYS_TOO_SLOW = Wording(r"(?i)\b(?:too slow|took too long|not fast enough|slower than)\b", "It took too long")
STILL_BUSY = Wording(r"still running", "The previous command is still running")


def gist_of_error(message: str) -> str:
    """An error's own words, without the JSON, the HTML or the command that they come in."""
    message = message[:20_000]
    if failed := re.match(r"Command failed \(exit -?\d+\)", message):
        return failed[0]
    if title := re.search(r"<title>([^<]{1,200})</title>", message):
        return f"{message.partition('<')[0].strip()} {title[1]}".strip()
    start, end = message.find("{"), message.rfind("}")
    if not (0 <= start < end and '"message"' in message):
        return message.strip()
    document = value_in(message[start : end + 1].encode(errors="replace"))
    return string(dig(document, "error", "message") or dig(document, "message")) or message[start : end + 1]

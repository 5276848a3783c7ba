"""What the message of a harness's, a sandbox's or a provider's error says."""

import re

from parsers.files.json_values import decode, dig, string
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


def gist_of_error(message: str) -> str:
    """An error's own words, without the JSON, the HTML or the command that they come in."""
    message = message[:20_000]
    if failed := re.match(r"Command failed \(exit -?\d+\)", message):
        return failed[0]
    if title := re.search(r"<title>([^<]{1,200})</title>", message):
        return f"{message.partition('<')[0].strip()} {title[1]}".strip()
    start, end = message.find("{"), message.rfind("}")
    return _message_in(message[start : end + 1]) if 0 <= start < end and '"message"' in message else message.strip()


def _message_in(text: str) -> str:
    try:
        document = decode(text.encode(errors="replace"))[0]
    except ValueError:
        return text
    return string(dig(document, "error", "message") or dig(document, "message")) or text

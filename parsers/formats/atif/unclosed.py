"""A shell, or a program's own prompt, that was left in an unclosed command to the end."""

from itertools import takewhile

from parsers.draft import DraftCall
from parsers.formats.wordings import ASKS_FOR_MORE, PAGER_LINE
from parsers.shell.script import is_unclosed
from parsers.wording import Wording

_PROMPT = Wording(r"(?:\w@[\w.-]{1,60}[: ][^\n]{0,100}|(?m:^)(?:(?:ba|z)?sh-[\d.]{1,8})?)[$#%] ?\Z", "me@box:/app# ")
_FEWEST_SWALLOWED = 2
_LAST_LINES = 3
"""A harness may add a line or two of its own below the screen."""


def find_stuck_shell(calls: list[DraftCall]) -> None:
    calls = [call for call in calls if call.done and not call.refused]
    unknown = [call for call in calls if call.intent.kind == "other" and _typed(call)]
    terminals = {call.tool for call in unknown if _shows_a_terminal(call)}
    for call in unknown:
        if call.tool in terminals:
            call.intent = call.intent._replace(kind="shell", command=_typed(call))
    commands = [call for call in calls if call.intent.kind == "shell" and call.intent.command.strip()]
    while commands and commands[-1].intent.typed and not commands[-1].output.size:
        commands.pop()
    for place, call in enumerate(_stuck(commands)):
        call.screen_end, call.queued = "continuation", place > 0


def _stuck(commands: list[DraftCall]) -> list[DraftCall]:
    """A command that was left unclosed, and all the later ones, which were only more of its text."""
    swallowed = len(list(takewhile(_was_swallowed, reversed(commands))))
    for place in range(max(len(commands) - swallowed - 1, 0), len(commands) - _FEWEST_SWALLOWED):
        opener, end = commands[place], _last_lines(commands[-1])[-1]
        if _came_back(opener) or not is_unclosed(_typed(opener)):
            continue
        # A prompt of any look asks for more if it came with this command, and stayed.
        is_new = place > 0 and _last_lines(commands[place - 1])[-1] != end == _last_lines(opener)[-1]
        if is_new or ASKS_FOR_MORE.search(end) or not _prompts_again(commands[-1]):
            return commands[place:]
    return []


def _typed(call: DraftCall) -> str:
    """Its command, or else its longest text: any other is the name of a session or the like."""
    if call.intent.command or call.intent.path or call.intent.keeps_notes or call.intent.only_reads:
        return call.intent.command
    texts = [value for value in call.intent.request.values() if isinstance(value, str)]
    return max(texts, key=lambda text: (" " in text or "\n" in text, len(text)), default="")


def _came_back(call: DraftCall) -> bool:
    has_exited = call.known_exit_code is not None and call.known_exit_code >= 0
    return has_exited or bool(_PROMPT.search(call.output.end[-200:]))


def _shows_a_terminal(call: DraftCall) -> bool:
    if _PROMPT.search(call.output.end[-200:]) or PAGER_LINE.search(_last_lines(call)[-1]):
        return True
    return _was_swallowed(call) and any(map(ASKS_FOR_MORE.search, _last_lines(call))) and is_unclosed(_typed(call))


def _last_lines(call: DraftCall) -> list[str]:
    return [line.strip() for line in call.output.end[-1000:].rstrip().split("\n")[-_LAST_LINES:]]


def _echo(call: DraftCall) -> str:
    return _typed(call).strip().rpartition("\n")[2].strip()


def _prompts_again(call: DraftCall) -> bool:
    """Nothing was printed between the echo and a prompt like the one that it was typed at."""
    *_, before, prompt = "", *_last_lines(call)
    return bool(prompt) and before != prompt and before.removesuffix(_echo(call)).strip() == prompt


def _was_swallowed(call: DraftCall) -> bool:
    """Nothing answered it. Of keys that were sent together, only the last have a screen."""
    if _came_back(call):
        return False
    lines, echo = _last_lines(call), _echo(call)
    if _prompts_again(call) or ASKS_FOR_MORE.search(lines[-1].removesuffix(echo).strip()):
        return True
    if call.intent.typed:
        return not call.output.size
    return lines[-1] == echo or any(map(ASKS_FOR_MORE.search, lines))

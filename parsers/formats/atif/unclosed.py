"""A shell left in an unclosed command or a pager, behind a tool whose screens are not followed as a terminal's."""

from itertools import takewhile

from parsers.draft import DraftCall
from parsers.formats.wordings import PAGER_LINE
from parsers.shell.script import parse_script
from parsers.wording import Wording

_PROMPT = Wording(r"(?:\w@[\w.-]{1,60}[: ][^\n]{0,100}|(?m:^)(?:(?:ba|z)?sh-[\d.]{1,8})?)[$#%] ?\Z", "me@box:/app# ")
_ASKS_FOR_MORE = Wording(r"\A(?:(?:[a-z]{0,8}(?:quote|heredoc|subst)|pipe|cmdand|for|then)?> ?)+\Z", "dquote>", "> >")
_HEREDOC = Wording(r"""(?<!<)<< ?['"]?([A-Za-z_]\w{0,40})['"]?[^\n]{0,200}\n""", "cat <<'END' > a\n")
_FEWEST_SWALLOWED = 2
_LAST_LINES = 3
"""A harness may add a line or two of its own below the screen."""


def find_stuck_shell(calls: list[DraftCall]) -> None:
    calls = [call for call in calls if call.done and not (call.intent.typed or call.refused)]
    unknown = [call for call in calls if call.intent.kind == "other" and _typed(call)]
    terminals = {call.tool for call in unknown if _shows_a_terminal(call)}
    for call in unknown:
        if call.tool in terminals:
            call.intent = call.intent._replace(kind="shell", command=_typed(call))
    commands = [call for call in calls if call.intent.kind == "shell" and call.intent.command.strip()]
    swallowed = list(takewhile(_was_swallowed, reversed(commands)))[::-1]
    _mark_stuck(commands[-len(swallowed) - 1 :] if swallowed else [])


def _mark_stuck(last: list[DraftCall]) -> None:
    """Of the last commands, those after one that was left unclosed were only more of its text."""
    for place, opener in enumerate(last[:-_FEWEST_SWALLOWED]):
        if not _exited(opener) and _is_unclosed(opener):
            for call in last[place + 1 :]:
                call.screen_end, call.queued = "continuation", True
            opener.screen_end = "continuation"
            return


def _typed(call: DraftCall) -> str:
    """Its command, or else its longest text: any other is the name of a session or the like."""
    if call.intent.command or call.intent.path or call.intent.keeps_notes or call.intent.only_reads:
        return call.intent.command
    texts = [value for value in call.intent.request.values() if isinstance(value, str)]
    return max(texts, key=lambda text: (" " in text or "\n" in text, len(text)), default="")


def _exited(call: DraftCall) -> bool:
    return call.known_exit_code is not None and call.known_exit_code >= 0


def _is_unclosed(call: DraftCall) -> bool:
    """The parser takes an indented delimiter for a heredoc's end, which a shell does not."""
    text = _typed(call)
    heredoc = _HEREDOC.search(text)
    return bool(heredoc and heredoc[1] not in text.split("\n")) or parse_script(text).broken


def _shows_a_terminal(call: DraftCall) -> bool:
    if _PROMPT.search(call.output.end[-200:]) or PAGER_LINE.search(_last_lines(call)[-1]):
        return True
    return _was_swallowed(call) and any(map(_ASKS_FOR_MORE.search, _last_lines(call))) and _is_unclosed(call)


def _last_lines(call: DraftCall) -> list[str]:
    return [line.strip() for line in call.output.end[-1000:].rstrip().split("\n")[-_LAST_LINES:]]


def _was_swallowed(call: DraftCall) -> bool:
    """Its result ends at a request for more input, or with the echo of what was typed."""
    if _exited(call) or _PROMPT.search(call.output.end[-200:]):
        return False
    lines = _last_lines(call)
    echo = _typed(call).strip().rpartition("\n")[2].strip()
    before = lines[-1].removesuffix(echo).strip()
    is_echo = bool(echo) and lines[-1].endswith(echo) and (not before or bool(_ASKS_FOR_MORE.search(before)))
    return is_echo or any(map(_ASKS_FOR_MORE.search, lines))

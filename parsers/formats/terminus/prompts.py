"""The shell's prompt, learnt from a session's own screens."""

import re
from collections.abc import Iterator

from parsers.draft import Item
from parsers.formats import wordings
from parsers.formats.terminus.rounds import Round
from parsers.model import Message

Prompt = re.Pattern[str]

_LONGEST = 200
_SIGNS = "#$%>\u276f\u00bb"
_ROUNDS_TRIED = 5
# Any user's at any host, since `su` and `ssh` lead to a shell too. Output with no newline may come before it.
_USUAL = r"@[\w.-]{1,80}:[~/][^\n#$]{0,200}[#$]"
_DISTINCTIVE = 5
_MOST_PROGRAMS = 10
_VARYING_PART = re.compile(r"[ :/~]")


def learn_prompt(items: list[Item], rounds: list[Round]) -> Prompt:
    """A pattern whose match ends where a command's echo would begin. Its group `program` is not the shell's prompt."""
    shell = _shell_prompt(items, rounds)
    if programs := "|".join(map(re.escape, _program_prompts(rounds, shell))):
        return re.compile(rf"(?:{shell}|^(?P<program>{programs}))(?: |$)", re.M)
    return re.compile(rf"(?:{shell})(?: |$)", re.M)  # With one fixed first character, it is far quicker to find.


def _shell_prompt(items: list[Item], rounds: list[Round]) -> str:
    for example in _examples(items, rounds):
        if not example or example[-1] not in _SIGNS or len(example) > _LONGEST:
            continue
        if re.search(_USUAL + r"\Z", example):
            break
        if len(example) >= _DISTINCTIVE:  # It can be known after output with no newline.
            return f"{_USUAL}|{_like(example)}|{re.escape(example)}"
        return f"{_USUAL}|{_like(example)}"
    return _USUAL


def _program_prompts(rounds: list[Round], shell: str) -> list[str]:
    """Those at which a screen ended, such as `sqlite>`. Elsewhere the same text may be only output."""
    last_lines = dict.fromkeys(_last_line(each.screen.text[-_LONGEST:]) for each in rounds if each.screen)
    prompts = [line for line in last_lines if wordings.PROGRAM_PROMPT.search(line) and not re.fullmatch(shell, line)]
    return prompts[:_MOST_PROGRAMS]


def _examples(items: list[Item], rounds: list[Round]) -> Iterator[str]:
    """What may be the prompt: the opening screen, what precedes the first echoes, and what ends the first screens."""
    if items and isinstance(items[0], Message):
        _, heading, screen = items[0].text.rpartition("Current Terminal Screen:\n")
        if heading:
            yield _last_line(screen)
    screens = [(each, each.screen.text) for each in rounds[:_ROUNDS_TRIED] if each.screen]
    for each, text in screens:
        yield from _before_echoes(each, text)
    for _, text in screens:
        if text.endswith(("#", "$")):
            yield _last_line(text)


def _before_echoes(now: Round, screen: str) -> Iterator[str]:
    for press in now.presses:
        if press.purpose == "command" and press.lines[0]:
            before, echo, _ = screen.partition(f" {press.lines[0][:40]}")
            if echo and _last_line(before) != ">":
                yield _last_line(before)


def _like(example: str) -> str:
    """The same start and sign, with any directory between and any environment's name before."""
    sign = re.escape(example[-1])
    before = r"^(?:\([^()\n]{1,60}\) )?"
    example = re.sub(r"\A\([^()]+\) (?=.)", "", example)
    if len(example) == 1:
        return before + sign
    if example[0] in "/~":
        return rf"{before}[/~]\S{{0,{_LONGEST}}} ?{sign}"
    start = _VARYING_PART.split(example[:-1])[0]
    return rf"{before}{re.escape(start)}(?:[ :/~][^\n]{{0,{_LONGEST}}}?)?{sign}"


def _last_line(text: str) -> str:
    return text.rstrip().rpartition("\n")[2]

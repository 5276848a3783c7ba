"""A terminal's screen, split at its prompts into what each of the commands that were typed together printed."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from parsers.formats import wordings
from parsers.formats.terminus.rounds import COMPARED, squeezed, text_sent
from parsers.shell.programs import work_in
from parsers.shell.script import parse_script

_MOST_PROMPTS = 2000


class Split(NamedTuple):
    printed: dict[int, str]
    """By a command's index, where its echo is on the screen."""
    rest: str
    """What is not seen to be any of theirs."""


def split_screen(screen: str, typed: Sequence[str], prompt: str) -> Split:
    """A screen may begin with older commands, even the same ones, so it is read from its end."""
    if heading := wordings.SCREEN_HEADING.search(screen):
        screen = screen[: heading.start()] + screen[heading.end() :]
    prompts = list(re.finditer(prompt, screen, re.M))[-_MOST_PROMPTS:]
    echoes = [[squeezed(line) for line in text_sent(keys).split("\n") if line.strip()] for keys in typed]
    starts = [_start_of(found, prompts) for found in prompts]
    printed: dict[int, str] = {}
    rest: list[str] = []
    index = len(typed) - 1
    for found, end in zip(reversed(prompts), [len(screen), *reversed(starts)], strict=False):
        text = screen[found.end() : end]
        owner, line = _echoed(text, echoes, index)
        if owner < 0:
            rest.append(text if text.startswith("\n") or not text.strip() else f"$ {text}")
            continue
        output = _after_echo(text, echoes[owner][line:])
        if output and owner + 1 < len(typed) and work_in(parse_script(typed[owner])):
            output = _without_keys_typed_ahead(output, echoes[owner + 1 :])
        printed[owner] = "\n".join(filter(None, (output, printed.get(owner))))
        index = owner if line else owner - 1
    rest.append(screen[: starts[0]] if starts else screen)
    return Split(printed, "\n".join(filter(None, (each.strip("\n").rstrip() for each in reversed(rest)))))


def _without_keys_typed_ahead(output: str, later: list[list[str]]) -> str:
    """While a slow command runs, the terminal shows the next ones as they are typed."""
    lines = output.split("\n")
    for echo in (echoes[0] for echoes in later if len(echoes) == 1):
        if (index := next((at for at, line in enumerate(lines) if squeezed(line) == echo), None)) is not None:
            del lines[index]
    return "\n".join(lines).strip("\n")


def _start_of(prompt: re.Match[str], prompts: list[re.Match[str]]) -> int:
    """A match may leave out the user's name. Output with no newline may stand before that, on the same line."""
    leads = (_line_before(each) for each in (prompts[0], prompts[-1], prompt))
    own = _line_before(prompt)
    return prompt.start() - min(len(lead) for lead in leads if own.endswith(lead) and (lead or not own))


def _line_before(found: re.Match[str]) -> str:
    return found.string[found.string.rfind("\n", 0, found.start()) + 1 : found.start()]


def _echoed(text: str, echoes: list[list[str]], last: int) -> tuple[int, int]:
    """Which command's line the text begins with, and which of its lines that is."""
    start = squeezed(text[: 2 * COMPARED])
    for owner in range(last, -1, -1):
        for line, echo in enumerate(echoes[owner]):
            if start.startswith(echo[:COMPARED]) and not text.startswith("\n") and _ends_a_line(text, echo):
                return owner, line
    return -1, 0


def _ends_a_line(text: str, echo: str) -> bool:
    """`ls` is not the echo in `ls -l`. The terminal may have wrapped a long one."""
    return len(echo) > COMPARED or squeezed(text[: _end_of(text, echo)]) == echo


def _end_of(text: str, echo: str) -> int:
    """The end of the line on which the echo ends."""
    end = count = 0
    while count < len(echo) and end < len(text):
        start, end = end, text.find("\n", end) + 1 or len(text)
        count += len(squeezed(text[start:end]))
    return end


def _after_echo(text: str, echoes: list[str]) -> str:
    """Less the line that was typed, and those that bash then took at its `>`."""
    text = text[_end_of(text, echoes[0]) :]
    later = set(echoes[1:])
    taken = [found for found in re.finditer(r"^> (.*)\n?", text, re.M) if squeezed(found[1]) in later]
    return text[taken[-1].end() if taken else 0 :].strip("\n").rstrip()

"""A command's own output, gathered from the screens of the rounds that it lasted."""

import re
from bisect import bisect_left
from itertools import islice

from parsers.files.body import Body
from parsers.formats import wordings
from parsers.formats.terminus.commands import COMPARED, Command
from parsers.formats.terminus.keys import squeezed
from parsers.formats.terminus.prompts import Prompt
from parsers.formats.terminus.rounds import Round, Screen

_MOST_SCREENS = 50
_MOST_PROMPTS = 300


def screens_of(command: Command, rounds: list[Round]) -> list[Screen]:
    """Those since the last that was not only new output, which would repeat them."""
    screens: list[Screen] = []
    for index in reversed(_rounds_lasted(command, rounds)):
        screen = rounds[index].screen
        if not screen or not screen.text or (screens and screens[-1][:2] == screen[:2]):
            continue
        screens.append(screen)
        if not screen.is_new or len(screens) == _MOST_SCREENS:
            break
    return screens[::-1]


def _rounds_lasted(command: Command, rounds: list[Round]) -> range:
    started = bisect_left(rounds, command.started_after or 0, key=lambda each: each.closed_at or 0)
    last = command.ended_in or command.running_in or command.typed_in
    if command.ended_in is None and command.start_is_recorded:
        last = rounds[-1]
    return range(max(command.typed_in.index, min(started, last.index)), last.index + 1)


def own_part(command: Command, screens: list[Screen], prompt: Prompt) -> str:
    """From its echo, or the start of the screens, to the prompt that follows it."""
    if not screens:
        return ""
    text = _joined(screens)
    last_screen = max(len(text) - len(screens[-1].text), 0)
    first_line, later_lines = command.echoes[0], tuple(command.echoes[1:])
    latest_start = len(screens[0].text) if _was_typed_again(command) else len(text)
    start, stop = 0, None
    for found in islice(prompt.finditer(text), _MOST_PROMPTS):
        echo = squeezed(text[found.end() : found.end() + 2 * COMPARED])
        if echo.startswith(first_line) and found.start() < latest_start:
            start, stop = found.start(), None
        elif stop is None and found.start() >= last_screen and not echo.startswith(later_lines):
            stop = found.end()
    return text[text.rfind("\n", 0, start) + 1 : stop].strip("\n ")


def _was_typed_again(command: Command) -> bool:
    """Whether the round that saw it end has an echo like its own, of a later call."""
    if command.ended_in is None or command.ended_in is command.typed_in:
        return False
    return any(press.lines[:1] == command.press.lines[:1] for press in command.ended_in.presses[:_MOST_PROMPTS])


def _joined(screens: list[Screen]) -> str:
    """New output begins with the line that the last screen ended on."""
    parts: list[str] = []
    for screen in screens:
        text = screen.text
        if parts:
            text = text.lstrip("\n")
            repeated, _, rest = text.partition("\n")
            if parts[-1].endswith(repeated):
                text = rest
        if text:
            parts.append(text)
    return "\n".join(parts)


def with_own_screen(command: Command, output: str) -> Body:
    """The screen of a whole batch is held by its last call alone, so what precedes the command's part is kept."""
    screen = command.typed_in.screen
    if screen is None or screen.call is not command.press.call:
        return Body.of(output)
    first_line = output.partition("\n")[0]
    start = screen.text.rfind(first_line) if first_line else -1
    if start < 0:
        return Body.of(f"{screen.text}\n{output}".strip("\n"))
    return Body.of((screen.text[:start] + output).strip("\n"))


def exit_code_in(output: str, command: Command) -> int | None:
    """A terminal shows one only where the command ends by echoing `$?`."""
    echo = wordings.ECHOES_STATUS.search(command.press.text[-120:])
    if not echo:
        return None
    codes = re.findall(rf"^{re.escape(echo[1])}(\d{{1,3}}){re.escape(echo[2].rstrip())}$", output, re.M)
    return int(codes[-1]) if codes else None

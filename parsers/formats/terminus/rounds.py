"""A session as its terminal saw it: rounds of keys, each followed by one look at the screen."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from parsers.draft import DraftCall, Item, Turn
from parsers.files.json_values import number
from parsers.formats import wordings
from parsers.formats.terminus.keys import is_interrupt, text_sent
from parsers.model import Message
from parsers.timing.stamps import seconds_between

_CONFIRMATION = "\nAre you sure you want to mark the task"
_RESETTING_TOOLS = ("reset_terminal",)

Purpose = Literal["command", "wait", "interrupt", "keys"]


class Screen(NamedTuple):
    text: str
    is_new: bool
    """It is all that was printed since the last look, and not just what the window holds."""
    call: DraftCall
    """The call whose output it is."""


@dataclass(slots=True, eq=False)
class Press:
    """One call's keys."""

    call: DraftCall
    purpose: Purpose
    text: str = ""
    lines: list[str] = field(default_factory=list)
    """The lines that it enters."""
    pause: float = 0.0
    """How long the agent asked to wait after it."""
    typed_at: float | None = None
    """Known only from a recording."""


@dataclass(eq=False)
class Round:
    """One response, and the keys that it sent."""

    index: int
    turn: Turn
    presses: list[Press]
    screen: Screen | None
    opened_at: float | None
    """When the round before it closed."""
    closed_at: float | None
    """When its screen was taken."""

    @property
    def span(self) -> float | None:
        return seconds_between(self.opened_at, self.closed_at)

    @cached_property
    def pause(self) -> float:
        return sum(press.pause for press in self.presses)


def rounds_in(items: list[Item]) -> list[Round]:
    rounds: list[Round] = []
    keyboard = _Keyboard()
    opened_at = None
    for item in items:
        if isinstance(item, Message):
            # A later message, such as a handoff, is stamped only after the response that follows it.
            opened_at = opened_at or item.at
            continue
        closed_at = _stamp(item)
        if not item.rejected:
            presses = [press for call in item.calls if (press := keyboard.press(call))]
            rounds.append(Round(len(rounds), item, presses, _screen(item), opened_at, closed_at))
        opened_at = closed_at or opened_at
    return rounds


class _Keyboard:
    def __init__(self) -> None:
        self._unentered = ""

    def press(self, call: DraftCall) -> Press | None:
        if call.tool in _RESETTING_TOOLS:
            self._unentered = ""
            return Press(call, "interrupt")
        if not call.intent.typed or call.refused:
            return None
        text = text_sent(call.intent.keys)
        press = Press(call, "wait", text, pause=max(number(call.args.get("duration")) or 0.0, 0.0))
        if is_interrupt(text):
            press.purpose, self._unentered = "interrupt", ""
        elif text:
            self._type(press)
        return press

    def _type(self, press: Press) -> None:
        *press.lines, rest = press.text.split("\n")
        if press.lines:
            # Earlier keys count only where Enter comes alone: most, such as a pager's `q`, never reached bash.
            press.lines[0] = press.lines[0] or self._unentered
        if any(map(str.strip, press.lines)):
            press.purpose = "command"
        elif rest.strip():
            press.purpose = "keys"
        self._unentered = rest


def _stamp(turn: Turn) -> float | None:
    if turn.calls and turn.calls[-1].ended_at:
        return turn.calls[-1].ended_at
    return turn.answered_at


def _screen(turn: Turn) -> Screen | None:
    for call in reversed(turn.calls):
        text = call.output.read()
        if heading := wordings.SCREEN_HEADING.search(text):
            return Screen(_without_remark(text[heading.end() :]), bool(heading[1]), call)
        if text and call.intent.typed:
            return Screen(_without_remark(text), False, call)
    return None


def _without_remark(text: str) -> str:
    """Less what the harness adds below the screen."""
    text = f"\n{text}".partition(_CONFIRMATION)[0].rstrip()
    if text.endswith("]") and (remark := wordings.REMARK_BELOW_SCREEN.regex.search(text, len(text) - 4000)):
        text = text[: remark.start()]
    return text[1:].rstrip()

"""A session as its terminal saw it: rounds of keys, each followed by one look at the screen, and the commands typed."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from parsers.draft import DraftCall, Item, Turn
from parsers.files.json_values import number
from parsers.formats import wordings
from parsers.model import Message
from parsers.shell.programs import work_in
from parsers.shell.script import Script, parse_script
from parsers.timing.stamps import seconds_between

_CONFIRMATION = "\nAre you sure you want to mark the task"
_RESETTING_TOOLS = ("reset_terminal",)

Purpose = Literal["command", "wait", "interrupt", "keys"]
COMPARED = 240
"""How much of a line is compared with its echo."""
_LONE_AMPERSAND = re.compile(r"&(?<![&>]&)(?![&>])")
SIGNALS = frozenset("\x03\x1a\x1c")
"""C-c, C-z and C-\\. Each also makes the terminal discard what was typed ahead."""

_INTERRUPTS = re.compile(r"\s*[\x03\x04\x1a\x1c]+[ \n]*", re.ASCII)
_CONTROL_KEY = re.compile(r"(?:C-|\^)([A-Za-z@\[\\\]^_])")
_NAMED_KEYS = {
    "Enter": "\n",
    "KPEnter": "\n",
    "Space": " ",
    "Tab": "\t",
    "Escape": "\x1b",
    "BSpace": "\x7f",
    "Up": "\x1b[A",
    "Down": "\x1b[B",
    "Right": "\x1b[C",
    "Left": "\x1b[D",
}


class Screen(NamedTuple):
    text: str
    is_new: bool
    """It is all that was printed since the last look, and not just what the window holds."""
    call: DraftCall
    """The call whose output it is."""


@dataclass(slots=True, eq=False)
class Press:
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


@dataclass(eq=False)
class TypedCommand:
    """The lines that one call entered. The screens bound its times, and a recording then makes them exact."""

    press: Press
    typed_in: Round
    running_in: Round | None = None
    """The last round that closed with it, as far as can be told, in the foreground."""
    ended_in: Round | None = None
    """The first round that closed with it over."""
    started_after: float | None = None
    started_by: float | None = None
    running_at: float | None = None
    """When it was last certainly running."""
    ended_by: float | None = None
    start_is_recorded: bool = False
    end_is_recorded: bool = False
    typed_ahead: bool = False
    """A command of an earlier round had yet to end when it was typed."""
    has_twin: bool = False
    """Another command of its round begins with the same line, so their echoes can't be told apart."""
    may_have_ended: bool = False
    """Since it was last seen running, a screen has shown a prompt that may or may not be new."""
    started_at_once: bool = False
    """It was seen running in its own round, with nothing slow before it."""
    is_last_to_end: bool = False
    """Nothing slow came between its end and the bare prompt that showed it."""
    lost: bool = False
    """No prompt took it: a running program read it, or an interrupt discarded it."""
    met_other_prompt: bool = False
    """Its start or its end was at the prompt of some program other than the shell."""
    is_session: bool = False
    """It is an interactive program, and the agent typed into it."""
    is_awaited_job: bool = False
    """It left a job in the background, and the agent then only waited."""
    interrupted: bool = False
    polled_for: float | None = None
    """The seconds that its polls asked to wait, if it had any."""

    @cached_property
    def echoes(self) -> list[str]:
        """Its lines, as they are looked for on a screen."""
        return [squeezed(line[:COMPARED]) for line in self.press.lines if line.strip()]

    @property
    def _source(self) -> str:
        return self.press.call.script or self.press.text

    @property
    def script(self) -> Script:
        return parse_script(self._source)

    @cached_property
    def could_be_slow(self) -> bool:
        return self.script.broken or any(not each.background for each in work_in(self.script))

    @property
    def starts_a_job(self) -> bool:
        """Whether all of its work goes to the background."""
        if "&" not in self.press.text or not _LONE_AMPERSAND.search(self._source) or self.could_be_slow:
            return False
        return any(each.background for each in self.script.commands)

    @property
    def was_seen_running(self) -> bool:
        return self.start_is_recorded or self.running_at is not None

    @property
    def never_returned(self) -> bool:
        return self.was_seen_running and not (self.ended_in or self.end_is_recorded or self.may_have_ended)

    @property
    def is_in_recorded_round(self) -> bool:
        return self.press.typed_at is not None or self.typed_in.turn.answered_at is not None


def commands_in(rounds: list[Round]) -> list[TypedCommand]:
    commands = []
    for each in rounds:
        presses = [press for press in each.presses if press.purpose == "command"]
        uses = Counter(press.lines[0] for press in presses)
        for press in presses:
            commands.append(TypedCommand(press, each, started_after=each.opened_at, has_twin=uses[press.lines[0]] > 1))
    return commands


def text_sent(keys: str) -> str:
    """What the terminal receives. tmux takes keystrokes as one key's name, or else as text."""
    if control := _CONTROL_KEY.fullmatch(keys):
        return with_newlines(chr(ord(control[1].upper()) - ord("@")))
    return _NAMED_KEYS.get(keys) or with_newlines(keys)


def with_newlines(text: str) -> str:
    """A terminal takes a carriage return as the end of a line too."""
    return text.replace("\r", "\n")


def is_interrupt(text: str) -> bool:
    """Whether the text does nothing but ask the running program to stop, or end its input."""
    return bool(_INTERRUPTS.fullmatch(text))


def squeezed(text: str) -> str:
    """Text as it can be compared with its echo, which the terminal wraps and pads."""
    return "".join(text.split())

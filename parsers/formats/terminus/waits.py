"""Linking the calls that only wait or interrupt to their command, and timing their own wait."""

from collections import deque
from itertools import islice

from parsers.draft import Run
from parsers.formats import wordings
from parsers.formats.terminus.commands import Command
from parsers.formats.terminus.pace import Pace
from parsers.formats.terminus.rounds import Press, Round
from parsers.model import Duration
from parsers.timing.stamps import seconds_between

_MOST_CANDIDATES = 40
_SHORTEST_WAIT = 0.2
"""Even a harness that stops waiting early takes this long between calls."""


def link_waits(rounds: list[Round], commands: list[Command]) -> None:
    linker = _Linker({command.press: command for command in commands if not command.lost})
    for each in rounds:
        linker.link(each)


class _Linker:
    def __init__(self, commands: dict[Press, Command]) -> None:
        self._commands = commands
        self._open: deque[Command] = deque()
        """Those that the agent had not seen to end."""
        self._recent: deque[Command] = deque(maxlen=_MOST_CANDIDATES)
        """Those typed since a job was last said to have ended."""
        self._pressed_at = 0.0
        """The earliest that the present call can have begun."""

    def link(self, now: Round) -> None:
        while self._open and _was_over(self._open[0], now):
            self._open.popleft()
        self._pressed_at = now.turn.answered_at or now.opened_at or 0
        for press in now.presses:
            self._press(press, now)
        if now.screen and _last_job_has_ended(now.screen.text[-2000:]):
            self._recent.clear()

    def _press(self, press: Press, now: Round) -> None:
        self._pressed_at = press.typed_at or self._pressed_at
        if command := self._commands.get(press):
            self._open.append(command)
            self._recent.append(command)
        elif press.purpose in ("wait", "interrupt"):
            self._link(press, now)
        self._pressed_at += min(press.pause, _SHORTEST_WAIT)

    def _link(self, press: Press, now: Round) -> None:
        command = self._in_foreground(press, now)
        if command is None and press.purpose == "wait":
            command = self._in_background()
        if command is None:
            return
        press.call.waits_for = command.press.call
        command.polled_for = (command.polled_for or 0) + press.pause
        if press.purpose == "interrupt":
            press.call.interrupts = command.interrupted = True

    def _in_background(self) -> Command | None:
        """The latest job, if the agent has done nothing since but look."""
        for command in reversed(self._recent):
            if command.starts_a_job:
                command.is_awaited_job = True
                return command
            if command.could_be_slow:
                break
        return None

    def _in_foreground(self, press: Press, now: Round) -> Command | None:
        candidates = [each for each in islice(self._open, _MOST_CANDIDATES) if not _was_over(each, now)]
        for command in candidates:
            if _may_be_running(command, press, now, self._pressed_at):
                return command
        if press.purpose == "wait":
            # It ended while the model was answering, and this is the call that saw it end.
            return next((each for each in candidates if each.start_is_recorded and each.typed_in is not now), None)
        return None


def _was_over(command: Command, now: Round) -> bool:
    return command.ended_in is not None and command.ended_in.index < now.index


def _may_be_running(command: Command, press: Press, now: Round, pressed_at: float) -> bool:
    if command.end_is_recorded and command.ended_by:
        return command.ended_by >= pressed_at
    if command.start_is_recorded or command.running_in:
        return True
    return command.typed_in is now and _may_have_lasted_until(command, press, now)


def _may_have_lasted_until(command: Command, press: Press, now: Round) -> bool:
    """For a command earlier in the same batch, which no screen shows running."""
    if command.typed_ahead or not command.could_be_slow:
        return False
    return press.purpose == "wait" or bool(now.screen and "^C" in now.screen.text)


def time_waits(now: Round, pace: Pace) -> None:
    """Give each call that is no command the time for which it kept the agent waiting."""
    ended_at = now.closed_at
    in_full = pace.waited_in_full(now)
    for press in reversed(now.presses):
        started_at = press.typed_at
        if press is now.presses[0]:
            started_at = started_at or now.turn.answered_at
        if started_at is None and ended_at and in_full:
            started_at = ended_at - press.pause
        if press.purpose != "command" and press.call.intent.typed:
            press.call.run = _wait(press, now, started_at, ended_at)
        ended_at = started_at


def _wait(press: Press, now: Round, started_at: float | None, ended_at: float | None) -> Run | None:
    seconds = seconds_between(started_at, ended_at)
    if seconds is None:
        if now.span is None:
            return None
        return Run(Duration(now.span, "at-most", "a span that includes the model's response"), None, now.closed_at)
    if press.call.waits_for:
        return Run(Duration(seconds, "estimated", "the wait after its keys"), started_at, ended_at)
    return Run(Duration(seconds, "at-most", "the wait after its keys, which ran no command"), started_at, ended_at)


def _last_job_has_ended(screen: str) -> bool:
    if not wordings.JOB_ENDED.search(screen):  # Nearly always, and much quicker than splitting it.
        return False
    return bool(wordings.JOB_ENDED.search(wordings.JOB_STARTED.regex.split(screen)[-1]))

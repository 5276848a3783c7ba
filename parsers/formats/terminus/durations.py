"""How long each typed command ran, and how long each call that only waits or interrupts kept the agent waiting."""

from collections import deque
from itertools import islice

from parsers.draft import Run
from parsers.formats import wordings
from parsers.formats.terminus.rounds import COMPARED, Press, Round, TypedCommand, squeezed
from parsers.model import Duration
from parsers.shell.programs import work_in
from parsers.shell.script import seconds_in
from parsers.timing.reported import reported_times
from parsers.timing.stamps import seconds_between

_BRIEF_PAUSE = 3.0
_HARNESS_OVERHEAD = 10.0
_FEWEST_SAMPLES = 3
_OVERHEAD_IN_TOKENS = 100
_MARGIN = 1.5
"""How much slower than nine in ten of its responses the model is allowed to have been."""
_RECORDING = "the terminal's recording"
_SCREENS = "the prompt in the terminal's screens"
_WORTH_STATING = 3.0
"""A lower bound below this says less than an upper bound does."""
_SLACK = 1.5
_MOST_OPEN = 40
_SHORTEST_WAIT = 0.2
"""Even a harness that stops waiting early takes this long between calls."""


class RoundPace:
    """What a session's rounds show of its harness and its model, where no recording does."""

    def __init__(self, rounds: list[Round]) -> None:
        spans = [(each, span) for each in rounds if (span := each.span) is not None]
        self.waits_in_full = all(span >= each.pause for each, span in spans)
        """Terminus waits as long as it was asked to. Some variants stop waiting once the command ends."""
        rates = sorted(span / _size(each) for each, span in spans if each.pause <= _BRIEF_PAUSE)
        self._seconds_a_token = None
        if len(rates) >= _FEWEST_SAMPLES:
            self._seconds_a_token = _MARGIN * rates[len(rates) * 9 // 10]

    def waited(self, now: Round) -> float:
        """The least that the round spent waiting after its keys."""
        if now.span is None:
            return 0.0
        if self.waits_in_full:
            return now.pause
        if self._seconds_a_token is None:
            return 0.0
        unexplained = now.span - self._seconds_a_token * _size(now)
        if unexplained > now.pause + _HARNESS_OVERHEAD:  # The response was slower than any, by who knows how much.
            return 0.0
        return min(max(unexplained, 0.0), now.pause)

    def waited_in_full(self, now: Round) -> bool:
        """Whether the round's span is best explained as a response and the whole of its waits."""
        if now.span is None or now.span < now.pause:
            return False
        return self.waits_in_full or self.waited(now) > now.pause / 2

    def waited_for_the_end(self, now: Round) -> bool:
        """Whether the round waited for a while, and then stopped early."""
        return now.span is not None and now.span < now.pause and self.waited(now) > 0


def _size(now: Round) -> int:
    return max(now.turn.usage.output, 0) + _OVERHEAD_IN_TOKENS


def run_of(command: TypedCommand, output: str, pace: RoundPace) -> Run | None:
    """None where the command began and ended within its own step, whose stamps then say all that is known."""
    if command.lost:
        return _unknown(command, "typed while another program had the terminal")
    if command.is_awaited_job:
        return _unknown(command, "its job ran in the background")
    if command.end_is_recorded:
        return _recorded(command)
    run = _reported(command, output) or _bounded(command, pace)
    if command.is_session and not _was_waited_for(command, run):
        return _unknown(command, "an interactive session")
    return run


def _recorded(command: TypedCommand) -> Run:
    seconds = seconds_between(command.started_by, command.ended_by)
    duration = Duration(seconds, "measured", _RECORDING)
    if command.met_other_prompt:
        duration = Duration(seconds, "estimated", f"an interactive program's prompt in {_RECORDING}")
    return Run(duration, command.started_by, command.ended_by)


def _reported(command: TypedCommand, output: str) -> Run | None:
    """What `time` printed, if it covers the whole command and the screens allow it."""
    times = reported_times(output)
    at_most = seconds_between(command.started_after, command.ended_by)
    if not times or at_most is None or len(times) != _timed_statements(command) or not _is_its_own(output, command):
        return None
    seconds = sum(times)
    at_least = seconds_between(command.started_by, command.running_at) or 0
    if not at_least - _SLACK <= seconds <= at_most + _SLACK:
        return None
    return _placed(Duration(seconds, "measured", "reported in its output"), command.started_by, command)


def _is_its_own(output: str, command: TypedCommand) -> bool:
    if command.running_at:
        return True
    return not command.has_twin and command.echoes[0] in squeezed(output[: 3 * COMPARED])


def _timed_statements(command: TypedCommand) -> int:
    """How many times it prints, or 0 if they leave some of its work out."""
    work = work_in(command.script)
    if all(each.timed and not each.background for each in work):
        return len({each.statement for each in work})
    return 0


def _placed(duration: Duration, started_by: float | None, command: TypedCommand) -> Run:
    """As late as the command's bounds allow."""
    seconds = duration.seconds or 0
    started_at = (command.ended_by or 0) - seconds
    if started_by:
        started_at = min(started_at, started_by)
    return Run(duration, started_at, started_at + seconds)


def _bounded(command: TypedCommand, pace: RoundPace) -> Run | None:
    started_by = _latest_start(command, pace)
    at_least = seconds_between(started_by, command.running_at)
    if command.ended_in and command.ended_by:
        if better := _better_than_bounds(command, started_by, pace.waited_for_the_end(command.ended_in)):
            return better
        if (at_least or 0) < _WORTH_STATING:
            return _at_most(command)
    if at_least is None:
        return _not_seen_running(command)
    return Run(Duration(at_least, "at-least", _source(command)), started_by, command.running_at)


def _better_than_bounds(command: TypedCommand, started_by: float | None, wait_stopped_early: bool) -> Run | None:
    slept = _slept(command)
    whole = seconds_between(started_by, command.ended_by) or 0.0
    if whole > slept and wait_stopped_early and command.is_last_to_end:
        duration = Duration(whole, "estimated", f"{_source(command)}; the wait stopped as it ended")
        return Run(duration, started_by, command.ended_by)
    if slept > (seconds_between(started_by, command.running_at) or 0):
        return _placed(Duration(slept, "at-least", "its own sleep"), started_by, command)
    return None


def _source(command: TypedCommand) -> str:
    if not command.start_is_recorded:
        return _SCREENS
    if command.ended_in is None:
        return f"{_RECORDING} and its screens, which show no end"
    return f"{_RECORDING}, which stops before its end, and then its screens"


def _latest_start(command: TypedCommand, pace: RoundPace) -> float | None:
    """A command that bash took at once was already running through the waits that followed its keys."""
    now = command.typed_in
    if command.start_is_recorded or command.started_by is None or command.started_by != now.closed_at:
        return command.started_by
    if not command.started_at_once:
        return command.started_by
    before_it = sum(press.pause for press in now.presses[: now.presses.index(command.press)])
    return command.started_by - max(pace.waited(now) - before_it, 0)


def _slept(command: TypedCommand) -> float:
    """The length of the sleep that a command opens with, unless it may have been cut short or never begun."""
    sleep = wordings.OPENING_SLEEP.search(command.press.text)
    if not sleep or command.interrupted or (command.typed_ahead and not command.running_at):
        return 0.0
    seconds = seconds_in(sleep[1]) or 0.0
    at_most = seconds_between(command.started_after, command.ended_by) or 0.0
    return seconds if _WORTH_STATING <= seconds <= at_most else 0.0


def _at_most(command: TypedCommand) -> Run | None:
    if command.ended_in is command.typed_in and command.polled_for is None and not command.is_in_recorded_round:
        return None
    seconds = seconds_between(command.started_after, command.ended_by)
    if seconds is None:
        return _unknown(command, "")
    return Run(Duration(seconds, "at-most", _source(command)), command.started_after, command.ended_by)


def _not_seen_running(command: TypedCommand) -> Run | None:
    if command.typed_ahead or command.polled_for is not None or command.is_in_recorded_round or command.could_be_slow:
        return _unknown(command, "no screen shows its end")
    return None


def _was_waited_for(command: TypedCommand, run: Run | None) -> bool:
    """Otherwise a session's time went on the model's responses."""
    if run is None or run.duration.known is None:
        return False
    return (command.polled_for or 0) >= run.duration.known / 2


def _unknown(command: TypedCommand, why: str) -> Run:
    return Run(Duration(source=why), command.press.typed_at, command.typed_in.closed_at)


def link_waits(rounds: list[Round], commands: list[TypedCommand]) -> None:
    linker = _Linker({command.press: command for command in commands if not command.lost})
    for each in rounds:
        linker.link(each)


class _Linker:
    def __init__(self, commands: dict[Press, TypedCommand]) -> None:
        self._commands = commands
        self._open: deque[TypedCommand] = deque()
        """The commands that the agent had not seen to end."""
        self._recent: deque[TypedCommand] = deque(maxlen=_MOST_OPEN)
        """The commands typed since a job was last said to have ended."""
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

    def _in_background(self) -> TypedCommand | None:
        """The latest job, if the agent has done nothing since but look."""
        for command in reversed(self._recent):
            if command.starts_a_job:
                command.is_awaited_job = True
                return command
            if command.could_be_slow:
                break
        return None

    def _in_foreground(self, press: Press, now: Round) -> TypedCommand | None:
        candidates = [each for each in islice(self._open, _MOST_OPEN) if not _was_over(each, now)]
        for command in candidates:
            if _may_be_running(command, press, now, self._pressed_at):
                return command
        if press.purpose == "wait":
            # It ended while the model was answering, and this is the call that saw it end.
            return next((each for each in candidates if each.start_is_recorded and each.typed_in is not now), None)
        return None


def _was_over(command: TypedCommand, now: Round) -> bool:
    return command.ended_in is not None and command.ended_in.index < now.index


def _may_be_running(command: TypedCommand, press: Press, now: Round, pressed_at: float) -> bool:
    if command.end_is_recorded and command.ended_by:
        return command.ended_by >= pressed_at
    if command.start_is_recorded or command.running_in:
        return True
    return command.typed_in is now and _may_have_lasted_until(command, press, now)


def _may_have_lasted_until(command: TypedCommand, press: Press, now: Round) -> bool:
    """For a command earlier in the same batch, which no screen shows running."""
    if command.typed_ahead or not command.could_be_slow:
        return False
    return press.purpose == "wait" or bool(now.screen and "^C" in now.screen.text)


def time_waits(now: Round, pace: RoundPace) -> None:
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

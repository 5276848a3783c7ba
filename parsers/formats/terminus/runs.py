"""A command's whole duration, from what is known of its start and its end."""

from parsers.draft import Run
from parsers.formats import wordings
from parsers.formats.terminus.commands import COMPARED, Command
from parsers.formats.terminus.keys import squeezed
from parsers.formats.terminus.pace import Pace
from parsers.model import Duration
from parsers.shell.programs import work_in
from parsers.shell.script import seconds_in
from parsers.timing.reported import reported_times
from parsers.timing.stamps import seconds_between

_RECORDING = "the terminal's recording"
_SCREENS = "the prompt in the terminal's screens"
_WORTH_STATING = 3.0
"""A lower bound below this says less than an upper bound does."""
_SLACK = 1.5


def run_of(command: Command, output: str, pace: Pace) -> Run | None:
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


def _recorded(command: Command) -> Run:
    seconds = seconds_between(command.started_by, command.ended_by)
    duration = Duration(seconds, "measured", _RECORDING)
    if command.met_other_prompt:
        duration = Duration(seconds, "estimated", f"an interactive program's prompt in {_RECORDING}")
    return Run(duration, command.started_by, command.ended_by)


def _reported(command: Command, output: str) -> Run | None:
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


def _is_its_own(output: str, command: Command) -> bool:
    if command.running_at:
        return True
    return not command.has_twin and command.echoes[0] in squeezed(output[: 3 * COMPARED])


def _timed_statements(command: Command) -> int:
    """How many times it prints, or 0 if they leave some of its work out."""
    work = work_in(command.script)
    if all(each.timed and not each.background for each in work):
        return len({each.statement for each in work})
    return 0


def _placed(duration: Duration, started_by: float | None, command: Command) -> Run:
    """As late as the command's bounds allow."""
    seconds = duration.seconds or 0
    started_at = (command.ended_by or 0) - seconds
    if started_by:
        started_at = min(started_at, started_by)
    return Run(duration, started_at, started_at + seconds)


def _bounded(command: Command, pace: Pace) -> Run | None:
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


def _better_than_bounds(command: Command, started_by: float | None, wait_stopped_early: bool) -> Run | None:
    slept = _slept(command)
    whole = seconds_between(started_by, command.ended_by) or 0.0
    if whole > slept and wait_stopped_early and command.is_last_to_end:
        duration = Duration(whole, "estimated", f"{_source(command)}; the wait stopped as it ended")
        return Run(duration, started_by, command.ended_by)
    if slept > (seconds_between(started_by, command.running_at) or 0):
        return _placed(Duration(slept, "at-least", "its own sleep"), started_by, command)
    return None


def _source(command: Command) -> str:
    if not command.start_is_recorded:
        return _SCREENS
    if command.ended_in is None:
        return f"{_RECORDING} and its screens, which show no end"
    return f"{_RECORDING}, which stops before its end, and then its screens"


def _latest_start(command: Command, pace: Pace) -> float | None:
    """A command that bash took at once was already running through the waits that followed its keys."""
    now = command.typed_in
    if command.start_is_recorded or command.started_by is None or command.started_by != now.closed_at:
        return command.started_by
    if not command.started_at_once:
        return command.started_by
    before_it = sum(press.pause for press in now.presses[: now.presses.index(command.press)])
    return command.started_by - max(pace.waited(now) - before_it, 0)


def _slept(command: Command) -> float:
    """The length of the sleep that a command opens with, unless it may have been cut short or never begun."""
    sleep = wordings.OPENING_SLEEP.search(command.press.text)
    if not sleep or command.interrupted or (command.typed_ahead and not command.running_at):
        return 0.0
    seconds = seconds_in(sleep[1]) or 0.0
    at_most = seconds_between(command.started_after, command.ended_by) or 0.0
    return seconds if _WORTH_STATING <= seconds <= at_most else 0.0


def _at_most(command: Command) -> Run | None:
    if command.ended_in is command.typed_in and command.polled_for is None and not command.is_in_recorded_round:
        return None
    seconds = seconds_between(command.started_after, command.ended_by)
    if seconds is None:
        return _unknown(command, "")
    return Run(Duration(seconds, "at-most", _source(command)), command.started_after, command.ended_by)


def _not_seen_running(command: Command) -> Run | None:
    if command.typed_ahead or command.polled_for is not None or command.is_in_recorded_round or command.could_be_slow:
        return _unknown(command, "no screen shows its end")
    return None


def _was_waited_for(command: Command, run: Run | None) -> bool:
    """Otherwise a session's time went on the model's responses."""
    if run is None or run.duration.known is None:
        return False
    return (command.polled_for or 0) >= run.duration.known / 2


def _unknown(command: Command, why: str) -> Run:
    return Run(Duration(source=why), command.press.typed_at, command.typed_in.closed_at)

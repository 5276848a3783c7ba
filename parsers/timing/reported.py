"""The time that a call's own result states, or that its command asks for."""

from typing import NamedTuple

from parsers.draft import DraftCall
from parsers.model import Duration
from parsers.shell.programs import work_in
from parsers.shell.script import Command, parse_script, seconds_in
from parsers.wording import Wording

_SLACK = 1.0
_SHELL_TIME = Wording(
    r"(?m)^real\s+(?:(\d{1,6})m)?(\d{1,6}[.,]\d+)s?\s*$|\b(\d{1,4}):(\d\d\.\d+)elapsed|cpu (\d{1,6}\.\d+) total",
    "real\t0m30.000s",
    "0.01user 0:30.00elapsed",
    "99% cpu 30.000 total",
)


class Reported(NamedTuple):
    seconds: float
    complete: bool
    """It covers the whole call."""

    @property
    def duration(self) -> Duration:
        if self.complete:
            return Duration(self.seconds, "measured", "reported in its output")
        return Duration(self.seconds, "estimated", "the times that it reports or asks for")


def reported_times(output: str) -> list[float]:
    """The elapsed times that the shell's `time` printed, in order."""
    times = []
    for minutes, seconds, clock_minutes, clock_seconds, total in _SHELL_TIME.regex.findall(output):
        whole_minutes = int(minutes or clock_minutes or 0)
        rest = seconds or clock_seconds or total
        times.append(60 * whole_minutes + float(rest.replace(",", ".")))
    return times


def reported_by(call: DraftCall, at_most: float | None) -> Reported | None:
    """The time that the result states, unless the transcript's stamps rule it out."""
    reported = _stated(call)
    if reported and at_most is not None and reported.seconds > at_most + _SLACK:
        return None
    return reported


def _stated(call: DraftCall) -> Reported | None:
    if call.timed_out_after is not None:
        return Reported(call.timed_out_after, complete=True)
    if call.children and not any(child.background for child in call.children):
        return _by_children(call)
    if call.intent.typed:
        return None
    if "time" in call.intent.command and (timed := _by_shell(call)):
        return timed
    if "sleep" in call.intent.command and call.intent.kind == "shell":
        return _by_sleeps(call)
    return None


def _by_children(call: DraftCall) -> Reported | None:
    times = [child.seconds for child in call.children if child.seconds is not None]
    if not times:
        return None
    seconds = sum(times) if call.intent.in_series else max(times)
    return Reported(seconds, complete=len(call.children) == 1)


def _by_shell(call: DraftCall) -> Reported | None:
    script = parse_script(call.intent.command)
    if not any(command.timed for command in script.commands):
        return None
    times = reported_times(call.output.read())
    if not times:
        return None
    all_timed = all(command.timed and not command.background for command in work_in(script))
    return Reported(sum(times), complete=all_timed and not call.truncated)


def _by_sleeps(call: DraftCall) -> Reported | None:
    """The sleeps that surely ran, in a command that did not fail."""
    if call.is_error or call.exit_code or call.printed_exit_code:
        return None
    seconds = 0.0
    for command in parse_script(call.intent.command).commands:
        if command.program in ("exit", "return"):
            break
        seconds += _sure_sleep(command)
    return Reported(seconds, complete=False) if seconds else None


def _sure_sleep(command: Command) -> float:
    if command.program != "sleep" or command.guard or command.background or command.limit:
        return 0
    return sum(seconds_in(word) or 0 for word in command.operands)

"""The time that a call's own result states or its command asks for, and the longest that it was allowed."""

import re
from functools import cached_property
from typing import NamedTuple

from parsers.draft import DraftCall, Turn
from parsers.model import Duration
from parsers.shell.programs import is_quick, work_in
from parsers.shell.script import Command, parse_script, seconds_in
from parsers.shell.waits import TIMEOUT_EXIT_CODE
from parsers.timing.quick import INSTANT_PROGRAMS
from parsers.wording import Wording

_SLACK = 1.0
_SHELL_TIME = Wording(
    r"(?m)^real\s+(?:(\d{1,6})m)?(\d{1,6}[.,]\d+)s?\s*$|\b(\d{1,4}):(\d\d\.\d+)elapsed|cpu (\d{1,6}\.\d+) total",
    "real\t0m30.000s",
    "0.01user 0:30.00elapsed",
    "99% cpu 30.000 total",
)
_OWN_TIME = Wording(
    r"(?i)\b(?:time|took|elapsed|duration|in)\W{1,12}"
    r"(?:(\d{1,4}) ?m(?:in)? ?)?(\d{1,7}(?:\.\d{1,9})?) ?(ms|s|sec\w{0,4})\b",
    "Time:        2.646 s",
    "3 passed in 0.12s",
    "Finished in 1m 45s",
)
_REPEATS = r"\b(?:for|while) ?\(|=>|\bfunction\b"
_GRACE = 5.0
"""A command outlives its limit while it is being stopped."""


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


def closing_time(call: DraftCall) -> float | None:
    """The time that a lone program gives for itself as it ends. It may leave out its start."""
    times = [
        60 * int(minutes or 0) + float(number) / (1000 if unit.lower() == "ms" else 1)
        for minutes, number, unit in _OWN_TIME.regex.findall(call.output.edges)
    ]
    is_lone = call.intent.code or (call.intent.kind == "shell" and len(work_in(parse_script(call.intent.command))) == 1)
    return sum(times) if is_lone and _OWN_TIME.search(call.output.end[-300:]) else None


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
    if call.known_exit_code == TIMEOUT_EXIT_CODE and (limit := _limit_reached(call)):
        return limit
    if "time" in call.intent.command and (timed := _by_shell(call)):
        return timed
    if "sleep" in call.intent.command and call.intent.kind == "shell":
        return _by_sleeps(call)
    return None


def _limit_reached(call: DraftCall) -> Reported | None:
    """`timeout` exits with 124 at its limit. Of several, any may have been the one."""
    script = parse_script(call.intent.command)
    limits = [command.limit for command in script.commands if command.limit and not command.background]
    if not limits:
        return None
    return Reported(min(limits), complete=len(limits) == 1 and _of_command(call) is not None)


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


class Limits:
    """The limits in force in one trial."""

    def __init__(self, turns: list[Turn]) -> None:
        self._turns = turns

    def of(self, call: DraftCall) -> float | None:
        """None for a command that may go on after its call, since a limit then ends only the wait."""
        if call.intent.typed or call.intent.kind == "delegate" or call.outcome:
            return None
        of_tool, of_command = self._of_tool(call), _of_command(call)
        if not of_tool or of_tool < 0:
            return of_command
        return min(of_tool, of_command or of_tool)

    def _of_tool(self, call: DraftCall) -> float | None:
        if call.intent.limit is None and call.tool in self._defaults and _sets_no_limit(call):
            return self._defaults[call.tool]
        return call.intent.limit

    @cached_property
    def _defaults(self) -> dict[str, float]:
        """The time after which each tool stopped a call that set no limit, unless another such call ran on."""
        defaults: dict[str, float] = {}
        longest: dict[str, float] = {}
        for turn in self._turns:
            for call in turn.calls:
                if call.timed_out_after and _was_stopped(call) and _sets_no_limit(call):
                    defaults[call.tool] = max(call.timed_out_after, defaults.get(call.tool, 0))
                elif call.own_seconds and _sets_no_limit(call):
                    longest[call.tool] = max(call.own_seconds, longest.get(call.tool, 0))
        return {tool: limit for tool, limit in defaults.items() if longest.get(tool, 0) <= limit + _GRACE}


def _was_stopped(call: DraftCall) -> bool:
    """A command that succeeded can only have printed the words of a timeout."""
    return 0 not in (call.exit_code, call.printed_exit_code) and not call.outcome


def _sets_no_limit(call: DraftCall) -> bool:
    """Any number among its arguments may be a limit under a name that the table of agents lacks."""
    return call.intent.limit is None and not any(isinstance(value, int | float) for value in call.args.values())


def _of_command(call: DraftCall) -> float | None:
    """The sum of its `timeout`s, where they cover all of its work and none is in a loop."""
    if call.intent.code:
        return _of_script(call.intent.code)
    if call.intent.kind != "shell" or call.waits_for or "timeout" not in call.intent.command:
        return None
    script = parse_script(call.intent.command)
    return None if script.broken else _sum_of_timeouts(script.commands)


def _of_script(code: str) -> float | None:
    """For a script that only waits for tools, each once and with a limit."""
    limits = re.findall(r"(?i)\btimeout_?(ms)?: ?(\d{1,9})\b", code)
    if not len(limits) == code.count("await ") == code.count("await tools.") or re.search(_REPEATS, code):
        return None
    return sum(int(amount) / (1000 if in_millis else 1) for in_millis, amount in limits) or None


def _sum_of_timeouts(commands: tuple[Command, ...]) -> float | None:
    total = 0.0
    for command in commands:
        if command.guard == "maybe":
            return None
        if command.limit and not command.background:
            total += command.limit
        elif not _adds_no_time(command):
            return None
    return total or None


def _adds_no_time(command: Command) -> bool:
    """A quick filter ends with the command that feeds it."""
    return command.program in INSTANT_PROGRAMS or (bool(command.fed_by) and is_quick(command))

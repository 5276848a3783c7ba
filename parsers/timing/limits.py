"""The longest that a call was allowed to run."""

from functools import cached_property

from parsers.draft import DraftCall, Turn
from parsers.shell.programs import is_quick
from parsers.shell.script import Command, parse_script
from parsers.timing.quick import INSTANT_PROGRAMS

_GRACE = 5.0
"""A command outlives its limit while it is being stopped."""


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
    if call.intent.kind != "shell" or call.waits_for or "timeout" not in call.intent.command:
        return None
    script = parse_script(call.intent.command)
    return None if script.broken else _sum_of_timeouts(script.commands)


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

"""What one call did: what it ran, what it changed, and whether it measured time."""

import re
from collections.abc import Mapping
from functools import cached_property

from parsers.model import Call
from parsers.shell.changes import Change, changes_in, was_refused
from parsers.shell.programs import (
    TIMING_CODE,
    Wait,
    expected_wait,
    files_named,
    given_to,
    only_plans,
    times_itself,
    work_in,
)
from parsers.shell.script import Command, Script, parse_script
from parsers.timing.durations import reported_times

_PRINTS_A_TIME = re.compile(
    r"run time: real|\b(?:elapsed|took|runtime|execution time|wall|median|mean|time)\W{1,4}\d[\d.]* ?(?:ms|s|sec\w*)\b",
    re.I,
)
_CLOCK_WORDS = re.compile("time|date|SECONDS")
_NOT_THE_WORK = re.compile(r"^/(?:var/)?tmp/|(?:\.(?:md|rst|log|out|bak|orig|pid|tmp|lock)|/\.gitignore)$|/\.[^/]+/|\0")


def files_in_text(text: str) -> frozenset[str]:
    """The base names of the programs and scripts that a text mentions."""
    return files_named(Command(stdin=text))


class Activity:
    """Each fact is worked out when it is first asked for, since most calls are never looked into."""

    def __init__(self, call: Call, scripts: Mapping[str, str]) -> None:
        self.call = call
        self._scripts = scripts

    @property
    def script(self) -> Script:
        if not self.call.command or was_refused(self.call):
            return Script()
        return parse_script(self.call.command)

    @cached_property
    def changes(self) -> list[Change]:
        return changes_in(self.call)

    @property
    def edits(self) -> list[Change]:
        """Its changes to the work itself: not to scratch files, notes or captured output."""
        return [
            change
            for change in self.changes
            if not change.is_output and change.operation != "delete" and not _NOT_THE_WORK.search(change.path)
        ]

    @cached_property
    def runs(self) -> list[Command]:
        """The commands that run something. Asking for a query plan runs nothing."""
        return [command for command in work_in(self.script) if not only_plans(command)]

    def runs_after(self, change: Change) -> bool:
        """Whether the call went on to run something after making one of its changes."""
        return any(command in self.runs for command in self.script.commands[change.position + 1 :])

    def files_of(self, command: Command) -> frozenset[str]:
        """The files that a command runs, and those that the agent's own scripts among them name."""
        direct = files_named(command)
        indirect = [files_in_text(self._scripts[name]) for name in direct if name in self._scripts]
        return direct.union(*indirect)

    @cached_property
    def files(self) -> frozenset[str]:
        return frozenset().union(*map(self.files_of, self.runs))

    @cached_property
    def subjects(self) -> frozenset[str]:
        """What it ran, for recognising another run of it: files, or else the commands' own words."""
        busy = [command for command in self.runs if expected_wait(command) is not Wait.SLEEP]
        subjects: set[str] = set()
        for command in busy or self.runs:
            if files := self.files_of(command):
                subjects.update(files)
            else:
                subjects.add(" ".join(given_to(command).split()))
        return frozenset(subjects)

    @cached_property
    def times_itself(self) -> bool:
        if not self.runs:
            return False
        by_script = any(TIMING_CODE.search(self._scripts.get(name, "")) for name in self.files)
        return by_script or times_itself(self.script)

    @property
    def may_watch_the_clock(self) -> bool:
        """False where, without parsing the command, it plainly neither times anything nor has a limit."""
        command = self.call.command
        if self.call.limit or _CLOCK_WORDS.search(command) or TIMING_CODE.search(command):
            return True
        return any(name in self._scripts for name in files_in_text(command))

    @property
    def shows_a_time(self) -> bool:
        """It times itself, or what it ran printed a time of its own."""
        printed = self.call.output.edges.partition("Output:\n")[2] or self.call.output.edges
        return self.times_itself or bool(self.runs and _PRINTS_A_TIME.search(printed))

    @property
    def limit(self) -> float | None:
        """The shortest time limit that it ran under."""
        limits = [self.call.limit, *(command.limit for command in self.runs)]
        return min((limit for limit in limits if limit), default=None)

    def seconds_of(self, name: str) -> float | None:
        """How long one file ran, where the call timed each of its commands with `time`."""
        timed = [command for command in self.runs if command.timed]
        if not timed:
            return None
        times = reported_times(self.call.output.read())
        if len(times) != len(timed):
            return None
        alone = [took for command, took in zip(timed, times, strict=True) if self.files_of(command) == {name}]
        return min(alone, default=None)

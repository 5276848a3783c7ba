"""What one call did: what it ran, what it changed, and whether it measured time."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache

from parsers.model import Call
from parsers.shell.changes import Change, changes_in, was_refused
from parsers.shell.programs import (
    files_named,
    given_to,
    is_quick,
    measures_elapsed,
    only_plans,
    times_itself,
    uses_a_timer,
    work_in,
)
from parsers.shell.script import Command, Script, parse_script
from parsers.shell.waits import TIMEOUT_EXIT_CODE, Wait, expected_wait, wait_in_code, wait_that_explains
from parsers.timing.reported import reported_times
from review.prose.messages import PRINTS_ITS_TIME, PRINTS_SOME_TIME, WALL_TIME_HEADING

_STOPPED = (TIMEOUT_EXIT_CODE, 130, 137, 143)
"""The exit codes of `timeout`, and of a command that was interrupted or killed."""
_PROGRAM_OPTIONS = {"awk": "-f", "sed": "-f", "jq": "-f", "vim": "-S", "vi": "-S"}
_A_TIME = re.compile(r"\d ?(?:[mµμun]?s|secs?|seconds)\b|\d ?\w{0,8}/s(?:ec)?\b|\d[x×](?!\w)|(?i:speed-?up)")
_NAME_STARTS, _NAME_ENDS = re.compile(r"(?<![\w.-])"), re.compile(r"(?![\w-]|\.\w)")
_PAUSES = re.compile(r"\b(?:sleep|setTimeout)\(")
_ONE_KEY = re.compile(r"\S+|C-\S .*")
"""Keys with no line end, such as `q` or `C-a`, run nothing."""
_NOT_THE_WORK = re.compile(
    r"^/(?:(?:var/)?tmp|proc|sys|dev)/|(?:\.(?:md|rst|log|out|bak|orig|pid|tmp|lock)|/\.gitignore)$|/\.[^/]+/|\0"
)


@lru_cache(maxsize=256)
def files_in_text(text: str) -> frozenset[str]:
    """The base names of the programs and scripts that a text mentions."""
    return files_named(Command(stdin=text))


def is_a_tryout(command: Command) -> bool:
    """It could try the work out, unlike a look, an install, a build or a sleep."""
    return not is_quick(command) and not expected_wait(command) and not only_plans(command)


def has_name(text: str, name: str) -> bool:
    """Whether a file's name is in the text, other than as a part of a longer one."""
    return stands_in(text, name, _NAME_STARTS, _NAME_ENDS)


def stands_in(text: str, word: str, starts: re.Pattern[str], ends: re.Pattern[str]) -> bool:
    """The patterns must match at its two edges. This is many times quicker than compiling one for each word."""
    place = text.find(word)
    while place >= 0 and not (starts.match(text, place) and ends.match(text, place + len(word))):
        place = text.find(word, place + 1)
    return place >= 0


class Activity:
    """Each fact is worked out when it is first asked for, since most calls are never looked into."""

    def __init__(self, call: Call, script_text: Callable[[str], str]) -> None:
        """`script_text` gives what the agent wrote into its scripts of some name."""
        self.call = call
        self.script_text = script_text

    @property
    def acted(self) -> bool:
        """False for a call that never ran, and for one that only waits for another's command."""
        return not (self.call.refused or self.call.waits_for or was_refused(self.call))

    @property
    def finished(self) -> bool:
        """Its command was seen to come to its own end."""
        call = self.call
        if not call.has_ended or call.process.timed_out or call.process.interrupted:
            return False
        return not (call.exit_code in _STOPPED and self.runs)

    @property
    def is_opaque(self) -> bool:
        """It may have run something that can't be read from it."""
        call = self.call
        if call.waits_for:
            return bool(call.command.strip()) and not call.interrupts and call.state != "not-run"
        return self.is_unknown or (self.acted and self.script.broken)

    @property
    def is_unknown(self) -> bool:
        """What it did can't be read from it at all: its tool is unknown, or its file or its command is."""
        call = self.call
        if call.intent.keeps_notes or call.waits_for or call.refused or call.state == "not-run":
            return False
        if call.kind in ("write", "edit"):
            return self.acted and not self.changes
        if call.kind == "shell":
            return not call.failed and not (
                call.command or call.intent.sends_input or call.intent.handle or call.intent.manages
            )
        return call.kind == "other" and not call.intent.only_reads

    @cached_property
    def unknown_text(self) -> str:
        """All the text in its arguments, where it `is_unknown`."""
        return "\n".join(_strings_in(dict(self.call.args))) if self.is_unknown else ""

    @property
    def script(self) -> Script:
        command = self.call.command
        is_one_key = self.call.intent.typed and _ONE_KEY.fullmatch(command)
        if not command or is_one_key or not self.acted:
            return Script()
        return parse_script(command)

    @cached_property
    def changes(self) -> list[Change]:
        return changes_in(self.call) if self.acted else []

    @property
    def edits(self) -> list[Change]:
        """Its changes to the work itself, made in time: not to scratch files, notes or captured output."""
        if self.call.too_late:
            return []
        return [
            change
            for change in self.changes
            if not change.is_output and change.operation != "delete" and not _NOT_THE_WORK.search(change.path)
        ]

    @cached_property
    def runs(self) -> list[Command]:
        """The commands that run something. Asking for a query plan runs nothing."""
        return [command for command in work_in(self.script) if not only_plans(command)]

    @cached_property
    def tryouts(self) -> list[Command]:
        return [command for command in self.runs if is_a_tryout(command)]

    def runs_after(self, change: Change) -> bool:
        """Whether the call went on to run something after making one of its changes."""
        later = self.script.commands[change.position + 1 :]
        if self.loads(change.name, self.script.commands[max(change.position, 0) :]):
            return True
        return any(not is_quick(each) and not only_plans(each) for each in later)

    def loads(self, name: str, commands: Sequence[Command] | None = None) -> bool:
        """Whether it runs the file through a program that otherwise only looks, edits or sets variables."""
        among = self.script.commands if commands is None else commands
        return any(_program_file(command).rpartition("/")[2] == name for command in among)

    @property
    def wait(self) -> Wait | None:
        """The kind of ordinary wait that accounts for the call's time, if any does."""
        if self.call.runs_code and not self.call.command:
            return Wait.SLEEP if _PAUSES.search(self.call.code) else wait_in_code(self.call.code)
        return wait_that_explains(self.runs, self.call.duration.seconds or 0)

    def files_of(self, command: Command) -> frozenset[str]:
        """The files that a command runs, and those that the agent's own scripts among them name."""
        direct = files_named(command)
        indirect = [files_in_text(self.script_text(name)) for name in direct]
        return direct.union(*indirect)

    @cached_property
    def files(self) -> frozenset[str]:
        return frozenset().union(*map(self.files_of, self.runs))

    @cached_property
    def times_itself(self) -> bool:
        if not self.runs:
            return False
        by_script = any(_script_times(name, self.script_text(name)) for name in self.files)
        return by_script or times_itself(self.script)

    @property
    def shows_a_time(self) -> bool:
        """It ran to its end, under a timer or printing how long it took."""
        waited_for = [command for command in self.tryouts if not command.background]
        if not waited_for or not self.finished:
            return False
        if any(map(_is_under_a_timer, waited_for)) or PRINTS_ITS_TIME.search(self._printed):
            return True
        return self._reads_the_clock and bool(PRINTS_SOME_TIME.search(self._printed))

    @property
    def may_show_a_time(self) -> bool:
        """A program can read the clock for its own ends or print a time as its answer. A build may be the work."""
        runs = [command for command in self.runs if expected_wait(command) not in (Wait.INSTALL, Wait.SLEEP)]
        if not runs or not self.finished:
            return False
        if any(command.timed for command in runs) or PRINTS_ITS_TIME.search(self._printed):
            return True
        return self._reads_the_clock or bool(PRINTS_SOME_TIME.search(self._printed) or _A_TIME.search(self._printed))

    @property
    def _reads_the_clock(self) -> bool:
        """It times itself in some other way than with `time`, which may be for an install alone."""
        return self.times_itself and not any(command.timed for command in self.runs)

    @property
    def _printed(self) -> str:
        """Its output, less the heading in which a harness gives the call's own time."""
        output = self.call.output.edges
        heading = WALL_TIME_HEADING.search(output)
        return output[heading.end() :] if heading else output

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


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(each)


def _is_under_a_timer(command: Command) -> bool:
    return command.timed or uses_a_timer(given_to(command))


def _program_file(command: Command) -> str:
    arguments = command.argv[1:]
    if command.program in ("source", ".") and arguments:
        return arguments[0]
    option = _PROGRAM_OPTIONS.get(command.program)
    if option in arguments[:-1]:
        return arguments[arguments.index(option) + 1]
    return ""


@lru_cache(maxsize=256)
def _script_times(name: str, text: str) -> bool:
    if name.endswith((".sh", ".bash")):
        return times_itself(parse_script(text))
    return measures_elapsed(text)

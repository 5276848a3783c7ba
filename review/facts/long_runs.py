"""The calls that ran code for long, each with the other runs of the same work."""

import re
from functools import cached_property
from pathlib import PurePosixPath

from parsers.model import Call
from parsers.shell.programs import files_named, given_to
from parsers.shell.script import Command
from parsers.shell.waits import TIMEOUT_EXIT_CODE, expected_wait
from review.facts.activity import files_in_text
from review.facts.checks import is_code
from review.facts.workspace import Workspace
from review.prose.messages import NAMES_A_TIMEOUT

_VERSION = re.compile(r"(?<=[A-Za-z])[_-]?v?\d{1,2}(?=\.\w{1,4}\Z)")
_COMMENT = re.compile(r"(?m)(?:^| )# .*")
_WORD = re.compile(r"[A-Za-z_]\w{2,}")
_SUBCOMMAND = re.compile(r"[a-z][a-z:_-]*")
_IN_ANY_CODE = {"python", "python3", "import", "from", "print", "for", "def", "return", "len", "range", "app", "tmp"}
_LONGEST_CODE = 20_000
_MOST_COMPARED = 6
_ALIKE = 0.45
"""The share of its words that the smaller of two long runs has in common with the other, if they are the same work."""
_NEARLY_THE_SAME = 0.7


class Run:
    """A call that ran code: a shell's command, or a tool of any name that was given a program's text."""

    def __init__(self, workspace: Workspace, call: Call) -> None:
        self._workspace = workspace
        self.activity = activity = workspace.activity(call)
        self.call = call
        self.is_long = workspace.timeline.is_long(call)
        self.seconds = self.call.duration.known or 0
        self.wait = activity.wait
        slowest = [command for command in activity.runs if expected_wait(command) is self.wait]
        self.commands = slowest or list(activity.script.commands)
        """Those that account for its time."""
        self._program = "" if self.call.command else self.call.code[:_LONGEST_CODE]
        self.files = activity.files or files_in_text(self._program)

    @property
    def timed_out(self) -> bool:
        call = self.call
        if call.process.timed_out or call.exit_code == TIMEOUT_EXIT_CODE:
            return True
        last_line = call.output.end.rstrip().rpartition("\n")[2]
        said = (
            [float(number) for number in re.findall(r"\d{2,6}", last_line)] if NAMES_A_TIMEOUT.search(last_line) else []
        )
        is_cut_short = call.duration.timing in ("measured", "estimated") and call.exit_code != 0
        limits = filter(None, [self.activity.limit, *said])
        return is_cut_short and any(0.98 * limit <= self.seconds <= 1.1 * limit for limit in limits)

    @property
    def in_the_background(self) -> bool:
        return bool(self.commands) and all(command.background for command in self.commands)

    @property
    def is_inline(self) -> bool:
        """Its code is in the call, which may name a script without running it."""
        return any(each.stdin or not {"-c", "-e"}.isdisjoint(each.argv[1:2]) for each in self.commands)

    @cached_property
    def submitted(self) -> str:
        """The file that it ran, if that is the agent's answer or is built from it, and may be what took the time."""
        workspace = self._workspace
        sources = {PurePosixPath(path).stem for path in workspace.instruction.asked_for if is_code(path)}
        for name in sorted(self.files):
            is_built = name in sources or (bool(sources) and name == "a.out")
            if not self.wait and (is_built or (workspace.is_submitted(name) and workspace.namesakes(name))):
                alone = self.activity.seconds_of(name)
                return name if alone is None or alone >= workspace.timeline.long else ""
        return ""

    @cached_property
    def given(self) -> str:
        """What it was told to run, without its limits and its filters."""
        return self._program or "\n".join(map(given_to, self.commands))[:_LONGEST_CODE]

    @cached_property
    def code(self) -> str:
        """That, with what the agent wrote into the scripts that it names."""
        return "\n".join([self.given, *map(self.activity.script_text, sorted(self.files))])[:_LONGEST_CODE]

    @cached_property
    def names(self) -> list[str]:
        """Any run that has one of these is of the same work: a script that it ran, or else its whole command."""
        if self.wait:
            chores = [each for each in self.commands if "update" not in each.argv and "clean" not in each.argv]
            return [" ".join([each.program, *each.operands, each.stdin or ""]) for each in chores] or [self.given]
        scripts = sorted({unnumbered(name) for command in self.commands for name in files_named(command)})
        return scripts or [self.given]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(_WORD.findall("" if self.wait else _COMMENT.sub("", self.code))) - _IN_ANY_CODE

    @cached_property
    def _task(self) -> list[tuple[str, ...]]:
        """Each program with its subcommand, where those alone say what is done: it is given no code."""
        if self.files or self.is_inline or self.wait:
            return []
        return [(each.program, *_subcommand(each)) for each in self.commands]

    def is_like(self, long: "Run") -> bool:
        """Two long runs may share a slow part, whatever else one does. A quick one must have most of the long one."""
        shared = len(self.words & long.words)
        if self.is_long and self._task and self._task == long._task:
            return True
        if self.is_long:
            return shared >= max(_ALIKE * min(len(self.words), len(long.words)), 1 if self._program else 2)
        return not self.files and shared >= max(_NEARLY_THE_SAME * len(self.words | long.words), 2)

    def redoes(self, long: "Run") -> bool:
        """Whether it runs all of a like run's scripts, so that their times can be compared."""
        if self.is_inline != long.is_inline or any("--help" in each.argv for each in self.commands):
            return False
        if {_subcommand(each) for each in self.commands}.isdisjoint(map(_subcommand, long.commands)) and self.commands:
            return False
        return self.is_long or not long.files or long.is_inline or set(long.names) <= set(self.names)


def _subcommand(command: Command) -> tuple[str, ...]:
    """The word that comes straight after the program, as in `rails db:migrate`."""
    return tuple(word for word in command.argv[1:2] if _SUBCOMMAND.fullmatch(word))


def unnumbered(name: str) -> str:
    """Agents often revise a script under a new name: `solve2.py` and `solve_v3.py` are versions of `solve.py`."""
    return _VERSION.sub("", name)


def like_runs(workspace: Workspace) -> list[list[Run]]:
    """A list for each piece of work that took long: its first long run, and every later run, long or not."""
    timeline = workspace.timeline
    first = min((timeline.position[number] for number in timeline.long_calls), default=len(workspace.trial.calls))
    found: list[list[Run]] = []
    by_name: dict[str, list[Run]] = {}
    recent: list[tuple[Run, list[Run]]] = []
    for call in workspace.trial.calls[first:]:
        activity, is_long = workspace.activity(call), timeline.is_long(call)
        if not (activity.runs or (call.runs_code and activity.acted and (is_long or not call.command))):
            continue
        run = Run(workspace, call)
        runs = next((by_name[name] for name in run.names if name in by_name), None)
        runs = runs or next((its_runs for long, its_runs in recent if run.is_like(long)), [])
        runs.append(run)
        if is_long:
            if len(runs) == 1:
                found.append(runs)
            by_name.update((name, runs) for name in run.names if name)
            recent = [(run, runs), *recent[: _MOST_COMPARED - 1]]
    return found

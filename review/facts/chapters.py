"""A trial's calls as chapters, by what they did: exploring, setting up, editing, running, waiting and delegating."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, groupby, takewhile
from typing import Literal, NamedTuple

from parsers.model import Call, Duration, Message
from parsers.shell.programs import is_quick, only_looks
from parsers.shell.script import Command
from parsers.shell.waits import Wait, expected_wait
from parsers.shell.words import is_literal
from review.facts.activity import Activity
from review.facts.printed import printed_by
from review.facts.workspace import SCRATCH, Workspace

Doing = Literal["", "explore", "compare", "set up", "download", "edit", "run", "wait", "delegate", "use"]
"""`use` is of a tool that is not understood. A call with no doing, such as a poll, goes with the one before it."""

Aside = Literal["", "shuffle", "fail", "unread", "finish"]
"""What a call with no doing was: shuffling files, a try that its tool failed, keys that no prompt took, or the end."""

PART = 500
"""So many calls are split into chapters at a time, so that a page of a huge trial costs no more than any other."""
_SET_UP = {Wait.INSTALL, Wait.DOWNLOAD}
_HAVE_SUBCOMMANDS = {"git", "npm", "cargo", "go", "docker", "systemctl"}
_LOOK_AT_NOTHING = frozenset(
    [
        *[
            ":",
            ".",
            "[",
            "[[",
            "cd",
            "clear",
            "date",
            "echo",
            "export",
            "printf",
            "set",
            "source",
            "test",
            "true",
            "unset",
        ],
        "",
    ]
)
_STAND_APART = {"set up": "set up", "download": "set up", "delegate": "delegate"}
_BREAKS = ("prompt", "compaction", "step")
_LONGEST_GAP = 5
"""With more calls than this between two edits, they are not of one chapter."""
_SHORTEST = 4
_FEWEST_REPEATS = 3


class Move(NamedTuple):
    """What one call did."""

    call: Call
    doing: Doing = ""
    names: tuple[str, ...] = ()
    """What it ran, set up with, or delegated to."""
    edited: tuple[str, ...] = ()
    """The names of the files that it changed. If it went on to run something, its doing is `run`."""
    is_scratch: bool = False
    """All of those files are in a scratch folder."""
    asked_for: tuple[str, ...] = ()
    """Those of them that the task asks for."""
    aside: Aside = ""
    since: float | None = None
    """When the request that led to it was made or, later in a batch, when the call before it ended."""


@dataclass(frozen=True, eq=False)
class Chapter:
    moves: Sequence[Move]

    @property
    def first(self) -> Call:
        return self.moves[0].call

    @property
    def last(self) -> Call:
        return self.moves[-1].call

    @cached_property
    def cycles(self) -> list[Sequence[Move]]:
        """Each time that it edited and then ran something."""
        return [cycle for cycle in _cycles(self.moves) if _is_whole(cycle)]

    @property
    def repeats(self) -> bool:
        return len(self.cycles) >= _FEWEST_REPEATS

    @property
    def last_run(self) -> Call | None:
        """Or, where it ran nothing, its last install or download."""
        calls = (
            move.call for doing in ("run", "set up", "download") for move in reversed(self.moves) if move.doing == doing
        )
        return next(calls, None)

    @property
    def duration(self) -> Duration:
        """From the request that led to its first call to the end of its last, so the model's time is in it."""
        first, last = self.first, self.last
        start, end = self.moves[0].since, last.ended_at or last.started_at
        if not start or not end or end < start:
            return Duration()
        if not last.ended_at:
            return Duration(end - start, "at-least")
        return Duration(end - start, "measured" if first.clocked and last.clocked else "estimated")

    def names(self, doing: Doing) -> list[str]:
        """The commonest first, after any file that the task asks for."""
        asked = {name for move in self.moves for name in move.asked_for}
        named = (move.edited if doing == "edit" else move.names * (move.doing == doing) for move in self.moves)
        names = [name for name, _ in Counter(chain.from_iterable(named)).most_common()]
        return sorted(names, key=lambda name: name not in asked)


class Chapters:
    """Of the agent's own calls. A subagent's steps are in the chapter of the call that started it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._calls = workspace.trial.session.calls if workspace.trial.session else []
        self._parts: dict[int, list[Chapter]] = {}

    def __iter__(self) -> Iterator[Chapter]:
        return chain.from_iterable(map(self._part, range(0, len(self._calls), PART)))

    def at(self, place: int) -> Chapter | None:
        """The chapter of the step at this place. A message that stands between two chapters has none."""
        index = bisect_right(self._calls, place, key=self._place_of) - 1
        if index < 0:
            return None
        part = self._part(index - index % PART)
        chapter = part[bisect_right(part, place, key=lambda each: self._place_of(each.first)) - 1]
        return chapter if place in self.places_of(chapter) else None

    def places_of(self, chapter: Chapter) -> range:
        return range(self._place_of(chapter.first), self._place_of(chapter.last) + chapter.last.step_count)

    def at_most(self, most: int) -> list[Chapter]:
        """With the shortest neighbours joined, until there are no more than so many."""
        groups = [list(chapter.moves) for chapter in self]
        while len(groups) > 8 * most:
            groups = [list(chain(*groups[index : index + 2])) for index in range(0, len(groups), 2)]
        while len(groups) > most:
            index = min(range(1, len(groups)), key=lambda at: len(groups[at - 1]) + len(groups[at]))
            joined = groups.pop(index)
            groups[index - 1] += joined
        return list(map(Chapter, groups))

    def _place_of(self, call: Call) -> int:
        return self._workspace.timeline.places[call.n]

    def _part(self, start: int) -> list[Chapter]:
        if start not in self._parts:
            stretches: list[list[Move]] = []
            for index, call in enumerate(self._calls[start : start + PART], start):
                if not stretches or self._follows_a_break(call):
                    stretches.append([])
                stretches[-1].append(self._move_of(call, self._calls[index - 1] if index else None))
            self._parts[start] = [Chapter(moves) for stretch in stretches for moves in _split(stretch)]
        return self._parts[start]

    def _follows_a_break(self, call: Call) -> bool:
        """The agent was given another prompt, or lost its context."""
        steps, place = self._workspace.timeline.steps, self._place_of(call)
        before = (steps[index] for index in range(place - 1, -1, -1))
        messages = takewhile(lambda each: each[0] is steps[place][0] and isinstance(each[1], Message), before)
        return any(isinstance(step, Message) and step.kind in _BREAKS for _, step in messages)

    def _is_more_input(self, call: Call, before: Call | None) -> bool:
        """The shell was asking for the rest of a command, before it or after its batch, and no prompt took it."""
        if not call.intent.typed:
            return False
        timeline = self._workspace.timeline
        if before and before.process.screen_end == "continuation":
            return True
        return (
            timeline.batch_of(call)[-1].process.screen_end == "continuation" and printed_by(call, timeline).text is None
        )

    def _move_of(self, call: Call, before: Call | None) -> Move:
        move = (
            Move(call, aside="unread") if self._is_more_input(call, before) else _move(self._workspace.activity(call))
        )
        if call.kind == "finish" and call is self._calls[-1]:  # An earlier one may end only a part of the work.
            move = move._replace(aside="finish")
        since = before.ended_at if before and call.in_batch else call.requested_at
        asked_for = tuple(filter(self._workspace.is_asked_for, move.edited))
        return move._replace(since=since or call.started_at, asked_for=asked_for)


def _move(activity: Activity) -> Move:
    call = activity.call
    if call.children or (call.kind == "delegate" and activity.acted and not call.intent.manages):
        roles = [child.role for child in call.children] or [call.intent.role]
        return Move(call, "delegate", tuple(filter(None, roles)))
    if call.waits_for or call.intent.keeps_notes or call.kind == "finish":
        return Move(call)
    if not activity.acted:
        return Move(call, aside="fail")
    if not call.surely_started or (call.state == "open" and not call.runs_code):
        return Move(call, aside="unread" if call.intent.typed else "")
    if call.intent.manages or call.intent.asks_after_agents or call.intent.handle:
        return Move(call, "wait")
    if call.kind == "look" or call.intent.only_reads:
        return Move(call, "explore")
    if call.kind == "other":
        return Move(call, "run", ("code",)) if call.runs_code else Move(call, "use", (call.tool,))
    return _by_its_script(activity)


def _by_its_script(activity: Activity) -> Move:
    call, commands = activity.call, activity.script.commands
    is_work = partial(_is_work, has_a_fallback="||" in call.command)
    edits = [each for each in activity.changes if not each.is_output and each.operation not in ("delete", "copy")]
    if edits:
        edited = tuple(dict.fromkeys(each.name for each in edits if is_literal(each.name))) or ("a file",)
        later = [each for each in commands[edits[-1].position + 1 :] if is_work(each)]
        ran = _names([each for each in later if expected_wait(each) not in (*_SET_UP, Wait.SLEEP)], activity)
        return Move(call, "run" if ran else "edit", ran, edited, all(each.path.startswith(SCRATCH) for each in edits))
    work = list(filter(is_work, commands))
    if set_up := [each for each in work if expected_wait(each) in _SET_UP and not only_looks(each)]:
        installs = [each for each in set_up if expected_wait(each) is Wait.INSTALL]
        programs = tuple(dict.fromkeys(each.program for each in installs or set_up))
        return Move(call, "set up" if installs else "download", programs)
    if ran := _names([each for each in work if expected_wait(each) is not Wait.SLEEP], activity):
        return Move(call, "run", ran)
    if work:
        return Move(call, "wait")
    if any(each.program in ("diff", "cmp") for each in commands):
        return Move(call, "compare")
    if all(only_looks(_handed_on(each)) or (each.guard == "maybe" and "||" in call.command) for each in commands):
        return Move(call, "explore" if any(each.program not in _LOOK_AT_NOTHING for each in commands) else "")
    return Move(call, aside="shuffle")


def _is_work(command: Command, has_a_fallback: bool) -> bool:
    """What follows `||` may never have run."""
    return not is_quick(_handed_on(command)) and not (has_a_fallback and command.guard == "maybe")


def _handed_on(command: Command) -> Command:
    """The command that `xargs` is to run, as far as its name."""
    operands = [word for word in command.operands if word[:1].isalpha()]
    return Command(tuple(operands)) if command.program == "xargs" and operands else command


def _names(commands: list[Command], activity: Activity) -> tuple[str, ...]:
    """Of each command, the script that it is given, or else its program, as in `git merge`."""
    names = []
    for command in commands:
        given = (word.rpartition("/")[2] for word in (*command.argv[:3], command.input_file))
        scripts = activity.files_of(command)
        subcommand = command.operands[:1] if command.program in _HAVE_SUBCOMMANDS else []
        program = " ".join([command.program, *filter(str.isalpha, subcommand)])
        names.append(next((word for word in given if word in scripts), program))
    return tuple(dict.fromkeys(name for name in names if name and is_literal(name)))


def _split(moves: list[Move]) -> Iterator[Sequence[Move]]:
    start = done = 0
    while start < len(moves):
        if not moves[start].edited:
            start += 1
            continue
        end = _end_of_editing(moves, start)
        before, (first, *others) = moves[done:start], _by_file(moves[start:end])
        if any(move.doing for move in before):
            yield from (*_by_doing(before), first, *others)
        else:
            yield from ([*before, *first], *others)
        start = done = end
    yield from _by_doing(moves[done:])


def _end_of_editing(moves: list[Move], start: int) -> int:
    """It goes on while another edit comes soon, and ends with the runs that follow the last one."""
    end, gap, has_run, has_moved_on = start, 0, False, False
    for index in range(start, len(moves)):
        move = moves[index]
        if move.edited:
            end, gap, has_run, has_moved_on = index + 1, 0, move.doing == "run", False
            continue
        gap += bool(move.doing)
        if gap > _LONGEST_GAP or move.doing == "delegate":
            break
        has_moved_on = has_moved_on or (has_run and move.doing not in ("run", "wait", ""))
        if (move.doing == "run" and not has_moved_on) or (index == end and move.doing in ("wait", "")):
            end, has_run = index + 1, has_run or move.doing == "run"
    return end


def _cycles(moves: Sequence[Move]) -> list[list[Move]]:
    """Each begins at the first edit since a run."""
    cycles: list[list[Move]] = []
    has_run = True
    for move in moves:
        if move.edited and has_run:
            cycles.append([])
            has_run = False
        if cycles:
            cycles[-1].append(move)
            has_run = has_run or move.doing == "run"
    return cycles


def _is_whole(cycle: Sequence[Move]) -> bool:
    return any(move.doing == "run" for move in cycle)


def _by_file(moves: list[Move]) -> Iterator[Sequence[Move]]:
    """Cycles on one file stand apart where there are several in a row. So do last edits that nothing ran after."""
    cycles = _cycles(moves)
    untried = [] if _is_whole(cycles[-1]) else cycles.pop()
    rows = [list(row) for _, row in groupby(cycles, key=lambda cycle: cycle[0].edited[0])]
    keys = [row[0][0].edited[0] if len(row) >= _FEWEST_REPEATS else "" for row in rows]
    for index in range(1, len(rows) - 1):  # One cycle on another file is only an aside.
        if len(rows[index]) == 1 and keys[index - 1] == rows[index + 1][0][0].edited[0]:
            keys[index] = keys[index + 1] = keys[index - 1]
    for _, together in groupby(zip(keys, rows, strict=True), key=lambda pair: pair[0]):
        yield [move for _, row in together for cycle in row for move in cycle]
    if untried:
        yield untried


def _by_doing(moves: list[Move]) -> list[list[Move]]:
    """A few calls make no chapter of their own, unless they set up or delegate."""
    stretches: list[list[Move]] = []
    doing: Doing = ""
    for move in moves:
        if not stretches or (doing and move.doing not in ("", doing)):
            stretches.append([])
        stretches[-1].append(move)
        doing = move.doing or doing
    chapters: list[list[Move]] = []
    for stretch in stretches:
        kind = _kind(stretch)
        if len(chapters) > 1 and kind == _kind(chapters[-2]) == "set up" and _is_short(chapters[-1]):
            between = chapters.pop()
            chapters[-1] += between + stretch
        elif (
            chapters
            and not kind
            and not _kind(chapters[-1])
            and (_is_short(stretch) or _goes_on(chapters[-1], stretch))
        ):
            chapters[-1] += stretch
        else:
            chapters.append(stretch)
    return chapters


def _kind(moves: list[Move]) -> str:
    return next((_STAND_APART[move.doing] for move in moves if move.doing in _STAND_APART), "")


def _is_short(moves: list[Move]) -> bool:
    return sum(bool(move.doing) for move in moves) < _SHORTEST and not _kind(moves)


def _goes_on(chapter: list[Move], stretch: list[Move]) -> bool:
    doings = Counter(move.doing for move in chapter if move.doing)
    return _is_short(chapter) or doings.most_common(1)[0][0] == stretch[0].doing

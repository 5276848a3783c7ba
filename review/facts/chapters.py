"""A trial's calls as chapters, by what they did: exploring, setting up, editing, running, waiting and delegating."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby, takewhile

from parsers.model import Call, Duration, Message
from review.facts.moves import Doing, Move, move_of
from review.facts.printed import printed_by
from review.facts.workspace import Workspace

PART = 500
"""So many calls are split into chapters at a time, so that a page of a huge trial costs no more than any other."""
_STAND_APART = {"set up": "set up", "download": "set up", "delegate": "delegate"}
_BREAKS = ("prompt", "compaction", "step")
_LONGEST_GAP = 5
"""With more calls than this between two edits, they are not of one chapter."""
_SHORTEST = 4
_FEWEST_REPEATS = 3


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
                stretches[-1].append(self._move(call, self._calls[index - 1] if index else None))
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

    def _move(self, call: Call, before: Call | None) -> Move:
        move = (
            Move(call, aside="unread") if self._is_more_input(call, before) else move_of(self._workspace.activity(call))
        )
        if call.kind == "finish" and call is self._calls[-1]:  # An earlier one may end only a part of the work.
            move = move._replace(aside="finish")
        since = before.ended_at if before and call.in_batch else call.requested_at
        asked_for = tuple(filter(self._workspace.is_asked_for, move.edited))
        return move._replace(since=since or call.started_at, asked_for=asked_for)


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

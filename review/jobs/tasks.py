"""Each task's trials across the arms: how often it passes, and the config values that separate its outcomes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from review.cause import Kind
from review.jobs.arms import Arm, by_value, varying_keys
from review.jobs.filters import term_for
from review.jobs.row import Row, grouped
from review.jobs.statistics import SIGNIFICANT, fisher_p_value

Flag = Literal["", "never", "flips"]
Outcome = Kind | Literal["pass"]

_FEWEST_A_SIDE = 3


class TaskLine(NamedTuple):
    task: str
    cells: list[list[Row]]
    """Its trials in each arm."""
    passed: int
    failed: int
    unscored: int

    @property
    def ended(self) -> int:
        return self.passed + self.failed + self.unscored

    @property
    def flag(self) -> Flag:
        """An unscored trial shows neither that a task can't be passed nor that it flips."""
        if self.passed and self.failed:
            return "flips"
        return "never" if self.failed > 1 else ""

    @property
    def differs(self) -> bool:
        return 0 < self.passed < self.ended


def by_task(rows: Iterable[Row]) -> dict[str, list[Row]]:
    return dict(sorted(grouped(rows, lambda row: row.task_or_trial).items()))


def task_lines(arms: Sequence[Arm]) -> list[TaskLine]:
    columns = [by_task(arm.rows) for arm in arms]
    lines = []
    for task in sorted(set().union(*columns)):
        cells = [column.get(task, []) for column in columns]
        buckets = [row.bucket for cell in cells for row in cell if not row.has_no_outcome]
        lines.append(TaskLine(task, cells, buckets.count("PASS"), buckets.count("FAIL"), buckets.count("UNKNOWN")))
    return lines


def with_tasks_told_apart(rows: list[Row], among: Iterable[Row]) -> list[Row]:
    """Where the packages of two organisations have a task of one name, each is called `ORG/TASK`."""
    orgs = Counter(name for name, _ in {(row.short_task, row.task_org) for row in among if row.task_org})
    if max(orgs.values(), default=0) < 2:
        return rows
    clashing = {row.path for row in rows if row.task_org and orgs[row.short_task] > 1}
    return [replace(row, task=f"{row.task_org}/{row.short_task}") if row.path in clashing else row for row in rows]


class Split(NamedTuple):
    task: str
    key: str
    value: str
    outcome: Outcome
    with_it: tuple[int, int]
    """Of the task's trials that have the value, how many had the outcome, and of how many."""
    without_it: tuple[int, int]
    p_value: float
    rows: list[Row]
    """The trials with both the value and the outcome."""
    also: tuple[str, ...] = ()
    """Other keys that divide the task's trials in the same way."""
    may_be_chance: bool = False
    """Among all the splits that were looked for, one as clear could well turn up by itself."""

    @property
    def is_perfect(self) -> bool:
        return self.with_it[0] == self.with_it[1] and not self.without_it[0]

    @property
    def term(self) -> str:
        return f"{term_for('task', self.task)} {term_for(f'config:{self.key}', self.value)}"


class _Division(NamedTuple):
    """The trials that a config value picks out, and the other keys that pick out the same."""

    key: str
    value: str
    members: list[Row]
    also: list[str]


def splits_of(rows: Sequence[Row]) -> list[Split]:
    """Each task's clearest, if it is perfect or beyond chance. The clearest come first."""
    ended = (row for row in rows if row.scoring and row.complete and not row.running)
    tasks = by_task(row for row in ended if row.task and row.config and not row.control)
    candidates = [list(_candidates(task, members)) for task, members in tasks.items()]
    tries = sum(map(len, candidates))
    splits = []
    for found in filter(None, candidates):
        best = min(found, key=lambda split: (split.p_value, split.outcome == "pass"))
        may_be_chance = best.p_value * tries > SIGNIFICANT
        if best.is_perfect or not may_be_chance:
            splits.append(best._replace(may_be_chance=may_be_chance))
    return sorted(splits, key=lambda split: (split.p_value, split.task))


def _outcome(row: Row) -> Outcome:
    return row.lost_to or "pass"


def _candidates(task: str, rows: list[Row]) -> Iterator[Split]:
    outcomes = Counter(map(_outcome, rows))
    if len(outcomes) < 2 or len(rows) < 2 * _FEWEST_A_SIDE:
        return
    for key, value, members, also in _divisions(rows):
        for outcome, total in sorted(outcomes.items()):
            own = [row for row in members if _outcome(row) == outcome]
            with_it, without_it = (len(own), len(members)), (total - len(own), len(rows) - len(members))
            if with_it[0] / with_it[1] > without_it[0] / without_it[1]:
                p_value = fisher_p_value(with_it, without_it)
                yield Split(task, key, value, outcome, with_it, without_it, p_value, own, tuple(also))


def _divisions(rows: list[Row]) -> list[_Division]:
    by_members: dict[tuple[str, ...], _Division] = {}
    for key in varying_keys(row.config for row in rows):
        for value, members in by_value(rows, key).items():
            paths = tuple(row.path for row in members)
            if paths in by_members:
                by_members[paths].also.append(key)
            elif _FEWEST_A_SIDE <= len(members) <= len(rows) - _FEWEST_A_SIDE:
                by_members[paths] = _Division(key, value, members, [])
    return list(by_members.values())

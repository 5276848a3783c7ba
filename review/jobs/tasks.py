"""Each task's trials across the arms: how often it passes, and whether it never does or flips."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from review.jobs.arms import Arm
from review.jobs.row import Row

Flag = Literal["", "never", "flips"]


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
    tasks: dict[str, list[Row]] = {}
    for row in rows:
        tasks.setdefault(row.task_or_trial, []).append(row)
    return dict(sorted(tasks.items()))


def task_lines(arms: Sequence[Arm]) -> list[TaskLine]:
    columns = [by_task(arm.rows) for arm in arms]
    lines = []
    for task in sorted(set().union(*columns)):
        cells = [column.get(task, []) for column in columns]
        buckets = [row.bucket for cell in cells for row in cell]
        lines.append(TaskLine(task, cells, buckets.count("PASS"), buckets.count("FAIL"), buckets.count("UNKNOWN")))
    return lines


def to_run_again(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """By task, the unscored trials that another run could score."""
    return by_task(row for row in rows if row.bucket == "UNKNOWN" and row.task and not row.needs_a_reward_named)

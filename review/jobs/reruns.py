"""The tasks of the unscored trials: those to run again, and those that a later job has scored already."""

from collections.abc import Sequence
from typing import NamedTuple

from review.jobs.arms import Arm, varying_keys
from review.jobs.row import Row, grouped
from review.jobs.tasks import by_task


class Rerun(NamedTuple):
    """A task's scored trials in one job of an arm, the earliest first."""

    arm: Arm
    rows: list[Row]


class Reruns(NamedTuple):
    due: dict[str, list[Row]]
    """By task, the unscored trials that another run could score."""
    done: dict[str, Rerun]
    """For each of the other unscored trials' tasks, the first job that scored it."""


class RerunFinder:
    def __init__(self, arms: Sequence[Arm]) -> None:
        self._arms = {row.path: arm for arm in arms for row in arm.rows}
        scored = [row for arm in arms for row in arm.rows if row.bucket in ("PASS", "FAIL") and row.started_at]
        scored.sort(key=lambda row: row.started_at or 0)
        self._runs: dict[str | None, list[Rerun]] = {}
        for rows in grouped(scored, lambda row: (row.task, row.job_folder, self._arms[row.path].name)).values():
            self._runs.setdefault(rows[0].task, []).append(Rerun(self._arms[rows[0].path], rows))

    def of(self, rows: Sequence[Row]) -> Reruns:
        due, done = [], {}
        for row in rows:
            if row.is_unscored and row.task and not (row.needs_a_reward_named or row.verifier_was_off):
                if later := next((each for each in self._runs.get(row.task, ()) if self._repeats(each, row)), None):
                    done[row.task] = later
                else:
                    due.append(row)
        tasks = by_task(due)
        return Reruns(tasks, {task: done[task] for task in sorted(done) if task not in tasks})

    def _repeats(self, rerun: Rerun, row: Row) -> bool:
        """It is of a later job, with the same agent, model and settings. A job's own repeats were planned."""
        later = rerun.rows[0]
        if later.job_folder == row.job_folder or not row.started_at or (later.started_at or 0) <= row.started_at:
            return False
        arm = self._arms[row.path]
        is_alike = (arm.agent, arm.model) == (rerun.arm.agent, rerun.arm.model)
        return is_alike and not any(_sets_apart(key, row, later) for key in varying_keys([row.config, later.config]))


def _sets_apart(key: str, row: Row, later: Row) -> bool:
    """A rerun may have a mended task or agent, or more time. With no result, a config may leave out its defaults."""
    if key.startswith(("task.", "agent.version")) or "timeout" in key:
        return False
    return bool(row.scoring) or key in row.config or key.startswith("agent.kwargs.")

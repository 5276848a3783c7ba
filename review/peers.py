"""The folders of the trials around one, and the passing trials of its task that it can be held against."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from parsers.files.folders import folders_in
from parsers.files.text import InputError
from parsers.layouts import layout_of, read_record, split_name
from parsers.layouts.base import Record
from parsers.model import Trial
from parsers.trial import load_trial
from review.facts.workspace import Workspace
from review.sql import Golden, Submission
from review.store.settings import Settings
from review.verdict.verdict import counting, verdict_by_result

MAX_READ = 60
"""One trial's review reads at most this many others. With more around it, it reads only those of its own task."""

_MOST_OPENED = 5


class Origin(NamedTuple):
    model: str
    job: str
    started_at: float | None


def folders_around(folder: Path) -> list[Path]:
    """Those in its job and the jobs beside it that are named as trials are, or as it is.

    Where its job is a link, the jobs beside the link count, and those beside the job itself.
    """
    layout = layout_of(folder)
    own_job = layout.job_of(folder)
    above = dict.fromkeys([own_job.parent, Path(os.path.realpath(own_job)).parent])
    jobs = _without_aliases([own_job, *(job for each in above for job in folders_in(each))])
    paths = [path for job in sorted(jobs) for path in layout.folders_of(job) if path != folder]
    return [path for path in paths if layout.split_name(path.name)[0] or path.name == folder.name]


def attempts_around(trial: Trial) -> list[Path]:
    """Where it is filed as `RUN/TASK/ATTEMPT`, its task's other attempts in its run and the runs beside it."""
    folder = trial.folder
    if folder is None or len(folder.parents) < 3 or folder.parent.name != trial.task_name or split_name(folder.name)[0]:
        return []
    runs = _without_aliases([folder.parents[1], *folders_in(folder.parents[2])])
    return [path for run in sorted(runs) for path in folders_in(run / trial.task_name) if path != folder]


def of_the_same_task(paths: list[Path], folder: Path) -> list[Path]:
    return [path for path in paths if _task_part(path) == _task_part(folder)]


def distance(one: Origin, other: Origin) -> tuple[bool, bool, float]:
    """The same model is nearest, then the same job, then the nearest in time."""
    apart = abs(one.started_at - other.started_at) if one.started_at and other.started_at else math.inf
    return one.model != other.model, one.job != other.job, apart


def first_few_read(paths: Sequence[Path], settings: Settings) -> Iterator[Workspace]:
    for path in paths[:_MOST_OPENED]:
        with suppress(InputError):
            yield Workspace(load_trial(path, settings.tasks), settings.long)


def stand_in_for(trial: Trial, submission: Submission, settings: Settings) -> Golden | None:
    """The nearest passing trial's submission, where its text is surely known."""
    for workspace in first_few_read(_recorded_passes(trial, settings), settings):
        theirs, name = workspace.submission, workspace.trial.name
        if theirs and theirs.text and not theirs.stale and theirs.name == submission.name:
            return Golden(theirs.text, f"{theirs.path} of {name}, which passed", stand_in=name)
    return None


def _recorded_passes(trial: Trial, settings: Settings) -> list[Path]:
    """The nearest first. A review can't wait for the reviews of others, so this goes by their rewards."""
    if trial.folder is None or not trial.task_name:
        return []
    paths = attempts_around(trial) or of_the_same_task(folders_around(trial.folder), trial.folder)
    records = map(read_record, paths[-MAX_READ:])
    passes = [each for each in records if _task_of(each) == _task_of(trial) and _passed(each, settings)]
    return [record.folder for record in sorted(passes, key=lambda record: distance(_origin(record), _origin(trial)))]


def _task_of(trial: Record | Trial) -> tuple[str, str]:
    return trial.task_name, trial.result.task_org if trial.result else ""


def _passed(record: Record, settings: Settings) -> bool:
    """A control's pass is no agent's."""
    if record.result is None or record.result.control:
        return False
    return verdict_by_result(counting(record.result, settings)).actual == "PASS"


def _origin(trial: Record | Trial) -> Origin:
    return Origin(trial.model, trial.job, trial.result.started_at if trial.result else None)


def _without_aliases(folders: list[Path]) -> list[Path]:
    """Each folder once, by the first path that leads to it."""
    return list({os.path.realpath(each): each for each in reversed(folders)}.values())


def _task_part(folder: Path) -> str:
    return split_name(folder.name)[0] or folder.name

"""The folders of the trials around one, and the passing trials of its task that it can be held against."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from parsers.files.text import InputError
from parsers.harbor.record import Record, read_record
from parsers.model import Trial
from parsers.trial import load_trial
from review.evidence.context import Context
from review.sql.recover import Submission
from review.sql.result import Golden
from review.store.settings import Settings
from review.verdict.verdict import counting, verdict_by_result

MAX_READ = 60
"""One trial's review reads at most this many others. With more around it, it reads only those of its own task."""

_MOST_OPENED = 5


def folders_around(folder: Path) -> list[Path]:
    """Those in its job and the jobs beside it that are named as trials are, or as it is."""
    paths = []
    for job in _folders(folder.parent.parent):
        paths += [path for path in _folders(job) if "__" in path.name or path.name == folder.name]
    return [path for path in paths if path != folder]


def of_the_same_task(paths: list[Path], folder: Path) -> list[Path]:
    return [path for path in paths if _task_part(path) == _task_part(folder)]


def nearest_passes(trial: Trial, settings: Settings) -> list[Record]:
    """By their recorded rewards. The same model comes first, then the same job, then the nearest in time."""
    if trial.folder is None or not trial.task_name:
        return []
    records = map(read_record, of_the_same_task(folders_around(trial.folder), trial.folder)[-MAX_READ:])
    passes = [each for each in records if each.task_name == trial.task_name and _passed(each, settings.reward)]
    return sorted(passes, key=lambda record: _distance(record, trial))


def opened_passes(trial: Trial, settings: Settings) -> Iterator[Context]:
    """The nearest few, each read only when it is asked for."""
    for record in nearest_passes(trial, settings)[:_MOST_OPENED]:
        with suppress(InputError):
            yield Context(load_trial(record.folder, settings.tasks), settings.long)


def stand_in_for(trial: Trial, submission: Submission, settings: Settings) -> Golden | None:
    """The nearest passing trial's submission, where its text is surely known."""
    for context in opened_passes(trial, settings):
        theirs, name = context.submission, context.trial.name
        if theirs and theirs.text and not theirs.stale and theirs.name == submission.name:
            return Golden(theirs.text, f"{theirs.path} of {name}, which passed", stand_in=name)
    return None


def _passed(record: Record, reward: str) -> bool:
    return record.result is not None and verdict_by_result(counting(record.result, reward)).actual == "PASS"


def _distance(record: Record, trial: Trial) -> tuple[bool, bool, float]:
    own, theirs = (result.started_at if result else None for result in (trial.result, record.result))
    apart = abs(own - theirs) if own and theirs else math.inf
    return record.model != trial.model, record.job != trial.job, apart


def _task_part(folder: Path) -> str:
    return folder.name.rpartition("__")[0] or folder.name


def _folders(parent: Path) -> list[Path]:
    with suppress(OSError), os.scandir(parent) as entries:
        return sorted(Path(entry.path) for entry in entries if entry.is_dir(follow_symlinks=False))
    return []

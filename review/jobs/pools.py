"""Folders of one task each that together are one run, such as `MODEL/TASK/attempt-1` or a job for every task."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from review.jobs.row import Row

_FEWEST_TASKS = 3
"""With fewer, they are as likely to be separate experiments, unless each lies in a folder named for its task."""


class _Piece(NamedTuple):
    """A folder whose trials are all of one task."""

    folder: str
    task: str
    trials: int
    home: str
    """The highest folder, itself or one above it, that holds no other task."""

    @property
    def variant(self) -> str:
        return self.folder.removeprefix(self.home).lstrip(os.sep)

    @property
    def is_filed_by_task(self) -> bool:
        return os.path.basename(self.home) == self.task.rpartition("/")[2]


def pools_of(folders: Mapping[str, Sequence[Row]]) -> dict[str, str]:
    """For each folder that is only a part of a run, the path that stands for the whole run."""
    tasks = {folder: {row.task_or_trial for row in rows} for folder, rows in folders.items() if folder}
    beside_a_job = {os.path.dirname(folder) for folder, own in tasks.items() if len(own) > 1}
    siblings: dict[str, list[_Piece]] = {}
    for piece in _pieces(tasks, folders):
        above = os.path.dirname(piece.home)
        if piece.is_filed_by_task or not (above in beside_a_job or above in tasks):
            siblings.setdefault(above, []).append(piece)
    runs = [run for above, pieces in siblings.items() for run in _by_variant(above, pieces).items()]
    return {piece.folder: path for path, pieces in runs if _are_one_run(pieces) for piece in pieces}


def _pieces(tasks: Mapping[str, set[str]], folders: Mapping[str, Sequence[Row]]) -> Iterator[_Piece]:
    held: dict[str, set[str]] = {}
    for folder, own in tasks.items():
        for each in _upwards(folder):
            if len(held.setdefault(each, set())) < 2:
                held[each] |= own
    for folder, own in tasks.items():
        if homes := [each for each in _upwards(folder) if len(held[each]) == 1]:
            yield _Piece(folder, min(own), len(folders[folder]), homes[-1])


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder


def _by_variant(above: str, pieces: list[_Piece]) -> dict[str, list[_Piece]]:
    """In `TASK/with` and `TASK/without`, the name that recurs under each task is the run's."""
    counts = Counter(piece.variant for piece in pieces)
    homes = len({piece.home for piece in pieces})
    if homes == len(pieces) or max(counts.values()) < 2:
        return {above: pieces}
    runs: dict[str, list[_Piece]] = {}
    for piece in pieces:
        runs.setdefault(os.path.join(above, piece.variant).rstrip(os.sep), []).append(piece)
    return runs


def _are_one_run(pieces: list[_Piece]) -> bool:
    """Several jobs that each repeat the same task are there to be compared."""
    repeated = Counter(piece.task for piece in pieces if piece.trials > 1)
    fewest = 2 if all(piece.is_filed_by_task for piece in pieces) else _FEWEST_TASKS
    return len({piece.task for piece in pieces}) >= fewest and max(repeated.values(), default=0) < 2

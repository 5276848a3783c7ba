"""A trial among the trials around it: how the same task went elsewhere, and what has happened before."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from parsers.discover import is_trial
from parsers.model import Trial
from review.board.ledger import Occurrence, in_time_order, ledger_of
from review.board.row import Row
from review.board.scan import scan
from review.board.summarise import row_of
from review.finding import Finding
from review.review import Review
from review.sql.result import SqlOptions
from review.store.settings import Settings
from review.text.english import counted, listed, ordinal

MAX_READ = 60
"""One trial's review reads at most this many others. With more around it, it reads only those of its own task."""

_MOST_NAMED = 4


class Neighbours:
    def __init__(self, own: Row | None = None, others: Sequence[Row] = (), scope: str = "trial") -> None:
        self._own = own
        self._others = [row for row in others if own and row.path != own.path]
        self._scope = scope

    @cached_property
    def same_task(self) -> list[Row]:
        if self._own is None or not self._own.task:
            return []
        return in_time_order(row for row in self._others if row.task == self._own.task)

    def contrast(self) -> str:
        """The other trials of the task, one of each outcome first."""
        by_outcome: dict[object, list[Row]] = {}
        for row in self.same_task:
            by_outcome.setdefault((row.change, row.verdict.near_miss), []).append(row)
        firsts = [rows[0] for rows in by_outcome.values()]
        telling = firsts + [row for rows in by_outcome.values() for row in rows[1:]]
        sentences = [f"{_name(row)} {_outcome(row)}." for row in telling[:_MOST_NAMED]]
        if len(telling) > _MOST_NAMED:
            passes = sum(row.bucket == "PASS" for row in telling)
            sentences.append(f"In all, {passes} of the {len(telling)} other trials of this task that were read passed.")
        return " ".join(sentences)

    def occurrence(self, finding: Finding) -> str:
        """Which occurrence of its rule this is, and where the others are; nothing where it is the only one."""
        rows = [each.row for each in self._ledger.get(finding.rule, [])]
        paths = [row.path for row in rows]
        if finding.severity == "info" or len(rows) < 2 or self._own is None or self._own.path not in paths:
            return ""
        place = paths.index(self._own.path)
        among = counted(len(self._others) + 1, self._scope, self._scope.replace("trial", "trials"))
        return f"{ordinal(place + 1)} occurrence of {len(rows)} in {among}; also in {_nearest(rows, place)}."

    @cached_property
    def _ledger(self) -> dict[str, list[Occurrence]]:
        return ledger_of([*self._others, self._own]) if self._own else {}


def neighbours_of(review: Review, around: tuple[Sequence[Row], str] | None = None) -> Neighbours:
    """`around` is what `rows_around` gives, where the caller has it already."""
    own = replace(row_of(review), path=str(review.trial.folder or review.trial.path))
    others, scope = around or rows_around(review.trial, review.settings)
    return Neighbours(own, others, scope)


def rows_around(
    trial: Trial, settings: Settings, cancelled: Callable[[], bool] = lambda: False
) -> tuple[list[Row], str]:
    """The other trials in its job and in the jobs beside it, and what to call them."""
    if trial.folder is None:
        return [], "trial"
    paths, scope = _named_as_trials(trial.folder), "trial"
    if len(paths) > MAX_READ:
        paths = [path for path in paths if _task_part(path) == _task_part(trial.folder)]
        scope = "trial of this task"
    # The files given for this trial's SQL say nothing about the others'.
    plain = replace(settings, sql=SqlOptions(dialect=settings.sql.dialect), submission="")
    return list(scan([path for path in paths[-MAX_READ:] if is_trial(path)], plain, cancelled)), scope


def _named_as_trials(beside: Path) -> list[Path]:
    paths = []
    for job in _folders(beside.parent.parent):
        paths += [path for path in _folders(job) if "__" in path.name and path != beside]
    return paths


def _task_part(folder: Path) -> str:
    return folder.name.rpartition("__")[0]


def _folders(parent: Path) -> list[Path]:
    with suppress(OSError), os.scandir(parent) as entries:
        return sorted(Path(entry.path) for entry in entries if entry.is_dir(follow_symlinks=False))
    return []


def _nearest(rows: list[Row], place: int) -> str:
    """The names of the rows closest to one, and how many more there are."""
    by_distance = sorted(range(len(rows)), key=lambda index: abs(index - place))
    names = [rows[index].trial for index in sorted(by_distance[1 : _MOST_NAMED + 1])]
    if more := len(rows) - 1 - len(names):
        names.append(f"{more} more")
    return listed(names)


def _name(row: Row) -> str:
    return f"{row.trial} ({row.model})" if row.model else row.trial


def _outcome(row: Row) -> str:
    verdict = row.verdict
    if row.running:
        return "is still running"
    if verdict.actual == "UNKNOWN":
        return f"has no verdict (recorded {verdict.recorded})"
    text = "passed" if verdict.actual == "PASS" else "failed"
    if verdict.actual == "FAIL" and verdict.margin:
        if verdict.near_miss:
            text += " in a near miss"
        text += f" at {verdict.margin}"
    if verdict.recorded != verdict.actual:
        text += f", though recorded as {verdict.recorded}"
        if verdict.basis == "inferred":
            text += " (inferred)"
    return text

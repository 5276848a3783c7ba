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
        return in_time_order(row for row in self._others if self._own and row.task and row.task == self._own.task)

    def contrast(self) -> str:
        """The other trials of the task, one of each outcome first."""
        kinds: dict[object, list[Row]] = {}
        for row in self.same_task:
            kinds.setdefault((row.change, row.verdict.get("near_miss")), []).append(row)
        telling = [rows[0] for rows in kinds.values()] + [row for rows in kinds.values() for row in rows[1:]]
        sentences = [
            f"{row.trial}{f' ({row.model})' * bool(row.model)} {_outcome(row)}." for row in telling[:_MOST_NAMED]
        ]
        if len(telling) > _MOST_NAMED:
            passes = sum(row.bucket == "PASS" for row in telling)
            sentences.append(f"In all, {passes} of the {len(telling)} other trials of this task that were read passed.")
        return " ".join(sentences)

    def occurrence(self, finding: Finding) -> str:
        """Which occurrence of its rule this is, and where the others are; nothing where it is the only one."""
        rows = [each.row for each in self._ledger.get(finding.rule, [])]
        if finding.severity == "info" or len(rows) < 2 or not any(row is self._own for row in rows):
            return ""
        place = next(index for index, row in enumerate(rows) if row is self._own)
        nearest = sorted(range(len(rows)), key=lambda index: abs(index - place))[1 : _MOST_NAMED + 1]
        names = [rows[index].trial for index in sorted(nearest)]
        names += [f"{len(rows) - 1 - len(names)} more"] if len(rows) - 1 > len(names) else []
        among = counted(len(self._others) + 1, self._scope, self._scope.replace("trial", "trials"))
        return f"{ordinal(place + 1)} occurrence of {len(rows)} in {among}; also in {listed(names)}."

    @cached_property
    def _ledger(self) -> dict[str, list[Occurrence]]:
        return ledger_of([*self._others, self._own]) if self._own else {}


def rows_around(
    trial: Trial, settings: Settings, cancelled: Callable[[], bool] = lambda: False
) -> tuple[list[Row], str]:
    """The other trials in its job and in the jobs beside it, and what to call them."""
    from review.board.scan import scan  # A row is made from a report's parts, which use this module.

    if trial.folder is None:
        return [], "trial"
    paths = [path for job in _folders(trial.folder.parent.parent) for path in _folders(job) if "__" in path.name]
    paths, scope = [path for path in paths if path != trial.folder], "trial"
    if len(paths) > MAX_READ:
        prefix = trial.folder.name.rpartition("__")[0]
        paths, scope = [path for path in paths if path.name.rpartition("__")[0] == prefix], "trial of this task"
    # The files given for this trial's SQL say nothing about the others'.
    plain = replace(settings, sql=SqlOptions(dialect=settings.sql.dialect), submission="")
    return list(scan([path for path in paths[-MAX_READ:] if is_trial(path)], plain, cancelled)), scope


def _folders(parent: Path) -> list[Path]:
    with suppress(OSError), os.scandir(parent) as entries:
        return sorted(Path(entry.path) for entry in entries if entry.is_dir(follow_symlinks=False))
    return []


def _outcome(row: Row) -> str:
    verdict = row.verdict
    if row.running or row.bucket == "UNKNOWN":
        return "is still running" if row.running else f"has no verdict (recorded {verdict['recorded']})"
    text = "passed" if row.bucket == "PASS" else "failed"
    if row.bucket == "FAIL" and verdict.get("margin"):
        text += f"{' in a near miss' * bool(verdict['near_miss'])} at {verdict['margin']}"
    if verdict["recorded"] != row.bucket:
        text += f", though recorded as {verdict['recorded']}" + (
            " (inferred)" if verdict["basis"] == "inferred" else ""
        )
    return text


def neighbours_of(review: Review, around: tuple[Sequence[Row], str] | None = None) -> Neighbours:
    """`around` is what `rows_around` gives, where the caller has it already."""
    from review.board.summarise import row_of

    own = replace(row_of(review), path=str(review.trial.folder or review.trial.path))
    return Neighbours(own, *(around or rows_around(review.trial, review.settings)))

"""A trial among the trials around it: how the same task went elsewhere, and what has happened before."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from parsers.discover import discover
from parsers.layouts import is_trial, split_name
from parsers.model import Trial
from review.finding import Finding
from review.jobs.copies import without_copies
from review.jobs.ledger import Occurrence, in_time_order, ledger_of
from review.jobs.row import Row, count_unread, grouped
from review.jobs.scan import row_of, scan
from review.jobs.signs import Sign, TaskSigns
from review.peers import MAX_READ, Origin, attempts_around, distance, folders_around, of_the_same_task
from review.review import Review
from review.sql_options import SqlOptions
from review.store.settings import Settings
from review.text.english import counted, listed, ordinal

_VERSION = "task.checksum"
_MOST_NAMED = 3
_FEWEST_TO_COMPARE = 3
"""With fewer other trials than this, what they share says little about the task."""


class Around(NamedTuple):
    """The other trials that were read for one."""

    rows: Sequence[Row]
    of_one_task: bool = False


class SharedFailure(NamedTuple):
    assertion: str
    trials: int
    """How many others failed it."""
    among: int


class Neighbours:
    def __init__(
        self,
        own: Row | None = None,
        others: Sequence[Row] = (),
        of_one_task: bool = False,
        dialect: str = SqlOptions().dialect,
    ) -> None:
        self.own = own
        self.others = _besides(own, others) if own else []
        self._of_one_task = of_one_task
        self._dialect = dialect

    @cached_property
    def same_task(self) -> list[Row]:
        """An agent's trial is held against agents' trials, and an oracle against oracles. A nop needs no contrast."""
        if self.own is None or not self.own.task or self.own.control == "nop":
            return []
        own = self.own
        rows = [row for row in self.others if row.short_task == own.short_task and row.control == own.control]
        return in_time_order(row for row in rows if own.task_org in ("", row.task_org) or not row.task_org)

    def contrast(self) -> str:
        """How the other trials of the task went: each by name, one of each outcome first, or else in counts."""
        by_outcome = grouped(self.same_task, lambda row: (row.change, row.verdict.near_miss))
        firsts = [rows[0] for rows in by_outcome.values()]
        telling = firsts + [row for rows in by_outcome.values() for row in rows[1:]]
        never = f"No trial of this task passed: 0 of {self.never_passed()}. " if self.never_passed() else ""
        if len(telling) <= _MOST_NAMED:
            return never + " ".join(f"{_name(row, self.own)} {_outcome(row)}." for row in telling)
        words = never or f"{self.passes} of the {len(telling)} other trials of this task that were read passed. "
        causes = Counter(row.cause.kind for row in telling if row.cause)
        lost = listed([f"{count} {kind}" for kind, count in causes.most_common()])
        unlike = list(dict.fromkeys(name for row in telling for name in _unlike(row, self.own)))
        mixed = f" Some of them ran {listed(unlike[: _MOST_NAMED + 1], 'or')}." if unlike else ""
        return (f"{words}The others' causes: {lost}." if lost else words.rstrip()) + mixed

    @cached_property
    def _ended(self) -> list[Row]:
        return [row for row in self.same_task if not row.running and row.complete]

    @cached_property
    def nearest_passes(self) -> list[Row]:
        passes = [row for row in self.same_task if row.bucket == "PASS"]
        return sorted(passes, key=lambda row: distance(_origin(row), _origin(self.own or row)))

    @property
    def passes(self) -> int:
        return len(self.nearest_passes)

    @property
    def only_other_versions_passed(self) -> bool:
        own = self.own.config.get(_VERSION) if self.own else None
        return bool(own and self.passes) and all(row.config.get(_VERSION, own) != own for row in self.nearest_passes)

    def never_passed(self) -> int:
        """How many trials of the task there are, this one included, if enough were scored and none passed."""
        scored = [row for row in self._ended if row.bucket == "FAIL"]
        if self.own is None or self.own.bucket == "PASS" or self.passes or len(scored) < _FEWEST_TO_COMPARE:
            return 0
        return len(self._ended) + 1

    def shared_failure(self) -> SharedFailure | None:
        """The first of this trial's assertions that failed in most of the others."""
        if self.own is None or len(self._ended) < _FEWEST_TO_COMPARE:
            return None
        counts = Counter(assertion for row in self._ended for assertion in set(row.assertions))
        for assertion in self.own.assertions:
            if 2 * counts[assertion] > len(self._ended):
                return SharedFailure(assertion, counts[assertion], len(self._ended))
        return None

    @cached_property
    def strongest_sign(self) -> Sign | None:
        if self.own is None or not self.own.is_lost:
            return None
        return TaskSigns(self.own.task_or_trial, [self.own, *self.same_task], self._dialect).strongest_of(self.own)

    def occurrence(self, finding: Finding) -> str:
        """Which occurrence of its rule this is, and where the others are; nothing where it is the only one."""
        rows = [each.row for each in self._ledger.get(finding.rule, [])]
        paths = [row.path for row in rows]
        if finding.severity == "info" or len(rows) < 2 or self.own is None or self.own.path not in paths:
            return ""
        place = paths.index(self.own.path)
        among = counted(len(self.others) + 1, "trial") + (" of this task" if self._of_one_task else "")
        if unread := count_unread(self.others):
            among += f", {unread:,} of which could not be read in full"
        return f"{ordinal(place + 1)} occurrence of {len(rows)} in {among}; also in {_nearest(rows, place)}."

    @cached_property
    def _ledger(self) -> dict[str, list[Occurrence]]:
        return ledger_of([*self.others, self.own]) if self.own else {}


def _unlike(row: Row, own: Row | None) -> list[str]:
    """Its agent and its model, where each is known and is not this trial's."""
    pairs = ((row.agent, own.agent), (row.model, own.model)) if own else ()
    return [theirs for theirs, mine in pairs if theirs and theirs != mine]


def neighbours_of(
    review: Review, around: Around | None = None, prepared: Callable[[Iterable[Row]], list[Row]] = list
) -> Neighbours:
    """`around` is what `rows_around` gives, where the caller has it already. Every row goes through `prepared`."""
    own = replace(row_of(review), path=str(review.trial.folder or review.trial.path))
    others, of_one_task = around or rows_around(review.trial, review.settings)
    own, *others = prepared([own, *others])
    return Neighbours(own, others, of_one_task, review.settings.sql.dialect)


def rows_around(
    trial: Trial, settings: Settings, cancelled: Callable[[], bool] = lambda: False, within: Sequence[Path] = ()
) -> Around:
    """The other trials `within` some folders or else in its job and the jobs beside it."""
    if trial.folder is None:
        return Around([])
    paths = [path for folder in within for path in discover(folder)] if within else folders_around(trial.folder)
    of_one_task = len(paths) > MAX_READ or not split_name(trial.folder.name)[0]
    if of_one_task:
        paths = attempts_around(trial) or of_the_same_task(paths, trial.folder)
    # The files given for this trial's SQL say nothing about the others'.
    plain = replace(settings, sql=SqlOptions(dialect=settings.sql.dialect), submission="")
    return Around(list(scan([path for path in paths[-MAX_READ:] if is_trial(path)], plain, cancelled)), of_one_task)


def _besides(own: Row, others: Sequence[Row]) -> list[Row]:
    rows = without_copies([own, *(row for row in others if row.path != own.path)])
    return [row for row in rows if own.path not in (row.path, *row.copies)]


def _nearest(rows: list[Row], place: int) -> str:
    """The names of the rows closest to one, and how many more there are."""
    by_distance = sorted(range(len(rows)), key=lambda index: abs(index - place))
    names = [rows[index].trial for index in sorted(by_distance[1 : _MOST_NAMED + 1])]
    if more := len(rows) - 1 - len(names):
        names.append(f"{more} more")
    return listed(names)


def _origin(row: Row) -> Origin:
    return Origin(row.model or "", row.job or "", row.started_at)


def _name(row: Row, own: Row | None) -> str:
    unlike = _unlike(row, own)
    return f"{row.trial} ({', '.join(unlike)})" if unlike else row.trial


def _outcome(row: Row) -> str:
    verdict = row.verdict
    if row.running:
        return "is still running"
    cause = f" ({row.cause.kind})" if row.cause and row.cause.kind != "unknown" else ""
    if verdict.actual == "UNKNOWN":
        return f"has no verdict{cause}"
    text = "passed" if verdict.actual == "PASS" else "failed"
    if verdict.actual == "FAIL" and verdict.margin and (verdict.too_slow or row.lost_to == "missed-threshold"):
        if verdict.near_miss:
            text += " in a near miss"
        text += f" at {verdict.margin}"
    else:
        text += cause
    if verdict.recorded != verdict.actual:
        text += f", though recorded as {verdict.recorded}"
        if verdict.basis == "inferred":
            text += " (inferred)"
    return text

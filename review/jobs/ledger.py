"""What recurs: findings above `info`, reviewers' tags, and the known issues, which may be back after their fix."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from parsers.files.text import InputError
from review.jobs.arms import Moment, by_job, moment_of
from review.jobs.filters import Filter, term_for
from review.jobs.records import Records
from review.jobs.row import Row
from review.store.settings import KnownIssue


class Occurrence(NamedTuple):
    row: Row
    text: str
    call: str


def in_time_order(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (row.started_at is None, row.started_at or 0, row.path))


def ledger_of(rows: Iterable[Row]) -> dict[str, list[Occurrence]]:
    """By rule id or `#tag`, the most frequent first. A trial counts once for each."""
    ledger: dict[str, list[Occurrence]] = {}
    for row in in_time_order(rows):
        for name, occurrence in _occurrences_in(row).items():
            ledger.setdefault(name, []).append(occurrence)
    return dict(sorted(ledger.items(), key=lambda entry: (-len(entry[1]), entry[0])))


def _occurrences_in(row: Row) -> dict[str, Occurrence]:
    firsts: dict[str, Occurrence] = {}
    for finding in row.serious:
        call = finding.calls[0] if finding.calls else ""
        firsts.setdefault(finding.rule, Occurrence(row, finding.message, call))
    for note in row.own_notes:
        for tag in note.tags:
            firsts.setdefault(f"#{tag}", Occurrence(row, note.text, note.call))
    return firsts


class InJob(NamedTuple):
    job: str
    rows: list[Row]
    """The trials that match."""
    trials: int
    has_the_fix: bool
    began: float | None
    unchecked: int
    """How many of the others might match for all that is known."""


class History(NamedTuple):
    issue: KnownIssue
    jobs: list[InJob]
    fix_is_placed: bool
    """The job that it was fixed in is among these or beside them."""
    problem: str
    """What its filter names that doesn't exist, such as a rule that was renamed."""

    @property
    def rows(self) -> list[Row]:
        return [row for job in self.jobs for row in job.rows]

    @property
    def back_in(self) -> list[InJob]:
        return [job for job in self.jobs if job.has_the_fix and job.rows]

    def is_back_in(self, row: Row) -> bool:
        """For a trial that matches."""
        return any(job.rows[0].job_folder == row.job_folder for job in self.back_in)

    @property
    def term(self) -> str:
        return term_for("known", self.issue.name)


def histories_of(
    filters: Mapping[KnownIssue, Filter], rows: Sequence[Row], shown: Sequence[Row], records: Records
) -> list[History]:
    """Counted among the `shown` of the `rows`. Those that are back come first."""
    if not filters:
        return []
    kept = {row.path for row in shown}
    jobs = []
    for name, members in by_job(rows).items():
        if left := in_time_order(row for row in members if row.path in kept):
            jobs.append((name, left, moment_of(members)))
    histories = []
    for issue, its_filter in filters.items():
        fix = records.fixes.get(issue.fixed_in)
        counts = []
        for name, left, moment in jobs:
            is_the_fix = issue.fixed_in in (name, left[0].job)
            has_the_fix = fix is not None and (is_the_fix or _is_later(moment, fix))
            counts.append(_in_job(name, left, its_filter, has_the_fix))
        histories.append(History(issue, counts, fix is not None, _problem(its_filter, rows)))
    return sorted(histories, key=lambda history: not history.back_in)


def _in_job(name: str, rows: list[Row], its_filter: Filter, has_the_fix: bool) -> InJob:
    unchecked = sum(not its_filter.can_tell(row) and not its_filter.matches(row) for row in rows)
    return InJob(name, list(filter(its_filter.matches, rows)), len(rows), has_the_fix, rows[0].started_at, unchecked)


def _problem(its_filter: Filter, rows: Sequence[Row]) -> str:
    try:
        its_filter.check(lambda: rows)
    except InputError as error:
        return str(error)
    return ""


def _is_later(moment: Moment, fix: Moment) -> bool:
    """A job with no recorded time can be placed by its name only among others that have none."""
    return moment > fix and math.isinf(moment[0]) == math.isinf(fix[0])

"""What the jobs' own folders add to their trials' rows."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from parsers.discover import discover
from parsers.files.folders import states_of
from parsers.files.text import InputError
from parsers.layouts import job_file_names, read_job
from parsers.layouts.job import JobRecord
from review.jobs.arms import Moment, moment_of
from review.jobs.row import quick_row
from review.store.settings import KnownIssue


class Records(NamedTuple):
    jobs: dict[str, JobRecord] = {}
    fixes: dict[str, Moment] = {}
    """When each job that fixed a known issue began, if it is among these or beside them."""

    def of(self, folder: str) -> JobRecord:
        return self.jobs.get(folder, JobRecord())


def read_records(job_folders: Iterable[str], known: Sequence[KnownIssue] = ()) -> Records:
    folders = sorted(set(job_folders))
    fixes: dict[str, Moment] = {}
    for name in {issue.fixed_in for issue in known if issue.fixed_in}:
        among = [folder for folder in folders if folder.endswith(f"{os.sep}{name}")]
        beside = [os.path.join(parent, name) for parent in sorted(set(map(os.path.dirname, folders)))]
        for folder in filter(os.path.isdir, among or beside):
            if began := _began(folder, repr(states_of([folder]))):
                fixes[name] = min(began, fixes.get(name, began))
    states = {folder: states_of(f"{folder}/{name}" for name in job_file_names()) for folder in folders}
    return Records({folder: _job(folder, repr(states[folder])) for folder in folders}, fixes)


@lru_cache(maxsize=4096)
def _job(folder: str, stamp: str) -> JobRecord:
    return read_job(Path(folder))


@lru_cache(maxsize=256)
def _began(folder: str, stamp: str) -> Moment | None:
    """By its trials, as for any job: the job's own result gives a time with no zone."""
    with suppress(InputError):
        rows = [quick_row(path) for path in discover(Path(folder))]
        return moment_of(rows) if rows else None
    return None

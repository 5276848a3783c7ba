"""Where a report may be written: never over anything that trialdesk reads."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from parsers.files.folders import files_under
from parsers.files.opening import start_of
from parsers.files.text import InputError, decode
from parsers.formats.sniff import has_usual_name, sniff
from parsers.layouts import job_file_names, job_folder_of, job_log_names
from parsers.layouts.tasks import is_of_a_task
from review.store.files import refuse_inside_trial, spellings_of
from review.store.settings import Settings, default_settings_file

_STARTS_OF_DATA = ("{", "SQLite format 3")


def refuse_what_is_read(path: Path, settings: Settings, trials: Sequence[Path]) -> None:
    """`trials` are those that the report is about."""
    if str(path) == "-":
        return
    refuse_inside_trial(path)
    sql = settings.sql
    given = [settings.source, default_settings_file(), sql.golden, sql.schema, sql.db, *trials]
    if os.path.isfile(path):
        given += _links_in(trials)
    for spelling in spellings_of(path):
        if what := _what_is_at(spelling, given):
            raise InputError(f"{path} is {what}, and was left as it is; choose another place")


def _what_is_at(path: Path, given: list[Path | None]) -> str:
    """Nothing where it is a place for a report."""
    if path.name in (*job_file_names(), *job_log_names()):
        return "one of a job's own files"
    if not os.path.isfile(path):
        return ""
    if any(each and os.path.exists(each) and path.samefile(each) for each in given):
        return "one of the files that are read"
    if has_usual_name(path) or sniff(path):
        return "a transcript"
    if is_of_a_task(path):
        return "one of a task's files"
    with suppress(OSError):
        if decode(start_of(path)).lstrip().startswith(_STARTS_OF_DATA):
            return "data, not a report"
    return ""


def _links_in(trials: Sequence[Path]) -> list[Path]:
    """In a download cache, a trial's files are elsewhere."""
    entries = [entry for trial in trials for entry in files_under(trial)]
    logs = [folder / name for folder in set(map(job_folder_of, trials)) for name in job_log_names()]
    return [*(Path(entry.path) for entry in entries if entry.is_symlink()), *logs]

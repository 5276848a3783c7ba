"""Where a report may be written: never over anything that trialdesk reads."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from parsers.files.opening import start_of
from parsers.files.text import InputError
from parsers.formats.sniff import has_usual_name, sniff
from parsers.harbor.job import JOB_FILES
from review.store.files import refuse_inside_trial, spellings_of
from review.store.settings import Settings, default_settings_file

_STARTS_OF_DATA = (b"{", b"SQLite format 3")


def refuse_what_is_read(path: Path, settings: Settings, trials: Iterable[Path]) -> None:
    """`trials` are those that the report is about."""
    if str(path) == "-":
        return
    refuse_inside_trial(path)
    sql = settings.sql
    given = [settings.source or default_settings_file(), sql.golden, sql.schema, sql.db, *trials]
    for spelling in spellings_of(path):
        if what := _what_is_at(spelling, given):
            raise InputError(f"{path} is {what}, and was left as it is; choose another place")


def _what_is_at(path: Path, given: list[Path | None]) -> str:
    """Nothing where it is a place for a report."""
    if path.name in (*JOB_FILES, "job.log"):
        return "one of a job's own files"
    if not os.path.isfile(path):
        return ""
    if any(each and os.path.exists(each) and path.samefile(each) for each in given):
        return "one of this report's inputs"
    if has_usual_name(path) or sniff(path):
        return "a transcript"
    if _is_of_a_task(path):
        return "one of a task's files"
    with suppress(OSError):
        if start_of(path).removeprefix(b"\xef\xbb\xbf").lstrip().startswith(_STARTS_OF_DATA):
            return "data, not a report"
    return ""


def _is_of_a_task(path: Path) -> bool:
    if path.name in ("task.toml", "instruction.md"):
        return True
    in_a_part = [each for each in path.parents if each.name in ("tests", "environment", "solution", "steps")]
    return any(os.path.exists(each.parent / name) for each in in_a_part for name in ("task.toml", "instruction.md"))

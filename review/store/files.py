"""Writing files safely: whole, never into a trial, and never over anything that trialdesk reads."""

import hashlib
import os
import re
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from parsers.files.folders import files_under
from parsers.files.opening import start_of
from parsers.files.text import InputError, decode
from parsers.formats.sniff import has_usual_name, sniff
from parsers.layouts import LAYOUTS, is_trial, job_file_names, job_folder_of, job_log_names
from parsers.layouts.tasks import is_of_a_task
from parsers.model import Trial
from review.store.settings import Settings, default_settings_file

PRIVATE = 0o600
_STARTS_OF_DATA = ("{", "SQLite format 3")


def file_stem(key: str) -> str:
    """A trial's key comes from an untrusted file, so anything but a plain name is hashed."""
    if re.fullmatch(r"[A-Za-z0-9][\w-]{0,99}", key, re.A):
        return key
    return hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()[:32]


def _spellings_of(path: Path) -> set[Path]:
    """Where it is, and where it leads if it is a link."""
    return {Path(os.path.realpath(path.parent), path.name), Path(os.path.realpath(path))}


def refuse_inside_trial(path: Path, trial: Trial | None = None) -> None:
    own = set()
    if trial:
        own = {Path(os.path.realpath(each)) for each in (trial.folder, trial.transcript) if each}
    for spelling in _spellings_of(path):
        # A stray trial's log in a home folder must not make a trial of everything below it.
        folders = [each for each in spelling.parents if each == spelling.parent or _has_a_trials_folders(each)]
        if own.intersection([spelling, *spelling.parents]) or any(map(is_trial, [spelling, *folders])):
            raise InputError(f"{path} is inside a trial, and trials are never written to; choose another place")


def _has_a_trials_folders(folder: Path) -> bool:
    return any(os.path.isdir(folder / name) for layout in LAYOUTS for name in layout.own_names)


def write_whole(path: Path, content: str | bytes, overwrite: bool = True, mode: int | None = None) -> None:
    """Write all of it or none of it. With no `mode`, a file that is replaced keeps its own."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    if not overwrite and os.path.lexists(path):
        raise InputError(f"{path} exists, and was left as it is")
    try:
        if not os.path.exists(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            _replace(path, data, mode)
        elif not path.is_file():  # A device or a pipe can't be replaced.
            path.write_bytes(data)
        elif os.access(path, os.W_OK):
            _replace(path.resolve(), data, mode or stat.S_IMODE(path.stat().st_mode))
        else:
            raise InputError(f"cannot write {path}: it is read-only")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def _replace(path: Path, data: bytes, mode: int | None) -> None:
    scratch = path.parent / f".trialdesk-{os.urandom(4).hex()}.tmp"
    try:
        scratch.touch(0o666 if mode is None else PRIVATE, exist_ok=False)
        scratch.write_bytes(data)
        if mode is not None:
            scratch.chmod(mode)
        scratch.replace(path)
    finally:
        with suppress(OSError):
            scratch.unlink()


def refuse_what_is_read(
    path: Path, settings: Settings, trials: Sequence[Path], own_start: re.Pattern[str] | None = None
) -> None:
    """`trials` are those that the export is about. Data that begins with `own_start` is an earlier such export."""
    if str(path) == "-":
        return
    refuse_inside_trial(path)
    sql = settings.sql
    given = [settings.source, default_settings_file(), sql.golden, sql.schema, sql.db, *trials]
    if os.path.isfile(path):
        given += _links_in(trials)
    for spelling in _spellings_of(path):
        if what := _what_is_at(spelling, given, own_start):
            raise InputError(f"{path} is {what}, and was left as it is; choose another place")


def _what_is_at(path: Path, given: list[Path | None], own_start: re.Pattern[str] | None) -> str:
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
        start = decode(start_of(path)).lstrip()
        if start.startswith(_STARTS_OF_DATA) and not (own_start and own_start.match(start)):
            return "data, not a report"
    return ""


def _links_in(trials: Sequence[Path]) -> list[Path]:
    """In a download cache, a trial's files are elsewhere."""
    entries = [entry for trial in trials for entry in files_under(trial)]
    logs = [folder / name for folder in set(map(job_folder_of, trials)) for name in job_log_names()]
    return [*(Path(entry.path) for entry in entries if entry.is_symlink()), *logs]

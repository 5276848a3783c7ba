"""Listing and reading in a folder without being led out of it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from parsers.files.json_values import read_json
from parsers.files.links import LEADS_OUT, is_in_trial
from parsers.files.opening import plain_or_packed
from parsers.files.text import MB, InputError, decode

SKIPPED_FOLDERS = {".git", "node_modules", "__pycache__", ".venv", "site-packages", ".sources", "__MACOSX"}
"""`.sources` is where a regrade keeps copies of its trials. A zip file from macOS repeats its folders in `__MACOSX`."""
_MAX_DEPTH = 10

FileStates = list[list[Any]]


def files_under(folder: str | Path, depth: int = _MAX_DEPTH) -> Iterator[os.DirEntry[str]]:
    """The files below a folder, in name order. Links to folders are not followed."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError:
        return
    for entry in entries:
        if not entry.is_dir(follow_symlinks=False):
            yield entry
        elif depth:
            yield from files_under(entry.path, depth - 1)


def tail_of(trial: Path, path: Path, limit: int, warnings: list[str]) -> str:
    """The last `limit` bytes of one of a trial's files. Empty where it is not there, or can't be read."""
    if not os.path.isfile(path):
        return ""
    if not is_in_trial(path, trial):
        warnings.append(f"{path.name} {LEADS_OUT}")
        return ""
    try:
        with path.open("rb") as file:
            if file.seek(max(os.fstat(file.fileno()).st_size - limit, 0)):
                warnings.append(f"{path.name} is over the limit of {limit // MB} MB; only its end was read")
            return decode(file.read(limit))
    except OSError as error:
        warnings.append(f"cannot read {path.name}: {error.strerror}")
        return ""


def json_in(trial: Path, path: Path, warnings: list[str]) -> Any:
    """The value in one of a trial's files. Raises `InputError` where there is none."""
    if not is_in_trial(plain_or_packed(path), trial):
        raise InputError(path, f" {LEADS_OUT}")
    return read_json(path, warnings)


def folders_in(parent: Path) -> list[Path]:
    """In name order, without those that never hold trials."""
    with suppress(OSError), os.scandir(parent) as entries:
        return sorted(
            Path(entry.path) for entry in entries if entry.name not in SKIPPED_FOLDERS and os.path.isdir(entry)
        )
    return []


def names_in(folder: str | Path) -> set[str]:
    with suppress(OSError):
        return set(os.listdir(folder))
    return set()


def largest_first(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=_size, reverse=True)


def _size(path: Path) -> int:
    try:
        return path.lstat().st_size
    except OSError:
        return 0


def states_of(paths: Iterable[str | Path]) -> FileStates:
    """Each file's name, size and modification time; just its name where it is missing."""
    states: FileStates = []
    for path in paths:
        try:
            status = os.stat(path)
            states.append([str(path), status.st_size, status.st_mtime_ns])
        except OSError:
            states.append([str(path)])
    return states

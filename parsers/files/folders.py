"""Listing and reading in a folder without being led out of it."""

import os
from collections.abc import Iterator
from pathlib import Path

from parsers.files.links import LEADS_OUT, is_in_trial
from parsers.files.text import MB

_MAX_DEPTH = 10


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
            return file.read(limit).decode("utf-8-sig", "replace")
    except OSError as error:
        warnings.append(f"cannot read {path.name}: {error.strerror}")
        return ""

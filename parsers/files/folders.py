"""Listing folders without being led out of them."""

import os
from collections.abc import Iterator
from pathlib import Path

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


def is_inside(path: Path, folder: Path) -> bool:
    """Whether the path, with its links resolved, stays in the folder."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))

"""Finding the trials at or below a path."""

import os
from collections.abc import Iterator
from pathlib import Path

from parsers.files.archives import refuse_archive
from parsers.files.folders import SKIPPED_FOLDERS
from parsers.files.opening import GZIP_SUFFIX, is_file, is_lfs_pointer
from parsers.files.text import InputError
from parsers.formats.base import Found
from parsers.formats.registry import formats
from parsers.formats.sniff import has_usual_name
from parsers.layouts import LAYOUTS, is_trial, split_name, transcripts_among


def is_trial_folder(path: Path) -> bool:
    """Whether a trial at this path is a folder, and no lone transcript. A job may record one whose folder is gone."""
    return os.path.isdir(path) or (not os.path.lexists(path) and is_trial(path, set()))


def folder_of(path: Path) -> Path | None:
    """The folder of the trial that is at this path, or that holds it."""
    return path if is_trial_folder(path) else enclosing_trial(path)


def enclosing_trial(path: Path) -> Path | None:
    """The trial whose folder holds this path."""
    if _is_transcript_at_root(path):
        return path.parent
    inner = path
    for folder in list(path.parents)[:8]:
        if any(layout.holds(folder, inner.name) for layout in LAYOUTS):
            return folder
        inner = folder
    return None


def _is_transcript_at_root(path: Path) -> bool:
    folder = path.parent
    for layout in LAYOUTS:
        # These are looked up first, or each of a folder's many loose transcripts would cost a listing of it.
        signs = filter(None, (layout.files.result, layout.files.config, layout.files.log, layout.files.verifier))
        if any(os.path.exists(folder / name) for name in signs) and layout.holds(folder, layout.files.result):
            return has_usual_name(path) or bool(transcripts_among(folder, [path.name]))
    return False


def discover(path: Path) -> Iterator[Path]:
    """Each trial's folder, and each transcript that is in none, in name order."""
    whole = Path(os.path.abspath(path))
    if not os.path.exists(path) and not is_trial_folder(whole):
        raise InputError(f"{path} is a broken link" if os.path.lexists(path) else f"{path} does not exist")
    if not whole.is_dir():
        if is_file(whole):
            refuse_archive(whole)
        yield whole
    elif trial := enclosing_trial(whole):
        yield trial
    else:
        yield from _below(whole, set(), top=True)


def _below(folder: Path, visited: set[tuple[int, int]], top: bool = False) -> Iterator[Path]:
    try:
        entries = _list_once(folder, visited)
    except OSError as error:
        if top:
            raise InputError(f"cannot read {folder}: {error.strerror}") from error
        if isinstance(error, PermissionError) and split_name(folder.name)[0]:
            yield folder  # It becomes a marked row rather than a silent gap.
        return
    if entries is None:
        return
    names = {entry.name for entry in entries}
    if is_trial(folder, names):
        yield folder
    elif owner := _owner_among(names):
        yield folder / owner
    else:
        yield from _loose_transcripts(folder, names)
        for inner in _inner_folders(entries):
            yield from _below(inner, visited)
        for layout in LAYOUTS:
            yield from layout.trials_without_folders(folder, names)


def _list_once(folder: Path, visited: set[tuple[int, int]]) -> list[os.DirEntry[str]] | None:
    """The folder's entries, or None where a link has already led to it."""
    status = os.stat(folder)
    if (status.st_dev, status.st_ino) in visited:
        return None
    visited.add((status.st_dev, status.st_ino))
    with os.scandir(folder) as listing:
        return list(listing)


def _inner_folders(entries: list[os.DirEntry[str]]) -> list[Path]:
    """Real folders first, so that a trial is known by its own path rather than by a link to it."""
    ordered = sorted(entries, key=lambda entry: (entry.is_symlink(), entry.name))
    return [Path(entry.path) for entry in ordered if entry.name not in SKIPPED_FOLDERS and os.path.isdir(entry.path)]


def _owner_among(names: set[str]) -> str:
    """The name of the transcript that all else in its folder belongs to, if there is one."""
    for each in formats():
        for name in (each.usual_name, each.usual_name + GZIP_SUFFIX):
            if each.owns_folder and name in names:
                return name
    return ""


def _loose_transcripts(folder: Path, names: set[str]) -> list[Path]:
    """With those that Git LFS has not fetched, which become marked rows rather than silent gaps."""
    paths = [Path(folder, name) for name in names]
    pointers = [path for path in paths if (has_usual_name(path) or ".jsonl" in path.suffixes) and is_lfs_pointer(path)]
    return sorted([*pointers, *(file.path for file in _one_each(transcripts_among(folder, names)))])


def _one_each(found: list[Found]) -> list[Found]:
    """The files that count as a trial each. A session that is saved in several formats counts in the best of them."""
    chosen: list[Found] = []
    for each in formats():
        taken_ids = {file.id for file in chosen if file.id}
        own = [file for file in found if file.format == each.name]
        chosen += [file for file in each.choose_in_folder(own) if file.id not in taken_ids]
    return chosen

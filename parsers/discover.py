"""Finding the trials at or below a path."""

import os
from collections.abc import Iterator
from pathlib import Path

from parsers.files.archives import refuse_archive
from parsers.files.json_values import obj, read_json
from parsers.files.opening import GZIP_SUFFIX, is_file, is_lfs_pointer, plain_or_packed
from parsers.files.text import InputError
from parsers.formats.base import Found
from parsers.formats.registry import formats
from parsers.formats.sniff import has_usual_name, sniff_among

TRIAL_FOLDERS = {"agent", "verifier", "steps", "artifacts"}
_RECORDS = {"result.json", "config.json"}
SKIPPED_FOLDERS = {".git", "node_modules", "__pycache__", ".venv", "site-packages", ".sources", "__MACOSX"}
"""`.sources` is where a regrade keeps copies of its trials. A zip file from macOS repeats its folders in `__MACOSX`."""


def is_trial(folder: str | Path, names: set[str] | None = None) -> bool:
    """Whether this is a Harbor trial's folder. `names` is its listing, where the caller has it."""
    if names is None:
        try:
            names = set(os.listdir(folder))
        except OSError:
            return False
    if "job.log" in names:
        return False
    if "trial.log" in names:
        return True
    if names & TRIAL_FOLDERS and (_is_recorded(folder, names) or _has_a_mark(folder)):
        return True
    return _record_names_a_trial(folder, names)


def _is_recorded(folder: str | Path, names: set[str]) -> bool:
    # A harness's own checkout may have an `agent/` and a `config.json` too, so those alone prove nothing.
    return "result.json" in names or ("config.json" in names and _is_named_as_a_trial(folder))


def _is_named_as_a_trial(folder: str | Path) -> bool:
    return "__" in os.path.basename(folder)


def _has_a_mark(folder: str | Path) -> bool:
    """Whether it holds something that only an agent or a verifier leaves."""
    marks = [f"agent/{name}" for each in formats() for name in (each.usual_name, *each.marks) if name]
    marks.append("verifier/test-stdout.txt")
    return any(os.path.exists(plain_or_packed(Path(folder, mark))) for mark in marks)


def _record_names_a_trial(folder: str | Path, names: set[str]) -> bool:
    for name in sorted(names & _RECORDS, reverse=True):
        try:
            fields = obj(read_json(Path(folder, name)))
        except InputError:  # A damaged trial, unless it is a job, which holds trials.
            return name == "result.json" and not any(os.path.isdir(os.path.join(folder, each)) for each in names)
        if "trial_name" in fields or "task_name" in fields:
            return True
    return False


def enclosing_trial(path: Path) -> Path | None:
    """The trial whose folder holds this path."""
    if _is_transcript_at_root(path):
        return path.parent
    inner = path
    for folder in list(path.parents)[:8]:
        if inner.name in TRIAL_FOLDERS | _RECORDS and folder.parent.name != "steps" and is_trial(folder):
            return folder
        inner = folder
    return None


def _is_transcript_at_root(path: Path) -> bool:
    folder = path.parent
    # These are looked up first, or each of a folder's many loose transcripts would cost a listing of it.
    has_a_sign = any(os.path.exists(folder / name) for name in (*_RECORDS, "trial.log", "verifier"))
    if not has_a_sign or folder.parent.name == "steps" or not is_trial(folder):
        return False
    return has_usual_name(path) or bool(sniff_among(folder, [path.name]))


def discover(path: Path) -> Iterator[Path]:
    """Each trial's folder, and each transcript that is in none, in name order."""
    if not os.path.lexists(path):
        raise InputError(f"{path} does not exist")
    if not os.path.exists(path):
        raise InputError(f"{path} is a broken link")
    path = Path(os.path.abspath(path))
    if not path.is_dir():
        if is_file(path):
            refuse_archive(path)
        yield path
    elif trial := enclosing_trial(path):
        yield trial
    else:
        yield from _below(str(path), set(), top=True)


def _below(folder: str, visited: set[tuple[int, int]], top: bool = False) -> Iterator[Path]:
    try:
        entries = _list_once(folder, visited)
    except OSError as error:
        if top:
            raise InputError(f"cannot read {folder}: {error.strerror}") from error
        if isinstance(error, PermissionError) and _is_named_as_a_trial(folder):
            yield Path(folder)  # It becomes a marked row rather than a silent gap.
        return
    names = {entry.name for entry in entries}
    if is_trial(folder, names):
        yield Path(folder)
    elif owner := _owner_among(names):
        yield Path(folder, owner)
    else:
        yield from _loose_transcripts(folder, names)
        for inner in _inner_folders(entries):
            yield from _below(inner, visited)


def _list_once(folder: str, visited: set[tuple[int, int]]) -> list[os.DirEntry[str]]:
    """The folder's entries, or none where a link has already led to it."""
    status = os.stat(folder)
    if (status.st_dev, status.st_ino) in visited:
        return []
    visited.add((status.st_dev, status.st_ino))
    with os.scandir(folder) as listing:
        return list(listing)


def _inner_folders(entries: list[os.DirEntry[str]]) -> list[str]:
    """Real folders first, so that a trial is known by its own path rather than by a link to it."""
    ordered = sorted(entries, key=lambda entry: (entry.is_symlink(), entry.name))
    return [entry.path for entry in ordered if entry.name not in SKIPPED_FOLDERS and os.path.isdir(entry.path)]


def _owner_among(names: set[str]) -> str:
    """The name of the transcript that all else in its folder belongs to, if there is one."""
    for each in formats():
        for name in (each.usual_name, each.usual_name + GZIP_SUFFIX):
            if each.owns_folder and name in names:
                return name
    return ""


def _loose_transcripts(folder: str, names: set[str]) -> list[Path]:
    """With those that Git LFS has not fetched, which become marked rows rather than silent gaps."""
    paths = [Path(folder, name) for name in names]
    pointers = [path for path in paths if (has_usual_name(path) or ".jsonl" in path.suffixes) and is_lfs_pointer(path)]
    return sorted([*pointers, *(file.path for file in _one_each(sniff_among(folder, names)))])


def _one_each(found: list[Found]) -> list[Found]:
    """The files that count as a trial each. A session that is saved in several formats counts in the best of them."""
    chosen: list[Found] = []
    for each in formats():
        taken_ids = {file.id for file in chosen if file.id}
        own = [file for file in found if file.format == each.name]
        chosen += [file for file in each.choose_in_folder(own) if file.id not in taken_ids]
    return chosen

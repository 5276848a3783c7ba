"""Finding the trials at or below a path."""

import os
from collections.abc import Iterator
from pathlib import Path

from parsers.files.json_values import obj, read_json
from parsers.files.text import InputError
from parsers.formats.pi.reader import distinct_sessions, is_child
from parsers.formats.sniff import SUFFIXES, sniff

_TRIAL_FOLDERS = {"agent", "verifier", "steps", "artifacts"}
_TRIAL_FILES = (
    "agent/pi.txt",
    "agent/trajectory.json",
    "agent/pi/sessions",
    "agent/sessions",
    "verifier/test-stdout.txt",
)
_RECORDS = {"result.json", "config.json"}
_NEVER_TRANSCRIPTS = _RECORDS | {"lock.json", "job.log"}
_SKIPPED = {".git", "node_modules", "__pycache__", ".venv", "site-packages"}


def is_trial(folder: str | Path, names: set[str] | None = None) -> bool:
    """Whether this is a Harbor trial's folder. `names` is its listing, where the caller has it."""
    if names is None:
        try:
            names = set(os.listdir(folder))
        except OSError:
            return False
    if "job.log" in names:
        return False
    # A harness's own checkout may have an `agent/` and a `config.json` too, so those alone prove nothing.
    recorded = "result.json" in names or ("config.json" in names and "__" in os.path.basename(folder))
    if "trial.log" in names or (names & _TRIAL_FOLDERS and recorded):
        return True
    if names & _TRIAL_FOLDERS and any(os.path.exists(os.path.join(folder, mark)) for mark in _TRIAL_FILES):
        return True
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
    inner = path
    for folder in list(path.parents)[:8]:
        if inner.name in _TRIAL_FOLDERS | _RECORDS and folder.parent.name != "steps" and is_trial(folder):
            return folder
        inner = folder
    return None


def discover(path: Path) -> Iterator[Path]:
    """Each trial's folder, and each transcript that is in none, in name order."""
    if not os.path.exists(path):
        raise InputError(f"{path} does not exist" if not os.path.lexists(path) else f"{path} is a broken link")
    path = Path(os.path.abspath(path))
    if not path.is_dir():
        yield path
    elif trial := enclosing_trial(path):
        yield trial
    else:
        yield from _below(str(path), set(), top=True)


def _below(folder: str, visited: set[tuple[int, int]], top: bool = False) -> Iterator[Path]:
    try:
        status = os.stat(folder)
        if (status.st_dev, status.st_ino) in visited:
            return
        visited.add((status.st_dev, status.st_ino))
        with os.scandir(folder) as listing:
            entries = list(listing)
    except OSError as error:
        if top:
            raise InputError(f"cannot read {folder}: {error.strerror}") from error
        if isinstance(error, PermissionError) and "__" in os.path.basename(folder):
            yield Path(folder)  # Named as a trial is: it becomes a marked row rather than a silent gap.
        return
    names = {entry.name for entry in entries}
    if is_trial(folder, names):
        yield Path(folder)
    elif "pi.txt" in names:
        yield Path(folder, "pi.txt")
    else:
        yield from _loose_transcripts(folder, names)
        # Real folders first, so that a trial is known by its own path rather than by a link to it.
        for entry in sorted(entries, key=lambda entry: (entry.is_symlink(), entry.name)):
            if entry.name not in _SKIPPED and os.path.isdir(entry.path):
                yield from _below(entry.path, visited)


def _loose_transcripts(folder: str, names: set[str]) -> list[Path]:
    candidates = sorted(name for name in names - _NEVER_TRANSCRIPTS if name.endswith(SUFFIXES))
    found = [file for name in candidates if (file := sniff(Path(folder, name)))]
    streamed = {file.id for file in found if file.format == "stream"}
    roots = [file for file in distinct_sessions(found) if not is_child(file) and file.id not in streamed]
    others = [file for file in found if file.format != "session" and ".cont-" not in file.path.name]
    return sorted(file.path for file in roots + others)

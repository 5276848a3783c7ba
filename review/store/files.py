"""Writing files safely, and never into a trial."""

import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from parsers.discover import is_trial
from parsers.files.text import InputError
from parsers.model import Trial

FileStates = list[list[object]]


def file_stem(key: str) -> str:
    """A trial's key comes from an untrusted file, so anything but a plain name is hashed."""
    if re.fullmatch(r"[A-Za-z0-9][\w-]{0,99}", key, re.A):
        return key
    return hashlib.sha256(key.encode()).hexdigest()[:32]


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


def refuse_inside_trial(path: Path, trial: Trial | None = None) -> None:
    real = Path(os.path.realpath(path))
    own = set()
    if trial:
        own = {Path(os.path.realpath(each)) for each in (trial.folder, trial.transcript) if each}
    for each in (real, *real.parents):
        if each in own or (os.path.isdir(each / "agent") and is_trial(each)):
            raise InputError(f"{path} is inside a trial, and trials are never written to; choose another place")


def write_whole(path: Path, text: str, overwrite: bool = True) -> None:
    """Write all of the text or none of it."""
    data = text.encode(errors="replace")
    if not overwrite and os.path.lexists(path):
        raise InputError(f"{path} exists, and was left as it is")
    if os.path.isfile(path):
        path = Path(os.path.realpath(path))
    scratch = path.parent / f".trialdesk-{os.urandom(4).hex()}.tmp"
    try:
        if os.path.exists(path) and not path.is_file():  # A device or a pipe can't be replaced.
            path.write_bytes(data)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            scratch.write_bytes(data)
            scratch.replace(path)
    except OSError as error:
        with suppress(OSError):
            scratch.unlink()
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def write_report(path: Path, text: str, trial: Trial | None = None, overwrite: bool = True) -> None:
    refuse_inside_trial(path, trial)
    write_whole(path, text, overwrite)

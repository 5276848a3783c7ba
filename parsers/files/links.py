"""Which links are followed. One that an agent left may lead anywhere on the reviewer's machine.

A cache such as Hugging Face's makes every file a link into one store. A trial's record is out of its agent's
reach, so where that is such a link, it shows where the store is.
"""

import os
from contextlib import suppress
from pathlib import Path

from parsers.files.opening import plain_or_packed, start_of

LEADS_OUT = "leads out of the trial's folder and was not read"

_LONGEST_SHARD = 2
_RECORDS = ("result.json", "config.json", "results.json")


def is_in_trial(path: Path, trial: Path) -> bool:
    """Whether the path, with its links resolved, stays in the trial's folder or in its store."""
    if _leads_into(path, trial):
        return True
    records = (plain_or_packed(trial / name) for name in _RECORDS)
    return any(_is_stored_with(path, record) and _names_a_trial(record) for record in records)


def is_beside(path: Path, transcript: Path) -> bool:
    """The same for the folder and the store of a transcript that is being read."""
    return _leads_into(path, transcript.parent) or _is_stored_with(path, transcript)


def _leads_into(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def _is_stored_with(path: Path, link: Path) -> bool:
    if not os.path.islink(link):
        return False
    target = Path(os.path.realpath(link))
    store = target.parent
    while store.name and (len(store.name) <= _LONGEST_SHARD or store.name == target.name):  # As DVC and git-annex do.
        store = store.parent
    return _leads_into(path, store) and not _leads_into(link.parent, store)


def _names_a_trial(record: Path) -> bool:
    with suppress(OSError):
        return record.is_file() and any(key in start_of(record) for key in (b'"trial_name"', b'"task_name"'))
    return False

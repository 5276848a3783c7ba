"""Remembered results, one small file each. A cache that is damaged or can't be written costs only time."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson
import platformdirs

from parsers.files.text import InputError
from review.store.files import write_whole
from review.store.settings import APP


def states_of(paths: Iterable[str | Path]) -> list[list[object]]:
    """Each file's name, size and modification time; just its name where it is missing."""
    states: list[list[object]] = []
    for path in paths:
        try:
            status = os.stat(path)
            states.append([str(path), status.st_size, status.st_mtime_ns])
        except OSError:
            states.append([str(path)])
    return states


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]


class Cache:
    def __init__(self) -> None:
        self._folder = platformdirs.user_cache_path(APP) / "rows"

    def get(self, name: str, inputs: object) -> Any:
        """What was put under this name, if its inputs and the files that it depends on are the same."""
        with suppress(OSError, ValueError, KeyError, TypeError, IndexError):
            with open(f"{self._folder}/{_digest(name)}", "rb") as file:
                checksum, payload = file.read().split(b"\n", 1)
            entry = orjson.loads(payload)
            intact = checksum.decode() == hashlib.sha256(payload).hexdigest() and entry["inputs"] == _digest(inputs)
            if intact and states_of(state[0] for state in entry["files"]) == entry["files"]:
                return entry["value"]
        return None

    def put(self, name: str, inputs: object, files: list[list[object]], value: object) -> None:
        payload = json.dumps({"inputs": _digest(inputs), "files": files, "value": value})
        with suppress(InputError):
            write_whole(self._folder / _digest(name), f"{hashlib.sha256(payload.encode()).hexdigest()}\n{payload}")

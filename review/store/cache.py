"""Remembered results, one small file each. A cache that is damaged or can't be written costs only time."""

import hashlib
import json
import os
from contextlib import suppress
from typing import Any

import orjson
import platformdirs

from parsers.files.folders import FileStates, states_of
from parsers.files.text import InputError
from review.store.files import PRIVATE, write_whole
from review.store.settings import APP


def digest_of(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]


class Cache:
    def __init__(self) -> None:
        self._folder = platformdirs.user_cache_path(APP) / "rows"
        with suppress(OSError):  # Closing the folder also closes what is in it already.
            self._folder.mkdir(parents=True, exist_ok=True)
            self._folder.chmod(0o700)

    def has(self, name: str) -> bool:
        return os.path.exists(f"{self._folder}/{digest_of(name)}")

    def get(self, name: str, inputs: object) -> Any:
        """What was put under this name, if its inputs and the files that it depends on are the same."""
        with suppress(OSError, ValueError, KeyError, TypeError, IndexError):
            with open(f"{self._folder}/{digest_of(name)}", "rb") as file:
                checksum, payload = file.read().split(b"\n", 1)
            entry = orjson.loads(payload)
            intact = checksum.decode() == hashlib.sha256(payload).hexdigest() and entry["inputs"] == digest_of(inputs)
            if intact and states_of(state[0] for state in entry["files"]) == entry["files"]:
                return entry["value"]
        return None

    def drop(self, name: str) -> None:
        with suppress(OSError):
            (self._folder / digest_of(name)).unlink()

    def put(self, name: str, inputs: object, files: FileStates, value: object) -> None:
        payload = json.dumps({"inputs": digest_of(inputs), "files": files, "value": value})
        checksum = hashlib.sha256(payload.encode()).hexdigest()
        with suppress(InputError):
            write_whole(self._folder / digest_of(name), f"{checksum}\n{payload}", mode=PRIVATE)

"""A call's output. A large one stays in its file, and only its ends are kept in memory."""

import zlib
from pathlib import Path
from typing import Any, NamedTuple

from parsers.files.json_values import decode, dig, text_of
from parsers.files.opening import open_bytes

_HEAD, _TAIL = 400, 800


class Place(NamedTuple):
    """A value inside one line of a JSON-lines file."""

    path: Path
    offset: int
    length: int
    keys: tuple[str | int, ...] = ()

    def into(self, *keys: str | int) -> "Place":
        return Place(self.path, self.offset, self.length, self.keys + keys)

    def load(self) -> Any:
        """The value, or None where the file has gone or changed."""
        try:
            with open_bytes(self.path) as file:
                file.seek(self.offset)
                return dig(decode(file.read(self.length))[0], *self.keys)
        except (OSError, ValueError):
            return None


class Body(NamedTuple):
    head: str = ""
    tail: str = ""
    size: int = 0
    digest: int = 0
    place: Place | None = None

    @classmethod
    def of(cls, text: str, place: Place | None = None) -> "Body":
        digest = zlib.crc32(text.encode())
        if place is None or len(text) <= _HEAD + _TAIL:
            return cls(text, "", len(text), digest)
        return cls(text[:_HEAD], text[-_TAIL:], len(text), digest, place)

    @property
    def start(self) -> str:
        return self.head[:_HEAD]

    @property
    def end(self) -> str:
        return self.tail or self.head[-_TAIL:]

    @property
    def edges(self) -> str:
        """The start and the end, without touching the file."""
        if self.size <= _HEAD + _TAIL:
            return self.head
        return f"{self.start}\n…\n{self.end}"

    def read(self) -> str:
        if self.place is None:
            return self.head
        text = text_of(self.place.load())
        if len(text) == self.size:
            return text
        return f"{self.head}\n[the middle is missing: {self.place.path.name} has changed or gone]\n{self.tail}"

"""Bytes that can't be read twice where they come from, kept in memory or in a temporary file that has no name."""

import errno
import io
import tempfile
import threading
import weakref
from collections.abc import Iterable
from typing import Any, BinaryIO

MAX_SPOOLED = 512 << 20
_IN_MEMORY = 4 << 20


class TooLarge(OSError):
    def __init__(self, how: str, remedy: str) -> None:
        super().__init__(errno.EFBIG, f"{how} more than the limit of {MAX_SPOOLED >> 20} MB; {remedy}")


class Spool:
    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115 (It lives as long as this object.)
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self.size = 0
        for piece in pieces:
            self.size += self._file.write(piece)

    def open(self, buffering: int = io.DEFAULT_BUFFER_SIZE) -> BinaryIO:
        """A reader with a position of its own."""
        return io.BufferedReader(_Reader(self), buffering)

    def read_at(self, offset: int, length: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(length)


class _Reader(io.RawIOBase):
    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._spool.size}
        self._position = origins[whence] + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        piece = self._spool.read_at(self._position, len(buffer))
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)

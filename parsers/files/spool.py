"""Bytes that can't be read twice where they come from: a gzip file's and a pipe's. They are kept in a `Spool`."""

import errno
import gzip
import io
import os
import tempfile
import threading
import weakref
import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

MAX_SPOOLED = 512 << 20
_IN_MEMORY = 4 << 20
_PIECE = 1 << 18
_CRUMB = 16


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


def refuse_if_too_large(unpacked_size: int) -> None:
    if unpacked_size > MAX_SPOOLED:
        raise TooLarge("it unpacks to", "if it is a transcript, unpack it with gunzip")


class Unpacking:
    def __init__(self, packed: BinaryIO) -> None:
        self._packed = packed
        self.size = 0
        self.damage = ""
        """What is wrong with the file, in words that follow its name."""

    def pieces(self) -> Iterator[bytes]:
        try:
            try:
                yield from self._rest(_PIECE)
            except zlib.error:  # The fault costs the whole piece that it is in, so go up to it again in small steps.
                yield from self._rest(_CRUMB)
        except EOFError:
            self.damage = "is a gzip file that is cut short"
        except (zlib.error, gzip.BadGzipFile):
            self.damage = "is a corrupt gzip file"

    def _rest(self, step: int) -> Iterator[bytes]:
        self._packed.seek(0)
        with gzip.GzipFile(fileobj=self._packed) as file:
            file.seek(self.size)
            while piece := file.read1(step):
                self.size += len(piece)
                refuse_if_too_large(self.size)
                yield piece


def piped_to(path: Path) -> Spool:
    """`path` names one of the program's file descriptors."""
    taken = _taken(0 if path.name == "stdin" else int(path.name))
    if isinstance(taken, OSError):
        raise taken
    return taken


@cache
def _taken(descriptor: int) -> Spool | OSError:
    """A failure is kept too, or the next attempt would take the rest of the pipe for the whole."""
    try:
        return Spool(_pieces(descriptor))
    except OSError as error:
        return error


def _pieces(descriptor: int) -> Iterator[bytes]:
    if os.isatty(descriptor):
        raise OSError(errno.EINVAL, "it is a terminal, and nothing is piped in")
    size = 0
    while piece := os.read(descriptor, _PIECE):
        size += len(piece)
        if size > MAX_SPOOLED:
            raise TooLarge("the pipe gives", "save it as a file, and name that")
        yield piece

"""Opening a plain file, a gzipped one and a pipe alike. Every failure is an OSError that names its cause.

What only a gzip file or a pipe needs is imported when one is met, to keep it out of start-up.
"""

import io
import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

if TYPE_CHECKING:
    from parsers.files.spool import Spool

GZIP_SUFFIX = ".gz"
GZIP_MAGIC = b"\x1f\x8b"
LFS_POINTER = b"version https://git-lfs"
IS_A_POINTER = "is a Git LFS pointer: `git lfs pull` fetches the file"

_END = 32 * 1024
_DESCRIPTOR = re.compile(r"/dev/stdin|(?:/dev|/proc/self)/fd/[0-9]{1,6}")


class Ends(NamedTuple):
    """The size, and the first and last 32 KB, of what a file holds."""

    size: int
    start: bytes
    end: bytes
    damage: str = ""
    """What is wrong with its compression, in words that follow its name."""


class _Packed(NamedTuple):
    """A gzip file, as it is at one moment."""

    path: Path
    version: tuple[int, ...]


def is_piped(path: str | Path) -> bool:
    """Whether it is standard input, or what a shell's `<(…)` gives."""
    return _DESCRIPTOR.fullmatch(str(path)) is not None


def is_file(path: Path) -> bool:
    """Whether it can be opened without waiting for ever, as a device or a named pipe might."""
    return is_piped(path) or path.is_file()


def is_lfs_pointer(path: Path) -> bool:
    """Whether it is what a clone without Git LFS leaves in place of a large file."""
    with suppress(OSError):
        return path.is_file() and path.stat().st_size < 1024 and start_of(path).startswith(LFS_POINTER)
    return False


def plain_path(path: Path) -> Path:
    """The path that the file has when it is not gzipped."""
    if path.suffix == GZIP_SUFFIX and path.stem.strip("."):
        return path.with_suffix("")
    return path


def is_packed_copy(path: str) -> bool:
    """Whether it is gzipped, and the plain file is beside it."""
    return path.endswith(GZIP_SUFFIX) and os.path.isfile(path.removesuffix(GZIP_SUFFIX))


def plain_or_packed(path: Path) -> Path:
    """The file or, where only that is there, its gzipped form."""
    packed = f"{path}{GZIP_SUFFIX}"
    if not os.path.lexists(path) and os.path.isfile(packed):
        return Path(packed)
    return path


def open_bytes(path: Path, buffering: int = io.DEFAULT_BUFFER_SIZE) -> BinaryIO:
    """What the file holds, unpacked if it is gzipped."""
    file = _open_stored(path, buffering)
    if not _is_gzip(file):
        return file
    file.close()
    return _unpacked(_packed(path)).open(buffering)


def size_of(file: BinaryIO) -> int:
    position = file.tell()
    size = file.seek(0, os.SEEK_END)
    file.seek(position)
    return size


def start_of(path: Path) -> bytes:
    """The first few KB of what it holds. A gzip file is unpacked no further."""
    with _open_stored(path) as file:
        if not _is_gzip(file):
            return file.read(_END)
        from parsers.files.spool import Unpacking

        return next(Unpacking(file).pieces(), b"")


def ends_of(path: Path) -> Ends:
    with _open_stored(path) as file:
        if _is_gzip(file):
            return _unpacked_ends(_packed(path))
        size = size_of(file)
        start = file.read(_END)
        file.seek(max(size - _END, 0))
        return Ends(size, start, file.read(_END))


def _open_stored(path: Path, buffering: int = io.DEFAULT_BUFFER_SIZE) -> BinaryIO:
    if is_piped(path):
        from parsers.files.spool import piped_to

        return piped_to(path).open(buffering)
    return path.open("rb", buffering=buffering)


def _is_gzip(file: BinaryIO) -> bool:
    magic = file.read(len(GZIP_MAGIC))
    file.seek(0)
    return magic == GZIP_MAGIC


def _packed(path: Path) -> _Packed:
    if is_piped(path):
        return _Packed(path, ())
    status = path.stat()
    return _Packed(path, (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=1024)
def _unpacked_ends(packed: _Packed) -> Ends:
    """Past the limit it gives what came before, so that the file is still recognised, and its refusal is seen."""
    from parsers.files.spool import TooLarge, Unpacking

    start = end = b""
    with _open_stored(packed.path) as file, suppress(TooLarge):
        unpacking = Unpacking(file)
        for piece in unpacking.pieces():
            start += piece[: _END - len(start)]
            end = (end + piece[-_END:])[-_END:]
    return Ends(unpacking.size, start, end, unpacking.damage)


@lru_cache(maxsize=8)  # Outputs are fetched from their places, and a gzip file can only be read from its start.
def _unpacked(packed: _Packed) -> "Spool":
    from parsers.files.spool import Spool, Unpacking, refuse_if_too_large

    refuse_if_too_large(_unpacked_ends(packed).size)  # Before any of it is written to the disk.
    with _open_stored(packed.path) as file:
        return Spool(Unpacking(file).pieces())

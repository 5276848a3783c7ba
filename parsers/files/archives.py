"""Telling an archive, or a compression that is not read, from a transcript."""

import re
from pathlib import Path

from parsers.files.opening import GZIP_MAGIC, IS_A_POINTER, LFS_POINTER, start_of
from parsers.files.text import InputError

_ARCHIVE_NAME = re.compile(r"\.(?:tar(?:\.\w{1,4})?|tgz|tbz2?|txz|tzst|zip|7z|rar)$", re.I)
_ARCHIVE_MAGIC = (b"PK\x03\x04", b"PK\x05\x06", b"7z\xbc\xaf\x27\x1c", b"Rar!\x1a\x07")
_TAR_MAGIC = (b"ustar\x00", b"ustar  \x00")
_TAR_MAGIC_AT = 257
_COMPRESSIONS = {
    "zstd": re.compile(rb"\x28\xb5\x2f\xfd"),
    "xz": re.compile(rb"\xfd7zXZ\x00"),
    "bzip2": re.compile(rb"BZh[1-9]1AY&SY"),
    "lz4": re.compile(rb"\x04\x22\x4d\x18"),
    "gzip more than once": re.compile(GZIP_MAGIC),
}


def is_named_as_an_archive(name: str) -> bool:
    return _ARCHIVE_NAME.search(name) is not None


def is_archive(start: bytes) -> bool:
    return start.startswith(_ARCHIVE_MAGIC) or start.startswith(_TAR_MAGIC, _TAR_MAGIC_AT)


def refuse_archive(path: Path) -> None:
    """Raise InputError for a file that has to be unpacked first, or that can't be opened."""
    try:
        start = start_of(path)
    except OSError as error:
        raise InputError("cannot read ", path, f": {error.strerror}") from error
    if start.startswith(LFS_POINTER):
        raise InputError(path, f" {IS_A_POINTER}")
    is_binary = b"\0" in start
    if is_archive(start) or (is_binary and is_named_as_an_archive(path.name)):
        raise InputError(path, " is an archive: unpack it, and give the folder")
    for name, magic in _COMPRESSIONS.items():
        if magic.match(start):
            raise InputError(path, f" is compressed with {name}: unpack it first")

"""Reading text files, and the one place where untrusted text is made harmless."""

import re
import stat
from pathlib import Path

from parsers.files.opening import is_piped, open_bytes, size_of

MB = 1 << 20

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]{0,64}[ -/]{0,4}[@-~]|\x1b\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)")
_CONTROL = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufff9-\ufffb]"
)
_STAND_INS = {"\r": "\n", "\u2028": " ", "\u2029": " "}


class InputError(Exception):
    """Something the user gave can't be used. The message names the cause.

    The message may come in parts, with each path a part of its own, so that a warning can shorten the paths.
    """

    def __str__(self) -> str:
        return "".join(map(str, self.args))

    def within(self, folder: Path) -> str:
        """The message, with its paths relative to a folder."""
        message = ""
        for part in self.args:
            if isinstance(part, Path) and part.is_relative_to(folder):
                part = part.relative_to(folder)
            message += str(part)
        return message


class Harmless(str):
    """A warning about something that costs no call, result or time. A report leaves it out."""

    __slots__ = ()


def printable(text: str) -> str:
    """Drop terminal escape sequences, and show other control and bidi characters as a mark."""
    text = _ESCAPE_SEQUENCE.sub("", text).replace("\r\n", "\n")
    return _CONTROL.sub(lambda found: _STAND_INS.get(found[0], "\ufffd"), text)


def one_line(text: str, width: int = 200) -> str:
    """The start of a text as one printable line."""
    looked_at = width * 4 + 200
    line = " ".join(printable(text[:looked_at]).split())
    if len(line) <= width and len(text) <= looked_at:
        return line
    return line[: width - 1] + "…"


def decode(data: bytes, errors: str = "replace") -> str:
    return data.decode("utf-8-sig", errors)


def read_bytes(path: Path, limit: int) -> bytes:
    """A regular file's bytes, refusing one that is over `limit` before reading it."""
    try:
        if not is_piped(path) and not stat.S_ISREG(path.stat().st_mode):
            raise InputError(path, " is not a regular file")
        with open_bytes(path) as file:
            if size_of(file) > limit:
                raise InputError(path, f" is larger than the limit of {limit // MB} MB")
            return file.read()
    except OSError as error:
        raise InputError("cannot read ", path, f": {error.strerror}") from error


def read_text(path: Path, limit: int = MB) -> str:
    """A UTF-8 file that a person may have saved: any BOM goes, and lines end in LF."""
    try:
        text = decode(read_bytes(path, limit), errors="strict")
    except UnicodeDecodeError as error:
        raise InputError(path, f" is not UTF-8 text (byte {error.start}); save it as UTF-8") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")

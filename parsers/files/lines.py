"""Reading a file line by line from where the last read stopped."""

from collections.abc import Callable, Iterator
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO, cast

from parsers.files.opening import open_bytes, size_of
from parsers.files.text import MB, InputError

MAX_LINE = 128 * MB
Progress = Callable[[float], None]
"""Told how far along some work is, from 0 to 1. It may raise to stop the work."""

_REPORT_EVERY = 4 * MB
_BUFFER = MB // 4
_CHECKED = 256
_LF = ord("\n")


class Lines:
    """The lines of a file that may be growing. Only LF ends a line."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.offset = 0
        """Where the current line starts or, between reads, where the next one does."""
        self.number = 1
        """The current line's, or the current block's."""
        self.unended = b""
        """The last line, while it has no LF. It is read again until it is ended or taken."""
        self.oversized: list[tuple[int, bytes]] = []
        self._start = b""

    def replaced(self) -> bool:
        """Whether the file no longer begins with what was read."""
        try:
            with open_bytes(self.path) as file:
                return size_of(file) < self.offset or file.read(len(self._start)) != self._start
        except OSError:
            return False

    def refuse_cr_line_ends(self) -> None:
        """Called after a read, which takes such a file for one unfinished line."""
        if self.number == 1 and b"\r" in self.unended.strip():
            raise InputError(self.path, " has lines that end in CR, and only LF ends a line")

    def take_unended(self) -> None:
        self.offset += len(self.unended)
        self.unended = b""

    def read(self, progress: Progress | None = None, in_blocks: bool = False) -> Iterator[bytes]:
        """Each line or, with `in_blocks`, as many whole lines at a time as the buffer holds."""
        try:
            with open_bytes(self.path, buffering=_BUFFER) as file:
                self._start = file.read(_CHECKED)
                file.seek(self.offset)
                yield from self._read(file, progress, in_blocks)
        except OSError as error:
            raise InputError("cannot read ", self.path, f": {error.strerror}") from error

    def _read(self, file: BinaryIO, progress: Progress | None, in_blocks: bool) -> Iterator[bytes]:
        size = size_of(file)
        report_at = self.offset
        self.unended = b""
        while line := (in_blocks and _buffered_lines(file)) or file.readline(MAX_LINE):
            if line[-1] == _LF:
                yield line
                self.offset += len(line)
            elif len(line) < MAX_LINE:
                self.unended = line
                return
            elif self.number == 1:
                raise InputError(self.path, f" starts with a line longer than the limit of {MAX_LINE // MB} MB")
            else:
                self.oversized.append((self.number, line[:_CHECKED]))
                _skip_rest_of_line(file)
                self.offset = file.tell()
            self.number += 1
            if progress and self.offset >= report_at:
                progress(self.offset / max(size, self.offset))
                report_at = self.offset + _REPORT_EVERY


def _buffered_lines(file: BinaryIO) -> bytes:
    return file.read(cast(BufferedReader, file).peek().rfind(b"\n") + 1)


def _skip_rest_of_line(file: BinaryIO) -> None:
    while piece := file.readline(MB):
        if piece[-1] == _LF:
            return

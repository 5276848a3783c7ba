"""Unpacking a gzip file as far as it can be read."""

import gzip
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from parsers.files import spool

_PIECE = 1 << 18
_CRUMB = 16


def refuse_if_too_large(unpacked_size: int) -> None:
    if unpacked_size > spool.MAX_SPOOLED:
        raise spool.TooLarge("it unpacks to", "if it is a transcript, unpack it with gunzip")


class Unpacking:
    """One pass over a gzip file."""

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

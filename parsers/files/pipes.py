"""What was piped to the program, which is taken once and kept."""

import errno
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from parsers.files import spool

_PIECE = 1 << 20


def piped_to(path: Path) -> spool.Spool:
    """`path` names one of the program's file descriptors."""
    taken = _taken(0 if path.name == "stdin" else int(path.name))
    if isinstance(taken, OSError):
        raise taken
    return taken


@cache
def _taken(descriptor: int) -> spool.Spool | OSError:
    """A failure is kept too, or the next attempt would take the rest of the pipe for the whole."""
    try:
        return spool.Spool(_pieces(descriptor))
    except OSError as error:
        return error


def _pieces(descriptor: int) -> Iterator[bytes]:
    if os.isatty(descriptor):
        raise OSError(errno.EINVAL, "it is a terminal, and nothing is piped in")
    size = 0
    while piece := os.read(descriptor, _PIECE):
        size += len(piece)
        if size > spool.MAX_SPOOLED:
            raise spool.TooLarge("the pipe gives", "save it as a file, and name that")
        yield piece

"""Telling that two errors are the same one, whatever their numbers, ids and paths."""

import re
from collections.abc import Sequence
from functools import lru_cache
from os.path import commonprefix

from parsers.files.text import one_line

LONGEST_ERROR = 240

_COMPARED = 100
_PATH = r"(?:\w+://|(?<![\w/])[\w.~+-]*/)[^\s'\"`“”,;:()\[\]]*|(?<![\w.-])[\w-]+\.[a-z][a-z0-9]{0,4}\b(?![.(]\w)"
_ID = r"\b0x[0-9a-f]+|\b[0-9a-f]{8}(?:-[0-9a-f]{4,12})+|(?<![A-Za-z0-9])(?=[A-Za-z]*\d)[A-Za-z0-9]{12,}"
_NUMBER = r"(?:(?<!\w)-)?\d+(?:[.,]\d+)*(?:e[+-]?\d+)?"
_VARYING = re.compile(f"({_ID}|{_PATH}|{_NUMBER})")


@lru_cache(maxsize=4096)
def signature(error: str) -> str:
    """With a mark for each part that may vary, and no double quotes, so that a filter can quote it."""
    return _VARYING.sub("#", one_line(error, LONGEST_ERROR)).replace('"', "'")[:_COMPARED].strip()


def in_common(errors: Sequence[str]) -> str:
    """Errors of one signature as one text, with a mark only where they differ."""
    pieces = [_VARYING.split(error.replace('"', "'")) for error in dict.fromkeys(errors)]
    words = ""
    for index, versions in enumerate(zip(*pieces, strict=False)):
        may_vary = index % 2 == 1
        if len(set(versions)) == 1:
            words += versions[0]
        elif may_vary:
            words += "…"
        else:  # They part after the end of their signature.
            return f"{words}{commonprefix(versions)}…"  # noqa: RUF071  (These are no paths.)
    return words

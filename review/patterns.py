"""A reviewer's regular expression, and the parts of a trial that it can be held against."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, get_args

from parsers.files.text import InputError, one_line

if TYPE_CHECKING:
    import regex

Part = Literal["command", "output", "says", "reasoning", "final", "verifier", "log", "prompt", "tool"]
PARTS: tuple[Part, ...] = get_args(Part)

_MOST_REPEATS = 100_000
"""A count such as `{50}` is unrolled when it is compiled, and counts inside one another multiply."""


@lru_cache(maxsize=256)
def compiled(pattern: str) -> "regex.Pattern[str]":
    """It ignores case, and `^` and `$` are a line's. Unlike one of `re`'s, it can be given a time limit."""
    import regex  # Most runs search for nothing.

    if _repeats(pattern) > _MOST_REPEATS:
        raise InputError(f"{one_line(pattern, 80)} asks for more than the limit of {_MOST_REPEATS:,} repeats")
    try:
        return regex.compile(pattern, regex.IGNORECASE | regex.MULTILINE)
    except (regex.error, ValueError, RecursionError) as error:
        raise InputError(f"{one_line(pattern, 80)} is not a regular expression: {error}") from error


def _repeats(pattern: str) -> int:
    """At least as many as it unrolls to: only a count on a group can hold another."""
    on_groups, largest = 1, 1
    for bracket, count in re.findall(r"(\)?)\{(\d{1,12})", pattern):
        if bracket:
            on_groups *= max(int(count), 1)
        else:
            largest = max(largest, int(count))
    return on_groups * largest

"""Recognising a harness's own sentences at the start of a result."""

import re
from functools import cache

_compiled = cache(re.compile)


class Openings:
    """Ways for a text to begin, each a literal start of two characters or more, and a pattern for what follows it.

    Nearly every result is ruled out by the literal starts, so most trials never pay for compiling a pattern.
    """

    def __init__(self, *openings: tuple[str, str]) -> None:
        self.by_initials: dict[str, list[tuple[str, str]]] = {}
        """The openings by their first two characters."""
        for start, rest in openings:
            self.by_initials.setdefault(start[:2], []).append((start, rest))

    def match(self, text: str) -> re.Match[str] | None:
        for start, rest in self.by_initials.get(text[:2], ()):
            if text.startswith(start) and (found := _compiled(rest).match(text, len(start))):
                return found
        return None


def initials_of(*openings: Openings) -> set[str]:
    return {initials for each in openings for initials in each.by_initials}

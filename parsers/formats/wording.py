"""Recognising a harness's own sentences at the start of a result."""

import re


class Openings:
    """Ways for a text to begin, each a literal start and a pattern for what follows it.

    Nearly every result is ruled out by the literal starts, so most trials never pay for compiling a pattern.
    """

    def __init__(self, *openings: tuple[str, str]) -> None:
        self._openings = openings
        self._starts = tuple(start for start, _ in openings)

    def match(self, text: str) -> re.Match[str] | None:
        if not text.startswith(self._starts):
            return None
        for start, rest in self._openings:
            if text.startswith(start) and (found := re.compile(rest).match(text, len(start))):
                return found
        return None

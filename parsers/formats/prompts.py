"""The task inside a prompt. Terminus and OpenHands put it among pages of their own instructions."""

import re
from typing import NamedTuple

from parsers.formats import wordings


class Prompt(NamedTuple):
    before: str
    task: str
    after: str


def split_prompt(text: str) -> Prompt:
    """A prompt with no heading for its task is all task."""
    start = max((found.end() for found in wordings.TASK_HEADING.finditer(text) if not _closes(found)), default=0)
    if not start:
        return Prompt("", text, "")
    closing = wordings.TASK_END.regex.search(text, start)
    end = closing.start() if closing else len(text)
    return Prompt(text[:start], text[start:end], text[end:])


def _closes(heading: re.Match[str]) -> bool:
    return heading.string.endswith("END OF NEW ", 0, heading.start())

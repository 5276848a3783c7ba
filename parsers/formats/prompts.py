"""The task inside a prompt. Terminus and OpenHands put it among pages of their own instructions."""

from typing import NamedTuple

from parsers.formats import wordings


class Prompt(NamedTuple):
    before: str
    task: str
    after: str


def split_prompt(text: str) -> Prompt:
    """A prompt with no heading for its task is all task."""
    headings = wordings.TASK_HEADING.finditer(text)
    start = max((found.end() for found in headings if not text.endswith("END OF NEW ", 0, found.start())), default=0)
    if not start:
        return Prompt("", text, "")
    closing = wordings.TASK_END.regex.search(text, start)
    end = closing.start() if closing else len(text)
    return Prompt(text[:start], text[start:end], text[end:])

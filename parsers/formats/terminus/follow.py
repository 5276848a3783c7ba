"""Following the commands that an agent typed into a live terminal."""

from parsers.draft import Draft
from parsers.formats.base import Source


def follow_terminal(draft: Draft, source: Source) -> None:
    """Link the draft's polls to their commands, and time both."""

"""Linking the calls that poll a running command by its id to the call that started it."""

from parsers.draft import DraftCall


def link_polls(calls: list[DraftCall]) -> None:
    """Set `waits_for`, `interrupts` and `outcome` among one session's calls. A growing session is linked again."""

"""The whole duration of a command that outlived its call."""

from parsers.draft import DraftCall
from parsers.timing.durations import Timed


def time_polled(timed: dict[DraftCall, Timed]) -> dict[DraftCall, Timed]:
    """Given each of a session's calls timed alone, in order, the new times of those with an outcome and no run."""
    return {}

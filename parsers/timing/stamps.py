"""Comparing stamps, which may be missing or come from different clocks."""

CLOCK_DRIFT = 60.0
"""How far the sandbox's clock may be from Harbor's."""
WIDEST_ZONE = 14 * 3600
"""A stamp with no zone is taken as UTC, and may be local time."""


def seconds_between(start: float | None, end: float | None) -> float | None:
    if start is None or end is None or end < start:
        return None
    return end - start

"""Lengths of time and moments, with how sure each is."""

from collections.abc import Iterable
from datetime import UTC, datetime

from parsers.model import Duration

TIMING_MARKS = {"measured": "", "estimated": "~", "at-most": "≤", "at-least": "≥", "unknown": "?"}
TIMING_LEGEND = "A plain time is measured, ~ is estimated, ≤ is an upper bound, ≥ a lower bound and ? is unknown."
_HEDGES = {"measured": "", "estimated": "about ", "at-most": "at most ", "at-least": "at least ", "unknown": "about "}


def length(seconds: float) -> str:
    """0.4s, 12s, 3m36s, 1h02m."""
    if seconds < 9.95:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    if minutes:
        return f"{minutes}m{rest:02}s"
    return f"{rest}s"


def took(duration: Duration) -> str:
    """A duration for a table, with its mark."""
    if duration.seconds is None:
        return "?"
    return TIMING_MARKS[duration.timing] + length(duration.seconds)


def took_in_words(duration: Duration) -> str:
    if duration.seconds is None:
        return "an unknown time"
    if duration.timing in ("at-most", "at-least"):
        return about(duration)
    return f"{length(duration.seconds)} ({duration.timing})"


def took_with_source(duration: Duration) -> str:
    if not duration.source or duration.seconds is None:
        return took_in_words(duration)
    if duration.timing in ("at-most", "at-least"):
        return f"{about(duration)} ({duration.source})"
    return f"{length(duration.seconds)} ({duration.timing}: {duration.source})"


def about(duration: Duration) -> str:
    """A known duration for a sentence, with how sure it is."""
    return _HEDGES[duration.timing] + length(duration.seconds or 0)


def total(durations: Iterable[Duration]) -> Duration:
    """A sum, which is only as certain as its least certain part."""
    parts = [part for part in durations if part.seconds is not None]
    timings = {part.timing for part in parts}
    if not parts:
        return Duration()
    seconds = sum(part.seconds or 0 for part in parts)
    if timings == {"measured", "at-least"}:
        return Duration(seconds, "at-least")
    if len(timings) > 1:
        return Duration(seconds, "estimated")
    return Duration(seconds, timings.pop())


def rounded(seconds: float | None) -> float | None:
    return None if seconds is None else round(seconds, 3)


def clock(at: float | None) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%H:%M:%S") if at else ""


def iso(at: float | None) -> str | None:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if at else None

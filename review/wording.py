"""Numbers, times and lists as they are written everywhere."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from parsers.model import Duration

TIMING_MARKS = {"measured": "", "estimated": "~", "at-most": "≤", "unknown": "?"}
TIMING_LEGEND = "A plain time is measured, ~ is estimated, ≤ is an upper bound and ? is unknown."
_MOST_LISTED = 8


def length(seconds: float) -> str:
    """0.4s, 12s, 3m36s, 1h02m."""
    if seconds < 9.95:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"


def took(duration: Duration) -> str:
    """A duration for a table, with its mark."""
    return "?" if duration.seconds is None else TIMING_MARKS[duration.timing] + length(duration.seconds)


def took_in_words(duration: Duration) -> str:
    if duration.seconds is None:
        return "an unknown time"
    text = length(duration.seconds)
    return f"at most {text}" if duration.timing == "at-most" else f"{text} ({duration.timing})"


def total(durations: Iterable[Duration]) -> Duration:
    """A sum, which is only as certain as its least certain part."""
    parts = [part for part in durations if part.seconds is not None]
    timings = {part.timing for part in parts}
    if not parts:
        return Duration()
    return Duration(sum(part.seconds or 0 for part in parts), timings.pop() if len(timings) == 1 else "estimated")


def clock(at: float | None) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%H:%M:%S") if at else ""


def iso(at: float | None) -> str | None:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if at else None


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], joiner: str = "and") -> str:
    if len(items) > _MOST_LISTED:
        items = [*items[: _MOST_LISTED - 1], f"{len(items) - _MOST_LISTED + 1:,} more"]
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}" if len(items) > 1 else "".join(items)


def cited(numbers: Sequence[str]) -> str:
    """ "call 3", "calls 13 and 14", or "calls 92 to 126" for a run without gaps."""
    if len(numbers) > 3:
        (parent, _, first), (other, _, last) = numbers[0].rpartition("."), numbers[-1].rpartition(".")
        if parent == other and int(last) - int(first) == len(numbers) - 1:
            return f"calls {numbers[0]} to {numbers[-1]}"
    return f"{'call' if len(numbers) == 1 else 'calls'} {listed(numbers)}"


def ordinal(n: int) -> str:
    return f"{n}{'th' if 10 <= n % 100 <= 20 else {1: 'st', 2: 'nd', 3: 'rd'}.get(n % 10, 'th')}"


def shown(path: Path) -> str:
    """A path from the working directory where it is below that, which keeps a home folder out of a posted report."""
    try:
        return str(path.relative_to(Path.cwd()))
    except (ValueError, OSError):
        return str(path)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]

"""Counts, lists and citations in English."""

from collections.abc import Sequence

_MOST_LISTED = 8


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


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]

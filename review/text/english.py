"""Counts, lists and citations in English."""

from collections.abc import Iterable, Sequence

from parsers.model import Call

_MOST_LISTED = 8
_ORDINAL_ENDINGS = {1: "st", 2: "nd", 3: "rd"}


def counted(count: int, noun: str, plural: str = "") -> str:
    if count != 1:
        noun = plural or f"{noun}s"
    return f"{count:,} {noun}"


def listed(items: Sequence[str], joiner: str = "and") -> str:
    if len(items) <= 1:
        return "".join(items)
    if len(items) > _MOST_LISTED:
        items = [*items[: _MOST_LISTED - 1], f"{len(items) - _MOST_LISTED + 1:,} more"]
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}"


def cited(numbers: Sequence[str]) -> str:
    """ "call 3", "calls 13 and 14", or "calls 92 to 126" for a run without gaps."""
    if len(numbers) == 1:
        return f"call {numbers[0]}"
    if len(numbers) > 3 and _has_no_gap(numbers):
        return f"calls {numbers[0]} to {numbers[-1]}"
    return f"calls {listed(numbers)}"


def _has_no_gap(numbers: Sequence[str]) -> bool:
    first_parent, _, first = numbers[0].rpartition(".")
    last_parent, _, last = numbers[-1].rpartition(".")
    return first_parent == last_parent and int(last) - int(first) == len(numbers) - 1


def speaker(parent: Call | None) -> str:
    """Whose session it is, by the call that started it, to open a sentence."""
    return f"The subagent of call {parent.n}" if parent else "The agent"


def ordinal(n: int) -> str:
    if 10 <= n % 100 <= 20:
        return f"{n}th"
    return f"{n}{_ORDINAL_ENDINGS.get(n % 10, 'th')}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def did_you_mean(word: str, known: Iterable[str], or_among: Iterable[str] = ()) -> str:
    """`or_among` may be suggested too, and are too many to list."""
    import difflib  # Only a mistake pays for the import.

    close = difflib.get_close_matches(word, [*known, *or_among], 1)
    return f"did you mean {close[0]}?" if close else f"the choices are {', '.join(known)}"

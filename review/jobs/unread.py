"""How many of some trials could not be read, and why. Every answer about many trials says so."""

from collections import Counter
from collections.abc import Iterable, Sequence

from review.jobs.row import Row
from review.text.english import counted


def count_unread(rows: Iterable[Row]) -> int:
    return sum(bool(row.unread) for row in rows)


def reasons_of(rows: Iterable[Row]) -> Counter[str]:
    """How many trials have each reason. A trial may have several."""
    return Counter(why for row in rows for why in dict.fromkeys(each.why for each in row.unread))


def in_words(reasons: Counter[str]) -> str:
    if len(reasons) == 1:
        return next(iter(reasons))
    return "; ".join(f"in {count:,}, {why}" for why, count in reasons.most_common())


def about_the_unread(rows: Sequence[Row], what: str = "trial") -> str:
    """A sentence, or nothing where all were read."""
    if not (count := count_unread(rows)):
        return ""
    return f"{count:,} of {counted(len(rows), what)} could not be read in full: {in_words(reasons_of(rows))}."

"""What recurs: findings above `info`, and reviewers' tags, in the order that their trials began."""

from collections.abc import Iterable
from typing import NamedTuple

from review.board.row import Row


class Occurrence(NamedTuple):
    row: Row
    text: str
    call: str


def in_time_order(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (row.started_at is None, row.started_at or 0, row.path))


def ledger_of(rows: Iterable[Row]) -> dict[str, list[Occurrence]]:
    """By rule id or `#tag`, the most frequent first. A trial counts once for each."""
    ledger: dict[str, list[Occurrence]] = {}
    for row in in_time_order(rows):
        entries = [(each["rule"], each["message"], next(iter(each["calls"]), "")) for each in row.serious]
        entries += [(f"#{tag}", note["text"], note["call"] or "") for note in row.notes for tag in note["tags"]]
        for name, text, call in entries:
            occurrences = ledger.setdefault(name, [])
            if not occurrences or occurrences[-1].row is not row:
                occurrences.append(Occurrence(row, text, call))
    return dict(sorted(ledger.items(), key=lambda entry: (-len(entry[1]), entry[0])))

"""What recurs: findings above `info`, and reviewers' tags, in the order that their trials began."""

from collections.abc import Iterable
from typing import NamedTuple

from review.jobs.row import Row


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
        for name, occurrence in _occurrences_in(row).items():
            ledger.setdefault(name, []).append(occurrence)
    return dict(sorted(ledger.items(), key=lambda entry: (-len(entry[1]), entry[0])))


def _occurrences_in(row: Row) -> dict[str, Occurrence]:
    """The first of each rule and of each tag."""
    firsts: dict[str, Occurrence] = {}
    for finding in row.serious:
        call = finding.calls[0] if finding.calls else ""
        firsts.setdefault(finding.rule, Occurrence(row, finding.message, call))
    for note in row.own_notes:
        for tag in note.tags:
            firsts.setdefault(f"#{tag}", Occurrence(row, note.text, note.call))
    return firsts

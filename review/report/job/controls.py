"""The controls, which test a task and no agent: an oracle runs its own solution, and a nop does nothing."""

from collections.abc import Sequence

from review.jobs.row import Row, grouped
from review.jobs.tasks import by_task
from review.report.document import Bullets, Document, Mono, Para, Words
from review.text.english import counted

_MOST_TASKS = 20
_SURPRISES = {"oracle": "its own solution failed", "nop": "doing nothing passed"}


def controls_in_short(controls: Sequence[Row]) -> str:
    phrases = []
    for kind, rows in sorted(grouped(controls, lambda row: row.control).items(), reverse=True):
        phrases.append(f"{kind} passed {sum(row.bucket == 'PASS' for row in rows):,} of {len(_scored(rows)):,}")
    if others := len(controls) - len(_scored(controls)):
        phrases.append(f"{others:,} unscored")
    return ", ".join(phrases)


def controls_blocks(controls: Sequence[Row]) -> Document:
    if not controls:
        return []
    opening = f"{counted(len(controls), 'control')}, in no agent's score: {controls_in_short(controls)}."
    items: list[Words] = []
    for task, rows in by_task(_scored(controls)).items():
        if surprises := _surprises(rows):
            items.append([Mono(task), f": {surprises}"])
    if not items:
        return [Para(opening)]
    if more := len(items[_MOST_TASKS:]):
        items[_MOST_TASKS:] = [f"And {more:,} more."]
    return [Para(f"{opening} These tasks may be broken, or were when the controls ran:"), Bullets(items)]


def _scored(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row.bucket in ("PASS", "FAIL")]


def _surprises(of_a_task: Sequence[Row]) -> str:
    phrases = []
    for kind, rows in grouped(of_a_task, lambda row: row.control).items():
        if count := sum(row.is_unexpected for row in rows):
            words = f"{_SURPRISES[kind]} in {count:,} of {counted(len(rows), 'run')}"
            if all(row.started_at for row in rows) and not max(rows, key=lambda row: row.started_at or 0).is_unexpected:
                words += ", but not in the latest"
            phrases.append(words)
    return "; ".join(sorted(phrases))

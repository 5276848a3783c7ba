"""How often chance alone gives a task a sign: python -m benchmarks.signs FOLDER...

Each folder's outcomes are shuffled within each task, so that any sign is a false one.
"""

import random
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from parsers.discover import discover
from review.jobs.row import Row
from review.jobs.scan import scan_in_order
from review.jobs.signs import TaskSigns
from review.jobs.survey import survey_of
from review.store.settings import Settings

_SHUFFLES = 200


def shuffled(rows: Sequence[Row], draw: random.Random) -> list[Row]:
    verdicts = draw.sample([row.verdict for row in rows], len(rows))
    return [replace(row, verdict=verdict) for row, verdict in zip(rows, verdicts, strict=True)]


def main() -> None:
    settings, draw = Settings(), random.Random(0)
    print("| folder | tasks | that flip | with a sign | shuffled, of all | of those that flip |")
    print("|---|---|---|---|---|---|")
    for folder in map(Path, sys.argv[1:]):
        tasks = survey_of(list(scan_in_order(list(discover(folder.absolute())), settings)), settings).tasks
        flipping = [task for task in tasks if task.passed and task.lost]
        again = (TaskSigns(each.task, shuffled(each.rows, draw), settings.sql.dialect) for each in flipping * _SHUFFLES)
        false = sum(bool(task.signs) for task in again) / _SHUFFLES
        counts = f"{len(tasks)} | {len(flipping)} | {sum(bool(task.signs) for task in tasks)}"
        print(f"| {folder.name} | {counts} | {false / len(tasks):.1%} | {false / max(len(flipping), 1):.1%} |")


if __name__ == "__main__":
    main()

"""Full rows for many trials, using the cache and every core."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from review.jobs.row import Row
from review.jobs.summarise import Summariser, broken_row
from review.store.settings import Settings

_FEW = 12
"""Fewer trials than this are quicker to review than workers are to start."""


def scan(
    paths: Sequence[Path],
    settings: Settings,
    cancelled: Callable[[], bool] = lambda: False,
    always_in_workers: bool = False,
) -> Iterator[Row]:
    """Cached rows first, then the others as they finish."""
    summariser = Summariser(settings)
    missing = []
    for path in paths:
        if cancelled():
            return
        if row := summariser.cached(path):
            yield row
        else:
            missing.append(path)
    if len(missing) < _FEW and not always_in_workers:
        yield from (summariser.compute(path) for path in missing if not cancelled())
    elif missing:
        from review.jobs.pool import in_workers  # Slow to import, and a cached scan needs none.

        for path, row in in_workers(partial(_rows, settings), missing, cancelled):
            yield row or broken_row(path, "reading it ended the worker process, probably for lack of memory")


def scan_in_order(
    paths: Sequence[Path], settings: Settings, cancelled: Callable[[], bool] = lambda: False
) -> Iterator[Row]:
    ready: dict[str, Row] = {}
    position = 0
    for row in scan(paths, settings, cancelled):
        ready[row.path] = row
        while position < len(paths) and str(paths[position]) in ready:
            yield ready.pop(str(paths[position]))
            position += 1


def _rows(settings: Settings, paths: Sequence[Path]) -> list[Row]:
    return list(map(Summariser(settings).compute, paths))

"""Doing one job for many trials in worker processes."""

import gc
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import TypeVar

from review.processes import follow_parent, process_context

_T = TypeVar("_T")
_LARGEST_BATCH = 16


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_workers(
    job: Callable[[Sequence[Path]], list[_T]], paths: Sequence[Path], cancelled: Callable[[], bool]
) -> Iterator[tuple[Path, _T | None]]:
    """Each path with its result, as they finish. The result is None for a trial that kills its worker."""
    size = max(1, min(_LARGEST_BATCH, len(paths) // (8 * cores())))
    waiting = deque(paths[start : start + size] for start in range(0, len(paths), size))
    while waiting and not cancelled():
        suspects: deque[Sequence[Path]] = deque()
        yield from _until_broken(job, waiting, suspects, min(cores(), len(waiting)), cancelled)
        alone = deque[Sequence[Path]]([path] for batch in suspects for path in batch)
        while alone and not cancelled():
            fatal: deque[Sequence[Path]] = deque()
            yield from _until_broken(job, alone, fatal, 1, cancelled)
            yield from ((batch[0], None) for batch in fatal)


def _start_worker(*gc_thresholds: int) -> None:
    gc.set_threshold(*gc_thresholds)
    follow_parent()


def _until_broken(
    job: Callable[[Sequence[Path]], list[_T]],
    waiting: deque[Sequence[Path]],
    lost: deque[Sequence[Path]],
    workers: int,
    cancelled: Callable[[], bool],
) -> Iterator[tuple[Path, _T]]:
    """Work through `waiting`. If a worker dies, the batches that were under way go to `lost`."""
    pool = ProcessPoolExecutor(workers, process_context(), _start_worker, gc.get_threshold())
    active: dict[Future[list[_T]], Sequence[Path]] = {}
    try:
        while (waiting or active) and not cancelled():
            while waiting and len(active) < 2 * workers - 1:
                future = pool.submit(job, waiting[0])
                active[future] = waiting.popleft()
            for future in wait(active, 0.1, FIRST_COMPLETED).done:
                results = future.result()
                yield from zip(active.pop(future), results, strict=True)
    except BrokenProcessPool:
        lost.extend(active.values())
    finally:
        if active:
            for process in list(pool._processes.values()):  # There is no public way to stop them before 3.14.
                process.kill()
        pool.shutdown(cancel_futures=True)

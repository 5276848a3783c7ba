"""Worker processes, started safely from the command line and from inside the app, and one job for many trials."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import redirect_stderr
from multiprocessing import resource_tracker
from multiprocessing.context import SpawnContext
from pathlib import Path
from typing import TypeVar

_T = TypeVar("_T")
_LARGEST_BATCH = 16


def process_context() -> SpawnContext:
    # The working directory may be a trial's folder: a worker must not import modules from it.
    os.environ["PYTHONSAFEPATH"] = "1"
    if os.name == "posix":
        with redirect_stderr(sys.__stderr__):  # The app replaces stderr with an object that has no descriptor.
            resource_tracker.ensure_running()
    return multiprocessing.get_context("spawn")


def follow_parent() -> None:
    """Called first in a worker: it leaves Ctrl-C to its parent, and ends when its parent does."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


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

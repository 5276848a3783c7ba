"""Finding the trials below a path, filling in their rows, and looking again for what is new or has changed."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from parsers.discover import discover
from review.board.row import Row, quick_row
from review.jobs.records import Records, read_records
from review.text.english import counted
from tui.screens.base import DeskScreen
from tui.screens.board.state import Board
from tui.work import Job

POLL_SECONDS = 2.0
JOB = "scan"

_FIRST_BATCH = 60
_BATCH_SECONDS = 0.4


class Watcher:
    """`changed` is called after `board` has gained, changed or lost rows."""

    def __init__(
        self, screen: DeskScreen, folders: Sequence[Path], board: Board, changed: Callable[[], object]
    ) -> None:
        self.paused = False
        self._screen = screen
        self._folders = folders
        self._board = board
        self._changed = changed
        self._next_look = 0.0
        self._job: Job | None = None
        self._stamps: dict[str, object] = {}
        """For each trial, its files' stamp from just before its row was made."""
        self._overtaken: set[str] = set()
        """Trials that got a row from elsewhere during this look, which may have an older one on its way."""

    @property
    def shows_progress(self) -> bool:
        return self._job is not None and not self._job.stopped and bool(self._job.label)

    def start(self) -> None:
        work = partial(self._look, {}, shows_progress=True)
        self._job = self._screen.jobs.start(JOB, work, self._looked, "Looking for trials…", holds_keys=True)
        self._screen.set_interval(POLL_SECONDS / 2, self._poll)

    def pause(self) -> None:
        self._screen.jobs.cancel(JOB)
        self.paused = True

    def review_again(self) -> None:
        """Make every row anew, since the settings have changed."""
        self.paused = False
        self._stamps = {}
        self._overtaken.clear()
        work = partial(self._look, dict(self._board.known), shows_progress=True)
        self._job = self._screen.jobs.start(JOB, work, self._looked, failed=self._gone)

    def take_newer(self, row: Row) -> None:
        """Show a row that was made just now, by something other than a look. The next look checks it."""
        self._overtaken.add(row.path)
        self._stamps.pop(row.path, None)  # It may have been made from files that have changed since.
        self._board.take([row])
        self._changed()

    def _poll(self) -> None:
        jobs = self._screen.jobs
        if self.paused or JOB in jobs or not self._screen.is_current or time.monotonic() < self._next_look:
            return
        self._overtaken.clear()
        self._job = jobs.start(JOB, partial(self._look, dict(self._board.known)), self._looked, failed=self._gone)

    def _looked(self, rest: float) -> None:
        self._next_look = time.monotonic() + max(POLL_SECONDS, rest)

    def _gone(self, problem: str) -> None:
        self.paused = True
        self._screen.complain(problem)

    def _take(self, rows: Sequence[Row], stamps: dict[str, object]) -> None:
        rows = [row for row in rows if row.path not in self._overtaken]
        for row in rows:
            self._stamps[row.path] = stamps.get(row.path)
        self._board.take(rows)
        self._changed()
        if self._job and not self._board.is_awaited_whole(self._screen.waiting_keys):
            self._job.holds_keys = False

    def _take_records(self, records: Records) -> None:
        if records != self._board.records:
            self._board.records = records
            self._board.rearrange()
            self._changed()

    def _drop(self, paths: set[str]) -> None:
        self._board.drop(paths)
        self._changed()

    # What follows runs off the UI thread.

    def _look(self, known: dict[str, Row], job: Job, shows_progress: bool = False) -> float:
        """List the trials, then review those that are new or have changed. Returns how long to rest."""
        began = time.monotonic()
        paths: list[Path] = []
        self._send_in_batches(job, self._list_into(paths, known, job), {})
        listing_seconds = time.monotonic() - began
        if gone := known.keys() - set(map(str, paths)):
            job.send(partial(self._drop, gone))
        records = read_records(paths, self._screen.settings.known)
        job.send(partial(self._take_records, records))
        stamps = self._new_stamps(paths, known, job)
        due = [path for path in paths if str(path) in stamps]
        self._send_in_batches(job, self._full_rows(due, job, shows_progress), stamps)
        rest = 20 * listing_seconds
        if not shows_progress:
            rest += 3 * (time.monotonic() - began)
        return rest

    def _list_into(self, paths: list[Path], known: dict[str, Row], job: Job) -> Iterator[Row]:
        """Add every trial to `paths`, and give a first row for each new one."""
        for path in chain.from_iterable(map(discover, self._folders)):
            paths.append(path)
            if str(path) not in known:
                job.progress(f"Found {counted(len(paths), 'trial')}…")
                yield quick_row(path, self._screen.settings.reward)

    def _new_stamps(self, paths: list[Path], known: dict[str, Row], job: Job) -> dict[str, object]:
        """The stamps of the trials that have changed since their rows were made, or have no full row."""
        stamps = {}
        for path in paths:
            if job.cancelled():
                break
            name = str(path)
            row = known.get(name)
            stamp = _stamp(name, row)
            if row is None or not row.complete or stamp != self._stamps.get(name):
                stamps[name] = stamp
        return stamps

    def _full_rows(self, paths: list[Path], job: Job, shows_progress: bool) -> Iterator[Row]:
        from review.board.scan import scan  # The first rows don't wait for this import.

        for done, row in enumerate(scan(paths, self._screen.settings, job.cancelled), 1):
            if shows_progress:
                job.progress(f"Reviewing {done:,} of {len(paths):,}, esc stops")
            yield row

    def _send_in_batches(self, job: Job, rows: Iterable[Row], stamps: dict[str, object]) -> None:
        batch: list[Row] = []
        sent_at = time.monotonic()
        for count, row in enumerate(rows, 1):
            batch.append(row)
            # Sorting a large board takes a while, so it is redrawn less often.
            pause = _BATCH_SECONDS * (1 + len(self._board.known) / 5000)
            if count == _FIRST_BATCH or time.monotonic() - sent_at > pause:
                job.send(partial(self._take, batch, stamps))
                batch = []
                sent_at = time.monotonic()
        if batch:
            job.send(partial(self._take, batch, stamps))


def _stamp(path: str, row: Row | None) -> object:
    """Something that changes when the trial does.

    Harbor writes `result.json` last, and makes the folder anew for a retry, so for a finished trial those two are
    enough. Only the others cost a look at every file.
    """
    from parsers.trial import file_states

    result = _file_stamp(os.path.join(path, "result.json"))
    awaits_result = result is None and os.path.isdir(path)
    if awaits_result or (row and (row.running or row.error)):
        return hash(tuple(file_states(Path(path))))
    return _file_stamp(path), result


def _file_stamp(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns

"""What the board's tabs share: every trial's row, and the watcher that finds the trials and keeps their rows fresh."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from parsers.discover import discover
from parsers.files.text import InputError
from review.jobs.filters import in_order
from review.jobs.records import Records, read_records
from review.jobs.row import Row, job_folder_at, quick_row
from review.jobs.survey import Survey
from review.text.english import counted
from tui.screens.tabbed import TabbedScreen
from tui.work import Job

_SMALL = 50
POLL_SECONDS = 2.0
SCAN = "scan"

_FIRST_BATCH = 60
_BATCH_SECONDS = 0.4
_WAIT_SECONDS = 0.05


class View(NamedTuple):
    tab: str
    filter_text: str


class Board:
    def __init__(self, screen: TabbedScreen[Any], folders: Sequence[Path]) -> None:
        self.screen = screen
        self.watcher = Watcher(self)
        self.folders = folders
        self.known: dict[str, Row] = {}
        self.is_listed = False
        """Every trial has been found."""
        self.waiting = 0
        """How many of them have yet to be read."""
        self.paused = False
        """The watcher is to look no further."""
        self.records = Records()
        self.filter_text = ""
        self.sort = "most suspect"
        self.survey = Survey([], screen.settings, self.records)
        self.shown: list[Row] = []
        """A new list whenever anything changes, so that a pane can tell by its identity."""
        self.marked: list[str] = []
        """The paths of up to two trials to compare."""
        self.marked_arms: list[str] = []
        """The filter terms of up to two arms to compare, A first."""
        self.trail: list[View] = []
        """What was showing before each time that Enter narrowed the trials."""

    @property
    def is_read(self) -> bool:
        """Until then, verdicts are only the recorded ones, and causes and findings are missing."""
        return self.is_listed and not self.waiting

    def take(self, rows: Iterable[Row]) -> None:
        for row in rows:
            self.known[row.path] = row
        self.rearrange()

    def rearrange(self) -> None:
        self.survey = Survey(self.known.values(), self.screen.settings, self.records, self.filter_text)
        self.shown = in_order(self.survey.rows, self.sort)
        self.waiting = sum(not row.complete for row in self.known.values())

    def narrow(self, term: str, tab: str) -> None:
        """Add to the filter, remembering the way back to `tab`."""
        self.trail.append(View(tab, self.filter_text))
        if f" {term} " not in f" {self.filter_text} ":
            self.filter_text = f"{self.filter_text} {term}".strip()
        self.rearrange()

    def once_read(self, then: Callable[[], object]) -> None:
        """Do something that needs every trial's cause and true verdict, which the watcher may still be reading."""

        def wait(job: Job) -> None:
            while not self.is_read:
                if self.paused:
                    raise InputError("the trials have not all been read")
                job.progress(f"Reading {counted(self.waiting, 'more trial')} first, esc stops")
                time.sleep(_WAIT_SECONDS)

        if self.is_read:
            then()
        else:
            self.paused = False
            self.screen.jobs.start("wait", wait, lambda _: then(), "Reading the trials first…", holds_keys=True)

    def is_awaited_whole(self) -> bool:
        """Whether keys typed before the first rows of a list should go on waiting for the last.

        On a small board the reviewer would have seen the whole list, and on a large one only its beginning.
        """
        return self.screen.waiting_keys > 0 and len(self.known) <= _SMALL


class Watcher:
    def __init__(self, board: Board) -> None:
        self._screen = board.screen
        self._board = board
        self._next_look = 0.0
        self._job: Job | None = None
        self._overtaken: set[str] = set()
        """Trials that got a row from elsewhere during this look, which may have an older one on its way."""

    @property
    def shows_progress(self) -> bool:
        return self._job is not None and not self._job.stopped and bool(self._job.label)

    def start(self) -> None:
        work = partial(self._look, {}, shows_progress=True)
        self._job = self._screen.jobs.start(SCAN, work, self._looked, "Looking for trials…", holds_keys=True)
        self._screen.set_interval(POLL_SECONDS / 2, self._poll)

    def pause(self) -> None:
        self._screen.jobs.cancel(SCAN)
        self._board.paused = True

    def review_again(self) -> None:
        """Make every row anew, since the settings have changed."""
        self._board.paused = False
        self._overtaken.clear()
        self._board.take([replace(row, complete=False, stamp=None) for row in self._board.known.values()])
        work = partial(self._look, dict(self._board.known), shows_progress=True)
        self._job = self._screen.jobs.start(SCAN, work, self._looked, failed=self._gone)

    def take_newer(self, row: Row) -> None:
        """Show a row that was made just now, by something other than a look. The next look checks it."""
        self._overtaken.add(row.path)
        self._board.take([row])
        self._screen.redraw()

    def _poll(self) -> None:
        jobs = self._screen.jobs
        if self._board.paused or SCAN in jobs or not self._screen.is_current or time.monotonic() < self._next_look:
            return
        self._overtaken.clear()
        self._job = jobs.start(SCAN, partial(self._look, dict(self._board.known)), self._looked, failed=self._gone)

    def _looked(self, rest: float) -> None:
        self._next_look = time.monotonic() + max(POLL_SECONDS, rest)

    def _gone(self, problem: str) -> None:
        self._board.paused = True
        self._screen.complain(problem)

    def _take(self, rows: Sequence[Row]) -> None:
        self._board.take(row for row in rows if row.path not in self._overtaken)
        self._screen.redraw()
        if self._job and not self._board.is_awaited_whole():
            self._job.holds_keys = False

    def _listed(self, records: Records) -> None:
        if records != self._board.records or not self._board.is_listed:
            self._board.records, self._board.is_listed = records, True
            self._board.rearrange()
            self._screen.redraw()

    def _drop(self, paths: set[str]) -> None:
        for path in paths:
            self._board.known.pop(path, None)
        self._board.rearrange()
        self._screen.redraw()

    # What follows runs off the UI thread.

    def _look(self, known: dict[str, Row], job: Job, shows_progress: bool = False) -> float:
        """List the trials, then review those that are new or have changed. Returns how long to rest."""
        began = time.monotonic()
        paths: list[Path] = []
        self._send_in_batches(job, self._list_into(paths, known, job))
        listing_seconds = time.monotonic() - began
        if gone := known.keys() - set(map(str, paths)):
            job.send(partial(self._drop, gone))
        records = read_records(map(job_folder_at, map(str, paths)), self._screen.settings.known)
        job.send(partial(self._listed, records))
        self._send_in_batches(job, self._full_rows(paths, known, job, shows_progress))
        rest = 20 * listing_seconds
        if not shows_progress:
            rest += 3 * (time.monotonic() - began)
        return rest

    def _list_into(self, paths: list[Path], known: dict[str, Row], job: Job) -> Iterator[Row]:
        """Add every trial to `paths`, and give a first row for each new one."""
        for path in chain.from_iterable(map(discover, self._board.folders)):
            paths.append(path)
            if str(path) not in known:
                job.progress(f"Found {counted(len(paths), 'trial')}…")
                yield quick_row(path, self._screen.settings)

    def _full_rows(self, paths: list[Path], known: dict[str, Row], job: Job, shows_progress: bool) -> Iterator[Row]:
        """Of the trials that have none, or whose files or notes have changed since it was made."""
        from review.jobs.row_cache import is_current  # The first rows don't wait for these imports.
        from review.jobs.scan import scan

        due = [path for path in paths if not (job.cancelled() or (str(path) in known and is_current(known[str(path)])))]
        if shows_progress:
            job.progress(f"Reviewing {counted(len(due), 'trial')}, esc stops")
        for done, row in enumerate(scan(due, self._screen.settings, job.cancelled), 1):
            if shows_progress:
                job.progress(f"Reviewing {done:,} of {len(due):,}, esc stops")
            yield row

    def _send_in_batches(self, job: Job, rows: Iterable[Row]) -> None:
        batch: list[Row] = []
        sent_at = time.monotonic()
        for count, row in enumerate(rows, 1):
            batch.append(row)
            # Sorting a large board takes a while, so it is redrawn less often.
            pause = _BATCH_SECONDS * (1 + len(self._board.known) / 5000)
            if count == _FIRST_BATCH or time.monotonic() - sent_at > pause:
                job.send(partial(self._take, batch))
                batch = []
                sent_at = time.monotonic()
        if batch:
            job.send(partial(self._take, batch))

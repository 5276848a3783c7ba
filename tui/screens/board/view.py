"""Showing the board: finding trials, filling in their rows, and watching for more."""

import time
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from rich.text import Text

from parsers.discover import discover
from parsers.files.text import one_line
from review.board.query import arranged
from review.board.row import Row, quick_row
from review.board.totals import totals_of
from review.report.document import Document, Para
from review.report.jobs import row_summary, scoreboard, trials_table
from review.store.settings import Settings
from review.text.english import capital, counted
from review.text.times import length
from tui.render import cell
from tui.screens.board.lists import GridRows, HitRows, LedgerRows, TrialRows
from tui.screens.tabbed import TabbedScreen
from tui.widgets.row_list import Rows
from tui.work import Job

TRIALS, GRID, JOBS, LEDGER, MATCHES = range(5)
POLL_SECONDS = 2.0

_FIRST_BATCH = 60
_BATCH_SECONDS = 0.4
_MOST_IN_DETAIL = 50


class BoardView(TabbedScreen):
    def __init__(self, settings: Settings, path: Path) -> None:
        super().__init__(settings)
        self.path = path
        self.known: dict[str, Row] = {}
        self.trials, self.grid, self.ledger, self.hits = TrialRows(), GridRows(), LedgerRows(), HitRows()
        self.filter_text, self.sort = "", "most suspect"
        self.paused = False
        self._totals = totals_of([])
        self._next_look = 0.0
        self._states: dict[Path, object] = {}

    def on_mount(self) -> None:
        self.redraw()
        self.start("scan", partial(self._look, {}), self._looked, "Looking for trials…")
        self.set_interval(POLL_SECONDS / 2, self._poll)

    def take(self, rows: Iterable[Row], gone: Iterable[str] = ()) -> None:
        self.known.update((row.path, row) for row in rows)
        for path in gone:
            self.known.pop(path, None)
        self.rearrange()

    def rearrange(self) -> None:
        self.trials.update(arranged(self.known.values(), self.filter_text, self.sort))
        self._totals = totals_of(list(self.trials.items))
        self._refill()

    def _refill(self) -> None:
        if self.tab in (GRID, LEDGER):
            (self.grid if self.tab == GRID else self.ledger).update(self.trials.items)
        self.redraw()

    def action_tab(self, index: int) -> None:
        self.tab = index
        self._refill()
        super().action_tab(index)

    def cursor_moved(self) -> None:
        self.trials.moved = self.trials.moved or self.tab == TRIALS
        super().cursor_moved()

    def banner_lines(self, width: int) -> Sequence[Text]:
        totals = self._totals
        shown = f"{totals.trials:,} of " * bool(self.filter_text) + counted(len(self.known), "trial")
        state = f"  {shown}, {totals.reviewed:,} reviewed, by {self.sort}" + f", filter: {self.filter_text}" * bool(
            self.filter_text
        )
        name = one_line(self.path.name or str(self.path), width // 2)
        loss = f"; {length(totals.harness_loss)} lost to the harness" if totals.harness_loss else ""
        score = capital(totals.sentence) + (loss if len(totals.sentence + loss) <= width else "")
        return [
            Text.assemble((name, "bold"), cell(state, width - len(name), "quiet")),
            cell(score if self.known else "", width),
        ]

    def tab_titles(self) -> Sequence[tuple[str, int | None]]:
        return [("Trials", None), ("Grid", None), ("Jobs", None), ("Ledger", None), ("Matches", len(self.hits))]

    def rows(self) -> Rows | None:
        return (self.trials, self.grid, None, self.ledger, self.hits)[self.tab]

    def selected_rows(self) -> list[Row]:
        if self.tab == GRID:
            return self.grid.selected
        rows = {
            TRIALS: self.trials.selected,
            LEDGER: self.ledger.selected and self.ledger.selected.row,
            MATCHES: self.hits.selected and self.known.get(self.hits.selected.path),
        }
        return [row] if (row := rows.get(self.tab)) else []

    def show_detail(self) -> None:
        rows, shown = self.selected_rows(), list(self.trials.items) if self.tab == JOBS else []

        def build() -> Document:
            if shown:
                return scoreboard(shown)
            if len(rows) == 1:
                return row_summary(rows[0], brief=True)
            return (
                [trials_table(rows[:_MOST_IN_DETAIL])]
                if rows
                else [Para("No trial here." * (self.tab == GRID), quiet=True)]
            )

        self.pager.show((self.tab, rows and rows[0].path), build, heavy=len(shown) > 2000)

    def _look(self, known: dict[str, Row], job: Job) -> float:
        """List the trials, then review those that are new or not yet finished. Returns how long to rest."""
        began, paths = time.monotonic(), []

        def new_rows() -> Iterable[Row]:
            for path in discover(self.path):
                paths.append(path)
                if str(path) not in known:
                    job.progress(f"Found {counted(len(paths), 'trial')}…")
                    yield quick_row(path)

        self._send_in_batches(job, new_rows())
        listing = time.monotonic() - began
        if gone := known.keys() - set(map(str, paths)):
            job.send(partial(self.take, (), gone))
        from review.board.scan import scan  # The first rows don't wait for this import.

        due = [path for path in paths if self._is_due(path, known.get(str(path)))]

        def full_rows() -> Iterable[Row]:
            for done, row in enumerate(scan(due, self.settings, job.cancelled), 1):
                if not known:
                    job.progress(f"Reviewing {done:,} of {len(due):,}, esc stops")
                yield row

        self._send_in_batches(job, full_rows())
        return 20 * listing + (3 * (time.monotonic() - began) if known else 0)

    def _is_due(self, path: Path, row: Row | None) -> bool:
        """A running or unreadable trial is reviewed again whenever its files change."""
        from parsers.trial import file_states

        if row is None or not row.complete:
            return True
        if not (row.running or row.error):
            return False
        before, self._states[path] = self._states.get(path), file_states(path)
        return before != self._states[path]

    def _send_in_batches(self, job: Job, rows: Iterable[Row]) -> None:
        batch: list[Row] = []
        sent_at, sent = time.monotonic(), 0
        for row in rows:
            batch.append(row)
            # Sorting a large board takes a while, so it is redrawn less often.
            pause = _BATCH_SECONDS * (1 + len(self.known) / 5000)
            if (not sent and len(batch) >= _FIRST_BATCH) or time.monotonic() - sent_at > pause:
                job.send(partial(self.take, batch))
                batch, sent_at, sent = [], time.monotonic(), sent + 1
        if batch:
            job.send(partial(self.take, batch))

    def _looked(self, rest: float) -> None:
        self._next_look = time.monotonic() + max(POLL_SECONDS, rest)

    def _poll(self) -> None:
        if self.is_current and not self.paused and "scan" not in self.jobs and time.monotonic() >= self._next_look:
            self.start("scan", partial(self._look, dict(self.known)), self._looked, failed=self._gone)

    def _gone(self, problem: str) -> None:
        self.paused = True
        self.complain(problem)

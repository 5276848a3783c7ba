"""The board screen: the view with its keys."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from parsers.files.text import InputError
from review.board.query import FILTER_HELP, SORTS, next_to_review
from review.board.row import Row
from review.board.search import Hit, search_trials
from review.report.document import Document, Para
from review.report.jobs import jobs_report
from tui.keys import BOARD, EVERYWHERE, PANES
from tui.screens.base import bindings
from tui.screens.board.view import GRID, JOBS, LEDGER, MATCHES, TRIALS, BoardView
from tui.screens.reader import ReaderScreen
from tui.work import Job

if TYPE_CHECKING:
    from tui.screens.trial.screen import TrialScreen

_HINTS = {
    TRIALS: ("open", "next-unreviewed", "filter", "sort", "search", "mark", "compare", "reviewed", "export"),
    GRID: ("open", "down", "right", "filter", "mark", "compare", "export"),
    JOBS: ("down", "filter", "export"),
    LEDGER: ("open", "down", "filter", "export"),
    MATCHES: ("open", "down", "search"),
}
_TYPE_AHEAD_SECONDS = 0.25


class BoardScreen(BoardView):
    ACTIONS = (*BOARD, *PANES, *EVERYWHERE)
    BINDINGS = bindings(ACTIONS)

    def hint_ids(self) -> Sequence[str]:
        return (*_HINTS[self.tab], "quit")

    def action_back(self) -> None:
        if self.cancel("search") or self.leave_detail():
            return
        if self.filter_text or self.trials.marked:
            self.filter_text, self.trials.marked = "", []
            self.rearrange()
        elif self.tab != TRIALS:
            self.action_tab(TRIALS)
        elif self.paused or ("scan" in self.jobs and self.jobs["scan"].label):
            self.cancel("scan")
            self.paused = not self.paused
            self.tell(f"Stopped reviewing. {self.key_for('back')} goes on." if self.paused else "Reviewing again.")

    def action_sideways(self, by: int) -> None:
        if self.tab == GRID:
            self.grid.column = max(min(self.grid.column + by, len(self.grid.jobs) - 1), 0)
            self.redraw()

    async def action_open(self) -> None:
        from tui.dialogs.chooser import Chooser

        rows = self.selected_rows()
        if len(rows) > 1:
            choices = [(f"{row.trial}  {row.change}", partial(self.app.call_later, self._open, row)) for row in rows]
            await self.app.push_screen(Chooser("Open", choices))
        elif rows:
            await self._open(rows[0])

    async def action_next_unreviewed(self, besides: str = "") -> None:
        if row := next_to_review(self.trials.items, besides):
            self.trials.select(row.path)
            self.action_tab(TRIALS)
            await self._open(row)
        else:
            self.tell("Every trial shown is reviewed.")

    def action_reviewed(self) -> None:
        from review.board.summarise import set_reviewed

        if len(rows := self.selected_rows()) == 1:
            row, self.trials.moved = rows[0], True
            work = partial(set_reviewed, Path(row.path), self.settings, not row.reviewed)
            self.start(f"reviewed {row.path}", lambda job: [work()], self.take, "Saving…")

    async def action_filter(self) -> None:
        from tui.dialogs.prompt import Prompt

        def submit(text: str) -> None:
            self.filter_text = text.strip()
            self.rearrange()

        await self.app.push_screen(Prompt("Filter", submit, self.filter_text, FILTER_HELP))

    async def action_sort(self) -> None:
        from tui.dialogs.chooser import Chooser

        def choose(name: str) -> None:
            self.sort, self.trials.moved, self.trials.cursor = name, False, 0
            self.rearrange()

        choices = [(name, partial(choose, name)) for name in SORTS]
        await self.app.push_screen(Chooser("Sort by", choices, list(SORTS).index(self.sort)))

    async def action_search(self) -> None:
        from tui.dialogs.prompt import Prompt

        await self.app.push_screen(Prompt("Search the transcripts of the trials shown", self._search, self.hits.query))

    def action_mark(self) -> None:
        marked = self.trials.marked
        for row in self.selected_rows()[:1]:
            marked[:] = (
                [path for path in marked if path != row.path] if row.path in marked else [*marked[-1:], row.path]
            )
            self.trials.moved = True
            self.list.redraw()
            if len(marked) == 2:
                self.tell(f"Two trials are marked: {self.key_for('compare')} compares them.")

    async def action_compare(self) -> None:
        paths = list(dict.fromkeys([*self.trials.marked, *(row.path for row in self.selected_rows())]))[:2]
        if len(paths) < 2:
            self.tell(f"Mark two trials first, with {self.key_for('mark')}.")
            return

        def build() -> Document:
            from review.report.comparison import comparison
            from review.review import review_path

            try:
                return comparison(*(review_path(Path(path), self.settings) for path in paths))
            except InputError as error:
                return [Para(str(error))]

        await self.app.push_screen(ReaderScreen(self.settings, build, heavy=True))

    async def action_export(self) -> None:
        paths = [Path(row.path) for row in self.trials.items]

        def build() -> Document:
            from review.board.scan import scan_in_order

            return jobs_report(self.path.name, list(scan_in_order(sorted(paths), self.settings)))

        await self.offer_export(self.path.name, build)

    async def _open(self, row: Row) -> None:
        from parsers.trial import TrialReader
        from tui.screens.trial.screen import TrialScreen

        around = [each for each in self.known.values() if each.complete]
        screen = TrialScreen(self.settings, TrialReader(Path(row.path), self.settings.tasks))
        screen.around = (around, "trial") if len(around) == len(self.known) else None
        if self.tab == MATCHES and self.hits.selected:
            screen.search_text, screen.when_loaded = self.hits.query, partial(screen.go_to, self.hits.selected.step)
        elif self.tab == LEDGER and self.ledger.selected:
            screen.when_loaded = partial(screen.go_to_call, self.ledger.selected.call)
        self.trials.moved = True
        await self.app.push_screen(screen, lambda _: self._returned(row, screen))
        with suppress(
            TimeoutError
        ):  # An ordinary trial is there for the keys typed after Enter; a huge one shows progress.
            await asyncio.wait_for(screen.loaded.wait(), _TYPE_AHEAD_SECONDS)

    def _returned(self, row: Row, screen: "TrialScreen") -> None:
        from review.board.summarise import Summariser, row_of

        if screen.review:
            self.take([row_of(screen.review)])
        if screen.review and screen.review.awaits_sql:
            self.start(f"row {row.path}", lambda job: [Summariser(self.settings).compute(Path(row.path))], self.take)
        if screen.wants_next:
            self.app.call_later(self.action_next_unreviewed, row.path)

    def _search(self, query: str) -> None:
        paths = [Path(row.path) for row in self.trials.items]

        def found(hits: list[Hit]) -> None:
            self.hits.items += hits
            self.redraw()

        def work(job: Job) -> None:
            for done, hits in enumerate(search_trials(paths, query, job.cancelled), 1):
                if hits:
                    job.send(partial(found, hits))
                job.progress(f"Searched {done:,} of {len(paths):,}, esc stops")

        def done(_: None) -> None:
            if not self.hits.items:
                self.tell(f"No match for {query}.")

        if query:
            self.hits.items, self.hits.query, self.hits.cursor = [], query, 0
            self.action_tab(MATCHES)
            self.start("search", work, done, "Searching…")

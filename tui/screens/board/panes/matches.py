"""The Matches tab, and the search of all transcripts that fills it."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from rich.text import Text

from review.board.row import Row
from review.board.search import Hit, search_trials
from tui.cells import name_cell
from tui.render import cell
from tui.screens.base import Handlers
from tui.screens.board.pane import BoardPane, Spot
from tui.screens.board.state import Board
from tui.screens.tabbed import TabbedScreen
from tui.widgets.row_list import ItemRows
from tui.work import Job

JOB = "search"


class HitRows(ItemRows[Hit]):
    empty = "No matches. / searches the text of all transcripts."

    def __init__(self, query: str) -> None:
        self.items: list[Hit] = []
        self.query = query

    def header(self, width: int) -> Text:
        return Text(f" {'trial':<25}{'where':<11}match")

    def line(self, index: int, width: int) -> Text:
        hit = self.items[index]
        excerpt = cell(hit.excerpt, width - 37)
        excerpt.highlight_words([self.query], "match", case_sensitive=False)
        trial = name_cell(os.path.basename(hit.path), 24)
        return Text.assemble(" ", trial, " ", cell(hit.place, 11, "accent"), excerpt)


class MatchesPane(BoardPane):
    id = "matches"
    title = "Matches"
    hints = ("open", "down", "search")
    rows: HitRows

    def __init__(self, screen: TabbedScreen[Any], board: Board) -> None:
        super().__init__(screen, board)
        self.rows = HitRows("")

    def handlers(self) -> Handlers:
        return {"search": self._ask}

    def count(self) -> int:
        return len(self.rows)

    def selected_trials(self) -> list[Row]:
        hit = self.rows.selected
        if hit is None or hit.path not in self.board.known:
            return []
        return [self.board.known[hit.path]]

    def spot(self) -> Spot:
        hit = self.rows.selected
        return Spot(step=hit.step, search_text=self.rows.query) if hit else Spot()

    def _ask(self) -> None:
        from tui.dialogs.prompt import Prompt

        self.screen.app.push_screen(Prompt("Search the transcripts of the trials shown", self._search, self.rows.query))

    def _search(self, query: str) -> None:
        if not query:
            return
        paths = [Path(row.path) for row in self.board.shown]

        def work(job: Job) -> None:
            for done, hits in enumerate(search_trials(paths, query, job.cancelled), 1):
                if hits:
                    job.send(partial(self._found, job, hits))
                job.progress(f"Searched {done:,} of {len(paths):,}, esc stops")

        self.rows = HitRows(query)
        self.screen.show_tab(self.id)
        self.screen.jobs.start(JOB, work, self._searched, "Searching…", holds_keys=True)

    def _found(self, job: Job, hits: list[Hit]) -> None:
        self.rows.items += hits
        self.screen.redraw()
        if not self.board.is_awaited_whole(self.screen.waiting_keys):
            job.holds_keys = False

    def _searched(self, _: None) -> None:
        if not self.rows.items:
            self.screen.tell(f"No match for {self.rows.query}.")

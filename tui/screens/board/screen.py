"""The board: it puts the panes together with the watcher, and with reviewing, comparing and keeping."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text

from parsers.discover import discover
from parsers.files.text import InputError
from review.jobs.filters import FILTER_HELP
from review.jobs.order import SORTS
from review.jobs.row import Row
from review.report.document import Document
from review.store.settings import Settings
from tui.keys import BOARD, EVERYWHERE, PANES
from tui.screens.base import bindings
from tui.screens.board import watching
from tui.screens.board.banner import score_line, title_line, unread_lines
from tui.screens.board.comparing import Comparing
from tui.screens.board.keeping import Keeping
from tui.screens.board.pane import BoardPane
from tui.screens.board.panes import matches
from tui.screens.board.panes.causes import CausesPane
from tui.screens.board.panes.grid import GridPane
from tui.screens.board.panes.jobs import JobsPane
from tui.screens.board.panes.ledger import LedgerPane
from tui.screens.board.panes.trials import TrialsPane
from tui.screens.board.reviewing import Reviewing
from tui.screens.board.state import Board
from tui.screens.tabbed import TabbedScreen
from tui.work import Job

if TYPE_CHECKING:
    from review.report.masking import Mask

TABS: tuple[type[BoardPane], ...] = (TrialsPane, GridPane, JobsPane, LedgerPane, matches.MatchesPane, CausesPane)


class BoardScreen(TabbedScreen[BoardPane]):
    ACTIONS = (*BOARD, *PANES, *EVERYWHERE)
    BINDINGS = bindings(ACTIONS)

    def __init__(self, settings: Settings, name: str, folders: Sequence[Path], on_causes: bool = True) -> None:
        super().__init__(settings)
        self._board_name = name
        self.board = Board(settings, folders)
        self.tab = CausesPane.id if on_causes else TrialsPane.id
        self.set_panes([kind(self, self.board) for kind in TABS])
        self._trials = self.pane_of(TrialsPane)
        self._watcher = watching.Watcher(self, self.board, self.redraw)
        self._reviewing = Reviewing(self, self.board, self._watcher, self._trials)
        self.handlers |= self._reviewing.handlers()
        self.handlers |= Comparing(self, self.board).handlers()
        self.handlers |= Keeping(self, self.board, self._watcher).handlers()
        self.handlers |= {
            "filter": self._ask_filter,
            "sort": self._choose_sort,
            "export": self._export,
        }

    def on_mount(self) -> None:
        self.redraw()
        self._watcher.start()

    def banner_lines(self, width: int) -> Sequence[Text]:
        title = title_line(self._board_name, self.board, width)
        return [title, score_line(self.board, self.key_for(JobsPane.id), width)]

    def callout_lines(self, width: int) -> Sequence[Text]:
        return self.pane.callout(width) or unread_lines(self.board.survey, width)

    def hint_ids(self) -> Sequence[str]:
        return (*self.pane.hint_ids(), "quit")

    def open_selected(self) -> None:
        if narrowing := self.pane.narrowing():
            self.board.narrow(narrowing.term, self.tab)
            self._trials.go_to_top()
            self.show_tab(narrowing.tab)
        else:
            self._reviewing.open_selected()

    def cursor_moved(self) -> None:
        self._reviewing.just_finished = False
        super().cursor_moved()

    def go_back(self) -> None:
        board = self.board
        if self.jobs.cancel(matches.JOB) or self.leave_detail():
            self.callout.redraw()
        elif board.trail:
            tab, board.filter_text = board.trail.pop()
            board.rearrange()
            self.show_tab(tab)
        elif board.filter_text or board.marked or board.marked_arms:
            board.marked, board.marked_arms = [], []
            self._set_filter("")
        elif self.tab not in (TrialsPane.id, CausesPane.id):
            self.show_tab(self._trials.id)
        elif board.paused:
            board.paused = False
            self.tell("Reviewing again.")
        elif self._watcher.shows_progress:
            self._pause()

    def stop_waiting(self, job: Job) -> None:
        if job.name == watching.JOB:
            self._pause()
        else:
            super().stop_waiting(job)
            self.callout.redraw()

    def _pause(self) -> None:
        self._watcher.pause()
        self.tell(f"Stopped reviewing. {self.key_for('back')} goes on.")

    def _ask_filter(self) -> None:
        from tui.dialogs.prompt import Prompt

        self.app.push_screen(Prompt("Filter", self._set_filter, self.board.filter_text, FILTER_HELP))

    def _set_filter(self, text: str) -> None:
        self.board.survey.filter_for(text).check(lambda: self.board.survey.everything)
        self._reviewing.just_finished = False
        self.board.trail.clear()
        self.board.filter_text = text.strip()
        self.board.rearrange()
        self.redraw()

    def _choose_sort(self) -> None:
        from tui.dialogs.chooser import Choice, Chooser

        def choose(name: str) -> None:
            self.board.sort = name
            self.board.rearrange()
            self._trials.go_to_top()
            self.show_tab(TrialsPane.id if self.tab == CausesPane.id else self.tab)

        choices = [Choice(name, partial(choose, name)) for name in SORTS]
        self.app.push_screen(Chooser("Sort by", choices, list(SORTS).index(self.board.sort)))

    def _export(self) -> None:
        from tui.screens.export import offer_export

        known = sorted(self.board.known.values(), key=lambda row: Path(row.path))
        report = partial(self._report, known if self.board.is_read else [], self.board.filter_text)
        offer_export(self, self._board_name, report, [Path(row.path) for row in known])

    def _report(self, read: list[Row], filter_text: str, job: Job, mask: "Mask") -> Document:
        from review.jobs.scan import scan_in_order
        from review.jobs.summarise import Summariser
        from review.report.job.whole import jobs_report

        paths = [path for folder in self.board.folders for path in discover(folder)]
        rows = list(scan_in_order(paths, self.settings, job.cancelled))
        if len(rows) < len(paths):  # The reviewer has quit. The rows on the board will do, unless some were not in yet.
            if not read:
                raise InputError("the export was not written, because its trials were still being reviewed")
            # Only a scan's rows know their secrets.
            rows = [row if row.stamp else Summariser(self.settings).compute(Path(row.path)) for row in read]
        return jobs_report(self._board_name, mask.survey(rows, filter_text))

"""The board: it puts the panes together with the watcher and the reviewing."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from rich.text import Text

from parsers.files.text import InputError, one_line
from review.board.query import FILTER_HELP, SORTS
from review.board.row import Row
from review.report.document import Document, Para
from review.report.jobs import jobs_report
from review.store.settings import Settings
from review.text.english import capital, counted
from review.text.times import length
from tui.keys import BOARD, EVERYWHERE, PANES
from tui.render import cell
from tui.screens.base import bindings
from tui.screens.board import watching
from tui.screens.board.pane import BoardPane
from tui.screens.board.panes import matches
from tui.screens.board.panes.grid import GridPane
from tui.screens.board.panes.jobs import JobsPane
from tui.screens.board.panes.ledger import LedgerPane
from tui.screens.board.panes.trials import TrialsPane
from tui.screens.board.reviewing import Reviewing
from tui.screens.board.state import Board
from tui.screens.reader import ReaderScreen
from tui.screens.tabbed import TabbedScreen
from tui.widgets.pager import Detail
from tui.work import Job

TABS: tuple[type[BoardPane], ...] = (TrialsPane, GridPane, JobsPane, LedgerPane, matches.MatchesPane)


class BoardScreen(TabbedScreen[BoardPane]):
    ACTIONS = (*BOARD, *PANES, *EVERYWHERE)
    BINDINGS = bindings(ACTIONS)

    def __init__(self, settings: Settings, path: Path) -> None:
        super().__init__(settings)
        self.path = path
        self.board = Board()
        self.set_panes([kind(self, self.board) for kind in TABS])
        self._trials = self.pane_of(TrialsPane)
        self._watcher = watching.Watcher(self, path, self.board, self.redraw)
        self._reviewing = Reviewing(self, self.board, self._watcher, self._trials)
        self.handlers |= self._reviewing.handlers()
        self.handlers |= {
            "filter": self._ask_filter,
            "sort": self._choose_sort,
            "mark": self._mark,
            "compare": self._compare,
            "export": self._export,
        }

    def on_mount(self) -> None:
        self.redraw()
        self._watcher.start()

    def banner_lines(self, width: int) -> Sequence[Text]:
        name = one_line(self.path.name or str(self.path), width // 2)
        title = Text.assemble((name, "bold"), cell(f"  {self._state_words()}", width - len(name), "quiet"))
        return [title, cell(self._score_words(width), width)]

    def hint_ids(self) -> Sequence[str]:
        return (*self.pane.hint_ids(), "quit")

    def open_selected(self) -> None:
        self._reviewing.open_selected()

    def cursor_moved(self) -> None:
        self._reviewing.just_finished = False
        super().cursor_moved()

    def go_back(self) -> None:
        if self.jobs.cancel(matches.JOB) or self.leave_detail():
            return
        if self.board.filter_text or self.board.marked:
            self.board.marked = []
            self._set_filter("")
        elif self.pane is not self._trials:
            self.show_tab(self._trials.id)
        elif self._watcher.paused:
            self._watcher.paused = False
            self.tell("Reviewing again.")
        elif self._watcher.shows_progress:
            self._pause()

    def stop_waiting(self, job: Job) -> None:
        if job.name == watching.JOB:
            self._pause()
        else:
            super().stop_waiting(job)

    def _pause(self) -> None:
        self._watcher.pause()
        self.tell(f"Stopped reviewing. {self.key_for('back')} goes on.")

    def _state_words(self) -> str:
        board = self.board
        words = f"{counted(len(board.known), 'trial')}, {board.totals.reviewed:,} reviewed, by {board.sort}"
        if board.filter_text:
            return f"{board.totals.trials:,} of {words}, filter: {board.filter_text}"
        return words

    def _score_words(self, width: int) -> str:
        if not self.board.known:
            return ""
        totals = self.board.totals
        score = capital(totals.sentence)
        with_loss = f"{score}; {length(totals.harness_loss)} lost to the harness"
        if totals.harness_loss and len(with_loss) <= width:
            return with_loss
        return score

    def _ask_filter(self) -> None:
        from tui.dialogs.prompt import Prompt

        self.app.push_screen(Prompt("Filter", self._set_filter, self.board.filter_text, FILTER_HELP))

    def _set_filter(self, text: str) -> None:
        self._reviewing.just_finished = False
        self.board.filter_text = text.strip()
        self.board.rearrange()
        self.redraw()

    def _choose_sort(self) -> None:
        from tui.dialogs.chooser import Choice, Chooser

        def choose(name: str) -> None:
            self.board.sort = name
            self.board.rearrange()
            self._trials.go_to_top()
            self.redraw()

        choices = [Choice(name, partial(choose, name)) for name in SORTS]
        self.app.push_screen(Chooser("Sort by", choices, list(SORTS).index(self.board.sort)))

    def _mark(self) -> None:
        rows = self.pane.selected_trials()
        if not rows:
            return
        self.board.toggle_mark(rows[0].path)
        self._trials.pin_cursor()
        self.list.redraw()
        if len(self.board.marked) == 2:
            self.tell(f"Two trials are marked: {self.key_for('compare')} compares them.")

    def _compare(self) -> None:
        marked = self.board.marked
        paths = marked + [row.path for row in self.pane.selected_trials() if row.path not in marked]
        if len(paths) < 2:
            self.tell(f"Mark two trials first, with {self.key_for('mark')}.")
            return
        build = partial(_comparison, Path(paths[0]), Path(paths[1]), self.settings)
        self.app.push_screen(ReaderScreen(self.settings, Detail("comparison", build, heavy=True)))

    def _export(self) -> None:
        from tui.screens.export import offer_export

        offer_export(self, self.path.name, partial(self._report, self.board.shown))

    def _report(self, shown: list[Row], job: Job) -> Document:
        from review.board.scan import scan_in_order

        shown = sorted(shown, key=lambda row: Path(row.path))
        rows = list(scan_in_order([Path(row.path) for row in shown], self.settings, job.cancelled))
        if len(rows) < len(shown):  # The reviewer has quit. The rows on the board will do, unless some are not in yet.
            if not all(row.complete for row in shown):
                raise InputError("the export was not written, because its trials were still being reviewed")
            rows = shown
        return jobs_report(self.path.name, rows)


def _comparison(first: Path, second: Path, settings: Settings) -> Document:
    from review.report.comparison import comparison
    from review.review import review_path

    try:
        return comparison(review_path(first, settings), review_path(second, settings))
    except InputError as error:
        return [Para(str(error))]

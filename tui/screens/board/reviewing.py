"""Opening trials from the board, going through the unreviewed ones, and marking them."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from review.jobs.order import next_to_review
from review.jobs.row import Row
from tui.screens.base import Handlers
from tui.screens.board.pane import BoardPane, Spot
from tui.screens.board.panes.trials import TrialsPane
from tui.screens.board.state import Board
from tui.screens.board.watching import Watcher
from tui.screens.tabbed import TabbedScreen

if TYPE_CHECKING:
    from review.review import Review


class Reviewing:
    """The trial screen and the rules are imported only when needed, so that the first rows don't wait for them."""

    def __init__(self, screen: TabbedScreen[BoardPane], board: Board, watcher: Watcher, trials: TrialsPane) -> None:
        self._screen = screen
        self._board = board
        self._watcher = watcher
        self._trials = trials
        self.just_finished = False
        """The last trial of the queue was just marked. One `r` too many must not take that mark off again."""

    def handlers(self) -> Handlers:
        return {"next-unreviewed": self._open_next, "reviewed": self._toggle_reviewed}

    def open_selected(self) -> None:
        from tui.dialogs.chooser import Choice, Chooser

        rows = self._screen.pane.selected_trials()
        spot = self._screen.pane.spot()
        if len(rows) == 1:
            self._open(rows[0], spot)
        elif rows:
            choices = [Choice(f"{row.trial}  {row.change}", partial(self._open, row, spot)) for row in rows]
            self._screen.app.push_screen(Chooser("Open", choices))

    def _open_next(self, besides: str = "") -> bool:
        row = next_to_review(self._board.shown, besides)
        if row is None:
            self._screen.tell("Every trial shown is reviewed.")
            return False
        self._screen.show_tab(self._trials.id)
        self._trials.select(row.path)
        self._open(row, Spot())
        return True

    def _open(self, row: Row, spot: Spot) -> None:
        from parsers.trial import TrialReader
        from tui.screens.trial.screen import TrialScreen, Visit

        board = self._board
        around = (board.survey.everything, "trial") if board.is_read else None
        closed = partial(self._came_back, row)
        visit = Visit(closed, around, spot.search_text, spot.step, spot.call, spot.file, board.folders)
        settings = self._screen.settings
        self._trials.pin_cursor()
        self._screen.app.push_screen(TrialScreen(settings, TrialReader(Path(row.path), settings.tasks), visit=visit))

    def _came_back(self, row: Row, review: "Review | None", wants_next: bool) -> None:
        from review.jobs.summarise import row_of

        if review:
            self._watcher.take_newer(row_of(review))
        self.just_finished = wants_next and not self._open_next(besides=row.path)

    def _toggle_reviewed(self) -> None:
        from review.jobs.summarise import toggle_reviewed

        rows = self._screen.pane.selected_trials()
        if len(rows) != 1:
            return
        row = rows[0]
        if self.just_finished:
            self._screen.tell("Every trial shown is reviewed. To take a mark off, move to its trial first.")
            return
        self._trials.pin_cursor()
        save = partial(toggle_reviewed, row, self._screen.settings)
        self._screen.jobs.start(
            "reviewed", lambda job: save(), self._watcher.take_newer, "Saving…", holds_keys=True, vital=True
        )

"""The tabs of the board, a module each, and what they have in common."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from rich.text import Text

from review.jobs.row import Row, about_the_unread
from review.report.document import Document, Para, Strong
from review.report.job.trials import row_summary, trials_table
from tui.render import block_lines
from tui.screens.base import Spot
from tui.screens.board.state import Board
from tui.screens.tabbed import Pane
from tui.widgets.pager import Detail

_MOST_IN_DETAIL = 50
_MOST_LINES = 3


class Narrowing(NamedTuple):
    """What Enter does on a row that stands for several trials: it adds to the filter, and shows another tab."""

    term: str
    tab: str


class BoardPane(Pane):
    no_selection = ""
    """The detail's words where no trial is selected."""
    fills_as_trials_are_read = True

    def __init__(self, board: Board) -> None:
        self.screen = board.screen
        self.board = board
        self._filled_from: list[Row] | None = None

    def fill(self, shown: list[Row]) -> None:
        """Take the trials that the filter leaves. Called only when the pane is showing and they have changed."""

    def selected_trials(self) -> list[Row]:
        """What is opened, marked or compared."""
        return []

    def spot(self) -> Spot:
        return Spot()

    def narrowing(self) -> Narrowing | None:
        return None

    def callout(self, width: int) -> Sequence[Text]:
        """What stands between the tabs and the list. The unread are counted whatever the filter may have missed."""
        words = about_the_unread(self.board.survey.everything)
        return list(block_lines(Para(Strong(words, "medium")), width))[:_MOST_LINES] if words else []

    def refresh(self) -> None:
        if self._filled_from is not self.board.shown:
            self._filled_from = self.board.shown
            self.fill(self.board.shown)
            if self.rows is not None and self.fills_as_trials_are_read:
                self.rows.empty = type(self.rows).empty if self.board.is_read else "Nothing so far."

    def detail(self) -> Detail:
        rows = self.selected_trials()
        if not rows:
            return Detail(None, lambda: [Para(self.no_selection, quiet=True)])
        return Detail(rows[0].path, partial(_summary, rows))


def _summary(rows: list[Row]) -> Document:
    if len(rows) == 1:
        return row_summary(rows[0], brief=True)
    return [trials_table(rows[:_MOST_IN_DETAIL])]

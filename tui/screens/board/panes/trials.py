"""The Trials tab: a row for each trial."""

from typing import Any, NamedTuple

from rich.text import Text

from review.board.row import Row
from review.report.jobs import top_findings
from review.text.times import length
from tui.render import cell, tone_of
from tui.screens.board.cells import name_cell, tail_cell
from tui.screens.board.pane import BoardPane
from tui.screens.board.state import Board
from tui.screens.tabbed import TabbedScreen
from tui.widgets.row_list import ItemRows

_FIXED_COLUMNS = 34
_MOST_MEASURED = 500


class _Widths(NamedTuple):
    trial: int
    job: int
    model: int


class TrialRows(ItemRows[Row]):
    empty = "No trial matches."

    def __init__(self, board: Board) -> None:
        self._board = board
        self._longest = _longest_names([])

    def fill(self, rows: list[Row]) -> None:
        self.items = rows
        self._longest = _longest_names(rows[:_MOST_MEASURED])
        self.cursor = max(min(self.cursor, len(rows) - 1), 0)

    def select(self, path: str) -> None:
        for index, row in enumerate(self.items):
            if row.path == path:
                self.cursor = index
                return

    def header(self, width: int) -> Text:
        widths = self._widths(width)
        names = [cell("trial", widths.trial), cell(" job", widths.job), cell(" model", widths.model)]
        return Text.assemble("   ", *names, f" {'verdict':<14}{'took':>7}{'lost':>7}  findings")

    def line(self, index: int, width: int) -> Text:
        row = self.items[index]
        widths = self._widths(width)
        mark = "●" if row.path in self._board.marked else " "
        line = Text.assemble((mark, "medium"), (_review_mark(row), "good"), " ", name_cell(row.trial, widths.trial))
        if widths.job:
            line.append(" ").append_text(tail_cell(row.job or "", widths.job - 1, "quiet"))
            line.append(" ").append_text(cell(row.model or "", widths.model - 1, "quiet"))
        findings = top_findings(row) if row.complete else "…"
        return Text.assemble(
            line,
            " ",
            cell(row.change, 14, tone_of(row.bucket)),
            _time_cell(row.seconds),
            _time_cell(row.harness_loss_seconds, "high"),
            "  ",
            cell(findings, width - _FIXED_COLUMNS - sum(widths), _worst_tone(row)),
        )

    def _widths(self, width: int) -> _Widths:
        spare = width - _FIXED_COLUMNS
        if spare < 70:
            percents = (60, 0, 0)
        elif spare <= 110:
            percents = (30, 22, 14)
        else:
            percents = (30, 22, 20)
        shares = [spare * percent // 100 for percent in percents]
        return _Widths(*map(min, shares, self._longest))


def _longest_names(rows: list[Row]) -> _Widths:
    """With the columns' headings, and with the space before a job and a model."""
    trials = ["trial", *(row.trial for row in rows)]
    jobs = ["job", *(row.job or "" for row in rows)]
    models = ["model", *(row.model or "" for row in rows)]
    return _Widths(max(map(len, trials)), max(map(len, jobs)) + 1, max(map(len, models)) + 1)


def _review_mark(row: Row) -> str:
    if row.reviewed:
        return "✓"
    return "✎" if row.notes else " "


def _worst_tone(row: Row) -> str:
    if row.error:
        return "high"
    return row.serious[0].severity if row.serious else "quiet"


def _time_cell(seconds: float | None, tone: str = "") -> Text:
    return cell(length(seconds) if seconds else "", 7, tone, right=True)


class TrialsPane(BoardPane):
    id = "trials"
    title = "Trials"
    hints = ("open", "next-unreviewed", "filter", "sort", "search", "mark", "compare", "reviewed", "export")
    rows: TrialRows

    def __init__(self, screen: TabbedScreen[Any], board: Board) -> None:
        super().__init__(screen, board)
        self.rows = TrialRows(board)
        self._pinned = False

    def fill(self, shown: list[Row]) -> None:
        was = self.rows.selected
        self.rows.fill(shown)
        if was and self._pinned:
            self.rows.select(was.path)

    def selected_trials(self) -> list[Row]:
        return [self.rows.selected] if self.rows.selected else []

    def cursor_moved(self) -> None:
        self.pin_cursor()

    def pin_cursor(self) -> None:
        """Keep the cursor on its trial from now on. Until then it stays at the top, while rows change their order."""
        self._pinned = True

    def select(self, path: str) -> None:
        self.rows.select(path)
        self.screen.redraw()

    def go_to_top(self) -> None:
        self._pinned = False
        self.rows.cursor = 0

"""The Grid tab: tasks by jobs."""

from functools import partial
from typing import Any, NamedTuple

from rich.text import Text

from review.board.row import Row
from review.board.totals import grid_of
from tui.cells import tail_cell
from tui.render import cell, tone_of
from tui.screens.base import Handlers
from tui.screens.board.pane import BoardPane
from tui.screens.board.state import Board
from tui.screens.tabbed import TabbedScreen
from tui.widgets.row_list import Rows

_MARKS = {"PASS": "✓", "FAIL": "✗", "UNKNOWN": "?", "RUNNING": "…"}
_NARROWEST_JOB = 15
_WIDEST_JOB = 40
_MOST_MEASURED = 200


class _Layout(NamedTuple):
    task_width: int
    job_width: int
    columns: range
    """The jobs that fit."""


class GridRows(Rows):
    def __init__(self) -> None:
        self.jobs: list[str] = []
        self.tasks: list[str] = []
        self.column = 0
        self._trials: dict[str, dict[str, list[Row]]] = {}

    def __len__(self) -> int:
        return len(self.tasks)

    def fill(self, rows: list[Row]) -> None:
        self.jobs, self._trials = grid_of(rows)
        self.tasks = list(self._trials)
        self.cursor = max(min(self.cursor, len(self.tasks) - 1), 0)
        self.move_sideways(0)

    def move_sideways(self, by: int) -> None:
        self.column = max(min(self.column + by, len(self.jobs) - 1), 0)

    def trials_at(self, index: int, column: int) -> list[Row]:
        return self._trials[self.tasks[index]].get(self.jobs[column], [])

    def header(self, width: int) -> Text:
        task_width, job_width, columns = self._layout(width)
        title = " task"
        if len(columns) < len(self.jobs):
            title += f" ({columns.start + 1}–{columns.stop}/{len(self.jobs)})"
        line = Text.assemble(cell(title, task_width), " ")
        for column in columns:
            tone = "heading" if column == self.column else ""
            line.append_text(tail_cell(self.jobs[column], job_width - 1, tone)).append(" ")
        return line

    def line(self, index: int, width: int) -> Text:
        task_width, job_width, columns = self._layout(width)
        line = cell(f" {self.tasks[index]}", task_width)
        for column in columns:
            outcomes = _outcomes(self.trials_at(index, column), job_width - 2)
            if index == self.cursor and column == self.column:
                text = Text.assemble(("[", "heading"), outcomes, ("]", "heading"))
            else:
                text = Text.assemble(" ", outcomes)
            text.truncate(job_width, pad=True)
            line.append_text(text)
        return line

    def _layout(self, width: int) -> _Layout:
        longest_task = max(map(len, self.tasks[:_MOST_MEASURED]), default=4)
        task_width = min(longest_task + 2, width // 3)
        room = width - task_width
        job_width = min(max(room // max(len(self.jobs), 1), _NARROWEST_JOB), _WIDEST_JOB)
        fitting = max(room // job_width, 1)
        start = self.column // fitting * fitting
        return _Layout(task_width, job_width, range(start, min(start + fitting, len(self.jobs))))


def _outcomes(rows: list[Row], width: int) -> Text:
    """One trial's verdict in words, or a mark for each of several."""
    if not rows:
        return Text("·", "quiet")
    if len(rows) == 1:
        text = Text(rows[0].change, tone_of(rows[0].bucket))
    else:
        text = Text.assemble(*((_MARKS[row.bucket], tone_of(row.bucket)) for row in rows[: width + 1]))
    text.truncate(width, overflow="ellipsis")
    return text


class GridPane(BoardPane):
    id = "grid"
    title = "Grid"
    hints = ("open", "down", "right", "filter", "mark", "compare", "export")
    no_selection = "No trial here."
    rows: GridRows

    def __init__(self, screen: TabbedScreen[Any], board: Board) -> None:
        super().__init__(screen, board)
        self.rows = GridRows()

    def handlers(self) -> Handlers:
        return {"left": partial(self._move_sideways, -1), "right": partial(self._move_sideways, 1)}

    def fill(self, shown: list[Row]) -> None:
        self.rows.fill(shown)

    def selected_trials(self) -> list[Row]:
        if not self.rows.tasks:
            return []
        return self.rows.trials_at(self.rows.cursor, self.rows.column)

    def _move_sideways(self, by: int) -> None:
        if self.screen.pane is self:
            self.rows.move_sideways(by)
            self.screen.redraw()

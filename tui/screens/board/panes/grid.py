"""The Grid tab: tasks by arms."""

from functools import partial
from typing import NamedTuple

from rich.text import Text

from review.jobs.arms import Arm
from review.jobs.row import Row
from review.jobs.tasks import Split, TaskLine, task_lines
from review.report.document import Document, Para
from review.report.job.losses import split_words
from review.report.job.names import cut_apart
from tui.render import cell, tone_of
from tui.screens.base import Handlers
from tui.screens.board.panes import BoardPane
from tui.screens.board.state import Board
from tui.widgets.pager import Detail
from tui.widgets.row_list import ItemRows

_MARKS = {"PASS": "✓", "FAIL": "✗", "UNKNOWN": "?", "RUNNING": "…"}
_NARROWEST_NAME = 15
_NARROWEST_HINT = 12
_WIDEST_NAME = 40
_MOST_MARKS = 10
_FLAG_WIDTH = 8


class _Layout(NamedTuple):
    task_width: int
    arm_width: int
    columns: range
    """The arms that fit."""

    @property
    def has_names(self) -> bool:
        return self.arm_width >= _NARROWEST_NAME


class GridRows(ItemRows[TaskLine]):
    empty = "No task to show."

    def __init__(self) -> None:
        self.arms: list[Arm] = []
        self.splits: dict[str, Split] = {}
        self.column = 0
        self.only_differences = False
        self._longest_task = self._rate_width = self._most_trials = 1

    def fill(self, arms: list[Arm], splits: list[Split]) -> None:
        was = self.selected
        self.arms = arms
        self.splits = {split.task: split for split in splits}
        self.items = [line for line in task_lines(arms) if line.differs or not self.only_differences]
        self.select(lambda line: was and line.task == was.task, otherwise=0)
        self._longest_task = max(map(len, ["task", *(line.task for line in self.items)]))
        self._rate_width = max(map(len, ["pass", *map(_rate, self.items)])) + 1
        self._most_trials = max((len(trials) for line in self.items for trials in line.cells), default=1)
        self.move_sideways(0)

    def move_sideways(self, by: int) -> None:
        self.column = max(min(self.column + by, len(self.arms) - 1), 0)

    def header(self, width: int) -> Text:
        layout = self._layout(width)
        title = " differences only" if self.only_differences else " task"
        if len(layout.columns) < len(self.arms):
            title += f" ({layout.columns.start + 1}–{layout.columns.stop}/{len(self.arms)})"
        line = Text.assemble(cell(title, layout.task_width), cell("pass", self._rate_width, right=True))
        line.append(" " * (_FLAG_WIDTH + 1))
        titles = tuple(arm.title for arm in self.arms)
        if layout.has_names:
            for column, title in enumerate(cut_apart(titles, layout.arm_width - 1)):
                line.append_text(cell(title, layout.arm_width, "heading" if column == self.column else ""))
            return line
        line = Text.assemble(line, *(self._tick(column, layout.arm_width) for column in layout.columns))
        if titles and (room := width - line.cell_len - 3) >= _NARROWEST_HINT:
            line.append(" ").append_text(cell(f"▼ {cut_apart(titles, room)[self.column]}", room + 2, "heading"))
        return line

    def line(self, index: int, width: int) -> Text:
        task, layout = self.items[index], self._layout(width)
        flag = task.flag + ("*" if task.task in self.splits else "")
        line = cell(f" {task.task}", layout.task_width).append_text(cell(_rate(task), self._rate_width, right=True))
        line.append_text(cell(f"  {flag}", _FLAG_WIDTH, "medium" if task.flag == "flips" else "quiet"))
        if not layout.has_names:
            line.append(" ")
        for column in layout.columns:
            is_selected = index == self.cursor and column == self.column
            draw = _in_words if layout.has_names else _in_marks
            line.append_text(draw(task.cells[column], layout.arm_width, is_selected))
        return line

    def _tick(self, column: int, width: int) -> Text:
        if column == self.column:
            return cell("▼", width, "heading")
        return cell("·" if (column + 1) % 5 else "╷", width)

    def _layout(self, width: int) -> _Layout:
        """Names and verdicts in words where they fit, and otherwise a mark for each trial."""
        task_width = min(max(self._longest_task + 2, 18), width // 3)
        room = width - task_width - self._rate_width - _FLAG_WIDTH - 1
        count, marks = max(len(self.arms), 1), min(self._most_trials, _MOST_MARKS)
        arm_width = min(room // count, _WIDEST_NAME)
        if arm_width < _NARROWEST_NAME:
            is_spaced = marks > 1 or arm_width > 1
            arm_width = marks + 1 if is_spaced else 1
        fitting = max(room // arm_width, 1)
        start = self.column // fitting * fitting
        return _Layout(task_width, arm_width, range(start, min(start + fitting, len(self.arms))))


def _rate(line: TaskLine) -> str:
    return f"{line.passed}/{line.ended}" if line.ended else ""


def _marks(rows: list[Row], width: int) -> Text:
    text = Text.assemble(*((_MARKS[row.bucket], tone_of(row.bucket)) for row in rows[:width]))
    if len(rows) > width:
        return text[: width - 1].append("+")
    return text or Text("·", "quiet")


def _in_marks(rows: list[Row], width: int, is_selected: bool) -> Text:
    text = _marks(rows, max(width - 1, 1))
    if is_selected:
        text.stylize("reverse")
    return text.append(" " * (width - text.cell_len))


def _in_words(rows: list[Row], width: int, is_selected: bool) -> Text:
    text = Text(rows[0].change, tone_of(rows[0].bucket)) if len(rows) == 1 else _marks(rows, width - 2)
    text = Text.assemble(("[", "heading"), text, ("]", "heading")) if is_selected else Text.assemble(" ", text)
    text.truncate(width, pad=True)
    return text


class GridPane(BoardPane):
    id = "grid"
    hints = ("open", "tasks", "right", "differences", "filter", "mark", "compare", "export")
    no_selection = "No trial here."
    rows: GridRows

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self.rows = GridRows()

    def handlers(self) -> Handlers:
        return {
            "left": partial(self._move_sideways, -1),
            "right": partial(self._move_sideways, 1),
            "differences": self._toggle_differences,
        }

    def fill(self, shown: list[Row]) -> None:
        self.rows.fill(self.board.survey.arms, self.board.survey.splits)

    def selected_trials(self) -> list[Row]:
        return self.rows.selected.cells[self.rows.column] if self.rows.selected else []

    def detail(self) -> Detail:
        line, of_trials = self.rows.selected, super().detail()
        if line is None:
            return of_trials
        arms, column, split = self.rows.arms, self.rows.column, self.rows.splits.get(line.task)

        def build() -> Document:
            opening: Document = [Para(["* ", *split_words(split)])] if split else []
            return [
                Para(f"{column + 1} of {len(arms)}: {arms[column].title}", quiet=True),
                *opening,
                *of_trials.build(),
            ]

        return Detail((line.task, column), build)

    def _move_sideways(self, by: int) -> None:
        if self.screen.pane is self:
            self.rows.move_sideways(by)
            self.screen.redraw()

    def _toggle_differences(self) -> None:
        self.rows.only_differences = not self.rows.only_differences
        self.fill(self.board.shown)
        self.screen.show_tab(self.id)

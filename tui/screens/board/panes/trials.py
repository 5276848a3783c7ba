"""The Trials tab: a row for each trial."""

from typing import NamedTuple

from rich.text import Text

from review.jobs.row import Row
from review.report.job.trials import top_findings
from review.text.times import length
from tui.render import cell, name_cell, sentence_text, tail_cell, tone_of
from tui.screens.board.panes import BoardPane
from tui.screens.board.state import Board
from tui.widgets.row_list import ItemRows

_MARKS_WIDTH = 3
_TIME_WIDTH = 7
_MOST_MEASURED = 2000
_ROOMY = 110
"""From this width there is room for the job, the model and the times beside the cause."""


class _Widths(NamedTuple):
    """Each with the space before it. A column that is left out has none."""

    trial: int
    job: int
    model: int
    verdict: int
    took: int
    lost: int


class TrialRows(ItemRows[Row]):
    empty = "No trial matches."

    def __init__(self, board: Board) -> None:
        self._board = board
        self._wanted = _wanted_widths([])

    def fill(self, rows: list[Row]) -> None:
        self.items = rows
        self._wanted = _wanted_widths(rows[:_MOST_MEASURED])

    def header(self, width: int) -> Text:
        widths = self._widths(width)
        names = [cell("trial", widths.trial), cell(" job", widths.job), cell(" model", widths.model)]
        times = [cell("took", widths.took, right=True), cell("lost", widths.lost, right=True)]
        return Text.assemble(
            " " * _MARKS_WIDTH, *names, cell(" verdict", widths.verdict), *times, "  cause, or findings"
        )

    def line(self, index: int, width: int) -> Text:
        row = self.items[index]
        widths = self._widths(width)
        mark = "●" if row.path in self._board.marked else " "
        line = Text.assemble((mark, "medium"), (_review_mark(row), "good"), " ", name_cell(row.trial, widths.trial))
        if widths.job:
            line.append(" ").append_text(tail_cell(row.job or "", widths.job - 1, "quiet"))
        if widths.model:
            line.append(" ").append_text(cell(row.model or row.control, widths.model - 1, "quiet"))
        line.append(" ").append_text(cell(row.change, widths.verdict - 1, tone_of(row.bucket)))
        line.append_text(cell(length(row.seconds) if row.seconds else "", widths.took, right=True))
        line.append_text(cell(row.time_lost, widths.lost, "high", right=True))
        control = f"[{row.control}] " if row.control and not widths.model else ""
        room = width - _MARKS_WIDTH - sum(widths) - 2 - len(control)
        return Text.assemble(line, "  ", (control, "accent"), _why_cell(row, room))

    def _widths(self, width: int) -> _Widths:
        wanted = self._wanted
        if width < _ROOMY:
            return _Widths(min(wanted.trial, width * 28 // 100), 0, 0, wanted.verdict, 0, 0)
        return wanted._replace(
            trial=min(wanted.trial, width * 20 // 100),
            job=min(wanted.job, width * 10 // 100),
            model=min(wanted.model, width * 10 // 100),
        )


def _wanted_widths(rows: list[Row]) -> _Widths:
    """A column that would be the same in every row is left out."""
    return _Widths(
        trial=max(map(len, ["trial", *(row.trial for row in rows)])),
        job=_width_if_varied("job", {row.job or "" for row in rows}),
        model=_width_if_varied("model", {row.model or row.control for row in rows}),
        verdict=max(map(len, ["verdict", *(row.change for row in rows)])) + 1,
        took=_TIME_WIDTH,
        lost=_TIME_WIDTH + 1 if any(row.harness_loss_seconds for row in rows) else 0,
    )


def _width_if_varied(heading: str, values: set[str]) -> int:
    return max(map(len, [heading, *values])) + 1 if len(values) > 1 else 0


def _why_cell(row: Row, width: int) -> Text:
    if not row.complete:
        return cell("…", width, "quiet")
    is_a_bare_unknown = row.cause and row.cause.kind == "unknown" and row.serious
    if row.error or not (row.cause or row.doubts) or is_a_bare_unknown:
        return cell(top_findings(row) or _title_if_telling(row), width, _worst_tone(row))
    sentence = sentence_text(row.in_short)
    sentence.truncate(max(width, 1), overflow="ellipsis", pad=True)
    return sentence


def _title_if_telling(row: Row) -> str:
    """That of a plain pass only repeats its verdict."""
    return "" if row.change in ("PASS", "running", "no result") else row.title or ""


def _review_mark(row: Row) -> str:
    if row.reviewed:
        return "✓"
    return "✎" if row.notes else " "


def _worst_tone(row: Row) -> str:
    if row.error:
        return "high"
    return row.serious[0].severity if row.serious else "quiet"


class TrialsPane(BoardPane):
    id = "trials"
    hints = ("open", "next-unreviewed", "filter", "sort", "search", "mark", "compare", "reviewed", "export")
    rows: TrialRows

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self.rows = TrialRows(board)
        self._pinned = False

    def fill(self, shown: list[Row]) -> None:
        was = self.rows.selected
        self.rows.fill(shown)
        self.rows.select(lambda row: self._pinned and was and row.path == was.path)

    def selected_trials(self) -> list[Row]:
        return [self.rows.selected] if self.rows.selected else []

    def cursor_moved(self) -> None:
        self.pin_cursor()

    def pin_cursor(self) -> None:
        """Keep the cursor on its trial from now on. Until then it stays at the top, while rows change their order."""
        self._pinned = True

    def select(self, path: str) -> None:
        self.rows.select(lambda row: row.path == path)
        self.screen.redraw()

    def go_to_top(self) -> None:
        self._pinned = False
        self.rows.cursor = 0

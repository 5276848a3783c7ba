"""The Trials tab: a row for each trial."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.text import Text

from review.jobs.row import Row
from review.report.document import Para, Strong, with_code
from review.report.job.names import cut_apart, heading_of
from review.report.job.trials import opening_in_common, own_words, top_findings
from review.text.times import length
from tui.render import block_lines, cell, name_cell, sentence_text, tone_of
from tui.screens.board.panes import BoardPane
from tui.screens.board.state import Board
from tui.widgets.row_list import ItemRows

_MARKS_WIDTH = 3
_TIME_WIDTH = 7
_NARROWEST_ARM = 9
_MOST_MEASURED = 2000
_MOST_LINES = 2
_ROOMY = 110
"""From this width there is room for the model or job, and the times beside the cause."""


class _Widths(NamedTuple):
    """Each with the space before it. A column that is left out has none."""

    trial: int
    arm: int
    verdict: int
    took: int
    wasted: int


class TrialRows(ItemRows[Row]):
    empty = "No trial matches."

    def __init__(self, board: Board) -> None:
        self._board = board
        self.fill([])

    def fill(self, rows: list[Row]) -> None:
        survey, measured = self._board.survey, rows[:_MOST_MEASURED]
        self.items = rows
        self.opening = opening_in_common(rows)
        self._heading = f"trial, by {self._board.sort}"
        self._arms = [*survey.arms, *survey.control_arms]
        self._titles = tuple(arm.title for arm in self._arms)
        self._places = {arm.name: place for place, arm in enumerate(self._arms)}
        self._tasks_recur = len({row.task_or_trial for row in rows}) < len(rows)
        self._wanted = _Widths(
            trial=max(map(len, [self._heading, *(row.trial for row in measured)])),
            arm=max(_NARROWEST_ARM, *(len(arm.title) + 2 for arm in self._arms)) if len(self._arms) > 1 else 0,
            verdict=max(map(len, ["verdict", *(row.change for row in measured)])) + 1,
            took=_TIME_WIDTH,
            wasted=_TIME_WIDTH + 1 if any(row.harness_loss_seconds for row in measured) else 0,
        )

    def header(self, width: int) -> Text:
        widths = self._widths(width)
        names = [cell(self._heading, widths.trial), cell(f"  {heading_of(self._arms)}", widths.arm)]
        times = [cell("took", widths.took, right=True), cell("wasted", widths.wasted, right=True)]
        why = "  details" if self.opening else "  cause, or findings"
        return Text.assemble(" " * _MARKS_WIDTH, *names, cell(" verdict", widths.verdict), *times, why)

    def line(self, index: int, width: int) -> Text:
        row = self.items[index]
        widths = self._widths(width)
        mark = "●" if row.path in self._board.marked else " "
        line = Text.assemble((mark, "medium"), (_review_mark(row), "good"), " ", self._trial_cell(row, widths.trial))
        if widths.arm:
            line.append("  ").append_text(cell(self._title(row, widths.arm - 2), widths.arm - 2, "quiet"))
        line.append(" ").append_text(cell(row.change, widths.verdict - 1, tone_of(row.bucket)))
        line.append_text(cell(length(row.seconds) if row.seconds else "", widths.took, right=True))
        line.append_text(cell(row.time_lost, widths.wasted, "high", right=True))
        control = f"[{row.control}] " if row.control and not widths.arm else ""
        room = width - _MARKS_WIDTH - sum(widths) - 2 - len(control)
        return Text.assemble(line, "  ", (control, "accent"), _why_cell(row, self.opening, room))

    def _trial_cell(self, row: Row, width: int) -> Text:
        """Where room is short, a trial's id is kept only if its task would not tell it from the others."""
        if self._wanted.trial > width and row.task and not self._tasks_recur:
            return cell(row.task, width)
        return name_cell(row.trial, width)

    def _title(self, row: Row, width: int) -> str:
        arm = self._board.survey.arms_by_path.get(row.path)
        return cut_apart(self._titles, width)[self._places[arm.name]] if arm and arm.name in self._places else ""

    def _widths(self, width: int) -> _Widths:
        wanted = self._wanted
        if width < _ROOMY:
            return _Widths(min(wanted.trial, width * 30 // 100), 0, wanted.verdict, 0, 0)
        return wanted._replace(trial=min(wanted.trial, width * 22 // 100), arm=min(wanted.arm, width * 18 // 100))


def _why_cell(row: Row, opening: str, width: int) -> Text:
    if not row.complete:
        return cell("…", width, "quiet")
    is_a_bare_unknown = row.cause and row.cause.kind == "unknown" and row.serious
    if row.error or not (row.cause or row.doubts) or is_a_bare_unknown:
        return cell(top_findings(row) or _title_if_telling(row), width, _worst_tone(row))
    sentence = sentence_text(own_words(row, opening))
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

    def callout(self, width: int) -> Sequence[Text]:
        self.refresh()
        opening = self.rows.opening.rstrip(":;,.")
        lines = list(block_lines(Para([Strong("In each: "), *with_code(opening), "."]), width)) if opening else []
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES - 1 :] = [cell(" ".join(line.plain for line in lines[_MOST_LINES - 1 :]), width)]
        return [*super().callout(width), *lines]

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

"""B against A: the tasks that flipped between two jobs, and two trials side by side."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from rich.text import Text

from parsers.files.text import InputError
from review.jobs.row import about_the_unread
from review.jobs.score import score_of
from review.jobs.versus import TaskPair, Versus
from review.report.comparison import comparison
from review.report.document import Document, Para, Strong
from review.report.job.names import cut_apart
from review.report.job.score import fraction
from review.report.job.versus import conclusion, pair_detail, side_words, versus_report, what_moved
from review.report.masking import Mask
from review.review import review_path
from review.store.settings import Settings
from tui.keys import EVERYWHERE, PANES, VERSUS
from tui.render import block_lines, cell
from tui.screens.base import DeskScreen, bindings
from tui.screens.export import offer_export
from tui.screens.reader import ReaderScreen
from tui.screens.tabbed import Pane, TabbedScreen
from tui.widgets.pager import Detail
from tui.widgets.row_list import ItemRows

_CHANGE_WIDTH = 9
_ROOM_FOR_A_SCORE = 22


def trials_side_by_side(settings: Settings, first: Path, second: Path) -> ReaderScreen:
    return ReaderScreen(settings, Detail("comparison", partial(_comparison, first, second, settings), heavy=True))


def _comparison(first: Path, second: Path, settings: Settings) -> Document:
    try:
        return comparison(review_path(first, settings), review_path(second, settings))
    except InputError as error:
        return [Para(str(error))]


class _FlipRows(ItemRows[TaskPair]):
    empty = "No task was gained or lost."

    def header(self, width: int) -> Text:
        task, side = _widths(width)
        return Text.assemble(cell("", _CHANGE_WIDTH), " ", cell("task", task), " ", cell("A", side), " B")

    def line(self, index: int, width: int) -> Text:
        pair, (task, side) = self.items[index], _widths(width)
        change = cell(" + gained", _CHANGE_WIDTH, "good") if pair.change > 0 else cell(" - lost", _CHANGE_WIDTH, "high")
        cells = [change, cell(pair.task, task), cell(side_words(pair.a), side), cell(side_words(pair.b), side)]
        return Text(" ").join(cells)


def _widths(width: int) -> tuple[int, int]:
    task = min(width // 3, 36)
    return task, min((width - _CHANGE_WIDTH - task - 3) // 2, 44)


class _FlipsPane(Pane):
    id = "flips"
    title = "Gained and lost"
    hints = ("open", "down", "moved", "export", "back")
    rows: _FlipRows

    def __init__(self, screen: DeskScreen, result: Versus, moved: Document) -> None:
        self._screen = screen
        self._moved = moved
        self.rows = _FlipRows()
        self.rows.items = [*result.all.gained, *result.all.lost]

    def count(self) -> int:
        return len(self.rows)

    def open(self) -> None:
        if pair := self.rows.selected:
            first, second = (Path(row.path) for row in pair.telling_trials)
            self._screen.app.push_screen(trials_side_by_side(self._screen.settings, first, second))

    def detail(self) -> Detail:
        pair = self.rows.selected
        document = pair_detail(pair) if pair else self._moved
        return Detail(self.rows.cursor, lambda: document)


class _MovedPane(Pane):
    id = "moved"
    title = "Config, causes and cost"
    hints = ("down", "flips", "export", "back")

    def __init__(self, moved: Document) -> None:
        self._moved = moved

    def detail(self) -> Detail:
        return Detail(None, lambda: self._moved)


class VersusScreen(TabbedScreen[Pane]):
    ACTIONS = (*VERSUS, *PANES, *EVERYWHERE)
    BINDINGS = bindings(ACTIONS)

    def __init__(
        self, settings: Settings, result: Versus, filter_text: str, exported: Callable[[Mask], Versus]
    ) -> None:
        """`exported` gives the same result from rows that have been through a mask."""
        super().__init__(settings)
        self._result = result
        self._exported = exported
        self._remarks: Document = []
        if filter_text:
            self._remarks.append(Para(f"Only the trials that match {filter_text}."))
        moved = what_moved(result, level=3)
        self.set_panes([_FlipsPane(self, result, moved), _MovedPane(moved)])
        self.handlers["export"] = self._export

    def on_mount(self) -> None:
        self.redraw()

    def banner_lines(self, width: int) -> Sequence[Text]:
        result = self._result
        room = min(max(len(result.a.title), len(result.b.title)), width - _ROOM_FOR_A_SCORE)
        titles = cut_apart((result.a.title, result.b.title), room)
        lines = []
        for letter, title, side, rows in zip("AB", titles, (result.a, result.b), result.all.rows, strict=True):
            score = (fraction(score_of(rows or side.rows)), "bold")
            lines.append(Text.assemble((f"{letter} ", "heading"), cell(title, room), "  ", score))
        return lines

    def callout_lines(self, width: int) -> Sequence[Text]:
        blocks = [Para(Strong(conclusion(self._result.all))), *self._remarks]
        if unread := about_the_unread([*self._result.a.rows, *self._result.b.rows]):
            blocks.append(Para(Strong(unread, "medium")))
        return [line for block in blocks for line in block_lines(block, width)]

    def go_back(self) -> None:
        if not self.leave_detail():
            super().go_back()

    def _export(self) -> None:
        def build(job: object, mask: Mask) -> Document:
            heading, *rest = versus_report(self._exported(mask))
            return [heading, *self._remarks, *rest]

        sources = [Path(row.path) for side in (self._result.a, self._result.b) for row in side.rows]
        offer_export(self, "comparison", build, sources)

"""The Tasks tab: for each task, the signs that tell its losses from its passes."""

from functools import partial
from typing import NamedTuple

from rich.text import Text

from review.jobs.row import Row
from review.jobs.signs import Sign, TaskSigns
from review.jobs.survey import Survey
from review.report.document import Document, Para, Strong
from review.report.job.losses import told
from review.report.job.signs import NO_PROOF, outcomes, sign_words, why_no_sign
from review.text.english import capital
from review.text.quoting import plain
from tui.render import cell
from tui.screens.board.panes import BoardPane, Narrowing
from tui.screens.board.state import Board
from tui.widgets.pager import Detail
from tui.widgets.row_list import ItemRows

_COUNT_WIDTH = 8
_JOB = "signs"


class _Entry(NamedTuple):
    task: TaskSigns
    sign: Sign | None = None
    """None on the line that heads a task."""

    @property
    def term(self) -> str:
        return self.task.term_of(self.sign)


class TaskRows(ItemRows[_Entry]):
    def header(self, width: int) -> Text:
        counts = (cell(word, _COUNT_WIDTH, right=True) for word in ("losses", "passes"))
        return Text.assemble(*counts, "  task, and what tells its losses from its passes")

    def line(self, index: int, width: int) -> Text:
        task, sign = self.items[index]
        counts = [f"{len(task.lost):,}", f"{len(task.passed):,}"]
        if sign:
            counts = ["{}/{}".format(*each) if each[1] else "" for each in (sign.inside, sign.outside)]
        line = Text.assemble(*(cell(each, _COUNT_WIDTH, "" if sign else "bold", right=True) for each in counts), "  ")
        if sign:
            tone = "quiet" if sign.trait.kind == "test" else ""
            return line.append_text(cell(f"└ {plain(sign.trait.words)}", width - line.cell_len, tone))
        line.append_text(cell(task.task, min(len(task.task), width - line.cell_len), "heading"))
        others = {"unscored": len(task.unscored), "doubtful": sum(bool(row.doubts) for row in task.passed)}
        remarks = [f"{count:,} {words}" for words, count in others.items() if count]
        remarks.append(why_no_sign(task) if task.shared else "")
        return line.append_text(cell(f"  {', '.join(filter(None, remarks))}", width - line.cell_len, "quiet"))


def _entries(survey: Survey) -> list[_Entry]:
    return [_Entry(task, sign) for task in survey.tasks for sign in (None, *task.found)]


def _document(entry: _Entry) -> Document:
    task, sign = entry
    if sign:
        return [Para([Strong(f"{task.task}: "), *sign_words(sign)]), Para(NO_PROOF, quiet=True), *told(sign.rows)]
    why = "" if task.signs else f" {capital(why_no_sign(task))}."
    return [Para([Strong(f"{task.task}:"), f" {outcomes(task)}.{why}"]), *told([*task.lost, *task.unscored])]


class TasksPane(BoardPane):
    id = "tasks"
    hints = ("open", "down", "grid", "filter", "export")
    fills_as_trials_are_read = False
    rows: TaskRows

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self.rows = TaskRows()
        self._wanted = ""
        """The filter of the entry to select, once it is there."""

    def show(self, task: str) -> None:
        """At that task, for which the trials may have yet to be compared."""
        self._wanted = signs.term_of() if (signs := self.board.survey.signs_by_task.get(task)) else ""
        self.rows.select(lambda entry: entry.term == self._wanted, otherwise=0)
        self.screen.show_tab(self.id)

    def fill(self, shown: list[Row]) -> None:
        """Comparing SQL takes a moment, and a sign found among some of the trials could be wrong."""
        self.rows.items, self.rows.empty = [], "The signs come once every trial is read."
        if self.board.is_read:
            survey = self.board.survey
            self.screen.jobs.start(_JOB, lambda job: _entries(survey), self._take, "Comparing…", holds_keys=True)

    def _take(self, entries: list[_Entry]) -> None:
        self.rows.items, self.rows.empty = entries, "No task to show."
        self.rows.select(lambda entry: entry.term == self._wanted, otherwise=0)
        self.screen.redraw()

    def cursor_moved(self) -> None:
        self._wanted = self.rows.selected.term if self.rows.selected else ""

    def narrowing(self) -> Narrowing | None:
        return Narrowing(self.rows.selected.term, "trials") if self.rows.selected else None

    def detail(self) -> Detail:
        entry = self.rows.selected
        return Detail(entry.term, partial(_document, entry)) if entry else super().detail()

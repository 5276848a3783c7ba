"""The Jobs tab: each arm's score, or that of each value of a config key."""

from functools import partial

from rich.text import Text

from review.jobs.arms import Arm, metadata_to_group_by, settings_that_vary
from review.jobs.row import Row
from review.jobs.survey import Scored
from review.report.document import Document, Para
from review.report.job.losses import kinds_of
from review.report.job.names import cut_apart, heading_of
from review.report.job.score import (
    arm_blocks,
    at_best_cell,
    caveats,
    fraction,
    harbor_cell,
    harness_heading,
    interval,
    spending,
)
from tui.render import cell, tail_cell
from tui.screens.base import Handlers
from tui.screens.board.panes import BoardPane, Narrowing
from tui.screens.board.state import Board
from tui.widgets.pager import Detail
from tui.widgets.row_list import Choice, ItemRows

_FIGURES = (8, 8, 9)
"""The widths of the interval, the harness's mean and the score at best."""
_WIDEST_SCORE = 24
_NARROWEST_JOB = 16
_PLANNED_WIDTH = 8
_ROOM_FOR_CAUSES = 24


class ArmRows(ItemRows[Scored]):
    empty = "No trial matches."

    def __init__(self, board: Board) -> None:
        self._board = board
        self.fill([])

    def fill(self, scores: list[Scored]) -> None:
        self.items = scores
        arms = [each.arm for each in scores]
        self._heading = heading_of(arms)
        self._titles = tuple(arm.short_title for arm in arms)
        self._has_setups = self._heading != "job" and any(arm.setup not in ("", arm.job) for arm in arms)

    def header(self, width: int) -> Text:
        title, job, score = self._widths(width)
        titles = ("95%", harness_heading(self.items), "at best")
        figures = [cell(title, room, right=True) for title, room in zip(titles, _FIGURES, strict=True)]
        figures.insert(0, cell("planned", self._planned_width, right=True))
        return Text.assemble(
            "  ", cell(self._heading, title), cell("  job", job), cell("score", score, right=True), *figures
        )

    def line(self, index: int, width: int) -> Text:
        arm, ours, harbor = self.items[index]
        title, job, score = self._widths(width)
        marked = self._board.marked_arms
        side = "AB"[marked.index(arm.term)] if arm.term in marked else " "
        name = arm.setup if job else cut_apart(self._titles, title)[index]
        line = Text.assemble((side, "heading"), " ", cell(name, title))
        if job:
            line.append("  ").append_text(tail_cell(arm.job, job - 2, "quiet"))
        line.append_text(cell(fraction(ours), score, "bold", right=True))
        line.append_text(cell(_planned(arm), self._planned_width, "medium", right=True))
        for words, room in zip((interval(ours), harbor_cell(harbor), at_best_cell(ours)), _FIGURES, strict=True):
            line.append_text(cell(words, room, right=True))
        if width - line.cell_len >= _ROOM_FOR_CAUSES:
            line.append("  ").append_text(cell(kinds_of(arm.rows), width - line.cell_len, "quiet"))
        return line

    @property
    def _planned_width(self) -> int:
        return _PLANNED_WIDTH if any(_planned(each.arm) for each in self.items) else 0

    def _widths(self, width: int) -> tuple[int, int, int]:
        """The title's, the job's and the score's. With no room for the job, a title has it where it is needed."""
        score = min(max((len(fraction(each.ours)) for each in self.items), default=5) + 2, _WIDEST_SCORE)
        room = width - 2 - score - sum(_FIGURES) - self._planned_width
        setup = max(len(self._heading), *(len(each.arm.setup) for each in self.items), 0)
        job = max((len(each.arm.job) for each in self.items), default=0) + 2
        if self._has_setups and room - setup >= min(job, _NARROWEST_JOB):
            return setup, min(max(job, _NARROWEST_JOB), room - setup), score
        return min(max(map(len, [self._heading, *self._titles])), room), 0, score


def _planned(arm: Arm) -> str:
    """Only where some are missing."""
    return f"{arm.plan.planned:,}" if arm.plan and arm.plan.missing else ""


class JobsPane(BoardPane):
    id = "jobs"
    hints = ("open", "mark", "compare", "group", "filter", "export")
    rows: ArmRows

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self.rows = ArmRows(board)
        self._key = ""
        self._caveats: Document = []

    def handlers(self) -> Handlers:
        return {"group": self._choose_key}

    def fill(self, shown: list[Row]) -> None:
        survey = self.board.survey
        if not any(self._key in row.config for row in survey.everything):
            self._key = ""
        self.rows.fill(survey.scores_by(self._key) if self._key else survey.scores)
        self._caveats = caveats(survey)

    def arms(self) -> list[Arm]:
        self.refresh()
        return [each.arm for each in self.rows.items]

    def selected_arm(self) -> Arm | None:
        return self.rows.selected.arm if self.rows.selected else None

    def narrowing(self) -> Narrowing | None:
        arm = self.selected_arm()
        return Narrowing(arm.term, "causes") if arm else None

    def detail(self) -> Detail:
        scored = self.rows.selected
        return Detail(scored.arm.term, partial(_document, scored, self._caveats)) if scored else super().detail()

    def _choose_key(self) -> None:
        rows = self.board.survey.counted
        keys = settings_that_vary(rows) + metadata_to_group_by(rows)
        if not keys and not self._key:
            self.screen.tell("No config value differs among these trials.")
            return
        choices = [Choice(key or "job, agent and model", partial(self._group_by, key)) for key in [*keys, ""]]
        self.screen.choose("Score by", choices)

    def _group_by(self, key: str) -> None:
        self._key = key
        self.rows.cursor = 0
        self.board.marked_arms = []
        self.board.rearrange()
        self.screen.show_tab(self.id)


def _document(scored: Scored, closing: Document) -> Document:
    document = arm_blocks(scored)
    if kinds := kinds_of(scored.arm.rows):
        document.append(Para(f"Causes: {kinds}."))
    return [*document, *spending([scored], named=False), *closing]

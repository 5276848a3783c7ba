"""The rows of the board's tabs."""

import os
from collections.abc import Sequence

from rich.text import Text

from review.board.ledger import Occurrence, ledger_of
from review.board.row import Row
from review.board.search import Hit
from review.board.totals import grid_of
from review.report.jobs import top_findings
from review.text.english import ordinal
from review.text.times import iso, length
from tui.render import cell, tone_of
from tui.widgets.row_list import ItemRows, Rows

_CELL_MARKS = {"PASS": "✓", "FAIL": "✗", "UNKNOWN": "?", "RUNNING": "…"}
_GRID_COLUMN = 18


def tail_cell(text: str, width: int, style: str = "") -> Text:
    """A cell that keeps the end of its text: jobs' names differ there."""
    return cell(text if len(text) <= width else "…" + text[len(text) - width + 1 :], width, style)


class TrialRows(ItemRows[Row]):
    empty = "No trial matches."

    def __init__(self) -> None:
        self.marked: list[str] = []
        self._longest = [0, 0, 0]
        self.moved = False
        """Until the reviewer moves, the cursor stays at the top while rows fill in and change order."""

    def update(self, rows: Sequence[Row]) -> None:
        path = self.selected.path if self.selected and self.moved else None
        self.items = rows
        names = ((row.trial, f" {row.job or ''}", f" {row.model or ''}") for row in rows[:500])
        self._longest = [max(map(len, column)) for column in zip(("trial", " job", " model"), *names, strict=True)]
        self.select(path)

    def select(self, path: str | None) -> None:
        stay = max(min(self.cursor, len(self.items) - 1), 0)
        self.cursor = next((index for index, row in enumerate(self.items) if row.path == path), stay) if path else stay

    def _widths(self, width: int) -> tuple[int, int, int, int]:
        """For the trial, job, model and findings."""
        spare = width - 34
        shares = (60, 0, 0) if spare < 70 else (30, 22, 20) if spare > 110 else (30, 22, 14)
        trial, job, model = (min(spare * share // 100, most) for share, most in zip(shares, self._longest, strict=True))
        return trial, job, model, spare - trial - job - model

    def header(self, width: int) -> Text:
        trial, job, model, _ = self._widths(width)
        names = [cell("trial", trial), cell(" job", job), cell(" model", model)]
        return Text.assemble("   ", *names, f" {'verdict':<14}{'took':>7}{'lost':>7}  findings")

    def line(self, index: int, width: int) -> Text:
        row = self.items[index]
        trial, job, model, findings = self._widths(width)
        state = "✓" if row.reviewed else "✎" if row.notes else " "
        worst = "high" if row.error else row.serious[0].severity if row.serious else "quiet"
        return Text.assemble(
            ("●" if row.path in self.marked else " ", "medium"),
            (state, "good"),
            " ",
            _name_cell(row.trial, trial),
            *(
                (" ", tail_cell(row.job or "", job - 1, "quiet"), " ", cell(row.model or "", model - 1, "quiet"))
                if job
                else ()
            ),
            " ",
            cell(row.change, 14, tone_of(row.bucket)),
            cell(length(row.seconds) if row.seconds else "", 7, right=True),
            cell(length(row.harness_loss_seconds) if row.harness_loss_seconds else "", 7, "high", right=True),
            "  ",
            cell(top_findings(row) if row.complete else "…", findings, worst),
        )


def _name_cell(name: str, width: int) -> Text:
    """A trial's name, cut in the task's part so that its id stays."""
    task, _, suffix = name.rpartition("__")
    if not task or len(suffix) + 6 > width:
        return cell(name, width)
    room = min(len(task), width - len(suffix) - 2)
    return Text.assemble(cell(task, room), cell(f"__{suffix}", width - room, "quiet"))


class GridRows(Rows):
    def __init__(self) -> None:
        self.jobs: list[str] = []
        self.tasks: list[tuple[str, dict[str, list[Row]]]] = []
        self.column = 0

    def __len__(self) -> int:
        return len(self.tasks)

    @property
    def selected(self) -> list[Row]:
        return self.tasks[self.cursor][1].get(self.jobs[self.column], []) if self.tasks else []

    def update(self, rows: Sequence[Row]) -> None:
        self.jobs, tasks = grid_of(rows)
        self.tasks = list(tasks.items())
        self.cursor, self.column = (
            min(self.cursor, max(len(tasks) - 1, 0)),
            min(self.column, max(len(self.jobs) - 1, 0)),
        )

    def _layout(self, width: int) -> tuple[int, int, range]:
        """The task column's width, a job column's, and the jobs that fit."""
        first = min(max((len(task) for task, _ in self.tasks[:200]), default=4) + 2, width // 3)
        each = min(max((width - first) // max(len(self.jobs), 1), _GRID_COLUMN - 3), 40)
        fitting = max((width - first) // each, 1)
        start = self.column // fitting * fitting
        return first, each, range(start, min(start + fitting, len(self.jobs)))

    def header(self, width: int) -> Text:
        first, each, shown = self._layout(width)
        more = f" ({shown.start + 1}–{shown.stop}/{len(self.jobs)})" * (len(shown) < len(self.jobs))
        jobs = (
            tail_cell(self.jobs[index], each - 1, "heading" if index == self.column else "") + " " for index in shown
        )
        return Text.assemble(cell(f" task{more}", first), " ", *jobs)

    def line(self, index: int, width: int) -> Text:
        first, each, shown = self._layout(width)
        task, cells = self.tasks[index]
        line = cell(f" {task}", first)
        for column in shown:
            rows = cells.get(self.jobs[column], [])
            marks = Text.assemble(*((_CELL_MARKS[row.bucket], tone_of(row.bucket)) for row in rows[:each]))
            text = Text(rows[0].change, tone_of(rows[0].bucket)) if len(rows) == 1 else marks or Text("·", "quiet")
            text.truncate(each - 2, overflow="ellipsis")
            here = (index, column) == (self.cursor, self.column)
            text = Text.assemble(("[" if here else " ", "heading"), text, ("]" * here, "heading"))
            text.truncate(each, pad=True)
            line.append_text(text)
        return line


class LedgerRows(Rows):
    empty = "No finding above info, and no tag."

    def __init__(self) -> None:
        self.items: list[tuple[str, int, int, Occurrence]] = []

    def __len__(self) -> int:
        return len(self.items)

    @property
    def selected(self) -> Occurrence | None:
        return self.items[min(self.cursor, len(self.items) - 1)][3] if self.items else None

    def update(self, rows: Sequence[Row]) -> None:
        ledger = ledger_of(rows).items()
        self.items = [(name, n, len(found), each) for name, found in ledger for n, each in enumerate(found, 1)]

    def header(self, width: int) -> Text:
        return Text(f" {'rule or tag':<25}{'occurrence':<12}{'began (UTC)':<13}trial")

    def line(self, index: int, width: int) -> Text:
        name, n, total, each = self.items[index]
        began = (iso(each.row.started_at) or "")[5:16].replace("T", " ")
        label = cell(name, 25, "heading" if n == 1 else "quiet")
        rest = cell(f" {each.text}", width - 85, "quiet") if width > 100 else ""
        return Text.assemble(
            " ",
            label,
            cell(f"{ordinal(n)} of {total}", 12),
            cell(began, 13, "quiet"),
            _name_cell(each.row.trial, min(width - 51, 34)),
            rest,
        )


class HitRows(ItemRows[Hit]):
    empty = "No matches. / searches the text of all transcripts."

    def __init__(self) -> None:
        self.items: list[Hit] = []
        self.query = ""

    def header(self, width: int) -> Text:
        return Text(f" {'trial':<25}{'where':<11}match")

    def line(self, index: int, width: int) -> Text:
        hit = self.items[index]
        excerpt = cell(hit.excerpt, width - 37)
        excerpt.highlight_words([self.query], "match", case_sensitive=False)
        return Text.assemble(
            " ", _name_cell(os.path.basename(hit.path), 24), " ", cell(hit.place, 11, "accent"), excerpt
        )

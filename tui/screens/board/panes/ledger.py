"""The Ledger tab: each occurrence of a known issue, a rule or a tag."""

from functools import partial
from typing import NamedTuple

from rich.text import Text

from review.jobs.ledger import History, Occurrence, ledger_of
from review.jobs.row import Row
from review.report.job.known_issues import history_blocks, status_of
from review.text.english import counted, ordinal
from review.text.quoting import plain
from review.text.times import iso
from tui.render import cell, name_cell
from tui.screens.base import Spot
from tui.screens.board.panes import BoardPane, Narrowing
from tui.screens.board.state import Board
from tui.widgets.pager import Detail
from tui.widgets.row_list import ItemRows


class _Entry(NamedTuple):
    name: str
    number: int
    total: int
    occurrence: Occurrence | None
    """None on the line that heads a known issue."""
    history: History | None = None


class LedgerRows(ItemRows[_Entry]):
    empty = "No known issue, no finding above info, and no tag."

    def header(self, width: int) -> Text:
        return Text(f" {'issue, rule or tag':<25}{'occurrence':<12}{'began (UTC)':<13}trial")

    def line(self, index: int, width: int) -> Text:
        name, number, total, occurrence, history = self.items[index]
        if occurrence is None:
            return _known_line(history, width) if history else Text()
        began = iso(occurrence.row.started_at) or ""
        line = Text.assemble(
            " ",
            cell(name, 24, "heading" if number == 1 and not history else "quiet"),
            " ",
            cell(f"{ordinal(number)} of {total}", 12),
            cell(began[5:16].replace("T", " "), 13, "quiet"),
            name_cell(occurrence.row.trial, min(width - 51, 34)),
        )
        if width > 100:
            line.append_text(cell(f" {occurrence.text}", width - 85, "quiet"))
        return line


def _known_line(history: History, width: int) -> Text:
    name, is_back = history.issue.name, bool(history.back_in)
    words = ", ".join(filter(None, [counted(len(history.rows), "trial"), status_of(history)]))
    line = Text.assemble(("!" if is_back else " ", "high"), cell(name, min(len(name), width // 2), "heading"), "  ")
    return line.append_text(cell(words, width - line.cell_len, "high" if is_back else "quiet"))


def _of_a_known_issue(history: History) -> list[_Entry]:
    rows = history.rows
    entries = [_Entry(history.issue.name, 0, len(rows), None, history)]
    for number, row in enumerate(rows, 1):
        name = f"{'!' if history.is_back_in(row) else '└'} {row.job or ''}"
        entries.append(_Entry(name, number, len(rows), Occurrence(row, plain(row.in_short), ""), history))
    return entries


class LedgerPane(BoardPane):
    id = "ledger"
    hints = ("open", "down", "filter", "export")
    rows: LedgerRows

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self.rows = LedgerRows()

    def fill(self, shown: list[Row]) -> None:
        entries = [entry for history in self.board.survey.known for entry in _of_a_known_issue(history)]
        for name, occurrences in ledger_of(shown).items():
            for number, occurrence in enumerate(occurrences, 1):
                entries.append(_Entry(name, number, len(occurrences), occurrence))
        self.rows.items = entries

    def selected_trials(self) -> list[Row]:
        entry = self.rows.selected
        return [entry.occurrence.row] if entry and entry.occurrence else []

    def spot(self) -> Spot:
        entry = self.rows.selected
        return Spot(call=entry.occurrence.call) if entry and entry.occurrence else Spot()

    def narrowing(self) -> Narrowing | None:
        history = self._heading()
        return Narrowing(history.term, "trials") if history else None

    def detail(self) -> Detail:
        history = self._heading()
        return Detail(history.term, partial(history_blocks, history)) if history else super().detail()

    def _heading(self) -> History | None:
        """The known issue whose first line has the cursor."""
        entry = self.rows.selected
        return entry.history if entry and entry.occurrence is None else None

"""The Ledger tab: each occurrence of a rule or a tag."""

from typing import Any, NamedTuple

from rich.text import Text

from review.board.ledger import Occurrence, ledger_of
from review.board.row import Row
from review.text.english import ordinal
from review.text.times import iso
from tui.cells import name_cell
from tui.render import cell
from tui.screens.board.pane import BoardPane, Spot
from tui.screens.board.state import Board
from tui.screens.tabbed import TabbedScreen
from tui.widgets.row_list import ItemRows


class _Entry(NamedTuple):
    name: str
    number: int
    total: int
    occurrence: Occurrence


class LedgerRows(ItemRows[_Entry]):
    empty = "No finding above info, and no tag."

    def header(self, width: int) -> Text:
        return Text(f" {'rule or tag':<25}{'occurrence':<12}{'began (UTC)':<13}trial")

    def line(self, index: int, width: int) -> Text:
        name, number, total, occurrence = self.items[index]
        began = iso(occurrence.row.started_at) or ""
        line = Text.assemble(
            " ",
            cell(name, 25, "heading" if number == 1 else "quiet"),
            cell(f"{ordinal(number)} of {total}", 12),
            cell(began[5:16].replace("T", " "), 13, "quiet"),
            name_cell(occurrence.row.trial, min(width - 51, 34)),
        )
        if width > 100:
            line.append_text(cell(f" {occurrence.text}", width - 85, "quiet"))
        return line


class LedgerPane(BoardPane):
    id = "ledger"
    title = "Ledger"
    hints = ("open", "down", "filter", "export")
    rows: LedgerRows

    def __init__(self, screen: TabbedScreen[Any], board: Board) -> None:
        super().__init__(screen, board)
        self.rows = LedgerRows()

    def fill(self, shown: list[Row]) -> None:
        entries = []
        for name, occurrences in ledger_of(shown).items():
            for number, occurrence in enumerate(occurrences, 1):
                entries.append(_Entry(name, number, len(occurrences), occurrence))
        self.rows.items = entries

    def selected_trials(self) -> list[Row]:
        entry = self.rows.selected
        return [entry.occurrence.row] if entry else []

    def spot(self) -> Spot:
        entry = self.rows.selected
        return Spot(call=entry.occurrence.call) if entry else Spot()

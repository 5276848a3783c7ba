"""The Notes tab."""

from rich.text import Text

from parsers.files.text import one_line
from review.report.document import Para
from review.report.findings import note_words
from review.store.anchors import PlacedNote
from tui.render import cell
from tui.screens.trial.open_trial import OpenTrial, TrialPane
from tui.widgets.pager import Detail
from tui.widgets.row_list import ItemRows

_PLACE_WIDTH = 17


class NoteRows(ItemRows[PlacedNote]):
    empty = "No notes yet."

    def update(self, notes: list[PlacedNote]) -> None:
        """The cursor stays on its note, even where another instance has added one above it."""
        was = self.selected
        self.items = notes
        self.select(lambda placed: was and placed.note.id == was.note.id)

    def header(self, width: int) -> Text:
        return Text.assemble(" ", cell("on", _PLACE_WIDTH), " note")

    def line(self, index: int, width: int) -> Text:
        placed = self.items[index]
        words = Text()
        if placed.doubt:  # Not in the column of places, which would cut it off.
            words.append(f"({placed.doubt}) ", "medium")
        if placed.note.tags:
            tags = one_line(" ".join(f"#{tag}" for tag in placed.note.tags), 60)
            words.append(f"{tags} ", "string")
        words.append(one_line(placed.note.text))
        words.truncate(width - _PLACE_WIDTH - 2, overflow="ellipsis")
        return Text.assemble(" ", cell(placed.subject, _PLACE_WIDTH, "accent"), " ", words)


class NotesPane(TrialPane):
    id = "notes"
    hints = ("open", "edit-note", "delete-note", "undo", "trial-note", "export", "back")
    rows: NoteRows

    def __init__(self, trial: OpenTrial) -> None:
        super().__init__(trial)
        self.rows = NoteRows()

    def update(self) -> None:
        self.rows.update(self.trial.review.notes)

    def count(self) -> int:
        return len(self.rows)

    def detail(self) -> Detail:
        if placed := self.rows.selected:
            return Detail(self.rows.cursor, lambda: [Para(note_words(placed))])
        on_call = self.screen.key_for("note")
        on_trial = self.screen.key_for("trial-note")
        how = f"{on_call} adds a note on a call, and {on_trial} one on the trial."
        return Detail(None, lambda: [Para(how, quiet=True)])

    def open(self) -> None:
        placed = self.rows.selected
        if placed and placed.first:
            self.trial.go_to_call(placed.first.n)
        else:
            super().open()

    def copyable(self) -> str:
        placed = self.rows.selected
        return placed.note.text if placed else ""

    def selected_note(self) -> PlacedNote | None:
        return self.rows.selected

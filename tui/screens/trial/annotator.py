"""What a reviewer adds to a trial: notes, marks on findings, and the verdict."""

from collections.abc import Callable
from functools import partial

from parsers.files.text import InputError
from review.review import PlacedNote
from review.store.notes import ATTRIBUTIONS, VERDICTS, Note, Notebook
from tui.placing import placed_on
from tui.screens.base import Handlers
from tui.screens.trial.open_trial import OpenTrial
from tui.screens.trial.pane import TrialPane


class Annotator:
    """It serves one attempt, so that no draft crosses to a retry. `noted` is called once a note is saved."""

    def __init__(self, trial: OpenTrial, noted: Callable[[], object]) -> None:
        self._trial = trial
        self._screen = trial.screen
        self._noted = noted
        self._drafts: dict[tuple[str, str, str], Note] = {}

    def handlers(self) -> Handlers:
        return {
            "note": self._note_on_calls,
            "trial-note": self._note_on_trial,
            "edit-note": self._edit_note,
            "delete-note": self._delete_note,
            "confirm": partial(self._mark, "confirmed"),
            "dismiss": partial(self._mark, "dismissed"),
            "undo": self._undo,
            "overrule": self._overrule,
        }

    def mark_reviewed(self) -> bool:
        """Never the reverse, so that a repeated key can't undo it. False where it could not be saved."""
        self._trial.reload_notes()
        if self._trial.review.annotations.reviewed:
            self._screen.tell(f"It is marked reviewed. {self._screen.key_for('overrule')} can take the mark off.")
            return True
        return self._save(lambda notebook: notebook.set("reviewed", "yes"), "Marked reviewed.")

    @property
    def _pane(self) -> TrialPane:
        pane: TrialPane = self._screen.pane
        return pane

    def _note_on_trial(self) -> None:
        self._write(placed_on([], Note("")))

    def _note_on_calls(self) -> None:
        self._write(placed_on(self._pane.selected_calls(), Note("")))

    def _edit_note(self) -> None:
        if placed := self._selected_note():
            self._write(placed)

    def _delete_note(self) -> None:
        if placed := self._selected_note():
            message = f"Note deleted. {self._screen.key_for('undo')} undoes it."
            self._save(lambda notebook: notebook.delete(placed.note), message)

    def _selected_note(self) -> PlacedNote | None:
        placed = self._pane.selected_note()
        if placed is None:
            self._screen.tell("Select a note, or a call that has one.")
        return placed

    def _write(self, placed: PlacedNote) -> None:
        from tui.dialogs.note import NoteDialog

        notebook = self._trial.notebook
        key = (placed.note.id, placed.note.call_id, placed.note.last_call_id)

        def save(note: Note) -> None:
            self._trial.save(lambda held: held.save(note), notebook)
            self._drafts.pop(key, None)
            self._noted()

        def keep(draft: Note) -> None:
            if draft == placed.note:  # Kept, it would hide a later change to the note.
                self._drafts.pop(key, None)
            else:
                self._drafts[key] = draft

        note = self._drafts.get(key, placed.note)
        tags = self._screen.settings.tags
        self._screen.app.push_screen(NoteDialog(f"Note on {placed.place}", note, tags, save, keep))

    def _mark(self, state: str) -> None:
        finding = self._pane.selected_finding()
        if finding is None:
            self._screen.tell("Select a finding, or a call that has one.")
            return
        marks = self._trial.review.annotations.marks
        marked = [anchor for anchor in finding.anchors if (finding.rule, anchor) in marks]
        anchor = (marked or finding.anchors)[0]
        if finding.state == state:
            state = ""
        message = f"{finding.rule}: {state or 'open again'}."
        self._save(lambda notebook: notebook.mark(finding.rule, anchor, state), message)

    def _undo(self) -> None:
        def undo(notebook: Notebook) -> None:
            undone = notebook.undo()
            self._screen.tell(f"Undid {undone}." if undone else "There is nothing to undo.")

        self._save(undo)

    def _overrule(self) -> None:
        from tui.dialogs.chooser import Choice, Chooser

        notebook = self._trial.notebook

        def choice(label: str, kind: str, value: str) -> Choice:
            return Choice(label, partial(self._trial.save, lambda held: held.set(kind, value), notebook))

        choices = [choice(f"The verdict is {each}", "verdict", each) for each in VERDICTS]
        choices += [choice(f"Attribute it to the {each}", "attribution", each) for each in ATTRIBUTIONS]
        choices += [choice(f"Go back to the rules' {kind}", kind, "") for kind in ("verdict", "attribution")]
        if self._trial.review.annotations.reviewed:
            choices.append(choice("Mark it unreviewed", "reviewed", ""))
        self._screen.app.push_screen(Chooser("Overrule", choices))

    def _save(self, change: Callable[[Notebook], object], message: str = "") -> bool:
        try:
            self._trial.save(change)
        except InputError as error:
            self._screen.complain(str(error))
            return False
        if message:
            self._screen.tell(message)
        return True

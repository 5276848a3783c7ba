"""What a reviewer adds to a trial: notes, marks on findings, the verdict, the cause, the title and the diagnosis."""

from collections.abc import Callable
from functools import partial

from parsers.files.text import InputError
from review.cause import KINDS
from review.store.anchors import PlacedNote, placed_on
from review.store.notes import ATTRIBUTIONS, VERDICTS, ChangedElsewhere, Note, Notebook
from tui.screens.base import Handlers
from tui.screens.trial.open_trial import OpenTrial, TrialPane
from tui.widgets.row_list import Choice

_Setter = Callable[[str, str | None], None]
"""It is given a value, and the one that the reviewer saw."""


def _choose(save: _Setter, was: str | None, value: str) -> None:
    try:
        save(value, was)
    except ChangedElsewhere as conflict:
        raise InputError(f"{conflict}. Choose again to replace it.") from conflict


class Annotator:
    """It serves one attempt, so that no draft crosses to a retry. `noted` is called once a note is saved."""

    def __init__(self, trial: OpenTrial, noted: Callable[[], object]) -> None:
        self._trial = trial
        self._screen = trial.screen
        self._noted = noted
        self._drafts: dict[tuple[str, str, str], Note] = {}
        self._diagnosis_draft: tuple[str, str] | None = None
        """Its text, and the stored diagnosis that it began from."""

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
            "cause": self._choose_cause,
            "title": self._write_title,
            "diagnosis": self._write_diagnosis,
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
        from tui.dialogs.writing import NoteDialog

        notebook = self._trial.notebook
        key = (placed.note.id, placed.note.call_id, placed.note.last_call_id)

        def save(note: Note) -> None:
            self._trial.save(lambda held: held.save(note), notebook)
            self._drafts.pop(key, None)
            self._noted()
            if not notebook.replaced:
                self._screen.tell(f"Noted on {placed.place}.")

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
        def choice(label: str, kind: str, value: str) -> Choice:
            was = None if kind == "reviewed" else getattr(self._trial.review.annotations, kind)
            return Choice(label, partial(_choose, self._setter(kind), was, value))

        choices = [choice(f"The verdict is {each}", "verdict", each) for each in VERDICTS]
        choices += [choice(f"Attribute it to the {each}", "attribution", each) for each in ATTRIBUTIONS]
        choices += [choice(f"Go back to the rules' {kind}", kind, "") for kind in ("verdict", "attribution")]
        if self._trial.review.annotations.reviewed:
            choices.append(choice("Mark it unreviewed", "reviewed", ""))
        self._screen.choose("Overrule", choices)

    def _choose_cause(self) -> None:
        review = self._trial.review
        if review.cause is None:
            self._screen.tell(
                f"Only a lost trial has a cause. {self._screen.key_for('overrule')} overrules the verdict."
            )
            return
        set_cause = partial(_choose, self._setter("cause"), review.annotations.cause)
        choices = [
            Choice(f"{kind:<18}{meaning.explanation}", partial(set_cause, kind)) for kind, meaning in KINDS.items()
        ]
        if review.annotations.cause:
            choices.append(Choice("Go back to the rules' cause", partial(set_cause, "")))
        self._screen.choose("The cause is", choices, list(KINDS).index(review.cause.kind))

    def _write_title(self) -> None:
        from review.secrets.of_a_trial import secrets_of
        from tui.dialogs.writing import TitleDialog

        review, save = self._trial.review, self._setter("title")
        was = review.annotations.title

        def offered(_: object) -> str:
            """The rules' title may quote a secret, which Enter would copy into the notes."""
            return was or secrets_of(review.trial).masked(review.title)

        def ask(text: str) -> None:
            hint = "enter saves, and an empty title goes back to the rules'; esc cancels"
            self._screen.app.push_screen(TitleDialog("The report's title", text, hint, was, save))

        self._screen.jobs.start("title", offered, ask, holds_keys=True)

    def _write_diagnosis(self) -> None:
        from tui.dialogs.writing import TextDialog

        stored, set_diagnosis = self._trial.review.annotations.diagnosis, self._setter("diagnosis")
        text, was = self._diagnosis_draft or (stored, stored)

        def save(text: str, was: str) -> None:
            set_diagnosis(text, was)
            self._diagnosis_draft = None

        def keep(draft: str) -> None:
            self._diagnosis_draft = None if draft == was else (draft, was)

        self._screen.app.push_screen(TextDialog("The diagnosis, which leads the report", text, was, save, keep))

    def _setter(self, kind: str) -> _Setter:
        """It saves to the notebook that is current now, since a retry may take the folder while a dialog is open."""
        notebook = self._trial.notebook

        def save(value: str, was: str | None) -> None:
            self._trial.save(lambda held: held.set(kind, value.strip(), was), notebook)

        return save

    def _save(self, change: Callable[[Notebook], object], message: str = "") -> bool:
        try:
            self._trial.save(change)
        except InputError as error:
            self._screen.complain(str(error))
            return False
        if message:
            self._screen.tell(message)
        return True

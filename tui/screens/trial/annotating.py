"""What a reviewer adds to a trial: notes, marks on findings, and the verdict."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

from parsers.files.text import InputError
from parsers.model import Call
from review.finding import Finding
from review.review import PlacedNote, notebook_for
from review.store.notes import ATTRIBUTIONS, VERDICTS, Note, Notebook
from tui.screens.trial.navigation import TrialNavigation
from tui.screens.trial.view import FINDINGS, NOTES, TRAJECTORY


class TrialAnnotating(TrialNavigation):
    @cached_property
    def _drafts(self) -> dict[tuple[str, str, str], Note]:
        return {}

    @cached_property
    def _notebooks(self) -> dict[tuple[str, ...], Notebook]:
        return {}

    def save(self, change: Callable[[Notebook], object]) -> None:
        """Make a change to the notes, and show it. Raises `InputError` where it could not be saved."""
        if self.review is None:
            raise InputError("The trial is still being read.")
        trial, before = self.review.trial, self.review.annotations
        notebook = self._notebooks.setdefault(trial.keys, notebook_for(trial, self.settings))
        change(notebook)
        self.take(replace(self.review, annotations=notebook.read()))
        if self.review.annotations.submission != before.submission:
            self.reanalyse()

    def try_to_save(self, change: Callable[[Notebook], object], message: str = "") -> bool:
        try:
            self.save(change)
        except InputError as error:
            self.complain(str(error))
            return False
        if message:
            self.tell(message)
        return True

    async def action_note(self, on_trial: bool) -> None:
        if self.review is None:
            return
        calls = [] if on_trial else self._selected_calls()
        first, last = (calls[0], calls[-1] if calls[-1].n != calls[0].n else None) if calls else (None, None)
        await self._write(PlacedNote(Note("", (), first.id if first else "", last.id if last else ""), first, last))

    async def action_edit_note(self) -> None:
        if placed := self._selected_note():
            await self._write(placed)

    def action_delete_note(self) -> None:
        if placed := self._selected_note():
            self.try_to_save(
                lambda notebook: notebook.delete(placed.note), f"Note deleted. {self.key_for('undo')} undoes it."
            )

    def action_range(self) -> None:
        if self.trajectory and self.tab == TRAJECTORY:
            self.trajectory.range_start = None if self.trajectory.range_start else self.trajectory.call
            self.redraw()

    def action_mark(self, state: str) -> None:
        finding = self._selected_finding()
        if finding is None or self.review is None:
            self.tell("Select a finding, or a call that has one.")
            return
        anchor = next(
            (a for a in finding.anchors if (finding.rule, a) in self.review.annotations.marks), finding.anchors[0]
        )
        new = "" if finding.state == state else state
        self.try_to_save(
            lambda notebook: notebook.mark(finding.rule, anchor, new), f"{finding.rule}: {new or 'open again'}."
        )

    def action_undo(self) -> None:
        def undo(notebook: Notebook) -> None:
            undone = notebook.undo()
            self.tell(f"Undid {undone}." if undone else "There is nothing to undo.")

        self.try_to_save(undo)

    async def action_overrule(self) -> None:
        from tui.dialogs.chooser import Chooser

        def choose(kind: str, value: str) -> None:
            self.save(lambda notebook: notebook.set(kind, value))

        choices = [(f"The verdict is {each}", partial(choose, "verdict", each)) for each in VERDICTS]
        choices += [(f"Attribute it to the {each}", partial(choose, "attribution", each)) for each in ATTRIBUTIONS]
        choices += [(f"Go back to the rules' {kind}", partial(choose, kind, "")) for kind in ("verdict", "attribution")]
        await self.app.push_screen(Chooser("Overrule", choices))

    async def _write(self, placed: PlacedNote) -> None:
        from tui.dialogs.note import NoteDialog

        key = (placed.note.id, placed.note.call_id, placed.note.last_call_id)

        def save(note: Note) -> None:
            self.save(lambda notebook: notebook.save(note))
            self._drafts.pop(key, None)
            if self.trajectory and self.trajectory.range_start:
                self.action_range()

        note, keep = self._drafts.get(key, placed.note), partial(self._drafts.__setitem__, key)
        await self.app.push_screen(NoteDialog(f"Note on {placed.place}", note, self.settings.tags, save, keep))

    def _selected_calls(self) -> list[Call]:
        trajectory, finding = self.trajectory, self.findings.selected
        if self.tab == FINDINGS and finding:
            return list(finding.flagged)
        if self.tab != TRAJECTORY or not trajectory:
            return []
        if trajectory.range_start:
            chosen = (entry.item for index, entry in enumerate(trajectory.entries) if trajectory.in_range(index))
            return [item for item in chosen if isinstance(item, Call)]
        return [trajectory.call] if trajectory.call else []

    def _selected_finding(self) -> Finding | None:
        if self.tab == TRAJECTORY and self.trajectory and self.trajectory.call:
            return next(iter(self.trajectory.findings.get(self.trajectory.call.n, ())), None)
        return self.findings.selected if self.tab == FINDINGS else None

    def _selected_note(self) -> PlacedNote | None:
        placed = self.notes.selected if self.tab == NOTES else None
        if self.tab == TRAJECTORY and self.trajectory and self.trajectory.call:
            placed = next(reversed(self.trajectory.notes.get(self.trajectory.call.n, [])), None)
        if placed is None:
            self.tell("Select a note, or a call that has one.")
        return placed

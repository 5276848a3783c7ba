"""Rewriting something that a trial has one of, which another window may change meanwhile."""

from collections.abc import Callable

from review.store.notes import ChangedElsewhere
from tui.dialogs.base import Dialog
from tui.dialogs.prompt import Prompt
from tui.dialogs.text import REPLACE_THEIRS, Writing

Save = Callable[[str, str], None]
"""It is given the new text, and the stored one that the reviewer meant it to replace."""

_HINT = "enter saves   ctrl+j new line   ctrl+e $EDITOR   esc closes"


class _Revision:
    def __init__(self, dialog: Dialog, save: Save, was: str, choices: str) -> None:
        self.was = was
        self.theirs: str | None = None
        """What another window has stored, once a save was refused over it."""
        self._dialog = dialog
        self._save = save
        self._choices = choices

    def store(self, text: str, was: str) -> None:
        try:
            self._save(text, was)
        except ChangedElsewhere as conflict:
            self.theirs = conflict.value
            self._dialog.show_problem(f"{conflict}\n{self._choices}")
        else:
            self._dialog.dismiss()


class TitleDialog(Prompt):
    BINDINGS = [REPLACE_THEIRS]

    def __init__(self, title: str, text: str, hint: str, was: str, save: Save) -> None:
        super().__init__(title, lambda _: None, text, hint)
        self._revision = _Revision(self, save, was, "ctrl+r replaces it   esc keeps it")

    def submit(self) -> None:
        self._revision.store(self._field.value, self._revision.was)

    def action_replace_theirs(self) -> None:
        if self._revision.theirs is not None:
            self._revision.was = self._revision.theirs
            self.action_submit()


class TextDialog(Writing):
    """`keep` is given the unsaved text on Esc, so that opening the dialog again brings it back."""

    BINDINGS = [REPLACE_THEIRS]

    def __init__(self, title: str, text: str, was: str, save: Save, keep: Callable[[str], None]) -> None:
        super().__init__(title, _HINT, text)
        self._revision = _Revision(self, save, was, "enter keeps both   ctrl+r replaces it   esc closes")
        self._keep = keep

    def submit(self) -> None:
        theirs = self._revision.theirs
        if theirs is None:
            self._revision.store(self._text.text, self._revision.was)
        else:  # Enter may have been typed ahead, so it takes the way that loses no words.
            self._revision.store(f"{theirs}\n\n{self._text.text}", theirs)

    def action_replace_theirs(self) -> None:
        if self._revision.theirs is not None:
            self._revision.was, self._revision.theirs = self._revision.theirs, None
            self.action_submit()

    def action_cancel(self) -> None:
        self._keep(self._text.text)
        self.dismiss()

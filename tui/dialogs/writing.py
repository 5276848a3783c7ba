"""Writing a note, a title or a diagnosis, which another window may change meanwhile."""

import os
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from textual.app import SuspendNotSupported
from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Static, TextArea

from parsers.files.text import InputError, one_line, printable, read_text
from review.store.notes import ChangedElsewhere, Note, tags_in
from tui.dialogs.base import Dialog, Field, Prompt, in_order, plain

_REPLACE_THEIRS = Binding("ctrl+r", "replace_theirs", "Replace", priority=True, id="note-replace")
_NOTE_HINT = "enter saves   tab tags   ctrl+j new line   ctrl+e $EDITOR   esc closes"
_TEXT_HINT = "enter saves   ctrl+j new line   ctrl+e $EDITOR   esc closes"
_MOST_QUOTED = 300

Save = Callable[[str, str], None]
"""It is given the new text, and the stored one that the reviewer meant it to replace."""


class _Text(TextArea):
    BINDINGS = in_order(TextArea.BINDINGS)


class Writing(Dialog):
    """A dialog that opens on a text area."""

    BINDINGS = [
        Binding("ctrl+j,shift+enter", "new_line", "New line", priority=True, id="note-new-line"),
        Binding("ctrl+e", "editor", "$EDITOR", priority=True, id="note-editor"),
    ]

    def __init__(self, title: str, hint: str, text: str) -> None:
        super().__init__(title, hint)
        self._text = _Text(printable(text), compact=True, highlight_cursor_line=False)

    def contents(self) -> Iterable[Widget]:
        return [self._text]

    def on_mount(self) -> None:
        self._text.move_cursor(self._text.document.end)
        self.set_focus(self._text)

    def action_new_line(self) -> None:
        self._text.insert("\n")

    def action_editor(self) -> None:
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
        if not editor:
            self.show_problem("Set $EDITOR to write in your own editor.")
            return
        try:
            self._text.text = self._edited_in(editor)
        except (OSError, InputError, SuspendNotSupported) as error:
            self.show_problem(f"The text is unchanged: {error}")
        else:
            self._text.move_cursor(self._text.document.end)

    def _edited_in(self, editor: str) -> str:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "note.md")
            path.write_text(self._text.text, "utf-8", "replace")
            with self.app.suspend():
                problem = _run_editor(editor, path)
            if problem:
                raise InputError(problem)
            return printable(read_text(path)).rstrip()


def _run_editor(editor: str, path: Path) -> str:
    """What went wrong, if anything. It must not raise while the app is suspended."""
    before = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is meant for the editor alone.
    try:
        code = subprocess.call([*shlex.split(editor), str(path)])
    except (OSError, ValueError) as error:
        return f"cannot run {editor}: {error}"
    finally:
        signal.signal(signal.SIGINT, before)
    if code:
        return f"{editor} ended with exit code {code}"
    return ""


class NoteDialog(Writing):
    """`keep` is given the unsaved note on Esc, so that opening the dialog again brings it back."""

    BINDINGS = [
        Binding("tab,shift+tab", "other_field", "Tags", priority=True, id="note-tags"),
        _REPLACE_THEIRS,
    ]

    def __init__(
        self, title: str, note: Note, tags: Sequence[str], save: Callable[[Note], None], keep: Callable[[Note], None]
    ) -> None:
        super().__init__(title, _NOTE_HINT, note.text)
        self._note = note
        self._known_tags = tags
        self._save = save
        self._keep = keep
        self._conflict: ChangedElsewhere | None = None
        self._tags = Field(
            printable(" ".join(note.tags)), placeholder="tags: names or numbers", compact=True, select_on_focus=False
        )
        self._menu = Static(plain("  ".join(f"{n}:{tag}" for n, tag in enumerate(tags, 1))), id="menu")

    def contents(self) -> Iterable[Widget]:
        return [self._text, self._tags, self._menu]

    def submit(self) -> None:
        if self._conflict:  # Enter may have been typed ahead, so it takes the way that loses no words.
            self._store(replace(self._written(), id="", at=""))
        else:
            self._store(self._written())

    def action_replace_theirs(self) -> None:
        if self._conflict is None or self._conflict.current is None:
            return
        self._note = replace(self._note, at=self._conflict.current.at)
        self._conflict = None
        self.action_submit()

    def action_cancel(self) -> None:
        self._keep(self._written())
        self.dismiss()

    def action_other_field(self) -> None:
        self.set_focus(self._text if self.focused is self._tags else self._tags)

    def on_descendant_focus(self) -> None:
        self._menu.display = self.focused is self._tags

    def _store(self, note: Note) -> None:
        if not note.text and not note.tags:
            raise InputError("Write something, or give a tag. Esc closes.")
        try:
            self._save(note)
        except ChangedElsewhere as conflict:
            self._conflict = conflict
            self.show_problem(_conflict_words(conflict.current))
        else:
            self.dismiss()

    def _written(self) -> Note:
        text = self._text.text.strip()
        if self._text.text == printable(self._note.text):  # Keep what the field could not show.
            text = self._note.text
        return replace(self._note, text=text, tags=tags_in(self._tags.value, self._known_tags))


def _conflict_words(theirs: Note | None) -> str:
    if theirs is None:
        return "This note was deleted elsewhere.\nenter saves yours as a new note   esc closes"
    words = one_line(" ".join([theirs.text, *(f"#{tag}" for tag in theirs.tags)]), _MOST_QUOTED)
    return f"This note was changed elsewhere, to: {words}\nenter keeps both   ctrl+r replaces it   esc closes"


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
    BINDINGS = [_REPLACE_THEIRS]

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

    BINDINGS = [_REPLACE_THEIRS]

    def __init__(self, title: str, text: str, was: str, save: Save, keep: Callable[[str], None]) -> None:
        super().__init__(title, _TEXT_HINT, text)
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

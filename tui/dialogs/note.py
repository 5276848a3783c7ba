"""Writing a note."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from textual.app import ComposeResult, SuspendNotSupported
from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import Input, Static, TextArea

from parsers.files.text import InputError, printable, read_text
from review.store.notes import Note, tags_in
from tui.dialogs.base import Dialog, plain


class NoteDialog(Dialog):
    """`keep` is given the unsaved note on Esc, so that opening the dialog again brings it back."""

    BINDINGS = [
        Binding("tab,shift+tab", "other_field", "Tags", priority=True, id="note-tags"),
        Binding("ctrl+j,shift+enter", "new_line", "New line", priority=True, id="note-new-line"),
        Binding("ctrl+e", "editor", "$EDITOR", priority=True, id="note-editor"),
    ]

    def __init__(
        self, title: str, note: Note, tags: Sequence[str], save: Callable[[Note], None], keep: Callable[[Note], None]
    ) -> None:
        super().__init__("enter saves   tab tags   ctrl+j new line   ctrl+e $EDITOR   esc closes")
        self._title, self._note, self._known, self._save, self._keep = title, note, tags, save, keep
        self._text = TextArea(printable(note.text), compact=True, highlight_cursor_line=False)
        self._tags = Input(
            printable(" ".join(note.tags)), placeholder="tags: names or numbers", compact=True, select_on_focus=False
        )
        self._menu = Static(plain("  ".join(f"{n}:{tag}" for n, tag in enumerate(tags, 1))), id="menu")

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as box:
            box.border_title = plain(self._title)
            yield from (self._text, self._tags, self._menu, self.remark)

    def on_mount(self) -> None:
        self._text.move_cursor(self._text.document.end)
        self.set_focus(self._text)

    def on_descendant_focus(self) -> None:
        self._menu.display = self.focused is self._tags

    def submit(self) -> None:
        note = self._written()
        if not note.text and not note.tags:
            raise InputError("Write something, or give a tag. Esc closes.")
        self._save(note)

    async def action_cancel(self) -> None:
        await self.typed()
        self._keep(self._written())
        self.dismiss()

    async def action_other_field(self) -> None:
        await self.typed()
        self.set_focus(self._text if self.focused is self._tags else self._tags)

    async def action_new_line(self) -> None:
        await self.typed()
        self._text.insert("\n")

    async def action_editor(self) -> None:
        await self.typed()
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
        if not editor:
            self.show_problem("Set $EDITOR to write in your own editor.")
            return
        try:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "note.md")
                path.write_text(self._text.text, "utf-8", "replace")
                with self.app.suspend():
                    problem = _run_editor(editor, path)
                if problem:
                    raise InputError(problem)
                self._text.text = printable(read_text(path)).rstrip()
                self._text.move_cursor(self._text.document.end)
        except (OSError, InputError, SuspendNotSupported) as error:
            self.show_problem(f"The text is unchanged: {error}")

    def _written(self) -> Note:
        unchanged = self._text.text == printable(self._note.text)
        text = self._note.text if unchanged else self._text.text.strip()
        return replace(self._note, text=text, tags=tags_in(self._tags.value, self._known))


def _run_editor(editor: str, path: Path) -> str:
    """What went wrong, if anything. It must not raise while the app is suspended."""
    try:
        code = subprocess.call([*shlex.split(editor), str(path)])
    except (OSError, ValueError) as error:
        return f"cannot run {editor}: {error}"
    return f"{editor} ended with exit code {code}" if code else ""

"""Writing a few lines of text, here or in the reviewer's own editor."""

import os
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from textual.app import SuspendNotSupported
from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import TextArea

from parsers.files.text import InputError, printable, read_text
from tui.dialogs.base import Dialog, in_order

REPLACE_THEIRS = Binding("ctrl+r", "replace_theirs", "Replace", priority=True, id="note-replace")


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

"""Writing a note."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Static

from parsers.files.text import InputError, one_line, printable
from review.store.notes import ChangedElsewhere, Note, tags_in
from tui.dialogs.base import plain
from tui.dialogs.prompt import Field
from tui.dialogs.text import REPLACE_THEIRS, Writing

_HINT = "enter saves   tab tags   ctrl+j new line   ctrl+e $EDITOR   esc closes"
_MOST_QUOTED = 300


class NoteDialog(Writing):
    """`keep` is given the unsaved note on Esc, so that opening the dialog again brings it back."""

    BINDINGS = [
        Binding("tab,shift+tab", "other_field", "Tags", priority=True, id="note-tags"),
        REPLACE_THEIRS,
    ]

    def __init__(
        self, title: str, note: Note, tags: Sequence[str], save: Callable[[Note], None], keep: Callable[[Note], None]
    ) -> None:
        super().__init__(title, _HINT, note.text)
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

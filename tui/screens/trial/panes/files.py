"""The Files tab: what was asked for, what the agent wrote with each version, and the trial's own files."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rich.text import Text

from parsers.files.folders import files_under
from parsers.files.links import is_in_trial
from parsers.files.text import InputError
from parsers.model import Call, Trial
from review.facts.workspace import MadeFile
from review.report.document import Document, Para
from review.report.files import file_document, raw_document, raw_text, version_document
from review.review import Review
from review.text.english import counted
from tui.render import cell, tail_cell
from tui.screens.base import Handlers
from tui.screens.trial.open_trial import OpenTrial, TrialPane
from tui.widgets.pager import HEAVY, Detail
from tui.widgets.row_list import ItemRows

_JOB = "files"
_ROLE_WIDTH = 8
_CALL_WIDTH = 6
_STATE_WIDTH = 14
_MOST_RAW_FILES = 5000
_STATE_TONES = {"recovered": "good", "no write seen": "high", "deleted": "quiet"}


class VersionRow(NamedTuple):
    made: MadeFile
    place: int


class RawFile(NamedTuple):
    folder: Path
    path: Path
    size: int


Item = MadeFile | VersionRow | RawFile


class FileRows(ItemRows[Item]):
    empty = "Replaying the agent's calls…"

    def header(self, width: int) -> Text:
        return _laid_out(Text(""), Text("file"), "call", Text("text"), width)

    def line(self, index: int, width: int) -> Text:
        item, room = self.items[index], _path_width(width)
        if isinstance(item, RawFile):
            name = tail_cell(str(item.path.relative_to(item.folder)), room)
            return _laid_out(Text("trial", "quiet"), name, "", Text(counted(item.size, "byte"), "quiet"), width)
        if isinstance(item, VersionRow):
            version = item.made.file.versions[item.place]
            name = cell(f"│ {item.place + 1}. {version.how}", room, "quiet")
            state = Text("text unknown", "medium") if version.text is None else Text(_lines(version.text), "quiet")
            return _laid_out(Text(""), name, version.call.n, state, width)
        role = Text("asked", "accent") if item.asked_for else Text("written", "quiet")
        last = item.file.last_change
        state = Text(item.state, _STATE_TONES.get(item.state, "medium"))
        return _laid_out(role, tail_cell(item.path, room), last.n if last else "", state, width)


def _path_width(width: int) -> int:
    return max(min(width - _ROLE_WIDTH - _CALL_WIDTH - _STATE_WIDTH - 3, 70), 8)


def _laid_out(role: Text, name: Text, call: str, state: Text, width: int) -> Text:
    role.truncate(_ROLE_WIDTH, pad=True)
    name.truncate(_path_width(width), pad=True)
    return Text.assemble(" ", role, name, cell(call, _CALL_WIDTH, right=True), "  ", state)


def _lines(text: str) -> str:
    return counted(len(text.splitlines()), "line")


class FilesPane(TrialPane):
    id = "files"
    hints = ("open", "against-pass", "switch", "zoom", "search", "copy", "note", "back")
    searches_its_detail = True
    rows: FileRows

    def __init__(self, trial: OpenTrial) -> None:
        super().__init__(trial)
        self.rows = FileRows()
        self._listed: Trial | None = None
        self._wanted = ""
        """The file to put the cursor on, once they are listed."""
        self._against_pass = False

    def handlers(self) -> Handlers:
        return {"against-pass": self._switch_diff}

    def refresh(self) -> None:
        """The calls are replayed only once the tab is shown."""
        review = self.trial.review
        if self._listed is not review.trial:
            self._listed = review.trial
            self.screen.jobs.start(_JOB, lambda job: _items(review), self._fill, holds_keys=True)

    def show_own_file(self, name: str) -> None:
        self._wanted = name
        self.screen.show_tab(self.id)

    def cursor_moved(self) -> None:
        self._against_pass = False

    def detail(self) -> Detail:
        review, item = self.trial.review, self.rows.selected
        subject = (self.rows.cursor, self._against_pass, item is None)
        if self._against_pass:
            return Detail(subject, partial(_against_pass, review, self.trial, item), heavy=True)
        return Detail(subject, partial(_document, review, item), _length_of(item) > HEAVY or self.trial.is_large)

    def open(self) -> None:
        if calls := self.selected_calls():
            self.trial.go_to_call(calls[0].n)
        else:
            super().open()

    def selected_calls(self) -> list[Call]:
        item = self.rows.selected
        if isinstance(item, VersionRow):
            return [item.made.file.versions[item.place].call]
        if isinstance(item, MadeFile) and item.file.last_change:
            return [item.file.last_change]
        return []

    def copyable(self) -> str:
        item = self.rows.selected
        if not isinstance(item, RawFile):
            return _text_of(item)
        try:
            return raw_text(item.folder, item.path)[0]
        except InputError:
            return ""

    def _fill(self, items: Sequence[Item]) -> None:
        self.rows.items = items
        self.rows.empty = "No file was asked for or written."
        self.rows.select(lambda item: isinstance(item, RawFile) and item.path == item.folder / self._wanted)
        self._wanted = ""
        self.screen.redraw()

    def _switch_diff(self) -> None:
        self._against_pass = self.screen.tab != self.id or not self._against_pass
        self.screen.show_tab(self.id)


def _items(review: Review) -> list[Item]:
    """The deliverables, then the trial's own files, which are few, and then all else that was written."""
    asked = [made for made in review.case.workspace.made if made.asked_for]
    others = [made for made in review.case.workspace.made if not made.asked_for]
    return [*_with_versions(asked), *_raw_files(review.trial), *_with_versions(others)]


def _with_versions(files: list[MadeFile]) -> list[Item]:
    items: list[Item] = []
    for made in files:
        items.append(made)
        if len(made.file.versions) > 1:
            items += [VersionRow(made, place) for place in range(len(made.file.versions))]
    return items


def _raw_files(trial: Trial) -> list[RawFile]:
    if trial.folder is None:
        return []
    paths = sorted((Path(entry.path) for entry in files_under(trial.folder)), key=lambda path: len(path.parts))
    return [RawFile(trial.folder, path, _size_on_disk(path, trial.folder)) for path in paths[:_MOST_RAW_FILES]]


def _size_on_disk(path: Path, trial: Path) -> int:
    try:
        return path.stat(follow_symlinks=is_in_trial(path, trial)).st_size
    except OSError:
        return 0


def _text_of(item: MadeFile | VersionRow | None) -> str:
    if isinstance(item, VersionRow):
        return item.made.file.versions[item.place].text or ""
    return (item.file.text or "") if item else ""


def _length_of(item: Item | None) -> int:
    if isinstance(item, RawFile):
        return HEAVY + 1 if item.path.suffix == ".gz" else item.size
    return len(_text_of(item))


def _document(review: Review, item: Item | None) -> Document:
    if isinstance(item, RawFile):
        return raw_document(item.folder, item.path)
    if isinstance(item, VersionRow):
        return version_document(item.made, item.place)
    return file_document(item, review.case.workspace) if item else [Para("")]


def _against_pass(review: Review, trial: OpenTrial, item: Item | None) -> Document:
    from review.jobs.neighbours import neighbours_of
    from review.report.other_trials import against_nearest_pass

    made = item.made if isinstance(item, VersionRow) else item
    return against_nearest_pass(
        review, neighbours_of(review, trial.read_around()), made if isinstance(made, MadeFile) else None
    )

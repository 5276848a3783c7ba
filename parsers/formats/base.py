"""What a format of transcript provides, and what it is given."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from parsers.draft import Draft
from parsers.files.lines import Progress
from parsers.files.opening import plain_path

ANY_SUFFIX = ""
TEXT_SUFFIXES = (".txt", ".jsonl", ".json", ".ndjson", ".log")


class Sample(NamedTuple):
    """A file's first and last 32 KB. A gzip file is given as the plain file would be."""

    path: Path
    size: int
    start: bytes
    end: bytes


class Header(NamedTuple):
    """What a sample shows of the session in its file."""

    id: str = ""
    parent: str = ""
    """The file name of the session that started this one."""


class Found(NamedTuple):
    """A file, the name of its format, and its header's fields."""

    path: Path
    format: str
    size: int
    id: str = ""
    parent: str = ""
    damage: str = ""
    """What is wrong with its compression, in words that follow its name."""
    is_recognised: bool = True
    """Otherwise its format is only the likeliest."""

    @property
    def name(self) -> str:
        """The name that it has when it is not gzipped, which is how other files refer to it."""
        return plain_path(self.path).name


class Extent(NamedTuple):
    """How much of a trial is wanted. A format that ignores it is only slower."""

    timed: bool = True
    """False where only the text is wanted: no call gets a duration, and no terminal is followed."""
    most_records: int | None = None
    """Only so many of each file's first lines or steps."""


WHOLE = Extent()


class Source(NamedTuple):
    """A transcript to read."""

    file: Found
    beside: list[Found]
    """The other transcripts that may belong with it, in any format."""
    running: bool
    progress: Progress | None
    warnings: list[str]
    """Where to add the problems that didn't stop the reading."""
    memory: dict[object, Any]
    """Kept from one reading of this file to the next, so that a reader can take only what was appended."""
    extent: Extent = WHOLE


Chooser = Callable[[list[Found]], list[Found]]


def _has_parent(file: Found) -> bool:
    return bool(file.parent)


def _parentless(files: list[Found]) -> list[Found]:
    return [file for file in files if not file.parent]


class Format(NamedTuple):
    name: str
    recognise: Callable[[Sample], Header | None]
    read: Callable[[Source], Draft]
    """Raises InputError where the file gives no session."""
    priority: int
    """The highest is asked first whether a file is its own, and is read first where a trial has several formats."""
    suffixes: tuple[str, ...] = (ANY_SUFFIX,)
    """The files that are worth opening, when a folder is searched."""
    usual_name: str = ""
    """A file of this name in `agent/` marks a trial's folder, and is read even if it is not recognised."""
    marks: tuple[str, ...] = ()
    """Other paths in `agent/` that mark a trial's folder."""
    owns_folder: bool = False
    """Outside a trial, all else in a folder that holds `usual_name` belongs to that transcript."""
    in_artifacts: bool = False
    """It is looked for in a trial's `artifacts/` as well as in its `agent/`."""
    fallback_for: tuple[str, ...] = ()
    """The suffixes for which it is tried on a file that is opened by name and that no format recognises."""
    choose_in_trial: Chooser = _parentless
    """Of its files in a trial, the root sessions. They are joined in the order that they started."""
    choose_in_folder: Chooser = _parentless
    """Of its files in any other folder, those that count as a trial each."""
    is_child: Callable[[Found], bool] = _has_parent
    companions: Callable[[Path], list[Path]] | None = None
    """The files that may be in this format and belong with a lone transcript. They are watched, and put `beside` it."""
    title: str = ""
    """What a reviewer calls it, where that is not its name."""
    adds_to: Callable[[Draft, Source], None] | None = None
    """Gives a session that was converted from one of its files whatever the conversion dropped."""


def only_one(usual_name: str) -> Chooser:
    """For a format with one root session a trial: the file of the usual name, or else the first."""

    def choose(files: list[Found]) -> list[Found]:
        usual = [file for file in files if file.name == usual_name]
        return (usual or files)[:1]

    return choose

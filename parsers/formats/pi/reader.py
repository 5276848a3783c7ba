"""A pi transcript: its stream, its session file and its children, joined into one draft."""

from pathlib import Path

from parsers.draft import Draft
from parsers.files.lines import Progress
from parsers.files.text import Harmless, InputError
from parsers.formats.base import Found, Source
from parsers.formats.pi.children import Family, Loaded
from parsers.formats.pi.log import PiLog
from parsers.formats.pi.merge import merge

STREAM_FORMAT = "stream"
SESSION_FORMAT = "session"


def is_child(file: Found) -> bool:
    return bool(file.parent) or (file.name == "session.jsonl" and file.path.parent.name.startswith("run-"))


def distinct_sessions(files: list[Found]) -> list[Found]:
    """One file for each session: the fullest, where it was saved twice or has checkpoint copies."""
    fullest: dict[str, Found] = {}
    for file in sorted(files, key=lambda file: -file.size):
        if file.format == SESSION_FORMAT:
            fullest.setdefault(file.id or str(file.path), file)
    return sorted(fullest.values(), key=lambda file: file.path)


class PiReader:
    """One reading. Each file's log is kept with the source, so reading again costs only what was appended."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._logs: dict[Path, PiLog] = {}
        self._problems: list[str] = []

    def read(self) -> Draft:
        draft = self._linked()
        for path, log in self._logs.items():
            is_whole_elsewhere = path == self._source.file.path and not draft.cut
            self._source.warnings.extend(log.warnings(self._source.running, Harmless if is_whole_elsewhere else str))
        self._source.warnings.extend(self._problems)
        return draft

    def _linked(self) -> Draft:
        main, beside = self._source.file, self._source.beside
        sessions = [file for file in distinct_sessions(beside) if file.path != main.path]
        root = self._load_main(main)
        session_name = main.name
        if main.format == STREAM_FORMAT:
            root, session_name = self._join_to_session(root, sessions)
        copies = {file.name for file in beside if file.id == root.draft.id}
        children = []
        for file in sessions:
            if is_child(file) and file.id != root.draft.id:
                # A child names its parent's file, which may be another copy of the same session.
                children.append(file._replace(parent=session_name) if file.parent in copies else file)
        return Family(children, self._load).link(root, session_name)

    def _join_to_session(self, stream: Loaded, sessions: list[Found]) -> tuple[Loaded, str]:
        """The stream merged with its session file, if there is one, and that file's name."""
        for file in sessions:
            if file.id == stream.draft.id:
                saved = self._load(file, self._source.progress)
                notices = max(stream.notices, saved.notices, key=len)
                return Loaded(merge(stream.draft, saved.draft), notices), file.name
        return stream, ""

    def _load_main(self, file: Found) -> Loaded:
        log = self._logs[file.path] = PiLog.kept(file.path, self._source)
        log.read(self._source.progress, self._source.extent.most_records)
        if not log.recognised:
            raise InputError(file.path, " ", _why_unrecognised(file, log))
        return Loaded(log.draft(), log.conversation.notices)

    def _load(self, file: Found, progress: Progress | None = None) -> Loaded:
        """A file other than the main one. Where it can't be read, that costs only a warning."""
        log = self._logs[file.path] = PiLog.kept(file.path, self._source)
        try:
            log.read(progress, self._source.extent.most_records)
        except InputError as error:
            self._problems.append(str(error))
        return Loaded(log.draft(), log.conversation.notices)


def _why_unrecognised(file: Found, log: PiLog) -> str:
    if log.not_utf8:
        return "is not UTF-8 text"
    if exceeded := log.limit_exceeded():
        return f"is not a readable transcript: {exceeded}"
    if log.warnings(running=False) or log.conversation.draft.items:
        return "is not a transcript: no line of it is a known JSON event (only LF ends a line)"
    return "is empty of messages" if file.size else "is empty"

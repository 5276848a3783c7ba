"""A pi transcript: its stream, its session file and its children, joined into one draft."""

from dataclasses import replace
from pathlib import Path

from parsers.draft import Draft, DraftCall, Item, Turn, calls_in, identities
from parsers.files.lines import Progress
from parsers.files.text import Harmless, InputError
from parsers.formats.base import Found, Source
from parsers.formats.pi.children import Loaded, Subagents
from parsers.formats.pi.events import PiLog
from parsers.model import Message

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


def read_pi(source: Source) -> Draft:
    return _Reading(source).read()


class _Reading:
    """Each file's log is kept with the source, so reading again costs only what was appended."""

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
        return Subagents(children, self._load).link(root, session_name)

    def _join_to_session(self, stream: Loaded, sessions: list[Found]) -> tuple[Loaded, str]:
        """The stream merged with its session file, if there is one, and that file's name."""
        for file in sessions:
            if file.id == stream.draft.id:
                saved = self._load(file, self._source.progress)
                notices = max(stream.notices, saved.notices, key=len)
                return Loaded(_merged(stream.draft, saved.draft), notices), file.name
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


def _merged(stream: Draft, saved: Draft) -> Draft:
    """A stream and its session file, in order. The file adds response ends and a lost tail; the stream, events."""
    position = {key: index for index, key in enumerate(identities(saved.items))}
    items: list[Item] = []
    taken = 0
    for key, item in zip(identities(stream.items), stream.items, strict=True):
        index = position.get(key)
        if index is None:
            if not _is_rebuilt_from(item, saved.items[taken - 1 : taken]):
                items.append(item)
        elif index >= taken:
            items += saved.items[taken:index]
            items.append(_combine(item, saved.items[index]))
            taken = index + 1
    tail = saved.items[taken:]
    awaiting_model = stream.awaiting_model and not tail and not stream.cut
    return replace(stream, items=items + tail, awaiting_model=awaiting_model, cut=saved.cut and stream.cut)


def _is_rebuilt_from(streamed: Item, saved: list[Item]) -> bool:
    """A call that was rebuilt from its events, after its response was lost, is whole in the session."""
    if isinstance(streamed, Message) or not streamed.calls:
        return False
    return any(call.id == streamed.calls[0].id for call in calls_in(saved))


def _combine(streamed: Item, saved: Item) -> Item:
    if isinstance(streamed, Message) and isinstance(saved, Message):
        return streamed._replace(at=saved.at, abandoned=saved.abandoned)
    if isinstance(streamed, Turn) and isinstance(saved, Turn):
        return replace(saved, calls=_combine_calls(streamed.calls, saved.calls))
    return saved


def _combine_calls(streamed: list[DraftCall], saved: list[DraftCall]) -> list[DraftCall]:
    same_calls = [call.id for call in streamed] == [call.id for call in saved]
    if same_calls and all(call.done and call.ended_at for call in streamed):
        return streamed  # The usual case: the session has nothing to add.
    by_id = {call.id: call for call in streamed}
    return [_combine_call(by_id.get(call.id), call) for call in saved]


def _combine_call(streamed: DraftCall | None, saved: DraftCall) -> DraftCall:
    if streamed is None:
        return saved
    if streamed.done:
        return replace(streamed, ended_at=streamed.ended_at or saved.ended_at)
    return replace(saved, last_update=streamed.last_update)

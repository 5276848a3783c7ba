"""A pi transcript: its stream, its session file and its children, joined into one draft."""

from dataclasses import replace
from pathlib import Path

from parsers.draft import Draft, DraftCall, DraftChild, Item, Turn, identities, without_copies
from parsers.files.lines import Progress
from parsers.files.text import InputError
from parsers.formats.pi.children import Family
from parsers.formats.pi.log import PiLog
from parsers.formats.sniff import Found


def is_child(file: Found) -> bool:
    return bool(file.parent) or (file.path.name == "session.jsonl" and file.path.parent.name.startswith("run-"))


def distinct_sessions(files: list[Found]) -> list[Found]:
    """One file for each session: the fullest, where it was saved twice or has checkpoint copies."""
    fullest: dict[str, Found] = {}
    for file in sorted(files, key=lambda file: -file.size):
        if file.format == "session":
            fullest.setdefault(file.id or str(file.path), file)
    return sorted(fullest.values(), key=lambda file: file.path)


class PiReader:
    """Keeps each file's parser, so that reading again costs only what was appended."""

    def __init__(self) -> None:
        self._logs: dict[Path, PiLog] = {}
        self._used: dict[Path, PiLog] = {}
        self._problems: list[str] = []

    def read(self, main: Found, beside: list[Found], progress: Progress | None = None) -> Draft:
        self._used, self._problems = {}, []
        sessions = [file for file in distinct_sessions(beside) if file.path != main.path]
        draft, notices = self._load(main, progress)
        if not self._used[main.path].recognised:
            raise InputError(self._why_not(main))
        name = main.path.name
        if main.format == "stream":
            twin = next((file for file in sessions if file.id == draft.id), None)
            name = twin.path.name if twin else ""
            if twin:
                saved, saved_notices = self._load(twin, progress)
                draft, notices = _merge(draft, saved), max(notices, saved_notices, key=len)
        # Children name their parent's file, which may be another copy of the same session.
        copies = {file.path.name for file in beside if file.id == draft.id}
        children = [
            file._replace(parent=name) if file.parent in copies else file
            for file in sessions
            if is_child(file) and file.id != draft.id
        ]
        return Family(children, self._load).link(draft, notices, name)

    def warnings(self, running: bool) -> list[str]:
        return [warning for log in self._used.values() for warning in log.warnings(running)] + self._problems

    def _load(self, file: Found, progress: Progress | None = None) -> tuple[Draft, list[DraftChild]]:
        log = self._logs.get(file.path)
        if log is None or log.lines.replaced():
            log = self._logs[file.path] = PiLog(file.path)
        is_main = not self._used
        self._used[file.path] = log
        try:
            return log.read(progress), log.conversation.notices
        except InputError as error:
            if is_main:
                raise
            self._problems.append(str(error))
            return log.conversation.draft, log.conversation.notices

    def _why_not(self, file: Found) -> str:
        log = self._used[file.path]
        if log.not_utf8:
            return f"{file.path} is not UTF-8 text"
        if limits := [warning for warning in log.warnings(False) if "the limit of" in warning]:
            return f"{file.path} is not a readable transcript: {limits[0]}"
        if not log.warnings(False) and not log.conversation.draft.items:
            return f"{file.path} is empty" if not file.size else f"{file.path} is empty of messages"
        return f"{file.path} is not a transcript: it is neither pi's JSON lines, one object to each LF, nor ATIF"


def chain(drafts: list[Draft]) -> Draft:
    """Sessions that ran one after another, as one. History that a later one repeats counts once."""
    items: list[Item] = []
    for draft in drafts:
        items += without_copies(draft.items, items) if items else draft.items
    first = next((draft for draft in drafts if draft.id), drafts[0])
    return replace(drafts[-1], id=first.id, cwd=first.cwd, started_at=first.started_at, items=items)


def _merge(stream: Draft, saved: Draft) -> Draft:
    """The union of both, in order. The session adds response ends and the lost tail; the stream adds events."""
    position = {key: index for index, key in enumerate(identities(saved.items))}
    items: list[Item] = []
    taken = 0
    for key, item in zip(identities(stream.items), stream.items, strict=True):
        index = position.get(key)
        if index is None:
            # A call that was rebuilt from its events, after its response was lost, is whole in the session.
            if not (isinstance(item, Turn) and item.calls and _is_in(item.calls[0], saved.items[taken - 1 : taken])):
                items.append(item)
        elif index >= taken:
            items += saved.items[taken:index]
            items.append(_combine(item, saved.items[index]))
            taken = index + 1
    behind = taken < len(saved.items)
    awaiting = stream.awaiting_model and not behind and not stream.cut
    return replace(stream, items=items + saved.items[taken:], awaiting_model=awaiting, cut=saved.cut and stream.cut)


def _is_in(call: DraftCall, items: list[Item]) -> bool:
    return any(call.id == other.id for item in items if isinstance(item, Turn) for other in item.calls)


def _combine(streamed: Item, saved: Item) -> Item:
    if not (isinstance(streamed, Turn) and isinstance(saved, Turn)):
        return saved if isinstance(saved, Turn) or isinstance(streamed, Turn) else streamed._replace(at=saved.at)
    seen = {call.id: call for call in streamed.calls}
    calls = []
    for call in saved.calls:
        other = seen.get(call.id)
        if other and other.done:
            call = replace(other, ended_at=other.ended_at or call.ended_at)
        elif other:
            call = replace(call, last_update=other.last_update)
        calls.append(call)
    return replace(saved, calls=calls)

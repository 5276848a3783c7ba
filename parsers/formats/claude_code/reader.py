"""A Claude Code transcript: its session files and its subagents, joined into one draft."""

from dataclasses import replace
from pathlib import Path

from parsers.draft import MAX_NESTING, Draft, DraftChild, calls_in, chain, turns_in
from parsers.files.text import InputError
from parsers.formats.adoption import Orphan, adopt, without_inherited
from parsers.formats.base import Source
from parsers.formats.claude_code import STREAM_FORMAT
from parsers.formats.claude_code.session_file import SessionFile
from parsers.formats.claude_code.stream import Stream
from parsers.formats.claude_code.thread import Thread
from parsers.formats.native.converted import in_step_with_atif
from parsers.formats.native.log import Log, read_log, read_other_logs


def read_session(source: Source) -> Draft:
    opened = read_log(source.file.path, SessionFile, source)
    if source.file.parent:
        return _child_alone(opened, source.file.path)
    roots = [opened, *read_other_logs(_other_roots(source), SessionFile, source)]
    roots = sorted((log for log in roots if log.parser.main.items), key=lambda log: log.parser.main.started_at or 0)
    if not roots:
        raise InputError(source.file.path, " is empty of messages")
    logs = roots + read_other_logs(_child_files(source, roots), SessionFile, source)
    draft = chain([_draft_of(log.parser.main, log) for log in roots])
    if draft.awaiting_model and _is_known_to_have_ended(draft, source):
        draft.awaiting_model = False
    return in_step_with_atif(_Family(_sidechains(logs)).link(draft), source)


def read_stream(source: Source) -> Draft:
    log = read_log(source.file.path, Stream, source, has_chatter=True)
    if not log.parser.main.items:
        raise InputError(source.file.path, " is empty of messages")
    drafts = [_draft_of(thread, log) for thread in (log.parser.main, *log.parser.sidechains.values())]
    for call in calls_in(item for draft in drafts for item in draft.items):
        for child in call.children:
            child.run_id = call.id  # A stream names a subagent by the call that started it.
    root = _Family(dict(zip(log.parser.sidechains, drafts[1:], strict=True))).link(drafts[0])
    log.parser.finish(root)
    return root


def _is_known_to_have_ended(draft: Draft, source: Source) -> bool:
    """Some versions write a response before its stop reason is known. The stream shows whether it was the last."""
    turns = turns_in(draft.items)
    if not turns or turns[-1].calls or source.running:
        return False
    streams = [file.path for file in source.beside if file.format == STREAM_FORMAT and file.id == draft.id]
    logs = read_other_logs(streams[:1], Stream, source._replace(warnings=[]))
    return any(log.parser.ended_with(turns[-1].text) for log in logs)


def _child_alone(log: Log[SessionFile], path: Path) -> Draft:
    """Its id is not its parent's, so that notes on the two stay apart."""
    for name, thread in log.parser.sidechains.items():
        if thread.items:
            draft = _draft_of(thread, log)
            return replace(draft, id=f"{draft.id}-{name}")
    raise InputError(path, " is empty of messages")


def _other_roots(source: Source) -> list[Path]:
    """In a trial, where the file is listed with the rest, every session is the trial's. Elsewhere each stands alone."""
    paths = [file.path for file in source.beside if file.format == source.file.format and not file.parent]
    if source.file.path not in paths:
        return []
    return [path for path in paths if path != source.file.path]


def _child_files(source: Source, roots: list[Log[SessionFile]]) -> list[Path]:
    ids = {session_id for log in roots for session_id in log.parser.session_ids}
    paths = [file.path for file in source.beside if file.format == source.file.format and file.parent in ids]
    return list(dict.fromkeys(paths))


def _draft_of(thread: Thread, log: Log[SessionFile] | Log[Stream]) -> Draft:
    return replace(thread.draft(), id=next(iter(log.parser.session_ids), ""), cut=log.cut)


def _sidechains(logs: list[Log[SessionFile]]) -> dict[str, Draft]:
    """Each by its name, from the file that has the most of it."""
    drafts: dict[str, Draft] = {}
    for log in logs:
        for name, thread in log.parser.sidechains.items():
            if len(thread.items) > len(drafts.get(name, Draft()).items):
                drafts[name] = _draft_of(thread, log)
    return drafts


class _Family:
    """Puts each sidechain under the call that started it."""

    def __init__(self, sidechains: dict[str, Draft]) -> None:
        self._unclaimed = sidechains

    def link(self, root: Draft) -> Draft:
        for draft in self._unclaimed.values():
            draft.items = without_inherited(draft.items, root.items)
        self._claim_for(root, depth=0)
        orphans = []
        for name in sorted(self._unclaimed, key=lambda name: self._unclaimed[name].started_at or 0):
            if name in self._unclaimed:  # Unless an earlier orphan has claimed it.
                draft = self._unclaimed.pop(name)
                self._claim_for(draft, depth=1)
                orphans.append(Orphan(draft))
        return replace(root, items=adopt(orphans, root.items))

    def _claim_for(self, parent: Draft, depth: int) -> None:
        if depth >= MAX_NESTING:
            return
        for call in calls_in(parent.items):
            for child in call.children:
                if child.run_id in self._unclaimed:
                    child.draft = self._unclaimed.pop(child.run_id)
                    self._claim_for(child.draft, depth + 1)
                    _note_failure(child, child.draft)


def _note_failure(child: DraftChild, draft: Draft) -> None:
    """A subagent that ended on an API error is reported as completed, with the error as its answer."""
    turns = turns_in(draft.items)
    if turns and turns[-1].stop == "error":
        child.status, child.error = "failed", turns[-1].error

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
from parsers.formats.native.converted import in_step_with_atif


def read_session(source: Source) -> Draft:
    opened = SessionFile.of(source.file.path, source)
    if source.file.parent:
        return _child_alone(opened, source.file.path)
    roots = [opened, *SessionFile.of_others(_other_roots(source), source)]
    roots = sorted((log for log in roots if log.main.items), key=lambda log: log.main.started_at or 0)
    if not roots:
        raise InputError(source.file.path, " is empty of messages")
    logs = roots + SessionFile.of_others(_child_files(source, roots), source)
    draft = chain([log.draft_of(log.main) for log in roots])
    if draft.awaiting_model and _is_known_to_have_ended(draft, source):
        draft.awaiting_model = False
    return in_step_with_atif(_Family(_sidechains(logs)).link(draft), source)


def read_stream(source: Source) -> Draft:
    log = Stream.of(source.file.path, source)
    if not log.main.items:
        raise InputError(source.file.path, " is empty of messages")
    drafts = [log.draft_of(thread) for thread in (log.main, *log.sidechains.values())]
    for call in calls_in(item for draft in drafts for item in draft.items):
        for child in call.children:
            child.run_id = call.id  # A stream names a subagent by the call that started it.
    root = _Family(dict(zip(log.sidechains, drafts[1:], strict=True))).link(drafts[0])
    log.finish(root)
    return root


def _is_known_to_have_ended(draft: Draft, source: Source) -> bool:
    """Some versions write a response before its stop reason is known. The stream shows whether it was the last."""
    turns = turns_in(draft.items)
    if not turns or turns[-1].calls or source.running:
        return False
    streams = [file.path for file in source.beside if file.format == STREAM_FORMAT and file.id == draft.id]
    logs = Stream.of_others(streams[:1], source._replace(warnings=[]))
    return any(log.ended_with(turns[-1].text) for log in logs)


def _child_alone(log: SessionFile, path: Path) -> Draft:
    """Its id is not its parent's, so that notes on the two stay apart."""
    for name, thread in log.sidechains.items():
        if thread.items:
            draft = log.draft_of(thread)
            return replace(draft, id=f"{draft.id}-{name}")
    raise InputError(path, " is empty of messages")


def _other_roots(source: Source) -> list[Path]:
    """In a trial, where the file is listed with the rest, every session is the trial's. Elsewhere each stands alone."""
    paths = [file.path for file in source.beside if file.format == source.file.format and not file.parent]
    if source.file.path not in paths:
        return []
    return [path for path in paths if path != source.file.path]


def _child_files(source: Source, roots: list[SessionFile]) -> list[Path]:
    ids = {session_id for log in roots for session_id in log.session_ids}
    paths = [file.path for file in source.beside if file.format == source.file.format and file.parent in ids]
    return list(dict.fromkeys(paths))


def _sidechains(logs: list[SessionFile]) -> dict[str, Draft]:
    """Each by its name, from the file that has the most of it."""
    drafts: dict[str, Draft] = {}
    for log in logs:
        for name, thread in log.sidechains.items():
            if len(thread.items) > len(drafts.get(name, Draft()).items):
                drafts[name] = log.draft_of(thread)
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

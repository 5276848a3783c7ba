"""A Claude Code transcript: its session files or its stream, and its subagents, joined into one draft."""

from dataclasses import replace
from pathlib import Path

from parsers.draft import MAX_NESTING, Draft, DraftChild, Turn, calls_in, chain, turns_in
from parsers.files.json_values import Json, dig, integer, number, objects, string
from parsers.files.text import InputError
from parsers.formats.atif.numbering import in_step_with_atif
from parsers.formats.base import Source
from parsers.formats.claude_code import STREAM_FORMAT
from parsers.formats.claude_code.thread import Thread
from parsers.formats.logs import Log
from parsers.formats.subagents import Unlinked, link_subagents, without_inherited
from parsers.model import Usage


class SessionFile(Log):
    """One file, whose entries belong to the main conversation or to a subagent's."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.main = Thread()
        self.sidechains: dict[str, Thread] = {}
        self.session_ids: dict[str, None] = {}
        """In the order that they appear. A resumed session's file begins with the entries of the earlier one."""
        self._seen: set[tuple[str, ...]] = set()
        self._sidechain_of: dict[str, str] = {}

    def draft_of(self, thread: Thread) -> Draft:
        return replace(thread.draft(), id=next(iter(self.session_ids), ""), cut=self.cut)

    def _take(self, event: Json, line: bytes) -> None:
        if uuid := string(event.get("uuid")):
            # Entries are written again after a compaction. A response's blocks may share a uuid, and are no repeat.
            key = (uuid, *(string(block.get("id")) for block in objects(dig(event, "message", "content"))))
            if key in self._seen:
                return
            self._seen.add(key)
        if session_id := string(event.get("sessionId")):
            self.session_ids[session_id] = None
        self._thread_of(event, uuid).take(event, self._place(line))

    def _thread_of(self, entry: Json, uuid: str) -> Thread:
        if entry.get("isSidechain") is not True:
            return self.main
        name = string(entry.get("agentId"))
        if not name:  # Only the chain of entries tells one subagent from another.
            name = self._sidechain_of.get(string(entry.get("parentUuid")), f"from-{uuid}")
            self._sidechain_of[uuid or "no uuid"] = name
        if name not in self.sidechains:
            self.sidechains[name] = Thread()
        return self.sidechains[name]


class Stream(SessionFile):
    """What `--output-format stream-json` prints: the entries again, with no prompt and few stamps."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._result: Json = {}
        """What it printed as it ended, unless it has since gone on."""

    def _skim(self, line: bytes) -> bool:
        """The agent's stderr is mixed in, so a line that doesn't begin as an object is no fault."""
        return not line.startswith(b"{")

    def _take(self, event: Json, line: bytes) -> None:
        kind, parent_call = event.get("type"), string(event.get("parent_tool_use_id"))
        if kind == "result":
            self._result = event
        elif kind == "assistant" and not parent_call:
            self._result = {}
        entry = {
            **event,
            "sessionId": event.get("session_id"),
            "isSidechain": bool(parent_call),
            "agentId": parent_call,
            "toolUseResult": event.get("tool_use_result"),
            "isApiErrorMessage": kind == "assistant" and bool(event.get("error")),
        }
        super()._take(entry, line)

    def ended_with(self, answer: str) -> bool:
        said = string(self._result.get("result")).strip()
        return bool(said) and answer.strip().endswith(said)

    def finish(self, draft: Draft) -> None:
        """Add what only the last line says: whether the run had ended, how, and what it used."""
        turns = turns_in(draft.items)
        last = turns[-1] if turns else Turn()
        if not self._result:
            draft.awaiting_model = draft.awaiting_model or (last.stop == "unrecorded" and not last.calls)
            return
        draft.awaiting_model = False
        if not last.failed and self._result.get("is_error") is True and (failure := string(self._result.get("result"))):
            draft.items.append(Turn(stop="error", error=failure))
        # A response is printed with the count of output tokens that it had as it began.
        counted = sum(turn.usage.output for turn in turns)
        uncounted = (integer(dig(self._result, "usage", "output_tokens")) or 0) - counted
        usage = Usage(0, max(uncounted, 0), number(self._result.get("total_cost_usd")) or 0.0)
        draft.items.append(Turn(usage=usage, is_bookkeeping=True))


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
    return in_step_with_atif(_Subagents(_sidechains(logs)).link(draft), source)


def read_stream(source: Source) -> Draft:
    log = Stream.of(source.file.path, source)
    if not log.main.items:
        raise InputError(source.file.path, " is empty of messages")
    drafts = [log.draft_of(thread) for thread in (log.main, *log.sidechains.values())]
    for call in calls_in(item for draft in drafts for item in draft.items):
        for child in call.children:
            child.run_id = call.id  # A stream names a subagent by the call that started it.
    root = _Subagents(dict(zip(log.sidechains, drafts[1:], strict=True))).link(drafts[0])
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


class _Subagents:
    """Puts each sidechain under the call that started it."""

    def __init__(self, sidechains: dict[str, Draft]) -> None:
        self._unclaimed = sidechains

    def link(self, root: Draft) -> Draft:
        for draft in self._unclaimed.values():
            draft.items = without_inherited(draft.items, root.items)
        self._claim_for(root, depth=0)
        unlinked = []
        for name in sorted(self._unclaimed, key=lambda name: self._unclaimed[name].started_at or 0):
            if name in self._unclaimed:  # Unless an earlier subagent has claimed it.
                draft = self._unclaimed.pop(name)
                self._claim_for(draft, depth=1)
                unlinked.append(Unlinked(draft))
        return replace(root, items=link_subagents(unlinked, root.items))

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

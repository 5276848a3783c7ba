"""One of Claude Code's files, whose entries belong to the main conversation or to a subagent's."""

from dataclasses import replace
from pathlib import Path

from parsers.draft import Draft
from parsers.files.json_values import Json, string
from parsers.formats.claude_code.thread import Thread
from parsers.formats.logs import Log


class SessionFile(Log):
    """One file, whose entries belong to the main conversation or to a subagent's."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.main = Thread()
        self.sidechains: dict[str, Thread] = {}
        self.session_ids: dict[str, None] = {}
        """In the order that they appear. A resumed session's file begins with the entries of the earlier one."""
        self._seen: set[str] = set()
        self._sidechain_of: dict[str, str] = {}

    def draft_of(self, thread: Thread) -> Draft:
        return replace(thread.draft(), id=next(iter(self.session_ids), ""), cut=self.cut)

    def _take(self, event: Json, line: bytes) -> None:
        if uuid := string(event.get("uuid")):
            if uuid in self._seen:  # Entries are written again after a compaction.
                return
            self._seen.add(uuid)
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

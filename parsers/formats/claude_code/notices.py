"""The notices that Claude Code sends the model when a command or a subagent ends in the background."""

from typing import NamedTuple

from parsers.draft import DraftCall, Outcome, Run
from parsers.files.json_values import Json, string
from parsers.formats import wordings
from parsers.model import ChildStatus, Duration

_ENDED = ("completed", "failed", "killed", "stopped")
_CHILD_STATUSES: dict[str, ChildStatus] = {"completed": "ok", "failed": "failed"}


class _Notice(NamedTuple):
    status: str
    exit_code: int | None
    queued_at: float | None
    """It is queued as the task ends. It is delivered only when the model is next asked, which may be much later."""


class Notices:
    def __init__(self) -> None:
        self._starters: dict[DraftCall, str] = {}
        self._by_task: dict[str, _Notice] = {}

    def expect(self, call: DraftCall, details: Json) -> None:
        """Remember the task that a call's result says it left running, if any."""
        task = string(details.get("backgroundTaskId"))
        if details.get("isAsync") is True or details.get("status") == "async_launched":
            task = string(details.get("agentId"))
        if task:
            self._starters[call] = task

    def add(self, text: str, queued_at: float | None = None) -> None:
        if not wordings.NOTICE.search(text):
            return
        task, status = wordings.NOTICE_TASK.search(text), wordings.NOTICE_STATUS.search(text)
        code = wordings.NOTICE_EXIT_CODE.search(text)
        if task and status and status[1] in _ENDED:
            self._by_task.setdefault(task[1], _Notice(status[1], int(code[1]) if code else None, queued_at))

    def apply(self) -> None:
        for call, task in self._starters.items():
            notice = self._by_task.get(task)
            if notice and call.children:
                call.children[0].status = _CHILD_STATUSES.get(notice.status, "unknown")
            elif notice:
                _settle_command(call, notice)


def _settle_command(call: DraftCall, notice: _Notice) -> None:
    call.outcome = Outcome(call.output, notice.exit_code, background=True)
    started_at = call.run.started_at if call.run else None
    if started_at and notice.queued_at and notice.queued_at >= started_at:
        duration = Duration(notice.queued_at - started_at, "measured", "session file; the notice of its end")
        call.run = Run(duration, started_at, notice.queued_at)

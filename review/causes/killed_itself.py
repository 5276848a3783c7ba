"""The agent's own command ended the agent or its shell."""

import re

from parsers.model import Call
from review.case import Case
from review.cause import Cause, Kind
from review.causes.phrases import (
    call_words,
    numbers,
    sentence,
    what_was_left,
)
from review.finding import Finding
from review.text.quoting import code

KIND: Kind = "killed-itself"
_LAST_CALLS = 3
_KILLS_WIDELY = re.compile(
    r"\b(?:pkill|killall5?)\b[^\n;&|]*|\bxargs\b[^\n;&|]{0,30}\bkill\b[^\n;&|]*|\btmux kill-\w+"
    r"|\bkill\b[^\n;&|]{0,30}?(?:\$\([^)\n]*\)?|`|\$\$|\$PPID| -1(?![ \t]*[\w$%])| [01](?![\w>]))"
)
_KILLS = re.compile(r"\bkill (?!-0)[^\n;&|]*")
_CLOSES_THE_SHELL = re.compile(r"(?:\A|[;&|] *)(?:exit|logout)\b[^\n;]{0,6}\s*\Z|\A(?:C-d|\x04)\s*\Z|\Aset -e")


def find(case: Case, culprit: Finding | None) -> Cause | None:
    end = case.termination
    if end.answered or end.timed_out:
        return None
    recent = [call for call in case.timeline.in_time if call.command.strip()]
    if end.shell_closed_in and (closer := _closed_the_shell(case, recent)):
        return _cause(case, f"the shell closed after {call_words(closer)}", closer, end.shell_closed_in)
    if (end.was_signalled or end.shell_closed_in) and (killer := _last_kill(recent)):
        call, command = killer
        how = f"it exited with code {end.exit.code}" if end.exit.code else "its shell closed"
        ended = f"{how} just after call {call.n} ran {code(command)}"
        return _cause(case, ended, call, end.exit.code_source or end.shell_closed_in)
    return None


def _cause(case: Case, ended: str, call: Call, file: str) -> Cause:
    summary = sentence("The agent appears to have ended its own run", ended, what_was_left(case))
    reason = f"the run ended straight after its own call {call.n}"
    calls = numbers([call, case.termination.running])
    return Cause(
        KIND,
        f"the agent killed itself in call {call.n}",
        summary,
        calls,
        (file,),
        ("model",),
        reason,
        told=("what-was-left",),
    )


def _last_kill(recent: list[Call]) -> tuple[Call, str] | None:
    """A kill of one process counts only where its call is the last, and never returned."""
    for call in reversed(recent[-_LAST_CALLS:]):
        found = _KILLS_WIDELY.search(call.command)
        if not found and call is recent[-1] and call.state == "open":
            found = _KILLS.search(call.command)
        if found and not call.process.queued:
            return call, found[0].strip()
    return None


def _closed_the_shell(case: Case, recent: list[Call]) -> Call | None:
    """Keys that were typed behind a running command reach the shell once it ends."""
    holder = case.termination.running
    position = case.timeline.position
    behind = [call for call in recent if holder and position[call.n] > position[holder.n]]
    return next((call for call in behind or recent[-_LAST_CALLS:] if _CLOSES_THE_SHELL.search(call.command)), None)

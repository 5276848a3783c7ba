"""The agent's own command ended the agent or its shell."""

import re

from parsers.model import Call
from review.cause import Cause, Kind
from review.causes.loss import Loss, call_words, numbers, sentence
from review.evidence.ending import KILLED_CODES, calls_in_time, has_answered, running_at_the_end, timed_out
from review.text.quoting import code

KIND: Kind = "killed-itself"
_LAST_CALLS = 3
_KILLS_WIDELY = re.compile(
    r"\b(?:pkill|killall5?)\b[^\n;&|]*|\bxargs\b[^\n;&|]{0,30}\bkill\b[^\n;&|]*|\btmux kill-\w+"
    r"|\bkill\b[^\n;&|]{0,30}?(?:\$\([^)\n]*\)?|`|\$\$|\$PPID| -1(?![ \t]*[\w$%])| [01](?![\w>]))"
)
_KILLS = re.compile(r"\bkill (?!-0)[^\n;&|]*")
_CLOSES_THE_SHELL = re.compile(r"(?:\A|[;&|] *)(?:exit|logout)\b[^\n;]{0,6}\s*\Z|\A(?:C-d|\x04)\s*\Z|\Aset -e")
_NO_TERMINAL = r"no server running|can't find (?:session|pane)|error connecting to \S*tmux"


def find(loss: Loss) -> Cause | None:
    trial = loss.trial
    if has_answered(trial) or timed_out(trial):
        return None
    recent = [call for call in calls_in_time(trial) if call.command.strip()]
    shell_ended = trial.exit.shell_ended or re.search(_NO_TERMINAL, loss.result.exception_message[:2000])
    if shell_ended and (closer := _closed_the_shell(loss, recent)):
        ended = f"the shell closed after {call_words(closer)}"
        return _cause(loss, ended, closer, "trial.log" if trial.exit.shell_ended else loss.result.exception_source)
    if (trial.exit.code in KILLED_CODES or shell_ended) and (killer := _last_kill(recent)):
        call, command = killer
        how = f"it exited with code {trial.exit.code}" if trial.exit.code else "its shell closed"
        ended = f"{how} just after call {call.n} ran {code(command)}"
        return _cause(loss, ended, call, trial.exit.code_source or "trial.log")
    return None


def _cause(loss: Loss, ended: str, call: Call, file: str) -> Cause:
    summary = sentence("The agent appears to have ended its own run", ended, loss.what_was_left())
    reason = f"the run ended straight after its own call {call.n}"
    calls = numbers([call, running_at_the_end(loss.context)])
    return Cause(KIND, f"the agent killed itself in call {call.n}", summary, calls, (file,), ("model",), reason)


def _last_kill(recent: list[Call]) -> tuple[Call, str] | None:
    """A kill of one process counts only where its call is the last, and never returned."""
    for call in reversed(recent[-_LAST_CALLS:]):
        found = _KILLS_WIDELY.search(call.command)
        if not found and call is recent[-1] and call.state == "open":
            found = _KILLS.search(call.command)
        if found and not call.process.queued:
            return call, found[0].strip()
    return None


def _closed_the_shell(loss: Loss, recent: list[Call]) -> Call | None:
    """Keys that were typed behind a running command reach the shell once it ends."""
    holder = running_at_the_end(loss.context)
    position = loss.context.position
    behind = [call for call in recent if holder and position[call.n] > position[holder.n]]
    return next((call for call in behind or recent[-_LAST_CALLS:] if _CLOSES_THE_SHELL.search(call.command)), None)

"""The kinds in which the agent's process ended before it had answered, though it had time left."""

import re
from typing import NamedTuple

from parsers.model import Call
from review.case import Case
from review.cause import Cause, Told
from review.causes.phrases import call_words, exception_told, exception_words, numbers, printed, sentence, spaced, when
from review.finding import Finding, Party
from review.prose.messages import BAD_ARGUMENTS, NO_ANSWER
from review.text.english import counted
from review.text.quoting import code

_LAST_CALLS = 3
_KILLS_WIDELY = re.compile(
    r"\b(?:pkill|killall5?)\b[^\n;&|]*|\bxargs\b[^\n;&|]{0,30}\bkill\b[^\n;&|]*|\btmux kill-\w+"
    r"|\bkill\b[^\n;&|]{0,30}?(?:\$\([^)\n]*\)?|`|\$\$|\$PPID| -1(?![ \t]*[\w$%])| [01](?![\w>]))"
)
_KILLS = re.compile(r"\bkill (?!-0)[^\n;&|]*")
_CLOSES_THE_SHELL = re.compile(r"(?:\A|[;&|] *)(?:exit|logout)\b[^\n;]{0,6}\s*\Z|\A(?:C-d|\x04)\s*\Z|\Aset -e")


class _Sign(NamedTuple):
    title: str
    how: str
    file: str
    told: tuple[Told, ...] = ()


def killed_itself(case: Case, culprit: Finding | None) -> Cause | None:
    """The agent's own command ended the agent or its shell."""
    end = case.termination
    if end.answered or end.timed_out:
        return None
    recent = [call for call in case.timeline.in_time if call.command.strip()]
    if end.shell_closed_in and (closer := _closed_the_shell(case, recent)):
        return _own_doing(case, f"the shell closed after {call_words(closer)}", closer, end.shell_closed_in)
    if (end.was_signalled or end.shell_closed_in) and (killer := _last_kill(recent)):
        call, command = killer
        how = f"it exited with code {end.exit.code}" if end.exit.code else "its shell closed"
        ended = f"{how} just after call {call.n} ran {code(command)}"
        return _own_doing(case, ended, call, end.exit.code_source or end.shell_closed_in)
    return None


def _own_doing(case: Case, ended: str, call: Call, file: str) -> Cause:
    summary = sentence("The agent appears to have ended its own run", ended)
    reason = f"the run ended straight after its own call {call.n}"
    calls = numbers([call, case.termination.running])
    return Cause(
        "killed-itself", f"the agent killed itself in call {call.n}", summary, calls, (file,), ("model",), reason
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


def agent_crashed(case: Case, culprit: Finding | None) -> Cause | None:
    """The agent's process or its harness ended with an error, or in the middle of a call, with no final answer."""
    end = case.termination
    if end.answered or end.timed_out or end.hit_output_limit or end.used_up or not (sign := _sign_of_a_crash(case)):
        return None
    clauses = [spaced("it ended", when(case), sign.how), printed(case)]
    if end.running:
        clauses.append(f"{call_words(end.running)}, had not returned")
    summary = sentence("The agent crashed", *clauses)
    parties: tuple[Party, ...] = ("harness",)
    reason = "the agent's own program failed before the model had finished"
    if end.was_signalled or not (end.exception or end.exit.code or end.exit.died):
        parties, reason = ("harness", "infrastructure", "model"), "nothing records what ended it"
    elif _may_be_the_sandbox(f"{end.exception} {end.message[:300]}"):
        parties, reason = ("harness", "infrastructure"), "its error may come from a sandbox that had stopped answering"
    calls = numbers([end.running, case.timeline.last_call])
    error = end.exit.error or exception_words(case)
    told: tuple[Told, ...] = (*sign.told, "printed")
    return Cause("agent-crashed", sign.title, summary, calls, (sign.file,), parties, reason, error=error, told=told)


def _may_be_the_sandbox(error: str) -> bool:
    """A program that rejects its arguments has answered."""
    return bool(NO_ANSWER.search(error)) and not BAD_ARGUMENTS.search(error)


def _sign_of_a_crash(case: Case) -> _Sign | None:
    trial, session, end = case.trial, case.trial.session, case.termination
    if code := end.exit.code:
        return _Sign(f"the agent exited with code {code}", f"with exit code {code}", end.exit.code_source)
    if end.exception and end.exception_kind != "provider" and not end.failed_in_the_verifier:
        title = f"the agent crashed with {end.exception}"
        return _Sign(title, f"with {exception_words(case)}", end.source, exception_told(case))
    if end.exit.shell_ended:
        return _Sign("the agent's terminal closed", "when its terminal closed", end.shell_closed_in)
    if end.exit.error and (end.exit.died or (session and session.ending.made_calls)):
        return _Sign("the agent ended on an error", "with no final answer", end.exit.error_source)
    # A transcript that is cut short may only have lost the result.
    if trial.result and session and end.running and end.running.state == "open" and not session.cut:
        title = "the agent stopped in the middle of a call"
        return _Sign(title, "with no final answer and no error", trial.transcript_names[0])
    return None


def out_of_turns(case: Case, culprit: Finding | None) -> Cause | None:
    """The agent was still working at its limit of turns or cost."""
    trial = case.trial
    if not (used := case.termination.used_up):
        return None
    if used.allowance == "cost":
        title = "ran out of budget"
        limit = f"of ${trial.task.cost_limit:.2f}" if trial.task.cost_limit else "of cost"
    else:
        title = "ran out of turns"
        limit = f"of {counted(trial.task.turn_limit, 'turn')}" if trial.task.turn_limit else "of turns"
    stopped = spaced("it was stopped", when(case), "at its limit", limit)
    summary = sentence(title.capitalize(), stopped, printed(case) if trial.exit.used_up else "")
    reason = "it had not finished within the limit that the harness set"
    told: tuple[Told, ...] = ("printed",) if trial.exit.used_up else ()
    files = (used.source,) if used.source else case.trial.transcript_names
    return Cause(
        "out-of-turns", title, summary, numbers([case.timeline.last_call]), files, ("model",), reason, told=told
    )

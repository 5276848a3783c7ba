"""The kinds in which the agent's process ended before it had answered, though it had time left."""

import re
from typing import NamedTuple

from parsers.model import Call, last_batch
from review.case import Case
from review.cause import Cause, Told
from review.causes.phrases import (
    call_words,
    exception_told,
    exception_words,
    last_logged,
    numbers,
    printed,
    sentence,
    spaced,
    when,
    words_given_to,
)
from review.facts.termination import UsedUp
from review.finding import Finding, Party
from review.prose.messages import BAD_ARGUMENTS, NO_ANSWER, SAYS_SIGNALLED, WAS_KILLED
from review.text.english import counted
from review.text.quoting import code

_LAST_CALLS = 3
_OWN_DOING = "The agent appears to have ended its own run"
_RAN_OUT_OF = {"turns": "turns", "cost": "budget", "": "turns or budget"}
_SIGNALS = {2: "SIGINT", 6: "SIGABRT", 9: "SIGKILL", 11: "SIGSEGV", 15: "SIGTERM"}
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
    recent = [call for call in case.timeline.in_time if words_given_to(call).strip()]
    if end.shell_closed_in and (closer := _closed_the_shell(case, recent)):
        return _own_doing(case, f"the shell closed after {call_words(closer)}", closer, end.shell_closed_in)
    if (end.was_signalled or end.shell_closed_in) and not _short_of_memory(case) and (killer := _last_kill(recent)):
        call, command = killer
        how = f"it exited with code {end.exit.code}" if end.exit.code else "its shell closed"
        ended = f"{how} just after call {call.n} ran {code(command)}"
        return _own_doing(case, ended, call, end.exit.code_source or end.shell_closed_in)
    return _with_no_exit_code(case) or _by_its_log(case)


def _with_no_exit_code(case: Case) -> Cause | None:
    """A wrapper may hide the signal, or only name it. Then the kill must be the very last thing."""
    end, session = case.termination, case.trial.session
    if end.used_up or end.lost_its_sandbox or not (session and case.trial.result) or session.cut:
        return None
    names_a_signal = SAYS_SIGNALLED.search(f"{end.exit.error} {end.message[:300]}")
    call = case.timeline.last_call if names_a_signal else end.running
    is_the_end = call and (names_a_signal or (call.state == "open" and not end.exit.error))
    if call and is_the_end and (found := _KILLS_WIDELY.search(words_given_to(call))):
        ended = f"its last call, {call.n}, ran {code(found[0].strip())}"
        return _own_doing(case, ended, call, case.trial.transcript_names[0])
    return None


def _by_its_log(case: Case) -> Cause | None:
    agent_exit = case.termination.exit
    if not case.termination.was_signalled or not _KILLS_WIDELY.search(agent_exit.last_line):
        return None
    summary = sentence(_OWN_DOING, f"it exited with code {agent_exit.code}, and {last_logged(case)}")
    reason = "the last thing in its log is its own kill"
    return Cause(
        "killed-itself", "the agent killed itself", summary, (), (agent_exit.error_source,), ("model",), reason
    )


def _own_doing(case: Case, ended: str, call: Call, file: str) -> Cause:
    summary = sentence(_OWN_DOING, ended)
    reason = f"the run ended straight after its own call {call.n}"
    calls = numbers([call, case.termination.running])
    return Cause(
        "killed-itself", f"the agent killed itself in call {call.n}", summary, calls, (file,), ("model",), reason
    )


def _last_kill(recent: list[Call]) -> tuple[Call, str] | None:
    """A kill of one process counts only where its call is the last, and never returned."""
    for call in reversed(recent[-_LAST_CALLS:]):
        found = _KILLS_WIDELY.search(words_given_to(call))
        if not found and call is recent[-1] and call.state == "open":
            found = _KILLS.search(words_given_to(call))
        if found and not call.process.queued:
            return call, found[0].strip()
    return None


def _closed_the_shell(case: Case, recent: list[Call]) -> Call | None:
    """Keys that were typed behind a running command reach the shell once it ends."""
    holder = case.termination.running
    position = case.timeline.position
    behind = [call for call in recent if holder and position[call.n] > position[holder.n]]
    return next(
        (call for call in behind or recent[-_LAST_CALLS:] if _CLOSES_THE_SHELL.search(words_given_to(call))), None
    )


def agent_crashed(case: Case, culprit: Finding | None) -> Cause | None:
    """The agent's process or its harness ended with an error, or in the middle of a call, with no final answer."""
    end = case.termination
    if end.answered or end.timed_out or end.hit_output_limit or end.used_up or not (sign := _sign_of_a_crash(case)):
        return None
    starved = _short_of_memory(case)
    clauses = [spaced("it ended", when(case), sign.how), printed(case) or last_logged(case)]
    if starved:
        clauses.append(f"memory had probably run out, as it seems to have in {call_words(starved)}")
    if end.running and end.running is not starved:
        clauses.append(f"{call_words(end.running)}, {end.running_words}")
    summary = sentence("The agent crashed", *clauses)
    parties, reason = _whose_crash(case, starved)
    calls = numbers([starved, end.running, case.timeline.last_call])
    error = end.exit.error or exception_words(case)
    told: tuple[Told, ...] = (*sign.told, "printed")
    files = tuple(dict.fromkeys(filter(None, (sign.file, end.exit.error_source)))) or case.trial.transcript_names
    return Cause("agent-crashed", sign.title, summary, calls, files, parties, reason, error=error, told=told)


def _signal(case: Case) -> str:
    code = case.termination.exit.code or 0
    return _SIGNALS.get(-code if code < 0 else code - 128, "")


def _short_of_memory(case: Case) -> Call | None:
    """Where the agent got SIGKILL, one of its last commands that was killed too, though no command asked for that."""
    if _signal(case) != "SIGKILL":
        return None
    for call in reversed(case.timeline.in_time[-_LAST_CALLS:]):
        if _KILLS_WIDELY.search(words_given_to(call)) or _KILLS.search(words_given_to(call)):
            return None
        was_killed = call.exit_code in (137, -9) or WAS_KILLED.search(call.output.end)
        if was_killed and call.kind == "shell" and not call.process.timed_out and "timeout " not in call.command:
            return call
    return None


def _whose_crash(case: Case, starved: Call | None) -> tuple[tuple[Party, ...], str]:
    end = case.termination
    if starved:
        reason = "its commands may have needed too much memory, or the sandbox had too little"
        return ("model", "infrastructure"), reason
    if end.was_signalled:
        return ("harness", "infrastructure", "model"), "a signal ended it, and its sender is not known"
    if not (end.exception or end.exit.code or end.exit.died):
        return ("harness", "infrastructure", "model"), "what ended it is not known"
    if _may_be_the_sandbox(f"{end.exception} {end.message[:300]}"):
        return ("harness", "infrastructure"), "its error may come from a sandbox that had stopped answering"
    if _may_be_the_sandbox(end.exit.error):
        return ("harness", "provider", "infrastructure"), "its error may come from a service that had stopped answering"
    return ("harness",), "the agent's own program ended with an error"


def _may_be_the_sandbox(error: str) -> bool:
    """A program that rejects its arguments has answered."""
    return bool(NO_ANSWER.search(error)) and not BAD_ARGUMENTS.search(error)


def _sign_of_a_crash(case: Case) -> _Sign | None:
    trial, session, end = case.trial, case.trial.session, case.termination
    if code := end.exit.code:
        how = spaced(f"with exit code {code}", f"({_signal(case)})" if _signal(case) else "")
        return _Sign(f"the agent exited with code {code}", how, end.exit.code_source)
    if end.exception and end.exception_kind != "provider" and not end.failed_in_the_verifier:
        title = "the agent crashed" if " " in end.exception else f"the agent crashed with {end.exception}"
        return _Sign(title, f"with {exception_words(case)}", end.source, exception_told(case))
    if end.exit.shell_ended:
        return _Sign("the agent's terminal closed", "when its terminal closed", end.shell_closed_in)
    if end.exit.error and (end.exit.died or (session and session.ending.made_calls)):
        return _Sign("the agent ended on an error", "on an error", end.exit.error_source)
    # A transcript that is cut short may only have lost the result.
    if trial.result and session and _waits_for_a_result(case) and not session.cut:
        title = "the agent stopped in the middle of a call"
        return _Sign(title, "in the middle of a call", trial.transcript_names[0])
    return None


def _waits_for_a_result(case: Case) -> bool:
    """Its last call has none. Where no call has one, the transcript only doesn't record them."""
    calls = case.timeline.in_time
    records_results = len(calls) == 1 or any(call.state == "done" for call in calls)
    return (
        bool(case.termination.running) and records_results and any(call.state == "open" for call in last_batch(calls))
    )


def out_of_turns(case: Case, culprit: Finding | None) -> Cause | None:
    """The agent was still working at its limit of turns or cost."""
    trial = case.trial
    if not (used := case.termination.used_up):
        return None
    title = f"ran out of {_RAN_OUT_OF[used.allowance]}"
    limit = _limit_words(used, trial.exit.error)
    stopped = spaced("it was stopped", when(case), "at its limit of", limit)
    summary = sentence(title.capitalize(), stopped, printed(case) if trial.exit.used_up else "")
    reason = "it had not finished within the limit that the harness set"
    told: tuple[Told, ...] = ("printed",) if trial.exit.used_up else ()
    files = (used.source,) if used.source else case.trial.transcript_names
    return Cause(
        "out-of-turns", title, summary, numbers([case.timeline.last_call]), files, ("model",), reason, told=told
    )


def _limit_words(used: UsedUp, error: str) -> str:
    if limit := used.limit:
        return f"${limit.value:.2f}" if limit.unit == "dollar" else counted(int(limit.value), limit.unit)
    return "tokens" if used.allowance == "cost" and "token" in error.lower() else used.allowance or "turns or cost"

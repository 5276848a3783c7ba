"""Long commands whose time the agent never dealt with, weighed by what they cost."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from parsers.model import Call
from parsers.shell.programs import files_named
from parsers.shell.waits import Wait, may_fill_half
from review.case import Case
from review.facts.checks import is_code
from review.facts.final_version import shown_slow
from review.facts.long_runs import Run
from review.finding import MINUTES, NO_TRANSCRIPT, Finding, Results, Severity, Unchecked, by_cost
from review.prose.messages import GIVES_A_TIME, NAMES_A_TIMEOUT
from review.text.english import capital, cited
from review.text.steps import what
from review.text.times import about, length, took_in_words, total

ID = "long-command-ignored"
LOOKS_FOR = "ignored long commands"

_MUCH = 1 / 3
"""Of the agent's time."""
_MUCH_FOR_ONE = 0.4
_MOST = 0.6
_MUCH_WITHOUT_A_TIMEOUT = 600.0
"""In seconds. Much of a short run is still little."""
_MOST_LOOKED_AHEAD = 50


class _Weight(NamedTuple):
    severity: Severity
    remark: str


class _Work(NamedTuple):
    """The long runs of one piece of work."""

    runs: list[Run]
    ignored: list[Run]
    """Those that were not followed up, though the agent had its say, and that nothing excuses."""


def check(case: Case) -> Results:
    if not case.trial.session:
        yield NO_TRANSCRIPT
        return
    if unclear := [call.n for call in case.trial.calls if _may_be_long(call, case.timeline.long)]:
        yield Unchecked(f"how long {cited(unclear)} ran is not known")
    for runs in case.like_runs:
        yield from _findings(case, [run for run in runs if run.is_long and not run.call.too_late])


def _may_be_long(call: Call, long: float) -> bool:
    if not call.code.strip() or call.state != "done" or call.waits_for or call.process.queued:
        return False
    if call.duration.known is not None:
        return call.duration.timing == "at-least" and call.duration.known < long and not call.process.still_running
    upper_bound = call.duration.seconds
    return not upper_bound or upper_bound >= long


def _findings(case: Case, runs: list[Run]) -> Iterator[Finding]:
    needed = _needed(case, runs)
    by_excuse: dict[str, list[Run]] = {}
    for run in runs:
        if not case.follow_ups[run.call.n] and (run.call.state != "open" or run.call.n in case.timeline.polls):
            excuse = _excuse(case, run, is_needed=run in needed) or _doubt(case, run, is_repeated=len(runs) > 1)
            by_excuse.setdefault(excuse, []).append(run)
    for excuse, some in by_excuse.items():
        work = _Work(runs, some)
        yield _finding(case, work, _Weight("info", excuse) if excuse else _weigh(case, work))


def _needed(case: Case, runs: list[Run]) -> set[Run]:
    """Were they of a chore: the first that had time to finish, and each that came after an error and its fix."""
    first = [run for run in runs if len(runs) == 1 or not run.timed_out][:1]
    failed = ((run, retry) for run, retry in pairwise(runs) if run.wait and "error" in run.call.output.end.lower())
    return {*first, *(retry for run, retry in failed if _edited_between(case, run, retry))}


def _excuse(case: Case, run: Run, is_needed: bool) -> str:
    if not case.timeline.could_react_to(run.call):
        if case.trial.running:
            return "The trial is still running, so the agent may yet react."
        if run.call.n not in case.timeline.polls:
            return "The run ended before the agent could react."
    if run.wait is Wait.SLEEP and not may_fill_half(run.commands, run.seconds):
        return "Its sleep explains little of that, so the machine or the terminal may have stalled."
    if (run.wait is Wait.SLEEP and not run.timed_out) or (run.wait and is_needed and not _was_left_running(case, run)):
        return f"That includes {run.wait}, so a wait is expected."
    return ""


def _doubt(case: Case, run: Run, is_repeated: bool) -> str:
    """An estimate may be a stall of the provider's, unless something else shows the command to be slow."""
    if run.call.duration.timing != "estimated" or run.timed_out or run.call.n in case.timeline.polls:
        return ""
    could_be_slow = run.activity.runs or not run.call.command
    if (is_repeated and could_be_slow) or (_failed_on_time(case) and (run.submitted or _ran_the_final_work(case, run))):
        return ""
    return "Nothing bears the estimate out, so the time may have been the model's or the provider's."


def _weigh(case: Case, work: _Work) -> _Weight:
    patterns = (_slow_deliverable, _timed_out_again, _left_running, _ran_out_the_clock, _ate_the_run)
    return next(
        filter(None, (pattern(case, work) for pattern in patterns)), _Weight("info", "No follow-up was recognised.")
    )


# The patterns.


def _slow_deliverable(case: Case, work: _Work) -> _Weight | None:
    """The agent's work was slow to the last, and its speed mattered."""
    last = work.ignored[-1]
    name = last.submitted
    if case.verdict.actual == "PASS" or case.follow_ups[work.runs[-1].call.n]:
        return None
    outcome = _failed_on_time(case)
    if not name:
        is_it = outcome and _ran_the_final_work(case, last) and work.runs[-1] is last
        return _Weight("high", f"Call {last.call.n} came after the last edit, and {outcome}.") if is_it else None
    numbers = [run.call.n for run in work.ignored if run.submitted == name]
    ran = f"{'That' if len(numbers) == len(work.ignored) else capital(cited(numbers))} ran the submitted {name}"
    is_alone = all(map(case.workspace.namesakes, last.files - {name}))
    is_slow_at_last = shown_slow(case.workspace, case.final_version)
    if _tests_timed_out(case) and (is_alone or is_slow_at_last):
        return _Weight("high", f"{ran}, and {outcome}.")
    if not is_slow_at_last or (case.verdict.basis == "reward" and not is_alone):
        return None
    if case.instruction.scored_by_speed or outcome:
        return _Weight("high", f"{ran}, on a task scored by speed.")
    is_only_a_program = all(map(is_code, case.instruction.asked_for or [""]))
    is_one_run = any(name in files_named(command) and command.guard != "maybe" for command in last.commands)
    if _is_lost(case) and is_only_a_program and is_one_run and last.seconds >= MINUTES:
        return _Weight("medium", f"{ran}, and the trial did not pass.")
    return None


def _timed_out_again(case: Case, work: _Work) -> _Weight | None:
    """Two timeouts may only be the search for a limit that lets the work finish."""
    ignored = [run for run in work.ignored if run.timed_out]
    passed = case.verdict.actual == "PASS"
    got_through = work.runs[-1].activity.finished and not work.runs[-1].timed_out
    if len(ignored) < (3 if passed or got_through else 2):
        return None
    numbers = [run.call.n for run in work.runs if run.timed_out]
    return _Weight("medium" if passed else by_cost(_seconds(ignored)), f"The same work timed out in {cited(numbers)}.")


def _left_running(case: Case, work: _Work) -> _Weight | None:
    last = work.ignored[-1]
    if not _was_left_running(case, last):
        return None
    return _Weight(by_cost(last.seconds), f"The agent typed on behind call {last.call.n}, which was not seen to end.")


def _ran_out_the_clock(case: Case, work: _Work) -> _Weight | None:
    """Where no run was followed up, a last one that the limit cut off is part of what they cost."""
    ended, allowed, last = case.termination, _allowed(case), work.runs[-1]
    if not (_is_lost(case) and allowed and ended.timed_out and ended.hang.seconds is None):
        return None
    is_cut_off = len(work.ignored) == len(work.runs) - 1 and not case.timeline.could_react_to(last.call)
    adds_the_last = is_cut_off and last not in work.ignored and _seconds(work.ignored) >= last.seconds / 2
    costly = work.runs if adds_the_last else work.ignored
    is_much = _seconds(costly) >= allowed * (_MUCH if len(costly) > 1 else _MUCH_FOR_ONE)
    return _Weight("high", "The agent then ran out of time.") if is_much else None


def _ate_the_run(case: Case, work: _Work) -> _Weight | None:
    """With time to spare, a run after each edit is ordinary work, unless it took most of a lost trial."""
    seconds, allowed = _seconds(work.ignored), _allowed(case)
    if not allowed or seconds < max(allowed * _MUCH, _MUCH_WITHOUT_A_TIMEOUT):
        return None
    repeats = sum(not _edited_between(case, *pair) for pair in pairwise(work.ignored))
    is_most = seconds >= allowed * _MOST and (len(work.ignored) > 1 or _limit(case))
    if _is_lost(case) and (repeats >= 2 or is_most):
        return _Weight("high", "The trial did not pass.")
    return _Weight("medium", f"{repeats} of them came with no edit since the one before.") if repeats >= 4 else None


# What they rest on.


def _tests_timed_out(case: Case) -> bool:
    errors = (test.error for test in case.tests.failed)
    said = (each.symptom.error for each in case.failures if each.symptom.nature not in ("outside", "verifier"))
    return (
        case.trial.verifier.killed
        or any(each.hung for each in errors)
        or any(NAMES_A_TIMEOUT.search(each[:300]) for each in said)
    )


def _failed_on_time(case: Case) -> str:
    """A clause on how, or nothing."""
    if _tests_timed_out(case):
        return f"{'the verifier' if case.trial.verifier.killed else 'a test'} then timed out"
    bars = (each.symptom.error for each in case.failures_that_are("threshold"))
    return "a test of speed then failed" if case.verdict.too_slow or any(map(GIVES_A_TIME.search, bars)) else ""


def _ran_the_final_work(case: Case, run: Run) -> bool:
    """For work that is built, or run through another program. A file that the agent never wrote may be the original."""
    final = case.final_version
    if run.wait or final is None or not run.activity.finished:
        return False
    position = case.timeline.position
    is_a_later_cell = not run.call.command and position[run.call.n] > position[final.written_in.n]
    if not is_a_later_cell and run.activity not in final.runs:
        return False
    return not case.instruction.scored_by_speed or not any(map(case.instruction.names, run.files - {final.change.name}))


def _was_left_running(case: Case, run: Run) -> bool:
    """The agent ended a lost trial with commands still waiting for this one to give the terminal back."""
    if not (run.call.holds_terminal and _is_lost(case) and case.termination.answered):
        return False
    return any(later.process.queued for later in islice(case.timeline.after(run.call), _MOST_LOOKED_AHEAD))


def _edited_between(case: Case, earlier: Run, later: Run) -> bool:
    start, end = (case.timeline.position[run.call.n] + 1 for run in (earlier, later))
    return any(case.workspace.activity(call).edits for call in case.trial.calls[start:end])


def _is_lost(case: Case) -> bool:
    return case.verdict.actual == "FAIL" or (case.verdict.actual != "PASS" and bool(case.result.exception))


def _seconds(runs: list[Run]) -> float:
    return sum(run.seconds for run in runs)


def _limit(case: Case) -> float | None:
    """A trial of several steps has its limit for each."""
    return None if case.result.steps else case.trial.task.agent_limit


def _allowed(case: Case) -> float:
    return _limit(case) or (case.budget.agent_phase if case.budget else 0)


def _share(case: Case, runs: list[Run]) -> str:
    """A clause. Calls that ran side by side can add up to more than the whole, and then get none."""
    seconds, allowed = _seconds(runs), _allowed(case)
    if seconds > allowed:
        return ""
    whole = "limit" if _limit(case) else "run"
    return f", {max(seconds / allowed, 0.01):.0%} of the agent's {length(allowed)} {whole}"


def _finding(case: Case, work: _Work, weight: _Weight) -> Finding:
    calls = [run.call for run in work.ignored]
    cost = total(call.duration for call in calls)
    times = took_in_words(cost) + (" in all" if len(calls) > 1 else "")
    message = f"{capital(cited([call.n for call in calls]))} took {times}{_share(case, work.ignored)}"
    if weight.severity == "info":
        title, message = "a long wait", f"{message}. {weight.remark}"
    else:
        title, was = ("ignored long command", "was") if len(calls) == 1 else ("ignored long commands", "were")
        message += f", and {was} never followed up. {weight.remark}{_with_the_others(case, work)}"
    return Finding(ID, weight.severity, title, message, tuple(calls), cost=cost, command=what(calls[0], 100))


def _with_the_others(case: Case, work: _Work) -> str:
    ignored = set(work.ignored)
    others = [run.call.n for run in work.runs if run not in ignored]
    cost = about(total(run.call.duration for run in work.runs))
    return f" With {cited(others)}, that work took {cost}{_share(case, work.runs)}." if others else ""

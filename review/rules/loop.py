"""A call repeats with the same result, and nothing changed in between."""

from collections.abc import Iterator
from typing import NamedTuple

import orjson

from parsers.files.text import one_line
from parsers.model import Call, Duration
from parsers.shell.waits import Wait, expected_wait
from review.case import Case
from review.facts.checks import was_blocked
from review.finding import NO_TRANSCRIPT, Finding, Results, Severity, by_cost
from review.rules import child_failed
from review.text.english import capital, cited
from review.text.steps import what
from review.text.times import took_in_words

ID = "loop"
LOOKS_FOR = "loops"

_REPEATS = 3
_SURE_REPEATS = 5
_MOST_CALLS_BETWEEN = 3

_Run = list[int]
"""The indexes of calls that repeat one request with one result."""


class _Loop(NamedTuple):
    calls: list[Call]
    repeats: int

    @property
    def blocked(self) -> list[Call]:
        return [call for call in self.calls if was_blocked(call)]


def check(case: Case) -> Results:
    if not case.trial.session:
        yield NO_TRANSCRIPT
    for session, parent in case.timeline.sessions:
        calls = [call for call in session.calls if call.state == "done"]
        for runs in _interleaved(_runs(case, calls)):
            indexes = sorted(index for run in runs for index in run)
            loop = _Loop([calls[index] for index in indexes], max(len(run) for run in runs))
            finding = _finding(case, loop)
            if parent:
                # The child's failure is what the loop led to.
                finding = finding._replace(title="a looping subagent", supersedes=(child_failed.ID,))
            yield finding


def _can_repeat(call: Call) -> bool:
    """Waiting is never a loop. Nor are keys whose result is not their own, but on a later call's screen."""
    if call.waits_for or (call.intent.sends_input and not call.command.strip()):
        return False
    if not call.args and call.kind not in ("other", "finish") and not call.failed:  # They were only not recorded.
        return False
    return not call.intent.typed or bool(call.output.size)


def _runs(case: Case, calls: list[Call]) -> list[_Run]:
    ended: list[_Run] = []
    open_runs: dict[bytes, _Run] = {}
    seen: set[tuple[bytes, int]] = set()
    is_new: list[bool] = []
    for index, call in enumerate(calls):
        request = orjson.dumps([call.tool, call.intent.request], option=orjson.OPT_SORT_KEYS)
        result = (request, call.output.digest)
        can_repeat = _can_repeat(call)
        is_new.append(result not in seen or not can_repeat)
        seen.add(result)
        if not can_repeat:
            continue
        run = open_runs.get(request, [])
        if run and _continues(case, calls, is_new, run):
            run.append(index)
            continue
        if len(run) >= _REPEATS:
            ended.append(run)
        open_runs[request] = [index]
    ended += [run for run in open_runs.values() if len(run) >= _REPEATS]
    return sorted(ended)


def _continues(case: Case, calls: list[Call], is_new: list[bool], run: _Run) -> bool:
    """Whether the latest call in `is_new` adds to a run of its request. A guard's refusal does."""
    index = len(is_new) - 1
    between = range(run[-1] + 1, index)
    if len(between) > _MOST_CALLS_BETWEEN:
        return False
    call = calls[index]
    if call.output.digest != calls[run[0]].output.digest and not was_blocked(call):
        return False
    return not any(is_new[other] and _may_change(case, calls[other]) for other in between)


def _may_change(case: Case, call: Call) -> bool:
    if call.intent.sends_input or call.waits_for or call.kind in ("delegate", "other"):
        return True
    activity = case.workspace.activity(call)
    return bool(activity.changes or activity.runs)


def _interleaved(runs: list[_Run]) -> Iterator[list[_Run]]:
    """Runs that interleave, as in A B A B, are one loop."""
    together: list[_Run] = []
    end = 0
    for run in runs:
        if together and run[0] > end:
            yield together
            together = []
        together.append(run)
        end = max(end, run[-1])
    if together:
        yield together


def _finding(case: Case, loop: _Loop) -> Finding:
    first, blocked, cost = loop.calls[0], loop.blocked, _cost(loop.calls)
    same = f"the same {first.tool} call" if loop.repeats == len(loop.calls) else "the same few calls"
    message = (
        f"{capital(cited([call.n for call in loop.calls]))} repeat {same} {loop.repeats} times, with the same result"
        f" and no change in between: {one_line(what(first), 80) or first.tool}."
    )
    if cost.seconds is not None:
        message += f" That took {took_in_words(cost)}."
    severity, quote = _severity(loop, cost), ""
    if blocked:
        message += f" A guard blocked {cited([call.n for call in blocked])}."
        quote = one_line(blocked[0].output.start, 160)
    elif _may_be_waiting(case, loop.calls):
        message += " It may be a deliberate wait."
        severity = "info"
    return Finding(ID, severity, "a loop", message, tuple(loop.calls), cost=cost, quote=quote)


def _severity(loop: _Loop, cost: Duration) -> Severity:
    # A few tries that were all refused are the echo of an earlier loop, and not one that a guard had to stop.
    had_to_be_stopped = 0 < len(loop.blocked) < len(loop.calls)
    if loop.repeats < _SURE_REPEATS and not had_to_be_stopped:
        return "info"
    return by_cost(cost.seconds)


def _cost(calls: list[Call]) -> Duration:
    first, last = calls[0], calls[-1]
    start = first.requested_at or first.started_at
    end = last.ended_at or last.started_at
    if not start or not end or end < start:
        return Duration()
    return Duration(end - start, "measured" if last.ended_at and not last.refused else "estimated")


def _may_be_waiting(case: Case, calls: list[Call]) -> bool:
    first = calls[0]
    if first.intent.manages or (first.kind == "shell" and not first.command.strip()):
        return True
    commands = [command for call in calls[:4] for command in case.workspace.activity(call).runs]
    return any(expected_wait(command) is Wait.SLEEP for command in commands)

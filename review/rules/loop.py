"""A call repeats with the same result, and nothing changed in between."""

from collections.abc import Iterator

import orjson

from parsers.files.text import one_line
from parsers.model import Call, Duration
from parsers.shell.programs import expected_wait
from review.evidence.checks import was_blocked
from review.evidence.context import Context
from review.finding import Finding, by_cost
from review.rules.facts import NO_TRANSCRIPT, Case, Results
from review.text.english import capital, cited
from review.text.steps import what
from review.text.times import took_in_words

ID = "loop"
LOOKS_FOR = "loops"

_REPEATS = 3
_SURE_REPEATS = 5
_MOST_CALLS_BETWEEN = 3
_ONLY_DESCRIBE = ("description", "timeout", "duration", "security_risk")


def check(case: Case) -> Results:
    if not case.trial.session:
        yield NO_TRANSCRIPT
    for session, parent in case.context.sessions:
        calls = [call for call in session.calls if call.state == "done"]
        for loop, repeats in _cycles(sorted(_runs(case.context, calls))):
            yield _finding(case.context, [calls[index] for index in loop], repeats, parent)


def _request(call: Call) -> bytes:
    args = {key: value for key, value in call.args.items() if key not in _ONLY_DESCRIBE}
    return orjson.dumps([call.tool, args], option=orjson.OPT_SORT_KEYS)


def _runs(context: Context, calls: list[Call]) -> Iterator[list[int]]:
    """The indexes of each run of one request with one result. A guard's refusal continues a run."""
    runs: dict[bytes, list[int]] = {}
    first_seen: dict[tuple[bytes, int], int] = {}
    results: list[tuple[bytes, int]] = []
    for index, call in enumerate(calls):
        request = _request(call)
        results.append((request, call.output.digest))
        first_seen.setdefault(results[-1], index)
        run = runs.get(request, [])
        goes_on = run and index - run[-1] <= _MOST_CALLS_BETWEEN + 1
        goes_on = goes_on and (results[run[0]] == results[-1] or was_blocked(call))
        between = range(run[-1] + 1, index) if goes_on else ()
        if goes_on and not any(first_seen[results[i]] == i and _may_change(context, calls[i]) for i in between):
            run.append(index)
        else:
            yield from [run] if len(run) >= _REPEATS else ()
            runs[request] = [index]
    yield from (run for run in runs.values() if len(run) >= _REPEATS)


def _may_change(context: Context, call: Call) -> bool:
    activity = context.activity(call)
    return call.kind in ("delegate", "other") or bool(activity.changes or activity.runs) or "keystrokes" in call.args


def _cycles(runs: list[list[int]]) -> Iterator[tuple[list[int], int]]:
    """Runs that interleave, as in A B A B, are one loop."""
    loop: list[int] = []
    repeats = end = 0
    for run in runs:
        if loop and run[0] > end:
            yield sorted(loop), repeats
            loop, repeats = [], 0
        loop += run
        repeats, end = max(repeats, len(run)), max(end, run[-1])
    if loop:
        yield sorted(loop), repeats


def _finding(context: Context, calls: list[Call], repeats: int, parent: Call | None) -> Finding:
    first, last = calls[0], calls[-1]
    start, end = first.requested_at or first.started_at, last.ended_at or last.started_at
    cost = (
        Duration(end - start, "measured" if last.ended_at else "estimated")
        if start and end and end >= start
        else Duration()
    )
    blocked = [call for call in calls if was_blocked(call)]
    same = f"the same {first.tool} call" if repeats == len(calls) else "the same few calls"
    message = f"{capital(cited([call.n for call in calls]))} repeat {same} {repeats} times, with the same result and no"
    message += f" change in between: {one_line(what(first), 80)}."
    message += f" That took {took_in_words(cost)}." if cost.seconds is not None else ""
    message += f" A guard blocked {cited([call.n for call in blocked])}." if blocked else " No guard blocked it."
    waits = [expected_wait(command) == "a sleep" for call in calls[:4] for command in context.activity(call).runs]
    polling = any(waits) or (first.kind == "shell" and not first.command.strip()) or first.args.get("action")
    # A few tries that were all refused are the echo of an earlier loop, and not one that a guard had to stop.
    stopped = 0 < len(blocked) < len(calls)
    doubtful = (polling and not blocked) or (repeats < _SURE_REPEATS and not stopped)
    message += " It may be a deliberate wait." if polling and not blocked else ""
    title = "a looping subagent" if parent else "a loop"
    quote = one_line(blocked[0].output.start, 160) if blocked else ""
    return Finding(
        ID, "info" if doubtful else by_cost(cost.seconds), title, message, tuple(calls), cost=cost, quote=quote
    )

"""How long each call ran, from the best source that the transcript has."""

import re
from typing import NamedTuple

from parsers.draft import DraftCall, Turn
from parsers.formats.tools import command_of, limit_of, timed_out_after
from parsers.model import Duration
from parsers.shell.programs import work_in
from parsers.shell.script import parse_script
from parsers.timing.model_share import ModelShare, Window, could_be_slow, window_of

_STAMPED_TOGETHER = 0.25
_SLACK = 1.0
_TOO_SHORT_TO_SPLIT = 2.0
_SHELL_TIME = re.compile(
    r"^real\s+(?:(\d{1,6})m)?(\d{1,6}[.,]\d+)s?\s*$|\b(\d{1,4}):(\d\d\.\d+)elapsed|cpu (\d{1,6}\.\d+) total", re.M
)


class Timed(NamedTuple):
    duration: Duration
    started_at: float | None
    ended_at: float | None
    clocked: bool


def reported_times(output: str) -> list[float]:
    """The elapsed times that the shell's `time` printed, in order."""
    return [
        60 * int(minutes or clock_minutes or 0) + float((seconds or clock_seconds or total).replace(",", "."))
        for minutes, seconds, clock_minutes, clock_seconds, total in _SHELL_TIME.findall(output)
    ]


def time_turn(turn: Turn, share: ModelShare) -> list[Timed]:
    """A duration, start and end for each of the turn's calls."""
    timed: list[Timed] = []
    for index, group in enumerate(_groups(turn.calls)):
        end = group[-1].ended_at
        start = (timed[-1].ended_at or turn.answered_at) if index else turn.answered_at
        exact = end - start if start and end and end >= start else None
        window = window_of(turn) if exact is None and not index and not (start and end) else None
        if window and end and turn.requested_at:
            window = Window(max(end - turn.requested_at, 0), window.tokens, window.model)
        bound = window.seconds if window else exact
        own = [_own_duration(call) for call in group]
        slowest = _slowest(group, own, bound)
        durations = [
            known or _from_span(call, exact, window, share, slowest is call, shared=len(group) > 1 or index > 0)
            for call, known in zip(group, own, strict=True)
        ]
        if start is None and end:
            start = end - max(duration.known or 0 for duration in durations)
        start = start or turn.requested_at
        for call, duration in zip(group, durations, strict=True):
            ran = call.own_seconds if call.own_seconds is not None else None if end else duration.known
            ended_at = start + ran if start and ran is not None else call.ended_at
            timed.append(Timed(duration, start, ended_at, exact is not None or call.own_seconds is not None))
    return timed


def _groups(calls: list[DraftCall]) -> list[list[DraftCall]]:
    """A parallel batch's results are stamped together; results stamped apart came one after another."""
    groups: list[list[DraftCall]] = []
    for call in calls:
        previous = groups[-1][-1].ended_at if groups else None
        if not groups or (previous and (call.ended_at is None or call.ended_at - previous > _STAMPED_TOGETHER)):
            groups.append([])
        groups[-1].append(call)
    return groups


def _own_duration(call: DraftCall) -> Duration | None:
    if call.own_seconds is not None:
        return Duration(call.own_seconds, "measured", "recorded by the harness")
    return Duration() if call.summary or not call.done else None


def _slowest(group: list[DraftCall], own: list[Duration | None], bound: float | None) -> DraftCall | None:
    """The one call of a batch that the batch's time belongs to, if the transcript shows which."""
    if len(group) == 1:
        return group[0]
    last = next((call for call in group if call.finished_last), None)
    if last or bound is None or bound < _TOO_SHORT_TO_SPLIT or any(own):
        return last
    candidates = [call for call in group if could_be_slow(call)]
    return candidates[0] if len(candidates) == 1 else None


def _from_span(
    call: DraftCall, exact: float | None, window: Window | None, share: ModelShare, slowest: bool, shared: bool
) -> Duration:
    if exact is not None and slowest and (not shared or call.finished_last):
        return Duration(exact, "measured", "session file")
    bound = window.seconds if window else exact
    reported, complete = _reported(call, bound)
    if reported is not None and complete:
        return Duration(reported, "measured", "reported in its output")
    if exact is not None:
        if slowest:
            return Duration(exact, "estimated", "session file; its share of a batch")
        return Duration(exact, "at-most", "the time of its whole parallel batch")
    if window is None:
        return Duration()
    # Keys typed into a terminal are followed by a wait that was asked for, whatever the command needed.
    worth_splitting = slowest and window.seconds >= _TOO_SHORT_TO_SPLIT and "keystrokes" not in call.args
    credit = share.credit(call, window) if worth_splitting and could_be_slow(call) else None
    if credit is None and reported is None:
        whose = "its whole batch and " if shared else ""
        return Duration(window.seconds, "at-most", f"a span that includes {whose}the model's response")
    seconds = min(max(credit or 0, reported or 0), limit_of(call.tool, call.args) or window.seconds, window.seconds)
    return Duration(seconds, "estimated", f"a span of {window.seconds:.1f} s, less the model's likely share")


def _reported(call: DraftCall, bound: float | None) -> tuple[float | None, bool]:
    """The time that the result states, and whether that covers the whole call."""
    seconds, complete = timed_out_after(call.output.end), True
    command = command_of(call.args)
    if seconds is None and call.children and not any(child.background for child in call.children):
        times = [child.seconds for child in call.children if child.seconds is not None]
        seconds = (sum(times) if "chain" in call.args else max(times)) if times else None
        complete = len(call.children) == 1
    elif seconds is None and "time" in command and "keystrokes" not in call.args:
        script = parse_script(command)
        if any(each.timed for each in script.commands) and (times := reported_times(call.output.read())):
            seconds = sum(times)
            complete = not call.truncated and all(each.timed and not each.background for each in work_in(script))
    if seconds is None or (bound is not None and seconds > bound + _SLACK):
        return None, False
    return seconds, complete

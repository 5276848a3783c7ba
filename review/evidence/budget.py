"""Where a trial's wall time went. Every moment belongs to exactly one part."""

from collections import Counter
from typing import Literal, NamedTuple

from parsers.model import Call, Child, Duration, Result, Session, Span, Timing, Trial

HANG_SECONDS = 60.0

PartName = Literal["set-up", "model", "tools", "subagents", "idle", "agent", "verifier", "other"]

PARTS: dict[PartName, str] = {
    "set-up": "set-up",
    "model": "model",
    "tools": "tools",
    "subagents": "subagents",
    "idle": "idle after the final answer",
    "agent": "agent (not split)",
    "verifier": "verifier",
    "other": "between phases",
}
"""Each part's label, in the order in which they are shown."""

_IN_AGENT_PHASE: tuple[PartName, ...] = ("model", "tools", "subagents", "idle", "agent")

_Doing = PartName | Literal["start-up", "working child", "failed child", "background child"]
"""What is going on in a stretch of time. Stretches overlap, and some parts have several kinds."""

_PART_BY_PRIORITY: dict[_Doing, PartName] = {
    "verifier": "verifier",
    "set-up": "set-up",
    "working child": "subagents",
    "failed child": "subagents",
    "tools": "tools",
    "model": "model",
    "background child": "subagents",
    "idle": "idle",
    "start-up": "set-up",
    "agent": "agent",
    "other": "other",
}


class _Stretch(NamedTuple):
    doing: _Doing
    start: float
    end: float


class Part(NamedTuple):
    name: PartName
    duration: Duration
    limit: float | None = None
    """Its phase's limit. The agent's parts share one."""


class Budget(NamedTuple):
    wall: float
    parts: tuple[Part, ...]
    agent_phase: float
    failed_children: Duration
    hang: Duration

    @property
    def harness_loss(self) -> float:
        return (self.failed_children.seconds or 0) + (self.hang.seconds or 0)

    @property
    def solve(self) -> float:
        return max(self.agent_phase - self.harness_loss, 0)


def idle_after_answer(trial: Trial) -> Duration:
    """How long the process lived on after a clean final answer, and after any background child."""
    session, result = trial.session, trial.result
    if not (session and result and result.agent_spans):
        return Duration()
    if session.ending.kind != "answer" or not session.ending.at:
        return Duration()
    start, end = result.agent_spans[-1]
    children_ended = [child.session.span[1] for child in trial.children if child.session.span]
    last = max([session.ending.at, *children_ended])
    if not start <= last <= end:
        return Duration()
    return Duration(end - last, _idle_timing(session))


def hang_of_process(trial: Trial) -> Duration:
    """The idle time, where it is a hang even after allowing for a final answer whose end is not recorded."""
    idle = idle_after_answer(trial)
    seconds = idle.seconds or 0
    if not trial.session or trial.running or trial.session.ending.prodded or seconds < HANG_SECONDS:
        return Duration()
    allowance = trial.session.ending.longest_seconds
    if trial.session.cut:
        # pi.txt is cut in its last line only once that answer has ended, so less than the usual doubt will do.
        allowance /= 2
    if seconds - allowance < HANG_SECONDS:
        return Duration()
    return idle


def time_budget(trial: Trial) -> Budget | None:
    inside = _inside_agent(trial)
    stretches = [each for each in _phases(trial.result) + inside if each.end > each.start]
    wall = _wall(trial.result, stretches)
    if wall is None:
        return None
    seconds = _sweep(stretches, wall)
    totals: dict[PartName, float] = {}
    for doing, amount in seconds.items():
        name = _PART_BY_PRIORITY[doing]
        totals[name] = totals.get(name, 0) + amount
    split = _split_timing(trial)
    failed_children = Duration()
    if "failed child" in seconds:
        failed_children = Duration(seconds["failed child"], split)
    return Budget(
        wall=wall[1] - wall[0],
        parts=tuple(_part(trial, name, totals[name], split) for name in PARTS if totals.get(name)),
        agent_phase=sum(totals.get(name, 0) for name in _IN_AGENT_PHASE) + seconds.get("start-up", 0),
        failed_children=failed_children,
        hang=hang_of_process(trial),
    )


def _part(trial: Trial, name: PartName, seconds: float, split: Timing) -> Part:
    measured = Duration(seconds, "measured")
    match name:
        case "set-up":
            return Part(name, measured, trial.task.setup_limit)
        case "model" | "tools" | "subagents":
            return Part(name, Duration(seconds, split), trial.task.agent_limit)
        case "idle":
            return Part(name, Duration(seconds, _idle_timing(trial.session)), trial.task.agent_limit)
        case "agent":
            return Part(name, measured, trial.task.agent_limit)
        case "verifier":
            return Part(name, measured, trial.task.verifier_limit)
        case "other":
            return Part(name, measured)


def _idle_timing(session: Session | None) -> Timing:
    return "measured" if session and session.ending.exact else "at-most"


def _split_timing(trial: Trial) -> Timing:
    """How well the model's time is told from that of its calls."""
    if trial.session and any(call.state == "done" and not call.clocked for call in trial.session.calls):
        return "estimated"
    return "measured"


def _wall(result: Result | None, stretches: list[_Stretch]) -> Span | None:
    if result and result.started_at and result.finished_at and result.finished_at >= result.started_at:
        return result.started_at, result.finished_at
    if not stretches:
        return None
    return min(each.start for each in stretches), max(each.end for each in stretches)


def _phases(result: Result | None) -> list[_Stretch]:
    """The phases that Harbor recorded."""
    if result is None:
        return []
    return [
        *(_Stretch("agent", *span) for span in result.agent_spans),
        *(_Stretch("set-up", *span) for span in result.setup),
        *(_Stretch("verifier", *span) for span in result.verifier_spans),
    ]


def _inside_agent(trial: Trial) -> list[_Stretch]:
    """What the transcript shows, cut to the agent's phases."""
    session = trial.session
    if not (session and session.span):
        return []
    phases: tuple[Span, ...] = (session.span,)
    if trial.result and trial.result.agent_spans:
        phases = trial.result.agent_spans
        if not phases[0][0] - 60 <= session.span[0] <= phases[-1][1]:
            return []  # The transcript's clock is not Harbor's, so the agent's phase can't be split.
    return [
        _Stretch(each.doing, max(each.start, start), min(each.end, end))
        for each in _of_session(session, session.span, phases[-1][1])
        for start, end in phases
    ]


def _of_session(session: Session, span: Span, phase_end: float) -> list[_Stretch]:
    first, last = span
    stretches = [_Stretch("start-up", 0.0, first)]
    if session.ending.kind == "answer" and session.ending.at:
        stretches.append(_Stretch("model", first, session.ending.at))
        stretches.append(_Stretch("idle", session.ending.at, phase_end))
    else:
        stretches.append(_Stretch("model", first, max(phase_end, last)))
    for call in session.calls:
        if call.started_at is None:
            continue
        ended_at = call.ended_at or call.started_at
        if call.state == "open":
            ended_at = phase_end
        if call.kind == "delegate":
            stretches += _of_delegation(call, (call.started_at, ended_at))
        else:
            stretches.append(_Stretch("tools", call.started_at, ended_at))
    return stretches


def _of_delegation(call: Call, span: Span) -> list[_Stretch]:
    stretches = []
    blocking = []
    for child in call.children:
        if not child.background:
            blocking.append(child)
        elif child.session.span:
            stretches.append(_Stretch("background child", *child.session.span))
    sound = [child for child in blocking if child.status != "failed"]
    if len(sound) < len(blocking):
        # The wait counts as lost, except while a child that did not fail was at work.
        stretches.append(_Stretch("failed child", *span))
        stretches += [_worked(child, span) for child in sound]
    elif blocking or not call.children:
        stretches.append(_Stretch("working child", *span))
    else:
        stretches.append(_Stretch("tools", *span))
    return stretches


def _worked(child: Child, call_span: Span) -> _Stretch:
    start, end = call_span
    seconds = child.duration.seconds or end - start
    if child.session.span:
        end = min(child.session.span[1], end)
    return _Stretch("working child", max(end - seconds, start), end)


def _sweep(stretches: list[_Stretch], wall: Span) -> dict[_Doing, float]:
    """Give each moment of the wall time to the first thing, by priority, that is going on then."""
    now, wall_end = wall
    edges = [(each.start, 1, each.doing) for each in stretches]
    edges += [(each.end, -1, each.doing) for each in stretches]
    edges.sort()
    edges.append((wall_end, 0, "other"))
    active: Counter[_Doing] = Counter()
    seconds: dict[_Doing, float] = {}
    for at, change, doing in edges:
        until = min(at, wall_end)
        if until > now:
            owner = _foremost(active)
            seconds[owner] = seconds.get(owner, 0) + until - now
            now = until
        active[doing] += change
    return seconds


def _foremost(active: Counter[_Doing]) -> _Doing:
    for doing in _PART_BY_PRIORITY:
        if active[doing]:
            return doing
    return "other"

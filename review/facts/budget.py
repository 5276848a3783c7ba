"""Where a trial's wall time went. Every moment belongs to exactly one part."""

from collections import Counter
from typing import Literal, NamedTuple

from parsers.model import Call, Child, Duration, Result, Session, Span, Timing, Trial
from parsers.timing.phases import on_one_clock
from review.facts.termination import Termination, idle_timing

PartName = Literal["set-up", "model", "tools", "subagents", "idle", "agent", "verifier", "other"]
AgentFrom = Literal["trial", "earlier run", "nowhere"]

PARTS: dict[PartName, str] = {
    "set-up": "set-up",
    "model": "model",
    "tools": "tools",
    "subagents": "subagents",
    "idle": "idle after the final answer",
    "agent": "agent (unsplit)",
    "verifier": "verifier",
    "other": "between phases",
}

_IN_AGENT_PHASE: tuple[PartName, ...] = ("model", "tools", "subagents", "idle", "agent")

_NEVER: Span = (0.0, 0.0)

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
    agent_from: AgentFrom = "trial"
    """A regrade has no agent's phase of its own, but may have the transcript of the run that it regrades."""
    overlap: float = 0.0
    """The model's time that is counted as a command's or a subagent's, since that was running too."""
    silence: float = 0.0
    """The unsplit time after the last result, where no command is seen to be running."""
    retrying: float = 0.0
    """The time of requests that failed, and of the waits before their retries. Most of it is unsplit."""

    @property
    def harness_loss(self) -> float:
        return (self.failed_children.seconds or 0) + (self.hang.seconds or 0)

    @property
    def solve(self) -> float:
        return max(self.agent_phase - self.harness_loss, 0)


def time_budget(trial: Trial, termination: Termination) -> Budget | None:
    inside = _inside_agent(trial, termination.answered)
    stretches = [each for each in _phases(trial.result) + inside if each.end > each.start]
    wall = _wall(trial.result, stretches)
    if wall is None:
        return None
    earlier_run = _earlier_run(trial, wall)
    periods = [earlier_run, wall] if earlier_run else [wall]
    seconds: dict[_Doing, float] = {}
    for period in periods:
        _sweep(stretches, period, seconds)
    totals: dict[PartName, float] = {}
    for doing, amount in seconds.items():
        name = _PART_BY_PRIORITY[doing]
        totals[name] = totals.get(name, 0) + amount
    split = _split_timing(trial)
    is_split = "model" in totals or "tools" in totals
    failed_children = Duration()
    if "failed child" in seconds:
        failed_children = Duration(seconds["failed child"], split)
    return Budget(
        wall=sum(end - start for start, end in periods),
        parts=tuple(_part(trial, name, totals[name], split, is_split) for name in PARTS if totals.get(name)),
        agent_phase=sum(totals.get(name, 0) for name in _IN_AGENT_PHASE) + seconds.get("start-up", 0),
        failed_children=failed_children,
        hang=termination.hang,
        agent_from=_agent_from(trial.result, totals, earlier_run),
        overlap=sum(each.end - each.start for each in stretches if each.doing == "model") - totals.get("model", 0),
        silence=termination.silence.seconds or 0,
        retrying=sum(request.seconds for request in termination.retried_requests),
    )


def _earlier_run(trial: Trial, wall: Span) -> Span | None:
    """When the agent ran, if that was before this trial began. A regrade may copy its source's phases, or have none."""
    if trial.result is None:
        return None
    span = trial.session.span if trial.session else None
    if phases := trial.result.agent_spans:
        span = (phases[0][0], phases[-1][1])
    return span if span and span[0] < span[1] <= wall[0] else None


def _agent_from(result: Result | None, totals: dict[PartName, float], earlier_run: Span | None) -> AgentFrom:
    if earlier_run:
        return "earlier run"
    if result and result.verifier_spans and not result.agent_spans and totals.keys().isdisjoint(_IN_AGENT_PHASE):
        return "nowhere"
    return "trial"


def _part(trial: Trial, name: PartName, seconds: float, split: Timing, is_split: bool) -> Part:
    measured = Duration(seconds, "measured")
    match name:
        case "set-up":
            return Part(name, measured, trial.task.setup_limit)
        case "model" | "tools" | "subagents":
            return Part(name, Duration(seconds, split), trial.task.agent_limit)
        case "idle":
            return Part(name, Duration(seconds, idle_timing(trial.session)), trial.task.agent_limit)
        case "agent":
            return Part(name, Duration(seconds, split) if is_split else measured, trial.task.agent_limit)
        case "verifier":
            return Part(name, measured, trial.task.verifier_limit)
        case "other":
            return Part(name, measured)


def _split_timing(trial: Trial) -> Timing:
    """How well the model's time is told from that of its calls."""
    if trial.session and any(call.state in ("done", "open") and not call.clocked for call in trial.session.calls):
        return "estimated"
    return "measured"


def _wall(result: Result | None, stretches: list[_Stretch]) -> Span | None:
    if result and result.started_at and result.finished_at and result.finished_at >= result.started_at:
        return result.started_at, result.finished_at
    if not stretches:
        return None
    return min(each.start for each in stretches), max(each.end for each in stretches)


def _phases(result: Result | None) -> list[_Stretch]:
    """The phases that the harness recorded."""
    if result is None:
        return []
    return [
        *(_Stretch("agent", *span) for span in result.agent_spans),
        *(_Stretch("set-up", *span) for span in result.setup),
        *(_Stretch("verifier", *span) for span in result.verifier_spans),
    ]


def _inside_agent(trial: Trial, has_answered: bool) -> list[_Stretch]:
    """What the transcript shows, cut to the agent's phases."""
    session = trial.session
    if not (session and session.span):
        return []
    phases: tuple[Span, ...] = (session.span,)
    if trial.result and trial.result.agent_spans:
        phases = trial.result.agent_spans
        if not on_one_clock(session, phases):
            return []
    stretches = _of_session(session, session.span, phases[-1][1], has_answered)
    if trial.result and trial.result.install_seconds:
        stretches.append(_Stretch("start-up", 0.0, phases[0][0] + trial.result.install_seconds))
    return [
        _Stretch(each.doing, max(each.start, start), min(each.end, end)) for each in stretches for start, end in phases
    ]


def _of_session(session: Session, span: Span, phase_end: float, has_answered: bool) -> list[_Stretch]:
    """Whatever is not known to be a response or a call stays unsplit."""
    stretches = [_Stretch("agent", *span)]
    responses_end = phase_end
    if has_answered and session.ending.at:
        responses_end = session.ending.at
        stretches.append(_Stretch("idle", session.ending.at, phase_end))
    stretches += [_Stretch("model", start, min(end, responses_end)) for start, end in session.responding]
    for call in session.calls:
        waited = _waited_for(call, phase_end)
        if call.kind == "delegate":
            stretches += _of_delegation(call, waited)
        else:
            stretches.append(_Stretch("tools", *waited))
    return stretches


def _waited_for(call: Call, phase_end: float) -> Span:
    """When the call is known to have kept the agent waiting."""
    if call.started_at is None or call.process.background:
        return _NEVER
    if call.state == "open":
        was_running = call.clocked or call.duration.known is not None
        return (call.started_at, phase_end) if was_running else _NEVER
    if call.duration.known is None and not call.clocked:
        return _rest_of_a_poll(call)
    return call.started_at, call.ended_at or call.started_at


def _rest_of_a_poll(call: Call) -> Span:
    """A poll does nothing but wait, so what its response leaves of its span is the command's."""
    if call.waits_for and call.requested_at and call.response.known and call.ended_at:
        return call.requested_at + call.response.known, call.ended_at
    return _NEVER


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


def _sweep(stretches: list[_Stretch], period: Span, seconds: dict[_Doing, float]) -> None:
    """Add each moment of the period to the first thing, by priority, that is going on then."""
    now, wall_end = period
    edges = [(each.start, 1, each.doing) for each in stretches]
    edges += [(each.end, -1, each.doing) for each in stretches]
    edges.sort()
    edges.append((wall_end, 0, "other"))
    active: Counter[_Doing] = Counter()
    for at, change, doing in edges:
        until = min(at, wall_end)
        if until > now:
            owner = _foremost(active)
            seconds[owner] = seconds.get(owner, 0) + until - now
            now = until
        active[doing] += change


def _foremost(active: Counter[_Doing]) -> _Doing:
    for doing in _PART_BY_PRIORITY:
        if active[doing]:
            return doing
    return "other"

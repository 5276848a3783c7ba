"""Where a trial's wall time went. Every moment belongs to exactly one part."""

from collections import Counter
from typing import NamedTuple

from parsers.model import Call, Child, Duration, Session, Span, Timing, Trial

HANG_SECONDS = 60.0

PARTS = {
    "set-up": "set-up",
    "model": "model",
    "tools": "tools",
    "subagents": "subagents",
    "idle": "idle after the final answer",
    "agent": "agent (not split)",
    "verifier": "verifier",
    "other": "between phases",
}
_BY_PRIORITY = ("verifier", "set-up", "working", "failed", "tools", "model", "background", "idle", "start-up", "agent")
_PART_OF = {"working": "subagents", "failed": "subagents", "background": "subagents", "start-up": "set-up"}
_IN_AGENT_PHASE = ("model", "tools", "subagents", "idle", "agent")


class Part(NamedTuple):
    name: str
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
    if not (session and result and result.agent_spans and session.ending.kind == "answer" and session.ending.at):
        return Duration()
    start, end = result.agent_spans[-1]
    last = max([session.ending.at, *(child.session.span[1] for child in trial.children if child.session.span)])
    if not start <= last <= end:
        return Duration()
    return Duration(end - last, "measured" if session.ending.exact else "at-most")


def hang_of_process(trial: Trial) -> Duration:
    """The idle time, where it is a hang even after allowing for a final answer whose end is not recorded."""
    idle = idle_after_answer(trial)
    if not trial.session or trial.running or (idle.seconds or 0) < HANG_SECONDS:
        return Duration()
    ending = trial.session.ending
    # pi.txt is cut in its last line only once that answer has ended, so a little less than the usual doubt will do.
    allowance = ending.longest_seconds / (2 if trial.session.cut else 1)
    return idle if (idle.seconds or 0) - allowance >= HANG_SECONDS and not ending.prodded else Duration()


def time_budget(trial: Trial) -> Budget | None:
    result, session = trial.result, trial.session
    agent = list(result.agent_spans) if result else []
    spans: list[tuple[str, Span]] = [("agent", span) for span in agent]
    if result:
        spans += [("set-up", span) for span in result.setup] + [("verifier", span) for span in result.verifier_spans]
    exact = True
    if session and session.span:
        inside, exact = _inside_agent(trial, session, agent[-1][1] if agent else session.span[1])
        phases = agent or [session.span]
        spans += [(name, (max(a, start), min(b, end))) for name, (a, b) in inside for start, end in phases]
    spans = [(name, (start, end)) for name, (start, end) in spans if end > start]
    if result and result.started_at and result.finished_at and result.finished_at >= result.started_at:
        wall = (result.started_at, result.finished_at)
    elif spans:
        wall = (min(span[0] for _, span in spans), max(span[1] for _, span in spans))
    else:
        return None
    seconds = _sweep(spans, wall)
    totals: dict[str, float] = {}
    for name, amount in seconds.items():
        totals[_PART_OF.get(name, name)] = totals.get(_PART_OF.get(name, name), 0) + amount
    split: Timing = "measured" if exact else "estimated"
    timings: dict[str, Timing] = {"model": split, "tools": split, "subagents": split}
    timings["idle"] = "measured" if session and session.ending.exact else "at-most"
    task = trial.task
    limits = {
        "set-up": task.setup_limit,
        "verifier": task.verifier_limit,
        **dict.fromkeys(_IN_AGENT_PHASE, task.agent_limit),
    }
    return Budget(
        wall=wall[1] - wall[0],
        parts=tuple(
            Part(name, Duration(totals[name], timings.get(name, "measured")), limits.get(name))
            for name in PARTS
            if totals.get(name)
        ),
        agent_phase=sum(totals.get(name, 0) for name in _IN_AGENT_PHASE) + seconds.get("start-up", 0),
        failed_children=Duration(seconds["failed"], split) if "failed" in seconds else Duration(),
        hang=hang_of_process(trial),
    )


def _inside_agent(trial: Trial, session: Session, end: float) -> tuple[list[tuple[str, Span]], bool]:
    first, last = session.span or (end, end)
    answered = session.ending.at if session.ending.kind == "answer" and session.ending.at else None
    spans = [("start-up", (0.0, first)), ("model", (first, answered or max(end, last)))]
    spans += [("idle", (answered, end))] if answered else []
    exact = True
    for call in session.calls:
        if call.started_at is not None:
            span = (call.started_at, end if call.state == "open" else call.ended_at or call.started_at)
            spans += _of_call(call, span)
        exact = exact and (call.clocked or call.state != "done")
    if trial.result and trial.result.agent_spans and not trial.result.agent_spans[0][0] - 60 <= first <= end:
        return [], True  # The transcript's clock is not Harbor's, so the agent's phase can't be split.
    return spans, exact


def _of_call(call: Call, span: Span) -> list[tuple[str, Span]]:
    if call.kind != "delegate":
        return [("tools", span)]
    blocking = [child for child in call.children if not child.background]
    spans = [("background", child.session.span) for child in call.children if child.background and child.session.span]
    if not any(child.status == "failed" for child in blocking):
        return [*spans, ("working" if blocking or not call.children else "tools", span)]
    # The wait counts as lost, except while a child that did not fail was at work.
    return [
        *spans,
        ("failed", span),
        *(("working", _worked(child, span)) for child in blocking if child.status != "failed"),
    ]


def _worked(child: Child, call: Span) -> Span:
    end = min(child.session.span[1], call[1]) if child.session.span else call[1]
    return (max(end - (child.duration.seconds or call[1] - call[0]), call[0]), end)


def _sweep(spans: list[tuple[str, Span]], wall: Span) -> dict[str, float]:
    """Give each moment of the wall time to the first part, by priority, that is active then."""
    edges = [(at, step, name) for name, span in spans for at, step in zip(span, (1, -1), strict=True)]
    active: Counter[str] = Counter()
    seconds: dict[str, float] = {}
    now = wall[0]
    for at, step, name in [*sorted(edges), (wall[1], 0, "")]:
        if (until := min(at, wall[1])) > now:
            owner = next((each for each in _BY_PRIORITY if active[each]), "other")
            seconds[owner] = seconds.get(owner, 0) + until - now
            now = until
        active[name] += step
    return seconds

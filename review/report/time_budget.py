"""Where the time went, as a bar, a table and a sentence on what was lost."""

from parsers.model import Call, Duration, Step
from review.facts.budget import PARTS, Budget, Part
from review.facts.timeline import Timeline
from review.report.document import GLYPHS, Bar, Document, Para, Strong, Table, Words
from review.text.english import listed
from review.text.times import TIMING_LEGEND, clock, length, took, took_in_words

_MOST_WAITS = 3
_SHORTEST_SHOWN = 0.05
_SHORTEST_UNSPLIT = 1.0
"""Every harness takes a moment between a result and the next request."""
_ABOUT_THE_AGENT = {
    "earlier run": "This trial ran no agent, as in a regrade. The agent's part is from the earlier run's transcript.",
    "nowhere": "The agent's part is left out: no times were recognised for it.",
}
_UNSPLIT = "The unsplit time may be the model's, a command's or the harness's."


def time_blocks(budget: Budget | None) -> Document:
    if budget is None or not budget.wall:
        return []
    shown = [part for part in budget.parts if is_shown(part)]
    rows = [_row(part, budget.wall) for part in shown]
    rows.append([Strong("wall time"), length(budget.wall), "100%", ""])
    blocks: Document = [
        Bar([(part.name, _seconds(part)) for part in budget.parts]),
        Table(("part", "time", "share", "limit"), rows, frozenset({1, 2})),
    ]
    if budget.agent_from in _ABOUT_THE_AGENT:
        blocks.append(Para(_ABOUT_THE_AGENT[budget.agent_from]))
    unsplit = sum(_seconds(part) for part in shown if part.name == "agent")
    if unsplit > budget.agent_phase / 10:
        blocks.append(Para(_about_the_unsplit(budget, unsplit)))
    if budget.overlap > max(budget.agent_phase / 20, _SHORTEST_UNSPLIT):
        blocks.append(Para(f"The model also took about {length(budget.overlap)} while something else was running."))
    if budget.harness_loss:
        blocks.append(Para(_loss(budget)))
    if any(part.duration.timing != "measured" for part in shown):
        blocks.append(Para(TIMING_LEGEND, quiet=True))
    return blocks


def _about_the_unsplit(budget: Budget, unsplit: float) -> str:
    if budget.retrying > unsplit / 2:
        return f"About {length(budget.retrying)} went to requests that failed, and to the waits before their retries."
    return _UNSPLIT


def longest_waits(timeline: Timeline) -> Document:
    """The long calls and the slow responses that cost the most."""
    calls = [(call.duration, f"call {call.n}") for call in timeline.trial.calls if timeline.is_long(call)]
    responses = [(step.response, _response_name(step)) for _, step in timeline.steps if timeline.is_slow_response(step)]
    sentences = []
    if calls:
        sentences.append(f"Long calls: {_longest(calls)}.")
    if responses:
        sentences.append(f"Slow responses: {_longest(responses)}.")
    return [Para(" ".join(sentences))] if sentences else []


def _response_name(step: Step) -> str:
    if isinstance(step, Call):
        return f"before call {step.n}"
    return f"at {clock(step.requested_at or step.at)}"


def _longest(waits: list[tuple[Duration, str]]) -> str:
    ranked = sorted(waits, key=lambda wait: -(wait[0].seconds or 0))
    named = [f"{name} ({took(duration)})" for duration, name in ranked[:_MOST_WAITS]]
    if len(ranked) > _MOST_WAITS:
        named.append(f"{len(ranked) - _MOST_WAITS} more")
    return listed(named)


def is_shown(part: Part) -> bool:
    return _seconds(part) >= (_SHORTEST_UNSPLIT if part.name == "agent" else _SHORTEST_SHOWN)


def _seconds(part: Part) -> float:
    return part.duration.seconds or 0


def _row(part: Part, wall: float) -> list[Words]:
    name = f"{GLYPHS.get(part.name, ' ')} {PARTS[part.name]}"
    return [name, took(part.duration), f"{_seconds(part) / wall:.0%}", _limit(part)]


def _limit(part: Part) -> str:
    if not part.limit:
        return ""
    if part.name in ("set-up", "verifier"):
        return length(part.limit)
    return f"{length(part.limit)} (agent)"


def _loss(budget: Budget) -> str:
    losses = []
    if budget.failed_children.seconds:
        losses.append(f"{took_in_words(budget.failed_children)} to failed subagents")
    if budget.hang.seconds:
        losses.append(f"{took_in_words(budget.hang)} to the hang after the final answer")
    return (
        f"{length(budget.harness_loss)} of the agent's {length(budget.agent_phase)} was lost to the harness:"
        f" {listed(losses)}. The solve itself took {length(budget.solve)}."
    )

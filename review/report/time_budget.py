"""Where the time went, as a bar, a table and a sentence on what was lost."""

from review.evidence.budget import PARTS, Budget, Part
from review.report.document import GLYPHS, Bar, Document, Para, Strong, Table, Words
from review.text.english import listed
from review.text.times import TIMING_LEGEND, length, took, took_in_words

_SHORTEST_SHOWN = 0.05


def time_blocks(budget: Budget | None) -> Document:
    if budget is None or not budget.wall:
        return []
    shown = [part for part in budget.parts if _seconds(part) >= _SHORTEST_SHOWN]
    rows = [_row(part, budget.wall) for part in shown]
    rows.append([Strong("wall time"), length(budget.wall), "100%", ""])
    blocks: Document = [
        Bar([(part.name, _seconds(part)) for part in budget.parts]),
        Table(("part", "time", "share", "limit"), rows, frozenset({1, 2})),
    ]
    if budget.harness_loss:
        blocks.append(Para(_loss(budget)))
    if any(part.duration.timing != "measured" for part in shown):
        blocks.append(Para(TIMING_LEGEND, quiet=True))
    return blocks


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

"""Where the time went, as a table and a few remarks."""

from review.facts.budget import PARTS, Budget, Part
from review.report.document import Document, Para, Table, Words
from review.text.english import listed
from review.text.times import length, took, took_in_words

_LEAST_SHARE = 0.01
SHORTEST_UNSPLIT = 1.0
"""Every harness takes a moment between a result and the next request."""
_UNTIMED = "The agent's part is left out: no times were recognised for it."
_UNSPLIT = "The unsplit time may be the model's, a command's or the harness's."


def time_blocks(budget: Budget | None) -> Document:
    if budget is None or not budget.wall:
        return []
    shown = [part for part in budget.parts if _seconds(part) >= _LEAST_SHARE * budget.wall]
    rows: list[list[Words]] = [
        [PARTS[part.name], took(part.duration), f"{_seconds(part) / budget.wall:.0%}"] for part in shown
    ]
    remarks = [_UNTIMED if budget.agent_from == "nowhere" else "", _loss(budget) if budget.harness_loss else ""]
    unsplit = sum(_seconds(part) for part in shown if part.name == "agent")
    if unsplit > budget.agent_phase / 10:
        remarks.append(_about_the_unsplit(budget, unsplit))
    if budget.overlap > max(budget.agent_phase / 20, SHORTEST_UNSPLIT):
        remarks.append(f"The model also took about {length(budget.overlap)} while something else was running.")
    if any(part.duration.timing == "estimated" for part in shown):
        remarks.append("A time with ~ is estimated.")
    table = Table(("part", "time", "share"), rows, frozenset({1, 2}))
    return [table, Para(" ".join(filter(None, remarks)))] if any(remarks) else [table]


def _about_the_unsplit(budget: Budget, unsplit: float) -> str:
    if budget.retrying > unsplit / 2:
        return f"About {length(budget.retrying)} went to requests that failed, and to the waits before their retries."
    return _UNSPLIT


def _seconds(part: Part) -> float:
    return part.duration.seconds or 0


def _loss(budget: Budget) -> str:
    losses = []
    if budget.failed_children.seconds:
        losses.append(f"{took_in_words(budget.failed_children)} to failed subagents")
    if budget.hang.seconds:
        losses.append(f"{took_in_words(budget.hang)} to the hang after the final answer")
    if len(losses) == 1:  # Its finding has the rest.
        return f"Less the {length(budget.harness_loss)} lost to the harness, the solve took {length(budget.solve)}."
    return (
        f"{length(budget.harness_loss)} of the agent's {length(budget.agent_phase)} was lost to the harness:"
        f" {listed(losses)}. The solve itself took {length(budget.solve)}."
    )

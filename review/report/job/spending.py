"""Each arm's time, tokens and cost."""

from collections.abc import Sequence

from review.jobs.survey import Scored
from review.jobs.totals import Sum, Totals, totals_of
from review.report.document import Document, Para, Table
from review.text.shares import dollars, percent
from review.text.times import length


def spending(scores: Sequence[Scored]) -> Document:
    if not scores:
        return []
    rows = [[each.arm.name, *_spent(totals_of(each.arm.rows))] for each in scores]
    if len(scores) > 1:
        rows.append(["all", *_spent(totals_of([row for each in scores for row in each.arm.rows]))])
    headers = (scores[0].arm.key or "arm", "time", "harness loss", "delegated", "tokens", "cached", "cost", "reviewed")
    legend = "Delegation is counted among the trials with a transcript, and cached input among those that record it."
    if any(cell.startswith("≥") for row in rows for cell in row[1:]):
        legend += " ≥ marks a sum that some trials don't record."
    return [Table(headers, rows, frozenset(range(1, 8))), Para(legend, quiet=True)]


def summed(spent: Sum, trials: int, words: str) -> str:
    if not spent.among:
        return "?"
    return words if spent.among == trials else f"≥{words}"


def cached_share(totals: Totals) -> str:
    return percent(totals.cached_share) if totals.cached_share else "?"


def _spent(totals: Totals) -> list[str]:
    tokens = Sum(totals.tokens_in.total + totals.tokens_out.total, totals.tokens_out.among)
    loss, delegated = totals.harness_loss, totals.delegated
    return [
        summed(totals.seconds, totals.trials, length(totals.seconds.total)),
        summed(loss, totals.trials, length(loss.total) if loss.total else "0"),
        f"{delegated.total:.0f}/{delegated.among}" if delegated.among else "?",
        summed(tokens, totals.trials, f"{tokens.total:,.0f}"),
        cached_share(totals),
        summed(totals.cost, totals.trials, dollars(totals.cost.total)),
        str(totals.reviewed),
    ]

"""Every call of a trial, as one table."""

from parsers.files.text import one_line
from parsers.model import Call
from review.report.document import Document, Mono, Para, Table, Words
from review.review import Review
from review.text.steps import outcome, what
from review.text.times import TIMING_LEGEND, clock, took

_HEADERS = ("#", "time (UTC)", "took", "tool", "what", "")


def trajectory_table(review: Review) -> Document:
    if not review.trial.calls:
        return []
    flags = _flags(review)
    noted = {placed.first.n for placed in review.notes if placed.first}
    rows: list[list[Words]] = []
    for call in review.trial.calls:
        remarks = _remarks(review, call)
        if call.n in flags:
            remarks.append(flags[call.n])
        if call.n in noted:
            remarks.append("note")
        cells = [call.n, clock(call.started_at), took(call.duration), one_line(call.tool, 24)]
        rows.append([*cells, Mono(what(call, 70)), ", ".join(remarks)])
    return [Table(_HEADERS, rows, frozenset({0, 2})), Para(TIMING_LEGEND, quiet=True)]


def _flags(review: Review) -> dict[str, str]:
    """By call number, the title of its most severe finding above `info`."""
    flags: dict[str, str] = {}
    for finding in review.standing:
        if finding.severity != "info":
            for call in finding.flagged:
                flags.setdefault(call.n, finding.title)
    return flags


def _remarks(review: Review, call: Call) -> list[str]:
    remarks = []
    if review.context.is_long(call):
        remarks.append("long")
    if follow_up := review.follow_ups.get(call.n):
        remarks.append(follow_up.how if follow_up.step is call else f"followed up {follow_up.place}")
    if ended := outcome(call):
        remarks.append(ended)
    return remarks

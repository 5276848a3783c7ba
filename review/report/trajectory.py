"""Every call of a trial, as one table."""

from collections.abc import Sequence

from parsers.files.text import one_line
from parsers.model import Call
from review.report.document import Document, Mono, Para, Table, Words
from review.review import Review
from review.text.steps import only_waits, outcome, response_line, standing, what
from review.text.times import TIMING_LEGEND, clock, took

_HEADERS = ("#", "time (UTC)", "took", "tool", "what", "")


def trajectory_table(review: Review) -> Document:
    if not review.trial.calls:
        return []
    flags = _flags(review)
    noted = {placed.first.n for placed in review.notes if placed.first}
    rows: list[list[Words]] = []
    for calls in _with_polls_together(review.trial.calls, apart=noted | flags.keys()):
        call = calls[0]
        if review.timeline.is_slow_response(call):
            rows.append(["", clock(call.requested_at), took(call.response), "model", response_line(call), ""])
        if len(calls) > 1:
            rows.append(_polls_row(calls))
            continue
        remarks = _remarks(review, call)
        if call.n in flags:
            remarks.append(flags[call.n])
        if call.n in noted:
            remarks.append("note")
        cells = [call.n, _started(call), took(call.duration), one_line(call.tool, 24)]
        rows.append([*cells, Mono(what(call, 70)), ", ".join(remarks)])
    return [Table(_HEADERS, rows, frozenset({0, 2})), Para(TIMING_LEGEND, quiet=True)]


def _started(call: Call) -> str:
    return f"~{clock(call.started_at)}" if call.started_at and not call.clocked else clock(call.started_at)


def _with_polls_together(calls: Sequence[Call], apart: set[str]) -> list[list[Call]]:
    groups: list[list[Call]] = []
    polled = ""
    for call in calls:
        is_plain_poll = only_waits(call) and call.n not in apart
        if is_plain_poll and call.waits_for == polled:
            groups[-1].append(call)
        else:
            groups.append([call])
        polled = call.waits_for if is_plain_poll else ""
    return groups


def _polls_row(polls: list[Call]) -> list[Words]:
    first, last = polls[0], polls[-1]
    cells = [f"{first.n}–{last.n}", _started(first), "", one_line(first.tool, 24)]
    return [*cells, f"{len(polls)} polls of call {first.waits_for}", standing(first)]


def _flags(review: Review) -> dict[str, str]:
    """By call number, the title of its most severe finding above `info`, or else that the cause cites it."""
    flags: dict[str, str] = {}
    for finding in review.standing:
        if finding.severity != "info":
            for call in finding.flagged:
                flags.setdefault(call.n, finding.title)
    for number in review.cause_calls:
        flags[number] = flags.get(number, "in the evidence")
    return flags


def _remarks(review: Review, call: Call) -> list[str]:
    remarks = []
    if review.timeline.is_long(call):
        remarks.append("long")
    if follow_up := review.case.follow_ups.get(call.n):
        remarks.append(follow_up.how if follow_up.step is call else f"followed up {follow_up.place}")
    if ended := outcome(call):
        remarks.append(ended)
    if set_aside := standing(call):
        remarks.append(set_aside)
    return remarks

"""A trial's course for the report: an outline of its chapters, and a table of its calls."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from parsers.files.text import one_line
from parsers.model import Call
from review.report.chapters import chapter_calls, chapter_title, last_result
from review.report.document import Bullets, Document, Inline, Mono, Para, Strong, Table, Words
from review.review import Review
from review.text.english import counted
from review.text.steps import child_line, only_waits, outcome, response_line, standing, started, what
from review.text.times import TIMING_LEGEND, clock, took

_HEADERS = ("#", "time (UTC)", "took", "tool", "what", "")
_LONGEST_RESULT = 110
_MOST_LISTED = 100
_AT_EACH_END = 10
"""Of a trial with too many calls to list, so many are listed from its start and its end, beside those that matter."""


def outline(review: Review, most: int) -> Document:
    """A line for each of at most so many chapters."""
    items: list[Words] = []
    for chapter in review.case.chapters.at_most(most):
        calls = f"{'Call' if chapter.first is chapter.last else 'Calls'} {chapter_calls(chapter)}"
        time = f" ({took(chapter.duration)})" if (chapter.duration.seconds or 0) >= 1 else ""
        words: list[Inline] = [Strong(calls), f"{time}: {chapter_title(chapter)}."]
        if (result := last_result(chapter, review.case)) and result.line and (result.call.failed or result.is_plain):
            ending = f" ({result.ending})" if result.ending else ""
            words += [f" Call {result.call.n}{ending} printed ", Mono(one_line(result.line, _LONGEST_RESULT)), "."]
        items.append(words)
    return [Bullets(items)] if items else []


def trajectory_table(review: Review) -> Document:
    """The agent's own calls, a line for each subagent, and those of a subagent's calls that are flagged or noted."""
    session = review.trial.session
    if not (session and review.trial.calls):
        return []
    remarks = _what_matters(review)
    own = session.calls
    if len(own) > _MOST_LISTED:
        own = [*own[:_AT_EACH_END], *own[-_AT_EACH_END:]]
    listed = {*(call.n for call in own), *list(remarks)[:_MOST_LISTED]}
    listed.update([call.n for call in review.trial.calls if call.children][:_MOST_LISTED])
    shown = [call for call in review.trial.calls if call.n in listed or "." not in call.n]

    def run_of(call: Call) -> object:
        if call.n not in listed:
            return "left out"
        return ("polls", call.waits_for) if only_waits(call) and call.n not in remarks else call.n

    rows: list[list[Words]] = []
    for run, together in groupby(shown, run_of):
        calls = list(together)
        if len(calls) == 1:
            rows += _rows_of(calls[0], remarks.get(calls[0].n, []), review)
        elif run == "left out":
            rows.append(_run_row(calls, f"{counted(len(calls), 'call')}, not listed"))
        else:
            rows.append(_run_row(calls, f"{len(calls)} polls of call {calls[0].waits_for}"))
    return [Table(_HEADERS, rows, frozenset({0, 2})), Para(TIMING_LEGEND, quiet=True)]


def _rows_of(call: Call, remarks: list[str], review: Review) -> Iterator[list[Words]]:
    if review.timeline.is_slow_response(call):
        yield ["", clock(call.requested_at), took(call.response), "model", response_line(call), ""]
    cells = [call.n, started(call), took(call.duration), one_line(call.tool, 24)]
    yield [*cells, Mono(what(call, 70)), ", ".join([*_remarks(review, call), *remarks])]
    for child in call.children:
        yield ["", "", "", "subagent", child_line(child), ""]


def _run_row(calls: Sequence[Call], words: str) -> list[Words]:
    standings = set(map(standing, calls))
    return [
        f"{calls[0].n}–{calls[-1].n}",
        started(calls[0]),
        "",
        "",
        words,
        standings.pop() if len(standings) == 1 else "",
    ]


def _what_matters(review: Review) -> dict[str, list[str]]:
    """By a call's number, why it is listed whatever else is left out. The most important come first."""
    flags: dict[str, str] = {}
    for finding in review.standing:
        if finding.severity != "info":
            for call in finding.flagged:
                flags.setdefault(call.n, finding.title)
    noted = [placed.first.n for placed in review.notes if placed.first]
    long = [call.n for call in review.trial.calls if review.timeline.is_long(call)]
    found: dict[str, list[str]] = {number: [] for number in (*review.cause_calls, *noted, *flags, *long)}
    for number, title in flags.items():
        found[number].append(title)
    for number in set(noted):
        found[number].append("note")
    return found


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

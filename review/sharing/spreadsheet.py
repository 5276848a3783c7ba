"""A row of labels for each trial, as a CSV file in which a spreadsheet takes text for text."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from parsers.model import Usage
from review.jobs.row import Row, RowNote, quick_row
from review.store.notes import Annotations
from review.text.times import iso

_LONGEST_CELL = 32_767
"""Excel's limit, in UTF-16 units."""
_CUT = " … (cut to fit a cell)"
_FORMULA = re.compile(r"[\t\n]|\s*+[=+\-@＝＋－＠]")
_LATER_FORMULA = re.compile(r"""(?<=[;\t\n\r])(?=[ "]{0,20}+[=+\-@＝＋－＠][^;\n]*?[(|!])""")
"""Where the list separator is `;`, a cell may start at any of those. Only a call or a link can do harm."""
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?|oct(?:ober)?"
    "|(?:nov|dec)(?:ember)?"
)
_PART_OF_A_VALUE = rf"(?<=\d)(?:[et](?=[-+]?\d)| ?[ap]m?\b)|{_MONTH}|[\d\s.,:/%$€£¥()+-]"
_VALUE = re.compile(rf"\s*+(?:true|false|#n/a|#[a-z/0]+[!?])\s*+|(?=\D*+\d)(?:{_PART_OF_A_VALUE})++", re.I)
"""What a spreadsheet would turn into a number, a date, a time, a truth value or an error."""


class Labels(NamedTuple):
    """The columns. What is not known is None."""

    job: str | None
    task: str | None
    trial: str
    agent: str
    model: str | None
    recorded: str
    verdict: str
    verdict_by: str
    verdict_basis: str
    reward: float | None
    doubtful: str
    cause: str | None
    cause_by: str
    party: str
    party_by: str
    title: str | None
    title_by: str
    summary: str
    diagnosis: str
    tags: str
    notes: str
    reviewed: str
    started: str | None
    seconds: float | None
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    cost: float | None
    at_least: str
    problem: str


def labels_of(row: Row, said: Annotations) -> Labels:
    verdict, cause, usage = row.verdict, row.cause, row.usage or Usage()
    party: str = verdict.attribution
    if not party and row.lost_to and cause and cause.parties:
        party = f"likely {cause.parties[0]}"
    labels = Labels(
        job=row.job,
        task=row.task,
        trial=row.trial,
        agent=row.agent,
        model=row.model,
        recorded=verdict.recorded,
        verdict=row.bucket,
        verdict_by=_by(not row.running, verdict.basis == "reviewer"),
        verdict_basis=verdict.basis,
        reward=verdict.reward,
        doubtful="yes" if row.doubts else "no",
        cause=row.lost_to,
        cause_by=_by(row.lost_to, cause and cause.basis == "reviewer"),
        party=party,
        party_by=_by(party, said.attribution),
        title=row.title,
        title_by=_by(row.title, said.title),
        summary=cause.summary if cause and cause.summary != row.diagnosis else "",
        diagnosis=row.diagnosis,
        tags=" ".join(sorted(row.tags)),
        notes="\n".join(map(_note, row.notes)),
        reviewed="yes" if row.reviewed else "no",
        started=iso(row.started_at),
        seconds=row.seconds,
        input_tokens=usage.input or None,
        cached_tokens=row.cached_tokens,
        output_tokens=usage.output or None,
        cost=round(usage.cost, 8) or None,
        at_least="",
        problem=row.error or "; ".join(dict.fromkeys(each.why for each in row.unread)),
    )
    return labels._replace(at_least=" ".join(name for name in _lower_bounds(row) if getattr(labels, name)))


def _by(label: object, is_the_reviewers: object) -> str:
    if not label:
        return ""
    return "reviewer" if is_the_reviewers else "rules"


def _note(note: RowNote) -> str:
    calls = f"calls {note.call} to {note.last_call}" if note.last_call else f"call {note.call}"
    about = ", ".join(filter(None, (note.author, note.call and calls, note.doubt)))
    words = " ".join(filter(None, (note.text, *(f"#{tag}" for tag in note.tags))))
    return f"{about}: {words}" if about else words


def _lower_bounds(row: Row) -> list[str]:
    """Without a recorded start and end, its time is only that of the steps and phases that are known."""
    unmetered, responses = row.unmetered  # Where most responses have no count, the agent recorded a total.
    lacks_usage = row.running or 0 < 2 * unmetered <= responses
    lacks = {
        "seconds": quick_row(Path(row.path)).seconds is None,
        **dict.fromkeys(("input_tokens", "cached_tokens", "output_tokens"), lacks_usage),
        "cost": lacks_usage or row.cost_is_partial,
    }
    return [name for name, is_short in lacks.items() if is_short]


def csv_of(table: Sequence[Labels]) -> str:
    """Excel reads UTF-8 only after a byte order mark. All text is quoted, since some programs also split at `;`."""
    text = io.StringIO()
    text.write(f"\ufeff{','.join(Labels._fields)}\r\n")
    rows = ([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in table)
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()


def _as_text(cell: str) -> str:
    if _FORMULA.match(cell) or _VALUE.fullmatch(cell):
        cell = f"'{cell}"
    cell = _LATER_FORMULA.sub("'", cell)
    units = cell.encode("utf-16-le")
    if len(units) <= 2 * _LONGEST_CELL:
        return cell
    return units[: 2 * (_LONGEST_CELL - len(_CUT))].decode("utf-16-le", "ignore") + _CUT

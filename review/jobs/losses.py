"""Why the trials were lost: their causes ranked, the errors that they share, and the tools that kept failing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from review.cause import KINDS, Detail, Kind
from review.facts.tool_errors import ToolError
from review.jobs.filters import term_for
from review.jobs.row import Row, grouped
from review.jobs.score import Sum, sum_of
from review.text.errors import in_common, signature

_DETAILS: dict[Detail, str] = {
    "model": "mostly waiting for the model",
    "commands": "mostly in commands",
    "subagents": "mostly in subagents",
}
_FEW_TRIALS = 10


class Group(NamedTuple):
    words: str
    rows: list[Row]
    term: str
    """The filter that leaves its trials."""
    is_quoted: bool = False
    """Its words are an error's own."""

    @property
    def parties(self) -> list[tuple[str, int]]:
        return Counter(row.party for row in self.rows).most_common()

    @property
    def seconds(self) -> Sum:
        return sum_of(row.seconds for row in self.rows)


class LostTo(NamedTuple):
    kind: Kind
    group: Group
    shared: list[Group]
    """Those of its trials that share an error or, for a timeout, what took the time."""


class FailingTool(NamedTuple):
    tool: str
    group: Group
    calls: list[str]
    """For each of its trials, the first call that failed so."""


def losses_of(rows: Sequence[Row]) -> list[LostTo]:
    """The most frequent first. A loss whose files could not be read has the cause `unknown`."""
    losses = []
    for kind, members in grouped(rows, lambda row: row.lost_to).items():
        if kind:
            group = Group(KINDS[kind].words, members, term_for("cause", kind))
            shared = [*_by_detail(kind, members), *_by_error(group)]
            losses.append(LostTo(kind, group, sorted(shared, key=lambda each: (-len(each.rows), each.words))))
    return sorted(losses, key=lambda lost: (-len(lost.group.rows), -lost.group.seconds.total, lost.kind))


def count_of_kinds(rows: Iterable[Row]) -> Counter[Kind]:
    return Counter(row.lost_to for row in rows if row.lost_to)


def failing_tools(rows: Sequence[Row]) -> list[FailingTool]:
    same: dict[tuple[str, str], list[tuple[Row, ToolError]]] = {}
    for row in rows:
        for each in row.tool_errors:
            same.setdefault((each.tool, signature(each.error)), []).append((row, each))
    fewest = 2 if len(rows) < _FEW_TRIALS else 3
    tools = []
    for (tool, sign), found in same.items():
        if len(found) >= fewest:
            words = in_common([each.error for _, each in found])
            group = Group(words, [row for row, _ in found], term_for("tool-error", f"{tool}: {sign}"), True)
            tools.append(FailingTool(tool, group, [each.call for _, each in found]))
    return sorted(tools, key=lambda each: (-len(each.calls), each.tool, each.group.words))


def _by_detail(kind: Kind, rows: list[Row]) -> list[Group]:
    details = grouped(rows, lambda row: row.cause.detail if row.cause else None)
    return [Group(_DETAILS[each], details[each], term_for("cause", f"{kind}/{each}")) for each in details if each]


def _by_error(whole: Group) -> list[Group]:
    groups = []
    for sign, rows in grouped(filter(_error_of, whole.rows), lambda row: signature(_error_of(row))).items():
        if len(rows) > 1:
            words = in_common([_error_of(row) for row in rows])
            groups.append(Group(words, rows, f"{whole.term} {term_for('error', sign)}", True))
    return groups


def _error_of(row: Row) -> str:
    return row.cause.error if row.cause else ""

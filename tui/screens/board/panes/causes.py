"""The Causes tab: why the trials were lost, and what else recurs among them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from rich.text import Text

from review.cause import Kind
from review.jobs.losses import Group, LostTo, count_of_kinds
from review.jobs.row import Row
from review.jobs.survey import Survey
from review.jobs.tasks import Outcome
from review.report.document import Document, Para
from review.report.job.controls import controls_blocks, controls_in_short
from review.report.job.known_issues import history_blocks, status_of
from review.report.job.losses import (
    MOST_SIGNS_TOLD,
    MOST_TOOLS,
    cause_detail,
    parties_of,
    party_words,
    split_in_short,
    split_words,
    time_of,
    told,
    tool_detail,
)
from review.report.job.signs import of_a_cause
from review.text.english import counted
from review.text.numbers import signed
from tui.render import cell
from tui.screens.board.panes import BoardPane, Narrowing
from tui.screens.board.state import Board
from tui.widgets.pager import Detail
from tui.widgets.row_list import ItemRows

_SHARED_LINES = 14
"""They are divided among the causes, so that the ranking stays in view. The detail has every shared error."""
_COUNT_WIDTH = 6
_TIME_WIDTH = 8
_CHANGE_WIDTH = 8
_WIDEST = 140
_CONTROLS = "is:control"


class _Entry(NamedTuple):
    label: str
    """What stands in place of a cause's bar."""
    trials: int
    words: str
    term: str
    build: Callable[[], Document]
    tone: str = ""
    cause: Group | None = None
    change: str = ""


class CauseRows(ItemRows[_Entry]):
    empty = "No trial matches."
    title = ""
    has_changes = False
    """The counts are held against those of an earlier arm."""

    def header(self, width: int) -> Text:
        bar, words, party = self._widths(width)
        line = cell("trials", 1 + bar + _COUNT_WIDTH, right=True)
        line.append_text(cell(f"  {self.title}", words + 2))
        line.append_text(cell(" at fault", party)).append_text(cell("time", _TIME_WIDTH, right=True))
        return line.append_text(cell("change", _CHANGE_WIDTH if self.has_changes else 0, right=True))

    def line(self, index: int, width: int) -> Text:
        entry = self.items[index]
        bar, words, party = self._widths(width)
        line = Text.assemble(" ", self._bar(entry, bar), cell(f"{entry.trials:,}", _COUNT_WIDTH, right=True), "  ")
        if entry.cause is None:
            return line.append_text(cell(entry.words, width - line.cell_len, entry.tone))
        line.append_text(cell(entry.words, words, "bold"))
        line.append(" ").append_text(cell(_parties(entry.cause, party - 1), party - 1))
        line.append_text(cell(time_of(entry.cause), _TIME_WIDTH, right=True))
        return line.append_text(cell(entry.change, _CHANGE_WIDTH, right=True))

    def _widths(self, width: int) -> tuple[int, int, int]:
        """The bar's, the words' and the party's."""
        width = min(width, _WIDEST)
        bar, party = max(width // 8, 6), max(width // 4 - 3, 19)
        rest = 3 + _COUNT_WIDTH + _TIME_WIDTH + (_CHANGE_WIDTH if self.has_changes else 0)
        return bar, max(width - bar - party - rest, 8), party

    def _bar(self, entry: _Entry, width: int) -> Text:
        if not entry.cause:
            return cell(entry.label, width, entry.tone or "accent")
        most = max(each.trials for each in self.items if each.cause)
        return cell("█" * max(round(width * entry.trials / most), 1), width, "high")


def _parties(group: Group, width: int) -> str:
    """Without their counts, where those don't fit."""
    if len(parties_of(group)) <= width:
        return parties_of(group)
    firsts: dict[str, str] = {}
    for party, _ in group.parties:
        firsts.setdefault(party.rstrip("?"), party_words(party))
    names = ", ".join(firsts.values())
    return names if len(names) <= width else f"{party_words(group.parties[0][0])}, …"


def _title(rows: Sequence[Row], is_read: bool) -> str:
    lost = [row for row in rows if row.is_lost]
    explained = sum(row.lost_to is not None for row in lost)
    if explained < len(lost):
        return f"why they were lost: {explained:,} of {len(lost):,} read"
    if rows and all(row.has_no_outcome for row in rows):
        return "none has a result"
    if not lost:
        return "none was lost" if is_read else "none was lost so far"
    return f"why {counted(len(lost), 'was', 'were')} lost"


def _entries(survey: Survey, before: Counter[Kind] | None) -> Iterator[_Entry]:
    for history in survey.known:
        if history.back_in:
            words = f"{history.issue.name}: {status_of(history)}"
            yield _Entry("! back", len(history.rows), words, history.term, partial(history_blocks, history), "high")
    if doubtful := [row for row in survey.counted if row.doubts]:
        words = "passed, but a finding puts that in doubt"
        yield _Entry("doubtful", len(doubtful), words, "is:doubtful", partial(told, doubtful), "medium")
    for lost in survey.losses:
        yield from _of_a_cause(lost, survey, before)
        yield from _of_splits(survey, lost.kind)
    yield from _of_splits(survey, "pass")
    for each in survey.tools[:MOST_TOOLS]:
        words = f"{each.tool}: {each.group.words}"
        yield _Entry("tool", len(each.calls), words, each.group.term, partial(tool_detail, each))
    for history in survey.known:
        if history.rows and not history.back_in:
            yield _Entry("known", len(history.rows), history.issue.name, history.term, partial(history_blocks, history))
    yield from _not_lost(survey.counted)
    if controls := survey.controls:
        tone = "medium" if any(row.is_unexpected for row in controls) else "quiet"
        words = controls_in_short(controls)
        yield _Entry("controls", len(controls), words, _CONTROLS, partial(controls_blocks, controls), tone)


def _of_a_cause(lost: LostTo, survey: Survey, before: Counter[Kind] | None) -> Iterator[_Entry]:
    whole = lost.group
    change = "" if before is None else signed(len(whole.rows) - before[lost.kind])
    build = partial(cause_detail, lost, whole, survey)
    yield _Entry("", len(whole.rows), whole.words, whole.term, build, cause=whole, change=change)
    for sign in survey.signs_of(lost)[:MOST_SIGNS_TOLD] if all(row.complete for row in survey.everything) else ():
        build = partial(_told, Para(of_a_cause(sign)), [row for row in sign.rows if row.lost_to == lost.kind])
        yield _Entry("", sign.inside[0], f"└ {sign.trait.name}", f"{whole.term} {sign.term}", build, "quiet")
    room = max(_SHARED_LINES // len(survey.losses), 1)
    if len(survey.losses) == 1:
        room = len(lost.shared)
    for group in lost.shared[:room]:
        build = partial(cause_detail, lost, group, survey)
        yield _Entry("", len(group.rows), f"└ {group.words}", group.term, build, "quiet")


def _of_splits(survey: Survey, outcome: Outcome) -> Iterator[_Entry]:
    for split in survey.splits:
        if split.outcome == outcome:
            build = partial(_told, Para(split_words(split)), split.rows)
            yield _Entry("config", len(split.rows), split_in_short(split), split.term, build)


def _not_lost(rows: Sequence[Row]) -> Iterator[_Entry]:
    """The rest of the trials, so that the counts add up."""
    rests = (
        ("lost, and not read yet", "is:lost", [row for row in rows if row.is_lost and not row.lost_to]),
        ("running", "is:running", [row for row in rows if row.running]),
        ("with no result", "is:loose", [row for row in rows if row.has_no_outcome]),
        ("passed", "is:pass", [row for row in rows if row.bucket == "PASS"]),
    )
    for words, term, members in rests:
        if members:
            yield _Entry("", len(members), words, term, partial(told, members), "quiet")


def _told(opening: Para, rows: Sequence[Row]) -> Document:
    return [opening, *told(rows)]


class CausesPane(BoardPane):
    id = "causes"
    hints = ("open", "trials", "next-unreviewed", "filter", "search", "compare", "export")
    rows: CauseRows

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self.rows = CauseRows()
        self._pinned: dict[str, str] = {}
        """For each filter, the entry that the reviewer moved to. Until then the cursor stays at the top."""

    def fill(self, shown: list[Row]) -> None:
        survey = self.board.survey
        earlier = survey.earlier_arm
        before = count_of_kinds(earlier.rows) if earlier else None
        self.rows.has_changes = earlier is not None
        self.rows.title = _title(survey.counted, self.board.is_read)
        self.rows.items = list(_entries(survey, before))
        self.rows.select(lambda entry: entry.term == self._pinned.get(survey.filter_text), otherwise=0)

    def callout(self, width: int) -> Sequence[Text]:
        earlier = self.board.survey.earlier_arm
        against = [cell(f"The change is from {earlier.in_full}.", width, "quiet")] if earlier else []
        return [*super().callout(width), *against]

    def cursor_moved(self) -> None:
        if self.rows.selected:
            self._pinned[self.board.filter_text] = self.rows.selected.term

    def narrowing(self) -> Narrowing | None:
        entry = self.rows.selected
        if entry is None:
            return None
        leaves_controls_out = self.board.survey.control_arms and entry.term != _CONTROLS
        return Narrowing(f"{entry.term} -{_CONTROLS}" if leaves_controls_out else entry.term, "trials")

    def detail(self) -> Detail:
        entry = self.rows.selected
        return Detail(entry.term, entry.build) if entry else super().detail()

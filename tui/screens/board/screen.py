"""The board: its banner, its tabs, and opening trials from it to go through the unreviewed ones.

The rules and the trial screen are imported only when needed, so that the first rows don't wait for them.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text

from parsers.discover import discover
from parsers.files.text import InputError, one_line
from parsers.trial import TrialReader
from review.jobs.filters import FILTER_HELP, SORTS, next_to_review
from review.jobs.row import Row
from review.jobs.survey import Scored
from review.report.document import Document
from review.report.job.names import cut_apart
from review.report.job.score import fraction, in_short, left_open, present_cell
from review.store.settings import Settings
from review.text.english import counted
from review.text.numbers import percent
from tui.keys import BOARD, EVERYWHERE, PANES
from tui.render import cell
from tui.screens.base import Spot, bindings
from tui.screens.board.comparing import Comparing
from tui.screens.board.panes import BoardPane, matches
from tui.screens.board.panes.causes import CausesPane
from tui.screens.board.panes.grid import GridPane
from tui.screens.board.panes.jobs import JobsPane
from tui.screens.board.panes.ledger import LedgerPane
from tui.screens.board.panes.tasks import TasksPane
from tui.screens.board.panes.trials import TrialsPane
from tui.screens.board.state import SCAN, Board
from tui.screens.tabbed import TabbedScreen
from tui.widgets.row_list import Choice
from tui.work import Job

if TYPE_CHECKING:
    from review.report.masking import Mask
    from review.review import Review

TABS: tuple[type[BoardPane], ...] = (
    TrialsPane,
    GridPane,
    JobsPane,
    LedgerPane,
    matches.MatchesPane,
    CausesPane,
    TasksPane,
)
_GAP = "   "
_NARROWEST_TITLE = 16


class BoardScreen(TabbedScreen[BoardPane]):
    ACTIONS = (*BOARD, *PANES, *EVERYWHERE)
    BINDINGS = bindings(ACTIONS)

    def __init__(self, settings: Settings, name: str, folders: Sequence[Path], on_causes: bool = True) -> None:
        super().__init__(settings)
        self._board_name = name
        self.board = Board(self, folders)
        self.tab = CausesPane.id if on_causes else TrialsPane.id
        self.set_panes([kind(self.board) for kind in TABS])
        self._trials = self.pane_of(TrialsPane)
        self._watcher = self.board.watcher
        self._just_finished = False
        """The last trial of the queue was just marked. One `r` too many must not take that mark off again."""
        self.handlers |= Comparing(self.board).handlers()
        self.handlers |= {
            "next-unreviewed": self._open_next,
            "reviewed": self._toggle_reviewed,
            "filter": self._ask_filter,
            "sort": self._choose_sort,
            "export": self._export,
            TasksPane.id: self._show_tasks,
        }

    def on_mount(self) -> None:
        self.redraw()
        self._watcher.start()

    def banner_lines(self, width: int) -> Sequence[Text]:
        title = _title_line(self._board_name, self.board, width)
        return [title, _score_line(self.board, width)]

    def callout_lines(self, width: int) -> Sequence[Text]:
        return self.pane.callout(width)

    def hint_ids(self) -> Sequence[str]:
        return (*self.pane.hint_ids(), "quit")

    def open_selected(self) -> None:
        if narrowing := self.pane.narrowing():
            self.board.narrow(narrowing.term, self.tab)
            self._trials.go_to_top()
            self.show_tab(narrowing.tab)
            return
        rows, spot = self.pane.selected_trials(), self.pane.spot()
        if len(rows) == 1:
            self._open(rows[0], spot)
        elif rows:
            self.choose("Open", [Choice(f"{row.trial}  {row.change}", partial(self._open, row, spot)) for row in rows])

    def cursor_moved(self) -> None:
        self._just_finished = False
        super().cursor_moved()

    def go_back(self) -> None:
        board = self.board
        if self.jobs.cancel(matches.JOB) or self.leave_detail():
            self.callout.redraw()
        elif board.trail:
            tab, board.filter_text = board.trail.pop()
            board.rearrange()
            self.show_tab(tab)
        elif board.filter_text or board.marked or board.marked_arms:
            board.marked, board.marked_arms = [], []
            self._set_filter("")
        elif self.tab not in (TrialsPane.id, CausesPane.id):
            self.show_tab(self._trials.id)
        elif board.paused:
            board.paused = False
            self.tell("Reviewing again.")
        elif self._watcher.shows_progress:
            self._pause()

    def stop_waiting(self, job: Job) -> None:
        if job.name == SCAN:
            self._pause()
        else:
            super().stop_waiting(job)
            self.callout.redraw()

    def _show_tasks(self) -> None:
        line = self.pane.rows.selected if isinstance(self.pane, GridPane) else None
        if line:
            self.pane_of(TasksPane).show(line.task)
        else:
            self.show_tab(TasksPane.id)

    def _pause(self) -> None:
        self._watcher.pause()
        self.tell(f"Stopped reviewing. {self.key_for('back')} goes on.")

    def _open_next(self, besides: str = "") -> bool:
        row = next_to_review(self.board.shown, besides)
        if row is None:
            self.tell("Every trial shown is reviewed.")
            return False
        self.show_tab(self._trials.id)
        self._trials.select(row.path)
        self._open(row, Spot())
        return True

    def _open(self, row: Row, spot: Spot) -> None:
        from tui.screens.trial.loading import Visit
        from tui.screens.trial.screen import TrialScreen

        board = self.board
        visit = Visit(
            partial(self._came_back, row), spot, board.survey.everything if board.is_read else None, board.folders
        )
        self._trials.pin_cursor()
        self.app.push_screen(TrialScreen(self.settings, TrialReader(Path(row.path), self.settings.tasks), visit=visit))

    def _came_back(self, row: Row, review: "Review | None", wants_next: bool) -> None:
        from review.jobs.scan import row_of

        if review:
            self._watcher.take_newer(row_of(review))
        self._just_finished = wants_next and not self._open_next(besides=row.path)

    def _toggle_reviewed(self) -> None:
        from review.jobs.scan import toggle_reviewed

        rows = self.pane.selected_trials()
        if len(rows) != 1:
            return
        if self._just_finished:
            self.tell("Every trial shown is reviewed. To take a mark off, move to its trial first.")
            return
        self._trials.pin_cursor()
        save = partial(toggle_reviewed, rows[0], self.settings)
        self.jobs.start(
            "reviewed", lambda job: save(), self._watcher.take_newer, "Saving…", holds_keys=True, vital=True
        )

    def _ask_filter(self) -> None:
        self.ask("Filter", self._set_filter, self.board.filter_text, FILTER_HELP)

    def _set_filter(self, text: str) -> None:
        self.board.survey.filter_for(text).check(lambda: self.board.survey.everything)
        self._just_finished = False
        self.board.trail.clear()
        self.board.filter_text = text.strip()
        self.board.rearrange()
        self.redraw()

    def _choose_sort(self) -> None:
        def choose(name: str) -> None:
            self.board.sort = name
            self.board.rearrange()
            self._trials.go_to_top()
            self.show_tab(TrialsPane.id if self.tab == CausesPane.id else self.tab)

        choices = [Choice(name, partial(choose, name)) for name in SORTS]
        self.choose("Sort by", choices, list(SORTS).index(self.board.sort))

    def _export(self) -> None:
        from tui.screens.export import offer_export

        known = sorted(self.board.known.values(), key=lambda row: Path(row.path))
        report = partial(self._report, known if self.board.is_read else [], self.board.filter_text)
        offer_export(self, self._board_name, report, [Path(row.path) for row in known])

    def _report(self, read: list[Row], filter_text: str, job: Job, mask: "Mask") -> Document:
        from review.jobs.scan import Summariser, scan_in_order
        from review.report.job.export import jobs_report

        paths = [path for folder in self.board.folders for path in discover(folder)]
        rows = list(scan_in_order(paths, self.settings, job.cancelled))
        if len(rows) < len(paths):  # The reviewer has quit. The rows on the board will do, unless some were not in yet.
            if not read:
                raise InputError("the export was not written, because its trials were still being reviewed")
            # Only a scan's rows know their secrets.
            rows = [row if row.stamp else Summariser(self.settings).compute(Path(row.path)) for row in read]
        return jobs_report(self._board_name, mask.survey(rows, filter_text))


def _title_line(name: str, board: Board, width: int) -> Text:
    survey = board.survey
    words = counted(len(survey.everything), "trial")
    if board.filter_text:
        words = f"{len(survey.rows):,} of {words}, filter: {board.filter_text}"
    if survey.control_arms:
        words += f" ({counted(len(survey.controls), 'control')})"
    if survey.settings.pass_mark != 1:
        words += f", pass mark {survey.settings.pass_mark:g}"
    if survey.copies:
        words += f", {counted(survey.copies, 'copy', 'copies')} left out"
    if reviewed := sum(row.reviewed for row in survey.rows):
        words += f", {reviewed:,} reviewed"
    if len(survey.arms) == 1:
        words += _GAP + ", ".join(filter(None, (survey.arms[0].model, survey.arms[0].agent)))
    name = one_line(name, max(width // 4, width - len(words) - 2))
    return Text.assemble((name, "bold"), cell(f"  {words}", width - len(name), "quiet"))


def _score_line(board: Board, width: int) -> Text:
    if board.is_read:
        return _score(board.survey.scores, width)
    doubt = f"So far, with {board.waiting:,} to read   " if board.is_listed else "So far   "
    return Text.assemble((doubt, "medium"), _score(board.survey.scores, max(width - len(doubt), 1)))


def _score(scores: Sequence[Scored], width: int) -> Text:
    """As many of its phrases as fit, the most needed first."""
    if not scores:
        return Text()
    first, *others = in_short(scores[0]) if len(scores) == 1 else _several(scores, width)
    rest = ""
    for phrase in others:
        if len(first + rest + _GAP + phrase) <= width:
            rest += _GAP + phrase
    return Text.assemble(cell(first, min(len(first), width), "bold"), cell(rest, width - len(first)))


def _several(scores: Sequence[Scored], width: int) -> list[str]:
    """Each one's score in full, or else in brief, or else their range."""
    counts = left_open([each.ours for each in scores])
    for words in (_in_full, _in_brief):
        results = [f": {words(each)}" for each in scores]
        room = width - len(_GAP.join([*results, *counts]))
        titles = tuple(each.arm.title for each in scores)
        if words is _in_brief and room >= _NARROWEST_TITLE * len(scores):
            titles = tuple(cut_apart(titles, _widest_within(list(map(len, titles)), room)))
        if sum(map(len, titles)) <= room:
            return [_GAP.join(map(str.__add__, titles, results)), *counts]
    means = [each.ours.mean for each in scores if each.ours.mean is not None]
    are_jobs = len({each.arm.job for each in scores}) == len(scores)
    opening = f"{len(scores):,} {'jobs' if are_jobs else 'scores'}"
    if means and all(each.arm.is_whole for each in scores):
        opening += f", from {percent(min(means))} to {percent(max(means))}"
    passed, ended = sum(each.ours.passed for each in scores), sum(each.ours.trials for each in scores)
    return [opening, f"{passed:,} of {ended:,} passed", *counts]


def _widest_within(lengths: list[int], room: int) -> int:
    """The most to which each may be cut, so that together they fit."""
    return next(most for most in range(room, -1, -1) if sum(min(each, most) for each in lengths) <= room)


def _in_full(scored: Scored) -> str:
    if not scored.arm.is_whole and scored.ours.mean == 0:  # A filter may have picked them for having lost.
        return f"{scored.ours.trials:,} lost"
    short = f" (only {present} planned)" if (present := present_cell(scored)) else ""
    return fraction(scored.ours) + short


def _in_brief(scored: Scored) -> str:
    """A share of the trials that a filter picked would pass for the score."""
    count, _, share = _in_full(scored).partition(" = ")
    return share if share and scored.arm.is_whole else count

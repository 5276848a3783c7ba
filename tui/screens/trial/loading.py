"""Reading and reviewing a trial in the background, again whenever its files change, and what is shown until then."""

import os
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from parsers.files.text import InputError
from parsers.identity import is_another_attempt
from parsers.model import Trial
from parsers.trial import TrialReader, is_large, load_first_steps
from review.facts.timeline import Timeline
from review.report.document import Para
from tui.screens.base import DeskScreen, Spot
from tui.screens.tabbed import Pane
from tui.screens.trial.step_details import step_detail
from tui.screens.trial.step_rows import TrajectoryRows
from tui.widgets.pager import Detail
from tui.work import Job

if TYPE_CHECKING:
    from review.jobs.row import Row
    from review.review import Review

POLL_SECONDS = 1.0
ANALYSIS = "analyse"
"""The name of the job that reviews the trial again."""
_LOAD = "load"

_LONGEST_DRAWING = 0.5
_MOVES_BACK = ("up", "page-up", "top", "detail-down", "detail-up")


class Visit(NamedTuple):
    """What the board hands to a trial that it opens."""

    closed: Callable[["Review | None", bool], object]
    """Given the last review, and whether the reviewer wants the next trial."""
    spot: Spot
    others: "Sequence[Row] | None"
    """The board's rows, if it has read them all."""
    folders: Sequence[Path]


class Loader:
    """`arrived` is given each review. `failed` is given why the first reading failed."""

    def __init__(
        self,
        screen: DeskScreen,
        reader: TrialReader,
        review_of: Callable[[Trial], "Review"],
        arrived: Callable[["Review"], object],
        failed: Callable[[str], object],
    ) -> None:
        self._screen = screen
        self._reader = reader
        self._review_of = review_of
        self._arrived = arrived
        self._failed = failed
        self._last_problem = ""

    def load(self, begun: Callable[[Trial], object] | None) -> None:
        """`begun` is given the first steps of a large trial, before the rest is read."""
        self._start(partial(self._read, begun))

    def review(self, shown: Trial) -> None:
        self._start(partial(self._review_once_drawn, shown))

    def _start(self, work: Callable[[Job], "Review"]) -> None:
        job = self._screen.jobs.start(_LOAD, work, self._arrived, "Reading…", failed=self._failed, holds_keys=True)
        job.cancellable_from = 0  # However early it was typed, Esc would have left the trial.

    def follow(self, shown: Trial) -> None:
        """Look whether the files have changed since `shown` was read."""
        if _LOAD not in self._screen.jobs:
            work = partial(self._read_again, shown)
            self._screen.jobs.start(_LOAD, work, self._followed, failed=self._gone)

    def _read(self, begun: Callable[[Trial], object] | None, job: Job) -> "Review":
        if begun and is_large(self._reader.path):
            self._send_first_steps(begun, job)
        trial = self._reader.read(lambda done: job.progress(f"Reading… {done:.0%}"))
        job.progress("Applying the rules…")
        return self._review_of(trial)

    def _review_once_drawn(self, trial: Trial, job: Job) -> "Review":
        self._wait_for_drawing(job)
        return self._review_of(trial)

    def _send_first_steps(self, begun: Callable[[Trial], object], job: Job) -> None:
        try:
            trial = load_first_steps(self._reader.path)
        except InputError:
            return  # The whole reading will say why.
        if trial.calls:
            job.send(partial(begun, trial))
            self._wait_for_drawing(job)

    def _wait_for_drawing(self, job: Job) -> None:
        """Working on would take most of the interpreter's time from that."""
        drawn = threading.Event()
        job.send(partial(self._screen.call_after_refresh, drawn.set))
        drawn.wait(_LONGEST_DRAWING)

    def _read_again(self, shown: Trial, job: Job) -> "Review | None":
        if not self._reader.changed():
            return None
        trial = self._reader.read(growing=True)
        if _is_being_deleted(shown, trial):
            raise InputError(f"{shown.transcript} does not exist")
        return self._review_of(trial)

    def _followed(self, review: "Review | None") -> None:
        if review:
            self._last_problem = ""
            self._arrived(review)

    def _gone(self, problem: str) -> None:
        if problem != self._last_problem:
            self._last_problem = problem
            self._screen.complain(f"{problem}. What was read stays on screen, and notes are still saved.")


def _is_being_deleted(before: Trial, now: Trial) -> bool:
    """Whether the transcript has gone, with no sign yet of a retry in its place."""
    if before.transcript is None or os.path.exists(before.transcript):
        return False
    if not is_another_attempt(before, now):
        return True
    began_since = (now.identity.started_at or 0) > (before.read_at or 0)
    return now.session is None and not began_since


class Placeholder(Pane):
    """Stands for a tab until the trial is reviewed, or where it can't be read."""

    hints = ("back",)

    def __init__(self, tab_id: str, words: Para) -> None:
        self.id = tab_id
        self.is_listed = tab_id != "sql"  # Most trials have none.
        self._words = words

    def detail(self) -> Detail:
        return Detail(self._words, lambda: [self._words])


class FirstStepsPane(Pane):
    """The Trajectory tab of a trial that is still being read or reviewed."""

    id = "trajectory"
    hints = ("down", "back")
    rows: TrajectoryRows

    def __init__(self, timeline: Timeline) -> None:
        self.rows = TrajectoryRows(timeline)

    def detail(self) -> Detail:
        return step_detail(self.rows.entries[self.rows.cursor], self.rows.timeline)

    def spot(self) -> Spot:
        """A call is given by its number, since the whole trial may have more steps before it."""
        if self.rows.call:
            return Spot(call=self.rows.call.n)
        return Spot(step=self.rows.entries[self.rows.cursor].place) if self.rows.cursor else Spot()

    def has_room_for(self, action_id: str, page_rows: int) -> bool:
        """Whether the action does here just what it would do in the whole trial."""
        moves_by = {"down": 1, "page-down": page_rows}
        if action_id in moves_by:
            return self.rows.cursor + moves_by[action_id] < len(self.rows)
        return action_id in _MOVES_BACK

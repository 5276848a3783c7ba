"""The tabs of a trial that has been reviewed, and the actions that are no one tab's.

The screen imports this, and with it the rules, only after it has drawn the trial's steps.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from parsers.files.text import printable
from parsers.model import Call, Trial
from review.facts.printed import Printed, printed_by
from review.facts.timeline import Timeline
from review.report.document import Document
from review.review import Review, review_trial
from review.search import holds_text
from review.store.settings import Settings
from review.text.english import counted
from tui.screens.base import Handlers, Spot
from tui.screens.tabbed import TabbedScreen
from tui.screens.trial.annotator import Annotator
from tui.screens.trial.loading import Visit
from tui.screens.trial.open_trial import OpenTrial, TrialPane
from tui.screens.trial.panes.files import FilesPane
from tui.screens.trial.panes.findings import FindingsPane
from tui.screens.trial.panes.notes import NotesPane
from tui.screens.trial.panes.report import ReportPane
from tui.screens.trial.panes.sql import SqlPane
from tui.screens.trial.panes.trajectory import TrajectoryPane
from tui.screens.trial.panes.verifier import VerifierPane
from tui.work import Job

if TYPE_CHECKING:
    from review.report.masking import Mask

TABS: tuple[type[TrialPane], ...] = (
    TrajectoryPane,
    FindingsPane,
    SqlPane,
    VerifierPane,
    NotesPane,
    ReportPane,
    FilesPane,
)
_MOST_COPIED = 1 << 20
_SEARCH = "search"


def review_to_show(trial: Trial, settings: Settings) -> Review:
    """With what the tabs ask for first worked out, so that the UI thread need not."""
    review = review_trial(trial, settings)
    _ = review.timeline.places, review.timeline.long_calls, review.verdict, review.case.budget, review.failures
    return review


class TrialTabs:
    """`finished` is called once the trial is marked reviewed."""

    def __init__(
        self, screen: TabbedScreen[Any], review: Review, visit: Visit | None, finished: Callable[[], object]
    ) -> None:
        self.trial = OpenTrial(screen, review, visit, self._changed, self._go_to)
        self._screen = screen
        self._finished = finished
        self._make_panes()

    def take(self, review: Review) -> None:
        """Show a newer reading of the same path."""
        if not self.trial.follow(review):
            self._changed()
            return
        if self._screen.jobs.cancel(_SEARCH):
            self._screen.jobs.spoil_waiting_keys()
        for pane in self._panes:
            pane.cancel()
        was_reading = self._trajectory.page is not None
        self._make_panes()
        if was_reading:
            self._trajectory.read()
        self._screen.redraw()
        self._screen.notify("A retry has replaced this trial, and is now shown.")

    def show(self, spot: Spot) -> None:
        self._screen.search_text = spot.search_text
        self.trial.go_to_call(spot.call)
        if spot.step is not None:
            self._go_to(_place_that_shows(self.trial.review.timeline, spot.step, spot.search_text))
        if not spot.file:
            return
        if spot.file in (self.trial.review.trial.files.test_output, *self.trial.review.case.tests.files):
            self._screen.show_tab(VerifierPane.id)
        else:
            self._screen.pane_of(FilesPane).show_own_file(spot.file)

    def cancel_or_clear(self) -> bool:
        """What Esc does before it leaves the trial. False where there was nothing to cancel or clear."""
        if any(pane.cancel() for pane in self._panes) or self._screen.leave_detail() or self._trajectory.drop_range():
            return True
        if self._screen.search_text:
            self._screen.search_text = ""
            self._screen.redraw()
            return True
        return self._trajectory.drop_filter()

    def _make_panes(self) -> None:
        """Anew for a retry, so that nothing crosses between attempts."""
        screen = self._screen
        self._panes = [kind(self.trial) for kind in TABS]
        screen.set_panes(self._panes)
        self._trajectory: TrajectoryPane = screen.pane_of(TrajectoryPane)
        annotator = Annotator(self.trial, self._trajectory.drop_range)
        screen.handlers |= annotator.handlers()
        screen.handlers |= _Search(self.trial, self._trajectory.place).handlers()
        screen.handlers |= {
            "reviewed": partial(self._mark_reviewed, annotator),
            "export": self._export,
            "copy": lambda: self._copy(screen.pane.copyable),
            "copy-output": lambda: self._copy(screen.pane.copyable_output),
        }
        for pane in self._panes:
            pane.update()

    def _changed(self) -> None:
        for pane in self._panes:
            pane.update()
        self._screen.redraw()

    def _go_to(self, place: int) -> None:
        self._trajectory.go_to(place)

    def _mark_reviewed(self, annotator: Annotator) -> None:
        if annotator.mark_reviewed():
            self._finished()

    def _copy(self, read: Callable[[], str]) -> None:
        def copied(text: str) -> None:
            if not text:
                self._screen.tell("There is nothing to copy.")
                return
            text = text[:_MOST_COPIED]
            self._screen.app.copy_to_clipboard(printable(text))
            self._screen.tell(f"Copied {counted(len(text), 'character')}.")

        self._screen.jobs.start("copy", lambda job: read(), copied, holds_keys=True, vital=True)

    def _export(self) -> None:
        from review.report.postmortem import post_mortem
        from tui.screens.export import offer_export

        review = self.trial.review

        def build(job: Job, mask: "Mask") -> Document:
            return post_mortem(review, mask.neighbours(review, self.trial.read_around()))

        offer_export(self._screen, review.trial.name.removesuffix(".txt"), build, [review.trial.path])


def _shows_text(timeline: Timeline, place: int, text: str) -> bool:
    _, step = timeline.steps[place]
    printed = printed_by(step, timeline) if isinstance(step, Call) else Printed("")
    return holds_text(step, text, (printed.text or "", printed.rest))


def _place_that_shows(timeline: Timeline, place: int, text: str) -> int:
    """A match in a screen that several calls share is shown with the one that printed it."""
    step = timeline.steps[place][1] if place < len(timeline.steps) else None
    if not (text and isinstance(step, Call) and step.intent.typed):
        return place
    places = [place, *(timeline.places[each.n] for each in timeline.batch_of(step))]
    return next((each for each in places if _shows_text(timeline, each, text)), place)


class _Search:
    """Through the steps from a list, or within the document that has the keys.

    `here` gives the place of the step under the trajectory's cursor.
    """

    def __init__(self, trial: OpenTrial, here: Callable[[], int]) -> None:
        self._trial = trial
        self._screen = trial.screen
        self._here = here

    def handlers(self) -> Handlers:
        return {"search": self._ask, "next-match": partial(self._next, 1), "previous-match": partial(self._next, -1)}

    @property
    def _is_for_steps(self) -> bool:
        pane = self._screen.pane
        return pane.rows is not None and not pane.searches_its_detail

    def _ask(self) -> None:
        screen = self._screen
        in_steps = self._is_for_steps

        def submit(text: str) -> None:
            screen.search_text = text
            screen.redraw()
            if text and in_steps:
                self._search_steps(direction=1, first_distance=0)

        where = "in the reasoning, commands and output" if in_steps else "in this tab"
        screen.ask(f"Search {where}", submit, screen.search_text)

    def _next(self, direction: int) -> None:
        screen = self._screen
        if not screen.search_text:
            self._ask()
        elif self._is_for_steps and screen.focused is not screen.pager:
            self._search_steps(direction, first_distance=1)
        elif not screen.pager.next_match(direction):
            screen.tell(f"No match for {screen.search_text} here.")

    def _search_steps(self, direction: int, first_distance: int) -> None:
        timeline = self._trial.review.timeline
        steps = timeline.steps
        query = self._screen.search_text
        here = self._here()

        def find(job: Job) -> int | None:
            if not steps:
                return None
            for distance in range(first_distance, len(steps) + 1):
                job.progress(f"Searching… {distance / len(steps):.0%}, esc stops")
                place = (here + direction * distance) % len(steps)
                if _shows_text(timeline, place, query):
                    return place
            return None

        def found(place: int | None) -> None:
            if place is None:
                self._screen.tell(f"No match for {query}.")
            else:
                self._trial.go_to(place)

        self._screen.jobs.start(_SEARCH, find, found, holds_keys=True)

"""What a tab of the trial screen is, and what the tabs share: the latest review, its notebook and the trials around."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from parsers.model import Call
from review.finding import Finding
from review.review import Review, notebook_for, review_trial
from review.store.anchors import PlacedNote
from review.store.notes import Notebook
from tui.screens.tabbed import Pane, TabbedScreen
from tui.screens.trial.loading import ANALYSIS, Visit

if TYPE_CHECKING:  # The findings don't wait for the imports that many trials need.
    from review.jobs.neighbours import Around, Neighbours


_MANY_CALLS = 2000


class OpenTrial:
    """`changed` is called whenever `review` is a new one. `go_to` shows a step, given its place in the session."""

    def __init__(
        self,
        screen: TabbedScreen[Any],
        review: Review,
        visit: Visit | None,
        changed: Callable[[], object],
        go_to: Callable[[int], object],
    ) -> None:
        self.screen = screen
        self.review = review
        self._others = visit.others if visit else None
        self._around: Around | None = None
        self._within = visit.folders if visit else ()
        self.notebook = notebook_for(review.trial, screen.settings)
        self.go_to = go_to
        self._changed = changed

    @property
    def is_large(self) -> bool:
        """Whether a document about all of it should be built off the UI thread."""
        return len(self.review.trial.calls) > _MANY_CALLS

    @property
    def awaits_the_search(self) -> bool:
        """Whether a document about the SQL would have to wait for its counterexample."""
        return self.review.sql is not None and not self.review.sql.is_searched

    def go_to_call(self, number: str) -> None:
        if number in self.review.timeline.places:
            self.go_to(self.review.timeline.places[number])

    def neighbours(self, review: Review) -> "Neighbours":
        from review.jobs.neighbours import Neighbours, neighbours_of

        if self._around is None and self._others is None:
            return Neighbours()
        return neighbours_of(review, self.read_around())

    def follow(self, review: Review) -> bool:
        """Take a newer reading of the same path, without showing it. True where it is of another attempt."""
        before = self.notebook
        self.notebook = before.follow(review.trial)
        self.review = replace(review, annotations=self.notebook.read())  # Notes may have been saved meanwhile.
        return before.replaced

    def save(self, change: Callable[[Notebook], object], notebook: Notebook | None = None) -> None:
        """Make a change to the notes, and show it. Raises `InputError` where it could not be saved.

        A dialog gives the notebook that was current when it opened, since a retry may have taken the folder since.
        """
        notebook = notebook or self.notebook
        try:
            change(notebook)
        finally:  # A refusal may be over another instance's change, which should then be seen.
            self.reload_notes()
        if notebook.replaced:
            self.screen.tell("A retry has replaced the trial. This was saved for the earlier attempt.")

    def reload_notes(self) -> None:
        before = self.review.annotations
        now = self.notebook.read()
        if now == before:
            return
        self.review = replace(self.review, annotations=now)
        self._changed()
        if now.submission != before.submission:
            self.reanalyse(holds_keys=True)

    def look_further(self) -> None:
        """Start the work that the first screen doesn't wait for."""
        if self._others is None:
            self.screen.jobs.start("around", lambda job: self.read_around(job.cancelled), self._surrounded)
        if sql := self.review.sql:
            self.screen.jobs.start("counterexample", lambda _: sql.search, lambda _: None)

    def reanalyse(self, holds_keys: bool = False) -> None:
        """Review the trial again in the background, for another submission or a new measurement."""
        trial = self.review.trial
        settings = self.screen.settings
        label = "Analysing the SQL…" if holds_keys else ""
        self.screen.jobs.start(
            ANALYSIS, lambda job: review_trial(trial, settings), self._analysed, label, holds_keys=holds_keys
        )

    def _analysed(self, review: Review) -> None:
        if review.trial is self.review.trial:
            self.review = replace(review, annotations=self.notebook.read())
            self._changed()

    def read_around(self, cancelled: Callable[[], bool] = lambda: False) -> "Around":
        """Off the UI thread, since they may not have been read yet."""
        from review.jobs.neighbours import Around, rows_around

        if self._others is not None:
            return Around(self._others)
        return self._around or rows_around(self.review.trial, self.screen.settings, cancelled, self._within)

    def _surrounded(self, around: "Around") -> None:
        self._around = around
        self.screen.show_detail()


class TrialPane(Pane):
    """It is made once the trial is read, and anew for a retry, so that nothing in it crosses between attempts."""

    def __init__(self, trial: OpenTrial) -> None:
        self.trial = trial
        self.screen = trial.screen

    def update(self) -> None:
        """The trial has a newer review. Called whichever tab is showing."""

    def open(self) -> None:
        self.screen.zoom()

    def cancel(self) -> bool:
        """Stop work of its own, for Esc. False where there was none."""
        return False

    def copyable(self) -> str:
        """What is copied. It is asked for off the UI thread."""
        return ""

    def copyable_output(self) -> str:
        return self.copyable()

    def selected_calls(self) -> list[Call]:
        """The calls that a new note would be on."""
        return []

    def selected_finding(self) -> Finding | None:
        return None

    def selected_note(self) -> PlacedNote | None:
        return None

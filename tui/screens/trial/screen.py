"""The trial screen: it puts the panes together with the loader, the search and the annotator."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rich.text import Text

from parsers.files.text import one_line, printable
from parsers.model import Trial
from parsers.trial import TrialReader
from review.report.document import Document, Para
from review.review import Review, unjudged
from review.store.settings import Settings
from review.text.english import counted
from tui.keys import EVERYWHERE, PANES, TRIAL
from tui.screens.base import bindings
from tui.screens.tabbed import Pane, TabbedScreen
from tui.screens.trial import loading, search
from tui.screens.trial.annotator import Annotator
from tui.screens.trial.banner import banner_lines, cause_lines
from tui.screens.trial.open_trial import ANALYSIS, Around, OpenTrial
from tui.screens.trial.pane import Placeholder, TrialPane
from tui.screens.trial.panes.files import FilesPane
from tui.screens.trial.panes.findings import FindingsPane
from tui.screens.trial.panes.notes import NotesPane
from tui.screens.trial.panes.report import ReportPane
from tui.screens.trial.panes.sql import SqlPane
from tui.screens.trial.panes.trajectory.first_steps import FirstStepsPane
from tui.screens.trial.panes.trajectory.pane import TrajectoryPane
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


class Visit(NamedTuple):
    """What the board hands to a trial that it opens."""

    closed: Callable[[Review | None, bool], object]
    """Given the last review, and whether the reviewer wants the next trial."""
    around: Around | None = None
    search_text: str = ""
    step: int | None = None
    """The place to open at. `call` may give a call's number instead."""
    call: str = ""
    file: str = ""
    """One of the trial's own files, to open in place of a step."""
    folders: Sequence[Path] = ()
    """The board's."""

    @property
    def has_a_target(self) -> bool:
        return bool(self.call or self.file) or self.step is not None


class TrialScreen(TabbedScreen[Pane]):
    ACTIONS = (*TRIAL, *PANES, *EVERYWHERE)
    BINDINGS = bindings(ACTIONS)

    def __init__(
        self, settings: Settings, reader: TrialReader, read_already: Trial | None = None, visit: Visit | None = None
    ) -> None:
        super().__init__(settings)
        self.trial: OpenTrial | None = None
        self.loaded = asyncio.Event()
        self._path = reader.path
        self._loader = loading.Loader(self, reader, self._arrived, self._unreadable)
        self._read_already = read_already
        self._visit = visit
        self._stand_in(Para("Reading…", quiet=True))

    @property
    def review(self) -> Review | None:
        return self.trial.review if self.trial else None

    def on_mount(self) -> None:
        if self._read_already:
            if self._read_already.calls:
                self._begun(unjudged(self._read_already, self.settings))
            self._loader.review(self._read_already)
        else:
            self.redraw()
            self._loader.load(None if self._visit and self._visit.has_a_target else self._begun)
        self.set_interval(loading.POLL_SECONDS, self._poll)

    def banner_lines(self, width: int) -> Sequence[Text]:
        if self.review is None:
            return [Text(one_line(self._path.name), "bold"), Text(self._so_far(), "quiet")]
        return banner_lines(self.review, width)

    def callout_lines(self, width: int) -> Sequence[Text]:
        return cause_lines(self.review, width, self.app.size.height) if self.review else []

    def hint_ids(self) -> Sequence[str]:
        hints = [each for each in self.pane.hint_ids() if each != "back" or self.can_go_back]
        if self.search_text:
            hints.insert(0, "next-match")
        return [*hints, "quit"]

    def open_selected(self) -> None:
        if isinstance(self.pane, TrialPane):
            self.pane.open()

    def go_back(self) -> None:
        if self.trial is None and not self.can_go_back:
            self.app.exit()
        elif self.trial is None or not self._cancel_or_clear():
            self._close(wants_next=False)

    def stop_waiting(self, job: Job) -> None:
        if job.name == ANALYSIS:
            job.holds_keys = False
            return
        super().stop_waiting(job)
        if self.trial is None:
            self.go_back()

    def can_do_while_waiting(self, action_id: str) -> bool:
        return isinstance(self.pane, FirstStepsPane) and self.pane.has_room_for(action_id, self.list.page_rows)

    def _so_far(self) -> str:
        if isinstance(self.pane, FirstStepsPane):
            if self._read_already:
                return "The findings and the verdict follow."
            return "These are its first steps. The rest, the findings and the verdict follow."
        return ""

    def _begun(self, first_steps: Review) -> None:
        self.panes[FirstStepsPane.id] = FirstStepsPane(first_steps)
        self.redraw()

    def _stand_in(self, words: Para) -> None:
        self.set_panes([Placeholder(kind, words) for kind in TABS])

    def _unreadable(self, problem: str) -> None:
        self._stand_in(Para(problem))
        self.redraw()
        self.loaded.set()

    def _arrived(self, review: Review) -> None:
        if self.trial is None:
            self._begin(review)
        elif self.trial.follow(review):
            if self.jobs.cancel(search.JOB):
                self.jobs.spoil_waiting_keys()
            for pane in self._trial_panes():
                pane.cancel()
            self._compose_attempt(self.trial)
            self.notify("A retry has replaced this trial, and is now shown.")
        else:
            self._review_changed()

    def _begin(self, review: Review) -> None:
        visit = self._visit
        around, within = (visit.around, visit.folders) if visit else (None, ())
        shown_so_far = self.pane
        trial = self.trial = OpenTrial(self, review, around, within, self._review_changed, self._go_to)
        self._compose_attempt(trial)
        if isinstance(shown_so_far, FirstStepsPane):
            shown_so_far.hand_cursor_to(trial)
        if visit:
            self.search_text = visit.search_text
            trial.go_to_call(visit.call)
            if visit.step is not None:
                trial.go_to(visit.step)
            if visit.file:
                self._show_file(visit.file)
        self.loaded.set()
        self.call_after_refresh(trial.look_further)

    def _show_file(self, name: str) -> None:
        if self.review and name == self.review.trial.files.test_output:
            self.show_tab(VerifierPane.id)
        else:
            self.pane_of(FilesPane).show_own_file(name)

    def _compose_attempt(self, trial: OpenTrial) -> None:
        self.set_panes([kind(trial) for kind in TABS])
        annotator = Annotator(trial, self._trajectory.drop_range)
        self.handlers |= annotator.handlers()
        self.handlers |= search.Search(trial, self._trajectory.place).handlers()
        self.handlers |= {
            "reviewed": partial(self._mark_reviewed, annotator),
            "export": partial(self._export, trial),
            "copy": partial(self._copy, output=False),
            "copy-output": partial(self._copy, output=True),
        }
        self._review_changed()

    def _trial_panes(self) -> list[TrialPane]:
        return [pane for pane in self.panes.values() if isinstance(pane, TrialPane)]

    @property
    def _trajectory(self) -> TrajectoryPane:
        return self.pane_of(TrajectoryPane)

    def _go_to(self, place: int) -> None:
        self._trajectory.go_to(place)

    def _review_changed(self) -> None:
        for pane in self._trial_panes():
            pane.update()
        self.redraw()

    def _poll(self) -> None:
        if self.trial is None:
            return
        if self.trial.review.trial.running:
            self.list.redraw()  # A call that is under way shows its time so far.
        if self.trial.notebook.changed():
            self.trial.reload_notes()
        self._loader.follow(self.trial.review.trial)

    def _cancel_or_clear(self) -> bool:
        """What Esc does before it leaves the trial. False where there was nothing to cancel or clear."""
        if any(pane.cancel() for pane in self._trial_panes()):
            return True
        if self.leave_detail() or self._trajectory.drop_range():
            return True
        if self.search_text:
            self.search_text = ""
            self.redraw()
            return True
        return self._trajectory.drop_filter()

    def _close(self, wants_next: bool) -> None:
        if self._visit:
            self.dismiss()
            self._visit.closed(self.review, wants_next)

    def _mark_reviewed(self, annotator: Annotator) -> None:
        if annotator.mark_reviewed():
            self._close(wants_next=True)

    def _copy(self, output: bool) -> None:
        pane = self.pane
        assert isinstance(pane, TrialPane)

        def copied(text: str) -> None:
            if not text:
                self.tell("There is nothing to copy.")
                return
            text = text[:_MOST_COPIED]
            self.app.copy_to_clipboard(printable(text))
            self.tell(f"Copied {counted(len(text), 'character')}.")

        read = pane.copyable_output if output else pane.copyable
        self.jobs.start("copy", lambda job: read(), copied, holds_keys=True, vital=True)

    def _export(self, trial: OpenTrial) -> None:
        from review.report.postmortem import post_mortem
        from tui.screens.export import offer_export

        review = trial.review

        def build(job: Job, mask: "Mask") -> Document:
            return post_mortem(review, mask.neighbours(review, trial.read_around()))

        offer_export(self, review.trial.name.removesuffix(".txt"), build, [review.trial.path])

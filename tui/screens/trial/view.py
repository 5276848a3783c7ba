"""Showing a trial: loading it, following it as it grows, and filling each tab."""

import asyncio
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from rich.text import Text

from parsers.files.text import InputError, one_line
from parsers.model import Call, Child
from parsers.trial import TrialReader
from review.board.neighbours import Neighbours, rows_around
from review.board.row import Row
from review.report.document import Document, Para
from review.report.parts import verifier_document
from review.review import Review, notebook_for, review_trial
from review.sql.measurement import Measurement
from review.store.settings import Settings
from tui.screens.tabbed import TabbedScreen
from tui.screens.trial import details
from tui.screens.trial.banner import banner_lines
from tui.screens.trial.lists import FindingRows, NoteRows
from tui.screens.trial.trajectory import Trajectory
from tui.widgets.row_list import Rows
from tui.work import Job

TRAJECTORY, FINDINGS, SQL, VERIFIER, NOTES, REPORT = range(6)
POLL_SECONDS = 1.0

_MANY_CALLS = 2000


class TrialView(TabbedScreen):
    def __init__(self, settings: Settings, reader: TrialReader, review: Review | None = None) -> None:
        """`review` is given where the trial is read already."""
        super().__init__(settings)
        self.reader = reader
        self.review: Review | None = None
        self.trajectory: Trajectory | None = None
        self.findings, self.notes = FindingRows(), NoteRows()
        self.around: tuple[Sequence[Row], str] | None = None
        """The other trials, for the contrast and the ledger, and what to call them."""
        self.search_text = ""
        self.shows_sql_text = False
        self.measuring: Measurement | None = None
        self.loaded = asyncio.Event()
        self.when_loaded: Callable[[], object] | None = None
        self._first, self._problem = review, ""

    def on_mount(self) -> None:
        if self._first:
            self._arrived(self._first)
        else:
            self.redraw()
            self.start("load", partial(self._read, growing=False), self._arrived, "Reading…", self._unreadable)
        self.set_interval(POLL_SECONDS, self._poll)

    def take(self, review: Review) -> None:
        """Show a newer review of the trial."""
        self.review = review
        if self.trajectory is None:
            self.trajectory = Trajectory(review)
        else:
            self.trajectory.update(review)
        self.findings.update(review.findings)
        self.notes.items = review.notes
        self.redraw()

    def reanalyse(self) -> None:
        """Review the trial again in the background, with its SQL."""
        if review := self.review:
            self.start("analyse", lambda job: review_trial(review.trial, self.settings), self._analysed)

    def neighbours(self, review: Review) -> Neighbours:
        from review.board.neighbours import neighbours_of

        return neighbours_of(review, self.around) if self.around else Neighbours()

    def banner_lines(self, width: int) -> Sequence[Text]:
        return (
            banner_lines(self.review, width) if self.review else [Text(one_line(self.reader.path.name), "bold"), Text()]
        )

    def tab_titles(self) -> Sequence[tuple[str, int | None]]:
        counts = (None, len(self.review.standing) if self.review else None, None, None, len(self.notes), None)
        return list(zip(("Trajectory", "Findings", "SQL", "Verifier", "Notes", "Report"), counts, strict=True))

    def rows(self) -> Rows | None:
        lists = {TRAJECTORY: self.trajectory, FINDINGS: self.findings, NOTES: self.notes}
        return lists.get(self.tab) if self.review else None

    def show_detail(self) -> None:
        review, rows = self.review, self.rows()
        if review is None:
            self.pager.show(self._problem, lambda: [Para(self._problem or "Reading…", quiet=not self._problem)])
        elif self.tab == TRAJECTORY and self.trajectory and (entry := self.trajectory.entry):
            subject = (entry.place, type(entry.item))
            self.pager.show(
                subject, self._step_builder(self.trajectory), details.is_heavy(entry.item), self.search_text
            )
        else:
            sizes = {
                VERIFIER: len(review.trial.verifier.output),
                SQL: 20 * len(review.sql.submission.text or "") if review.sql else 0,
            }
            heavy = sizes.get(self.tab, 0) > details.HEAVY or (
                self.tab != NOTES and len(review.trial.calls) > _MANY_CALLS
            )
            subject_key = (self.tab, rows and rows.cursor, self.shows_sql_text)
            self.pager.show(subject_key, partial(self.tab_document, review, self.tab), heavy, self.search_text)

    def _step_builder(self, trajectory: Trajectory) -> Callable[[], Document]:
        item = trajectory.entries[trajectory.cursor].item
        if isinstance(item, Call):
            about = (trajectory.findings.get(item.n, ()), trajectory.notes.get(item.n, ()))
            return partial(
                details.call_document, item, *about, trajectory.review.follow_ups.get(item.n), self.key_for("follow-up")
            )
        return (
            partial(details.child_document, item)
            if isinstance(item, Child)
            else partial(details.message_document, item)
        )

    def tab_document(self, review: Review, tab: int) -> Document:
        from review.report.postmortem import summary  # The first screen doesn't wait for these imports.
        from tui.screens.trial import tabs

        if tab == FINDINGS:
            return tabs.findings_document(review, self.findings.selected, self.neighbours(review))
        if tab == NOTES:
            return tabs.notes_document(self.notes.selected, self.key_for("note"), self.key_for("trial-note"))
        if tab == SQL:
            return tabs.sql_tab_document(review, self.measuring, self.shows_sql_text)
        return verifier_document(review) if tab == VERIFIER else summary(review, self.neighbours(review))

    def _read(self, job: Job, growing: bool) -> Review:
        trial = self.reader.read(None if growing else lambda done: job.progress(f"Reading… {done:.0%}"), growing)
        if not growing:
            job.progress("Applying the rules…")
        return _warmed(review_trial(trial, self.settings, with_sql=growing))

    def _arrived(self, review: Review) -> None:
        self.take(review)
        if self.when_loaded:
            self.when_loaded()
        self.loaded.set()
        self.call_after_refresh(self._look_further)

    def _look_further(self) -> None:
        """Work that the first screen doesn't wait for."""
        if self.review and self.review.awaits_sql:
            self.reanalyse()
        if self.review and self.around is None:
            trial = self.review.trial
            self.start("around", lambda job: rows_around(trial, self.settings, job.cancelled), self._surrounded)

    def _surrounded(self, around: tuple[Sequence[Row], str]) -> None:
        self.around = around
        if self.tab in (FINDINGS, REPORT):
            self.show_detail()

    def _analysed(self, review: Review) -> None:
        if "measure" not in self.jobs:
            self.measuring = None
        if self.review and review.trial is self.review.trial:
            self._take_late(review)

    def _unreadable(self, problem: str) -> None:
        self._problem = problem
        self.loaded.set()
        self.redraw()

    def _poll(self) -> None:
        def reread(job: Job) -> Review | None:
            review = self._read(job, growing=True) if self.reader.changed() else None
            transcript = self.review.trial.transcript if self.review else None
            if review and transcript and not os.path.exists(transcript):
                raise InputError(f"{transcript} does not exist")
            return review

        if self.review and self.review.trial.running:
            self.list.redraw()
        if self.review and "load" not in self.jobs:
            self.start("load", reread, self._take_late, failed=self._gone)

    def _take_late(self, review: Review | None) -> None:
        """Show a review from a worker. Notes may have been saved since the work began."""
        if review:
            self.take(replace(review, annotations=notebook_for(review.trial, self.settings).read()))

    def _gone(self, problem: str) -> None:
        if problem != self._problem:
            self._problem = problem
            self.complain(f"{problem}. What was read stays on screen, and notes are still saved.")


def _warmed(review: Review) -> Review:
    """Work out, off the UI thread, what the first screen would ask for."""
    _ = review.context.places, review.context.long_calls, review.findings
    return review

"""The SQL tab, with choosing the submission and measuring it."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from parsers.files.text import InputError
from review.measuring import measure_and_store, sql_of_review
from review.report.document import Document, Para
from review.report.sql import sql_document, text_document
from review.review import Review, review_trial
from review.sql import Measurement
from review.verdict.projection import project
from tui.screens.base import Handlers
from tui.screens.trial.open_trial import OpenTrial, TrialPane
from tui.widgets.pager import HEAVY, Detail
from tui.widgets.row_list import Choice
from tui.work import Job, Stopped

_JOB = "measure"
_COST_OF_A_CHARACTER = 20
"""Comparing and laying out SQL costs about this many times what plain text does."""


class SqlPane(TrialPane):
    id = "sql"
    hints = ("down", "text-diff", "measure", "submission", "copy", "export", "search", "back")

    def __init__(self, trial: OpenTrial) -> None:
        super().__init__(trial)
        self._as_text = False
        self._measuring: Measurement | None = None
        """The measurement so far, until the review has the stored one."""
        self._case = trial.review.case

    def handlers(self) -> Handlers:
        return {"text-diff": self._switch_text, "submission": self._choose_submission, "measure": self._ask_to_measure}

    def update(self) -> None:
        if self.trial.review.case is not self._case and _JOB not in self.screen.jobs:
            self._measuring = None
        self._case = self.trial.review.case
        self.is_listed = self.trial.review.sql is not None

    def detail(self) -> Detail:
        review = self.trial.review
        heavy = (
            len(self.copyable()) * _COST_OF_A_CHARACTER > HEAVY or self.trial.is_large or self.trial.awaits_the_search
        )
        return Detail(self._as_text, partial(_document, review, self._measuring, self._as_text), heavy)

    def cancel(self) -> bool:
        if not self.screen.jobs.cancel(_JOB):
            return False
        self.screen.tell("The measurement was cancelled.")
        self._measured(None)
        return True

    def copyable(self) -> str:
        submission = self.trial.review.case.workspace.submission
        if submission is None:
            return ""
        return submission.text or ""

    def _switch_text(self) -> None:
        self._as_text = self.screen.tab != self.id or not self._as_text
        self.screen.show_tab(self.id)

    def _choose_submission(self) -> None:
        notebook = self.trial.notebook
        submission = self.trial.review.case.workspace.submission
        if submission is None or not submission.others:
            self.screen.tell("The agent left no other SQL file.")
            return

        def choose(path: str) -> None:
            self.screen.settings = replace(self.screen.settings, submission="")
            self.trial.save(lambda held: held.set("submission", path), notebook)
            self.screen.show_tab(self.id)

        choices = [Choice(path, partial(choose, path)) for path in (submission.path, *submission.others)]
        self.screen.choose("The submission is", choices)

    def _ask_to_measure(self) -> None:
        if self.cancel():
            return
        if self.trial.review.case.workspace.submission is None:
            self.screen.tell("There is no SQL to measure.")
        elif self.screen.settings.sql.db:
            self._measure(self.screen.settings.sql.db)
        else:
            hint = "An SQLite file. It is only read."
            self.screen.ask("Measure on the database", self._measure_on_typed, hint=hint)

    def _measure_on_typed(self, text: str) -> None:
        path = Path(os.path.expanduser(text.strip()))
        if not os.path.isfile(path):
            raise InputError(f"{path} is not a file.")
        self._measure(path)

    def _measure(self, database: Path) -> None:
        screen = self.screen
        trial = self.trial.review.trial
        settings = replace(screen.settings, sql=replace(screen.settings.sql, db=database))
        label = f"Measuring, {screen.key_for('back')} cancels"

        def work(job: Job) -> None:
            def report(so_far: Measurement) -> None:
                job.send(partial(self._measured, so_far))

            subject = sql_of_review(review_trial(trial, settings))
            if subject and measure_and_store(subject, settings.sql, report, job.cancelled) is None:
                raise Stopped

        def done(_: None) -> None:
            screen.settings = settings
            self.trial.reanalyse()

        self._as_text = False
        screen.show_tab(self.id)
        screen.jobs.start(_JOB, work, done, label, failed=self._failed)

    def _failed(self, problem: str) -> None:
        if self._measuring and self._measuring.doing:  # One that is complete, but could not be stored, stays.
            self._measured(None)
        self.screen.complain(problem)

    def _measured(self, so_far: Measurement | None) -> None:
        self._measuring = so_far
        self.screen.redraw()


def _document(review: Review, measuring: Measurement | None, as_text: bool) -> Document:
    if review.sql is None:
        return [Para("No SQL was submitted in this trial.", quiet=True)]
    if as_text:
        return text_document(review.sql)
    measurement = measuring or review.case.measurement
    projection = None
    if runs := review.settings.sql.runs:
        projection = project(runs, review.trial, measurement)
    return sql_document(review.sql, measurement, projection, review.case.sql_failure.on)

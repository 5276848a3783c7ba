"""The trial screen: the view with its keys, and the actions on the SQL and the report."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from parsers.files.text import InputError
from review.report.document import Document
from review.review import review_trial
from review.sql.measurement import Measurement
from tui.keys import EVERYWHERE, PANES, TRIAL
from tui.screens.base import bindings
from tui.screens.trial.annotating import TrialAnnotating
from tui.screens.trial.view import FINDINGS, NOTES, REPORT, SQL, TRAJECTORY, VERIFIER
from tui.work import Job, Stopped

_HINTS = {
    TRAJECTORY: (
        "next-flagged",
        "search",
        "note",
        "export",
        "filter",
        "switch",
        "range",
        "reviewed",
        "zoom",
        "copy",
        "back",
    ),
    FINDINGS: ("open", "confirm", "dismiss", "note", "overrule", "export", "undo", "reviewed", "back"),
    SQL: ("down", "text-diff", "measure", "submission", "copy", "export", "search", "back"),
    VERIFIER: ("down", "search", "overrule", "copy", "export", "back"),
    NOTES: ("open", "edit-note", "delete-note", "undo", "trial-note", "export", "back"),
    REPORT: ("down", "export", "overrule", "trial-note", "reviewed", "copy", "back"),
}


class TrialScreen(TrialAnnotating):
    ACTIONS = (*TRIAL, *PANES, *EVERYWHERE)
    BINDINGS = bindings(ACTIONS)

    wants_next = False
    """It was closed by marking it reviewed."""

    def hint_ids(self) -> Sequence[str]:
        call = self.trajectory.call if self.trajectory and self.tab == TRAJECTORY else None
        hints = (
            *(["open"] if call and call.children else []),
            *(["next-match"] if self.search_text else []),
            *_HINTS[self.tab],
        )
        return [each for each in hints if each != "back" or self.can_go_back] + ["quit"]

    def action_back(self) -> None:
        if self.cancel("measure"):
            self.measuring = None
            self.tell("The measurement was cancelled.")
            self.show_detail()
        elif self.review is None and not self.can_go_back:
            self.app.exit()
        elif not self.clear_something():
            super().action_back()

    def action_reviewed(self) -> None:
        from_board = self.can_go_back
        mark = from_board or not (self.review and self.review.annotations.reviewed)
        message = "" if from_board else "Marked reviewed." if mark else "Marked unreviewed."
        if self.try_to_save(lambda notebook: notebook.set("reviewed", "yes" * mark), message) and from_board:
            self.wants_next = True
            self.dismiss()

    async def action_export(self) -> None:
        from review.board.neighbours import neighbours_of
        from review.report.postmortem import post_mortem

        if (review := self.review) is None:
            return
        around = self.around

        def build() -> Document:
            whole = review_trial(review.trial, self.settings) if review.awaits_sql else review
            return post_mortem(whole, neighbours_of(whole, around))

        await self.offer_export(review.trial.name.removesuffix(".txt"), build, review.trial)

    def action_text_diff(self) -> None:
        self.shows_sql_text = self.tab != SQL or not self.shows_sql_text
        self.action_tab(SQL)

    async def action_submission(self) -> None:
        from tui.dialogs.chooser import Chooser

        def choose(path: str) -> None:
            self.settings = replace(self.settings, submission="")
            self.save(lambda notebook: notebook.set("submission", path))
            self.action_tab(SQL)

        submission = self.review.context.submission if self.review else None
        if submission is None or not submission.others:
            self.tell("The agent left no other SQL file.")
            return
        choices = [(path, partial(choose, path)) for path in (submission.path, *submission.others)]
        await self.app.push_screen(Chooser("The submission is", choices))

    async def action_measure(self) -> None:
        from tui.dialogs.prompt import Prompt

        def with_database(text: str) -> None:
            path = Path(os.path.expanduser(text.strip()))
            if not os.path.isfile(path):
                raise InputError(f"{path} is not a file.")
            self._measure(path)

        if not (self.review and self.review.context.submission):
            self.tell("There is no SQL to measure.")
        elif "measure" in self.jobs:
            self.action_back()
        elif self.settings.sql.db:
            self._measure(self.settings.sql.db)
        else:
            await self.app.push_screen(
                Prompt("Measure on the database", with_database, hint="An SQLite file. It is only read.")
            )

    def _measure(self, database: Path) -> None:
        from review.measuring import measure_and_store, sql_of_review

        if (review := self.review) is None:
            return
        settings = replace(self.settings, sql=replace(self.settings.sql, db=database))

        def work(job: Job) -> None:
            def report(so_far: Measurement) -> None:
                job.label = f"Measuring, {self.key_for('back')} cancels"
                job.send(partial(self._measured, so_far))

            subject = sql_of_review(review_trial(review.trial, settings))
            if subject and measure_and_store(subject, settings.sql, report, job.cancelled) is None:
                raise Stopped

        def failed(problem: str) -> None:
            self._measured(self.measuring if self.measuring and not self.measuring.doing else None)
            self.complain(problem)

        def done(_: None) -> None:
            self.settings = settings
            self.reanalyse()

        self.shows_sql_text = False
        self.action_tab(SQL)
        self.start("measure", work, done, "Measuring…", failed)

    def _measured(self, so_far: Measurement | None) -> None:
        self.measuring = so_far
        self.redraw()

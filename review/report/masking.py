"""What every report and every line of JSON passes through on its way out.

Trials are reviewed exactly as they are, so that masking changes no finding. Their secrets are found in their whole
texts, before anything is cut short, and are then masked by value, whatever is left of them.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from platformdirs import user_state_path

from parsers.files.text import printable
from parsers.layouts import job_folder_of
from parsers.layouts.config import hidden
from parsers.model import Trial
from review.jobs.neighbours import Around, Neighbours, neighbours_of
from review.jobs.row import Row, fingerprints_of
from review.jobs.survey import Survey, survey_of
from review.report.document import Document, Para
from review.review import Review
from review.secrets.configs import is_harmless
from review.secrets.known import MASK, Secrets, with_each_text
from review.secrets.of_a_trial import learn_from
from review.sql import SqlAnalysis
from review.store.settings import APP, Settings
from review.text.english import counted
from review.text.files import local_paths, without_home

_T = TypeVar("_T")


class Mask:
    """The masking for one report or command. Give it the trials or rows first, and then what was made from them."""

    def __init__(self, settings: Settings) -> None:
        self.count = 0
        self.settings = settings
        self._is_on = not settings.keep_secrets
        self._secrets = Secrets()

    @property
    def in_words(self) -> str:
        return f"{counted(self.count, 'secret')} masked"

    def learn(self, trial: Trial | None, sql: SqlAnalysis | None = None) -> None:
        if self._is_on and trial:
            learn_from(trial, self._secrets)
        if self._is_on and sql:
            self._secrets.learn(sql.submission.text or "")
            self._secrets.learn(sql.golden.text if sql.golden else "")

    def rows(self, rows: Iterable[Row]) -> list[Row]:
        """It learns their secrets, and hides each config value that is not plainly harmless."""
        rows = list(rows)
        if not self._is_on:
            return rows
        for row in rows:
            self._secrets.add(row.secrets)
        self._secrets.fingerprints |= fingerprints_of(rows)
        return list(map(_with_config_hidden, rows))

    def survey(self, rows: Iterable[Row], filter_text: str = "") -> Survey:
        return survey_of(list(map(self._with_errors_masked, self.rows(rows))), self.settings, filter_text)

    def neighbours(self, review: Review, around: Around | None = None) -> Neighbours:
        """It learns the review's secrets too."""
        self.learn(review.trial, review.sql)
        return neighbours_of(review, around, self.rows)

    def masked(self, thing: _T) -> _T:
        """A text, or any records, lists and mappings of texts."""
        return self._secrets.masked(thing) if self._is_on else thing

    def document(self, document: Document) -> Document:
        """Without the reviewer's home folder too. Where it masks any secret, a last paragraph says how many."""
        document = self.masked(with_each_text(document, lambda text: printable(without_home(text))))
        self.count = len(self._secrets.masked_so_far)
        if self.count:  # A row's error may have been masked, and then not shown.
            self.count = min(self.count, repr(document).count(MASK))
        if not self.count:
            return document
        return [*document, Para(f"{self.in_words}; --keep-secrets keeps them.", quiet=True)]

    def _with_errors_masked(self, row: Row) -> Row:
        """Errors are grouped with their numbers taken out, and what that left of a secret would not be known again."""
        if not row.secrets:
            return row
        return replace(row, cause=self.masked(row.cause), tool_errors=self.masked(row.tool_errors))


def without_local_paths(document: Document, review: Review) -> Document:
    """Each file or folder of the reviewer's goes by its name alone, and a trial's file by its path in the trial."""
    trial, settings = review.trial, review.settings
    given = (settings.source, settings.tasks, settings.notes_dir, settings.sql.golden, settings.sql.schema)
    job = job_folder_of(trial.folder) if trial.folder else None
    paths = (trial.path, trial.folder, job, trial.task.folder, *given, settings.sql.db, user_state_path(APP))
    pattern = local_paths(filter(None, paths), f"{job.name}/{trial.path.name}" if job else "")
    return with_each_text(document, lambda text: pattern.sub("", text) if "/" in text else text)


def _with_config_hidden(row: Row) -> Row:
    unsafe = {key: value for key, value in row.config.items() if not is_harmless(key, value)}
    if not unsafe:
        return row
    return replace(
        row, config={**row.config, **{key: hidden(value) for key, value in unsafe.items()}}, hidden_config=unsafe
    )

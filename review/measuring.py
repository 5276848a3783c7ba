"""Measuring a submission's SQL, from a trial or a file, and keeping the result."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from parsers.files.text import read_text
from parsers.model import Trial
from review.review import Review, analyse_submission
from review.sql import MAX_SQL, FailedOn, Measurement, SqlAnalysis, Submission, run_measurement
from review.sql_options import SqlOptions
from review.store.measurements import load_measurement, measurement_files, save_measurement
from review.store.settings import Settings


class SqlSubject(NamedTuple):
    """A submission, from a trial or from a file, and where its measurement is kept."""

    sql: SqlAnalysis
    files: list[Path]
    trial: Trial | None
    failed_on: FailedOn = ""

    def stored_measurement(self) -> Measurement | None:
        return load_measurement(self.files, self.sql)


def sql_of_review(review: Review) -> SqlSubject | None:
    if review.sql is None:
        return None
    files = measurement_files(review.settings.notes_dir, review.trial.keys)
    return SqlSubject(review.sql, files, review.trial, review.case.sql_failure.on)


def sql_of_file(path: Path, settings: Settings) -> SqlSubject:
    text = read_text(path, MAX_SQL)
    sql = analyse_submission(Submission(path.name, text, "given as a file"), None, settings, [])
    key = f"sql-{hashlib.sha256(text.encode()).hexdigest()[:24]}"
    return SqlSubject(sql, measurement_files(settings.notes_dir, [key]), None)


def measure_and_store(
    subject: SqlSubject,
    options: SqlOptions,
    report: Callable[[Measurement], None],
    cancelled: Callable[[], bool] = lambda: False,
) -> Measurement | None:
    """`report` is given each result as it comes, the complete one before it is stored. None where it was cancelled."""
    from review.secrets.of_a_trial import secrets_of  # The SQL tab is imported before the findings are shown.

    measurement = run_measurement(subject.sql, options, report, cancelled)
    if measurement is None:
        return None
    report(measurement)
    secrets = secrets_of(subject.trial)  # It is kept with the notes, which are shared.
    secrets.learn(subject.sql.submission.text or "")
    save_measurement(subject.files[0], subject.sql, secrets.masked(measurement))
    return measurement

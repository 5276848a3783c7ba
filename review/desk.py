"""The steps that the command line and the app share, each from paths and settings to a result."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from parsers.model import Trial
from parsers.text import read_text
from parsers.trial import load_trial
from review.board.neighbours import Neighbours, rows_around
from review.board.row import Row
from review.board.summarise import row_of
from review.review import Review, analyse_submission, notebook_for, review_trial
from review.sql.measurement import Measurement
from review.sql.recover import MAX_SQL, Submission
from review.sql.result import SqlAnalysis, SqlOptions
from review.store.files import refuse_inside_trial, write_whole
from review.store.measurements import load_measurement, measurement_file, save_measurement
from review.store.settings import Settings


class SqlSubject(NamedTuple):
    """A submission, from a trial or from a file, and where its measurement is kept."""

    sql: SqlAnalysis
    stored_at: Path
    trial: Trial | None

    def stored_measurement(self) -> Measurement | None:
        return load_measurement(self.stored_at, self.sql)


def review_path(path: Path, settings: Settings) -> Review:
    return review_trial(load_trial(path, settings.tasks), settings)


def set_reviewed(path: Path, settings: Settings, reviewed: bool) -> Row:
    trial = load_trial(path, settings.tasks)
    notebook_for(trial, settings).set("reviewed", "yes" * reviewed)
    return row_of(review_trial(trial, settings))


def sql_of_review(review: Review) -> SqlSubject | None:
    stored_at = measurement_file(review.settings.notes_dir, review.trial.keys[0])
    return SqlSubject(review.sql, stored_at, review.trial) if review.sql else None


def sql_of_file(path: Path, settings: Settings) -> SqlSubject:
    text = read_text(path, MAX_SQL)
    sql = analyse_submission(Submission(path.name, text, "given as a file"), None, settings, [])
    key = f"sql-{hashlib.sha256(text.encode()).hexdigest()[:24]}"
    return SqlSubject(sql, measurement_file(settings.notes_dir, key), None)


def measure_and_store(
    subject: SqlSubject,
    options: SqlOptions,
    report: Callable[[Measurement], None],
    cancelled: Callable[[], bool] = lambda: False,
) -> Measurement | None:
    """`report` is given each result as it comes, the complete one before it is stored. None where it was cancelled."""
    from review.sql.measure import measure
    from review.sql.runner import Cancelled

    try:
        measurement = measure(subject.sql, options, report, cancelled)
    except Cancelled:
        return None
    report(measurement)
    save_measurement(subject.stored_at, subject.sql, measurement)
    return measurement


def neighbours_of(review: Review, around: tuple[Sequence[Row], str] | None = None) -> Neighbours:
    """`around` is what `rows_around` gives, where the caller has it already."""
    own = replace(row_of(review), path=str(review.trial.folder or review.trial.path))
    return Neighbours(own, *(around or rows_around(review.trial, review.settings)))


def write_report(path: Path, text: str, trial: Trial | None = None, overwrite: bool = True) -> None:
    refuse_inside_trial(path, trial)
    write_whole(path, text, overwrite)

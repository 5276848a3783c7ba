"""The commands on one trial: `show` and `sql`."""

import sys
from pathlib import Path

from parsers.files.text import InputError, printable
from parsers.trial import load_trial
from review.measuring import SqlSubject, measure_and_store, sql_of_file, sql_of_review
from review.report.as_json import review_json, sql_json
from review.report.masking import Mask
from review.report.postmortem import post_mortem
from review.report.sql import sql_document
from review.review import notebook_for, review_path, workspace_of
from review.sql import Measurement, Submission
from review.store.settings import Settings
from review.verdict.projection import project
from tui.commands.inputs import Options, one_trial_at, settings_from
from tui.commands.output import print_json, print_report, remark, write

_CLEAR_LINE = "\r\x1b[K"


def show(path: Path, as_json: bool, options: Options) -> None:
    review = review_path(one_trial_at(path), settings_from(options))
    mask = Mask(review.settings)
    neighbours = mask.neighbours(review)
    if as_json:
        print_json(review_json(review, neighbours), mask)
    else:
        print_report(post_mortem(review, neighbours), mask)


def analyse_sql(path: Path, measure: bool, raw: bool, as_json: bool, options: Options) -> None:
    settings = settings_from(options)
    found = one_trial_at(path)
    if raw:
        _print_raw(_submission_at(found, settings))
        return
    subject = _subject_at(found, settings)
    if subject is None:
        if measure:
            raise InputError(f"no SQL was submitted in {path}, so there is nothing to measure")
        write("null\n" if as_json else "No SQL was submitted in this trial.\n")
        return
    mask = Mask(settings)
    mask.learn(subject.trial, subject.sql)
    measurement = _measure(subject, mask) if measure else subject.stored_measurement()
    projection = None
    if settings.sql.runs:
        projection = project(settings.sql.runs, subject.trial, measurement)
    if as_json:
        print_json(sql_json(subject.sql, measurement, projection, subject.failed_on), mask)
    else:
        print_report(sql_document(subject.sql, measurement, projection, subject.failed_on), mask)


def _is_sql_file(path: Path) -> bool:
    return path.suffix.lower() == ".sql"


def _subject_at(path: Path, settings: Settings) -> SqlSubject | None:
    if _is_sql_file(path):
        return sql_of_file(path, settings)
    return sql_of_review(review_path(path, settings))


def _submission_at(path: Path, settings: Settings) -> Submission:
    if _is_sql_file(path):
        return sql_of_file(path, settings).sql.submission
    trial = load_trial(path, settings.tasks)
    submission = workspace_of(trial, settings, notebook_for(trial, settings).read()).submission
    if submission is None:
        raise InputError(f"no SQL was submitted in {path}")
    return submission


def _print_raw(submission: Submission) -> None:
    if submission.text is None:
        raise InputError(f"{submission.path} could not be recovered. {submission.stale}")
    if submission.stale:
        print(printable(f"trialdesk: {submission.stale}"), file=sys.stderr)
    # A file or a pipe gets the exact text, to be run; a terminal must not act on what is in it.
    write(printable(submission.text) if sys.stdout.isatty() else submission.text)


def _measure(subject: SqlSubject, mask: Mask) -> Measurement | None:
    latest: Measurement | None = None

    def report(so_far: Measurement) -> None:
        nonlocal latest
        if sys.stderr.isatty():
            _print_progress(mask.masked(so_far), latest)
        latest = so_far

    try:
        measure_and_store(subject, mask.settings.sql, report)
    except InputError as error:
        if latest is None or latest.doing:
            raise
        remark(f"the measurement was not stored: {error}", mask)
    return latest


def _print_progress(so_far: Measurement, before: Measurement | None) -> None:
    already_printed = len(before.probes) if before else 0
    for probe in so_far.probes[already_printed:]:
        print(_CLEAR_LINE + printable(f"{so_far.time_of(probe):>12}  {probe.label}"), file=sys.stderr)
    doing = f"{so_far.doing[:60]}… (Ctrl-C cancels)" if so_far.doing else ""
    print(_CLEAR_LINE + printable(doing), end="", file=sys.stderr, flush=True)

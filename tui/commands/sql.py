"""`sql`."""

import sys
from pathlib import Path

from parsers.files.text import InputError, printable
from parsers.trial import load_trial
from review.measuring import SqlSubject, measure_and_store, sql_of_file, sql_of_review
from review.report.as_json import sql_json
from review.report.sql import sql_document
from review.review import review_path, review_trial
from review.sql.measurement import Measurement, project
from review.store.settings import Settings
from tui.commands.inputs import Options, one_trial_at, settings_from
from tui.commands.output import print_document, print_json, write


def analyse(path: Path, measure: bool, raw: bool, as_json: bool, options: Options) -> None:
    settings, found = settings_from(options), one_trial_at(path)
    is_file = found.suffix.lower() == ".sql"
    if raw:
        _print_raw(found, is_file, settings)
        return
    subject = sql_of_file(found, settings) if is_file else sql_of_review(review_path(found, settings))
    if subject is None:
        if measure:
            raise InputError(f"no SQL was submitted in {path}, so there is nothing to measure")
        write("null\n" if as_json else "No SQL was submitted in this trial.\n")
        return
    measurement = _measure(subject, settings) if measure else subject.stored_measurement()
    projection = project(settings.sql.runs, subject.trial, measurement) if settings.sql.runs else None
    if as_json:
        print_json(sql_json(subject.sql, measurement, projection))
    else:
        print_document(sql_document(subject.sql, measurement, projection))


def _print_raw(path: Path, is_file: bool, settings: Settings) -> None:
    if is_file:
        submission = sql_of_file(path, settings).sql.submission
    elif found := review_trial(load_trial(path, settings.tasks), settings, with_sql=False).context.submission:
        submission = found
    else:
        raise InputError(f"no SQL was submitted in {path}")
    if submission.text is None:
        raise InputError(f"{submission.path} could not be recovered. {submission.stale}")
    if submission.stale:
        print(printable(f"trialdesk: {submission.stale}"), file=sys.stderr)
    # A file or a pipe gets the exact text, to be run; a terminal must not act on what is in it.
    write(printable(submission.text) if sys.stdout.isatty() else submission.text)


def _measure(subject: SqlSubject, settings: Settings) -> Measurement:
    results: list[Measurement] = []

    def report(so_far: Measurement) -> None:
        if sys.stderr.isatty():
            for probe in so_far.probes[len(results[-1].probes) if results else 0 :]:
                print("\r\x1b[K" + printable(f"{so_far.time_of(probe):>12}  {probe.label}"), file=sys.stderr)
            doing = printable(f"{so_far.doing[:60]}… (Ctrl-C cancels)") if so_far.doing else ""
            print(f"\r\x1b[K{doing}", end="", file=sys.stderr, flush=True)
        results.append(so_far)

    try:
        measure_and_store(subject, settings.sql, report)
    except InputError as error:
        if not results or results[-1].doing:
            raise
        print(printable(f"trialdesk: the measurement was not stored: {error}"), file=sys.stderr)
    return results[-1]

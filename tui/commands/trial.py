"""`show`, `export`, `note` and `compare`."""

import os
import re
from pathlib import Path

from parsers.files.text import InputError, printable
from parsers.model import Call, Trial
from parsers.trial import load_trial
from review.board.neighbours import neighbours_of
from review.report.as_json import review_json
from review.report.postmortem import post_mortem
from review.review import notebook_for, review_path
from review.store.files import write_report
from review.store.notes import Note, tags_in
from tui.commands.inputs import Options, one_trial_at, settings_from, trials_at
from tui.commands.output import print_document, print_json, write
from tui.placing import placed_on


def show(path: Path, as_json: bool, options: Options) -> None:
    review = review_path(one_trial_at(path), settings_from(options))
    if as_json:
        print_json(review_json(review, neighbours_of(review)))
    else:
        print_document(post_mortem(review, neighbours_of(review)))


def export(path: Path, output: Path | None, options: Options) -> None:
    from review.board.scan import scan_in_order
    from review.report.jobs import jobs_report
    from review.report.markdown import markdown

    settings = settings_from(options)
    paths = trials_at(path)
    given = Path(os.path.abspath(path))
    above_its_trial = paths[0].is_dir() and not given.is_relative_to(paths[0])
    trial = None
    if len(paths) > 1 or above_its_trial:
        document = jobs_report(given.name, list(scan_in_order(paths, settings)))
    else:
        review = review_path(paths[0], settings)
        trial = review.trial
        document = post_mortem(review, neighbours_of(review))
    if output and str(output) != "-":
        write_report(output, markdown(document), trial)
    else:
        write(markdown(document))


def note(path: Path, text: str, call: str | None, tags: tuple[str, ...], options: Options) -> None:
    settings = settings_from(options)
    trial = load_trial(one_trial_at(path), settings.tasks)
    if not text.strip() and not tags:
        raise InputError("the note is empty")
    calls = _calls_named(call, trial) if call else []
    placed = placed_on(calls, Note(text, tags_in(" ".join(tags), ())))
    notebook = notebook_for(trial, settings)
    try:
        notebook.save(placed.note)
    except InputError as error:
        raise InputError(f"{error}. The note was: {text}") from error
    write(printable(f"Saved the note on {placed.place} in {notebook.path}\n"))


def compare(first: Path, second: Path, options: Options) -> None:
    from review.report.comparison import comparison

    settings = settings_from(options)
    print_document(comparison(*(review_path(one_trial_at(path), settings) for path in (first, second))))


def _calls_named(typed: str, trial: Trial) -> list[Call]:
    wanted = {number.strip().lstrip("#") for number in re.split(r"-|–|\.\.", typed, maxsplit=1)}
    calls = [call for call in trial.calls if call.n in wanted]
    if missing := wanted - {call.n for call in calls}:
        have = f"its calls are 1 to {trial.calls[-1].n}" if trial.calls else "it has no calls"
        raise InputError(f"{trial.name} has no call {min(missing)}: {have}")
    return calls

"""`show` and `note`."""

import re
from pathlib import Path

from parsers.files.text import InputError, printable
from parsers.model import Call, Trial
from parsers.trial import load_trial
from review.report.as_json import review_json
from review.report.masking import Mask
from review.report.postmortem import post_mortem
from review.review import notebook_for, review_path
from review.store.anchors import placed_on
from review.store.notes import Note, tags_in
from tui.commands.inputs import Options, one_trial_at, settings_from
from tui.commands.output import print_json, print_report, write


def show(path: Path, as_json: bool, options: Options) -> None:
    review = review_path(one_trial_at(path), settings_from(options))
    mask = Mask(review.settings)
    neighbours = mask.neighbours(review)
    if as_json:
        print_json(review_json(review, neighbours), mask)
    else:
        print_report(post_mortem(review, neighbours), mask)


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


def _calls_named(typed: str, trial: Trial) -> list[Call]:
    wanted = {number.strip().lstrip("#") for number in re.split(r"-|–|\.\.", typed, maxsplit=1)}
    calls = [call for call in trial.calls if call.n in wanted]
    if missing := wanted - {call.n for call in calls}:
        have = f"its calls are 1 to {trial.calls[-1].n}" if trial.calls else "it has no calls"
        raise InputError(f"{trial.name} has no call {min(missing)}: {have}")
    return calls

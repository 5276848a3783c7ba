"""The `note` command: a note, and the labels that the app's keys set."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from parsers.files.text import InputError, printable
from parsers.model import Trial
from parsers.trial import load_trial
from review.report.masking import Mask
from review.review import notebook_for, review_trial
from review.store.anchors import placed_on
from review.store.notes import CHOICES, LONGEST_TITLE, Note, tags_in
from review.store.settings import Settings
from tui.commands.inputs import Options, calls_named, one_trial_at, settings_from
from tui.commands.output import write

_LABELS = {"verdict": "verdict", "cause": "cause", "party": "attribution", "title": "title", "diagnosis": "diagnosis"}
"""The kind of record that each option sets."""


def annotate(path: Path, text: str, call: str | None, tags: tuple[str, ...], options: Options) -> None:
    """Nothing is saved until all that was given has been checked."""
    settings = settings_from(options)
    labels = {kind: _checked(name, options[name]) for name, kind in _LABELS.items() if options[name] is not None}
    trial = load_trial(one_trial_at(path), settings.tasks)
    note = Note(text, tags_in(" ".join(tags), ()))
    has_a_note = bool(text.strip() or note.tags)
    if not (has_a_note or labels):
        raise InputError("the note is empty")
    if call is not None and not has_a_note:
        raise InputError("--call places a note, and there is none; labels are on the whole trial")
    placed = placed_on(calls_named(call, trial) if call is not None else [], note)
    if labels.get("cause"):
        _require_a_loss(trial, settings, labels)
    notebook, done = notebook_for(trial, settings), []
    before = notebook.read()
    if has_a_note:
        try:
            notebook.save(placed.note)
        except InputError as error:
            raise InputError(f"{error}. The note was: {text}") from error
        done.append(f"Saved the note on {placed.place} in {notebook.path}")
    mask = Mask(settings)
    for kind, value in labels.items():
        if was := getattr(before, kind):
            mask.learn(trial)
        if value or was:
            notebook.set(kind, value)
        words = f"Saved the {kind}" if value else f"The {kind} is left to the rules"
        done.append(mask.masked(f"{words}, in place of: {was}") if was not in ("", value) else words)
    write(printable("".join(f"{line}\n" for line in done)))


def _checked(option: str, typed: str) -> str:
    value, choices = typed.strip(), CHOICES.get(_LABELS[option], ())
    if option == "title" and len(value := " ".join(value.split())) > LONGEST_TITLE:
        raise InputError(f"--title is longer than the limit of {LONGEST_TITLE} characters")
    if not (value and choices):
        return value
    for choice in choices:
        if choice.lower() == value.lower():
            return choice
    raise InputError(f"--{option} can't be {value}; it is one of {', '.join(choices)}, or empty for the rules' own")


def _require_a_loss(trial: Trial, settings: Settings, labels: dict[str, str]) -> None:
    review = review_trial(trial, settings, alone=True)
    overruled: dict[str, Any] = {kind: value for kind, value in labels.items() if kind == "verdict"}
    if replace(review, annotations=replace(review.annotations, **overruled)).cause is None:
        why = "is still running" if trial.running else "is not one; --verdict FAIL overrules its verdict"
        raise InputError(f"only a lost trial has a cause, and {trial.name} {why}")

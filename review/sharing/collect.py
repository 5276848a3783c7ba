"""Finding what reviewers have stored on some trials."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from parsers.files.json_values import obj, string
from parsers.files.text import InputError, one_line
from parsers.model import Trial
from parsers.trial import load_trial
from review.jobs.row import Row
from review.review import notebook_for
from review.sharing.sent_file import SentTrial, Version, problem_with, version_of
from review.store.note_owners import Owners
from review.store.settings import Settings


def annotated_trial(row: Row, settings: Settings, warnings: list[str]) -> Trial | None:
    """None, without reading it, where its scan found no file of notes."""
    if row.stamp and not row.error:
        found = [Path(str(name)) for name, *state in row.stamp.others if state]
        if all(each.suffix != ".jsonl" for each in found):
            return None
    try:
        return load_trial(Path(row.path), settings.tasks)
    except InputError as error:
        warnings.append(f"the notes on {row.trial} can't be looked up: {error}")
        return None


def to_send(row: Row, settings: Settings, warnings: list[str]) -> Iterator[tuple[Trial, SentTrial]]:
    """The trial's notes, and those that a copy of it keeps apart. `warnings` are given what is left out, and why."""
    sent_under: dict[str, set[str]] = {}
    copies = (replace(row, path=path, stamp=None) for path in row.copies)
    for trial in filter(None, (annotated_trial(each, settings, warnings) for each in (row, *copies))):
        sent = sent_under.setdefault(trial.keys[0], set())
        if versions := tuple(each for each in _versions(trial, settings, warnings) if each.id not in sent):
            sent.update(each.id for each in versions)
            digest = string(obj(Owners(trial).signature().get("transcript")).get("sha256"))
            yield trial, SentTrial(trial.name, trial.keys, trial.identity, digest, versions)


def _versions(trial: Trial, settings: Settings, warnings: list[str]) -> Iterator[Version]:
    for history in notebook_for(trial, settings).histories(warnings).values():
        version = version_of(history)
        is_unsure = history[-1].owner == "unsure"
        problem = "it may be another trial's; save it again to send it" if is_unsure else problem_with(version)
        if not problem:
            yield version
        elif history[-1].live:
            warnings.append(f"a {one_line(version.kind, 40)} on {trial.name} was left out: {problem}")

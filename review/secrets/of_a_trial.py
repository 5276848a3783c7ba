"""The secrets that a trial holds, in any of its parts."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from parsers.files.folders import tail_of
from parsers.layouts import layout_of
from parsers.model import Trial
from review.search import passages_of
from review.secrets.configs import secrets_of_config
from review.secrets.known import Secrets
from review.secrets.looks import has_a_random_run, long_words
from review.secrets.names import hint_of, is_secret_under

_REACH = 120
_MOST_FILES = 200
_END_OF_A_FILE = 1 << 16


def secrets_of(trial: Trial | None, only_keys: bool = False) -> Secrets:
    secrets = Secrets()
    if trial:
        learn_from(trial, secrets, only_keys)
    return secrets


def learn_from(trial: Trial, secrets: Secrets, only_keys: bool = False) -> None:
    """With `only_keys` it is quicker, and misses passwords that don't look generated."""
    configs, files = layout_of(trial.folder).more_secrets(trial.folder) if trial.folder else ([], [])
    for text in chain(dict.fromkeys(_short_texts(trial, files)), (passage.text for passage in passages_of(trial))):
        secrets.learn(_around_generated_words(text) if only_keys else text)
    for call in trial.calls:
        named = [(hint_of(name), value) for name, value in call.args.items() if isinstance(value, str)]
        secrets.add(value for hint, value in named if is_secret_under(hint, value))
    for config in (trial.raw_config, *configs):
        secrets.add(secrets_of_config(dict(config)))


def _around_generated_words(text: str) -> str:
    """With enough before each to hold its name."""
    spans = [span for span in long_words(text) if has_a_random_run(text[slice(*span)])]
    return "\n".join(text[max(start - _REACH, 0) : end + 3] for start, end in spans)


def _short_texts(trial: Trial, files: list[Path]) -> Iterator[str]:
    """The trial's texts that a search leaves out."""
    yield from (trial.task.instruction, trial.exit.error, *(child.error for child in trial.children))
    yield from (f"{test.assertion}\n{test.trace}" for test in trial.verifier.tests)
    yield from (trial.exit.last_line, *(text for _, text in trial.verifier.run.texts[1:]))
    if trial.opinion:
        yield from (trial.opinion.summary, *(why for _, _, why in trial.opinion.checks))
    if trial.result:
        yield trial.result.exception_message
    if trial.folder:
        unread = [trial.folder / each.file for each in trial.unread]
        for path in [*files, *unread, *trial.artifacts][:_MOST_FILES]:
            yield tail_of(trial.folder, path, _END_OF_A_FILE, [])

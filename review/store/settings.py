"""The optional settings file, and where things are kept."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from parsers.files.text import InputError, read_text
from review.sql import SqlOptions
from review.store.entries import KnownIssue, OwnRule, known_issues_from, rules_from
from review.text.english import did_you_mean as did_you_mean

APP = "trialdesk"
FAILURE_MODES = (
    "disobey-specification",
    "step-repetition",
    "unaware-of-termination",
    "context-loss",
    "task-derailment",
    "reasoning-action-mismatch",
    "premature-termination",
    "no-verification",
    "weak-verification",
)
"""Terminal-Bench 2's failure modes, the default tags."""


@dataclass(frozen=True, slots=True)
class Settings:
    """The settings file's values, with any that the command line overrode."""

    long: float = 60.0
    tasks: Path | None = None
    notes_dir: Path = field(default_factory=lambda: platformdirs.user_data_path(APP) / "notes")
    reviewer: str = ""
    tags: tuple[str, ...] = FAILURE_MODES
    theme: str = ""
    keys: dict[str, str] = field(default_factory=dict)
    sql: SqlOptions = field(default_factory=SqlOptions)
    submission: str = ""
    """The SQL file to treat as submitted, for this run only."""
    source: Path | None = None
    """The file that these were read from."""
    reward: str = ""
    """The name of the reward that counts, in a trial that has several."""
    rules: tuple[OwnRule, ...] = ()
    known: tuple[KnownIssue, ...] = ()
    keep_secrets: bool = False
    """Reports are left unmasked, for this run only."""


def default_settings_file() -> Path:
    return platformdirs.user_config_path(APP) / "config.toml"


def load_settings(path: Path | None = None) -> Settings:
    """The settings in `path`, which must exist, or in the default file, which need not."""
    if path is None and not os.path.exists(default_settings_file()):
        return Settings()
    path = path or default_settings_file()
    return settings_in(read_text(path), path)


def settings_in(text: str, path: Path) -> Settings:
    """The settings that a file at `path` gives, if it has this text."""
    import tomllib  # Only a settings file pays for the import.

    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
    values: dict[str, Any] = {}
    for written, value in document.items():
        name = written.replace("-", "_")
        if name not in _KINDS:
            raise InputError(f"{path}: unknown setting {written}; {did_you_mean(name, _KINDS)}")
        kind = _KINDS[name]
        if not kind.accepts(value):
            raise InputError(f"{path}: {written} must be {kind.description}, not {value!r}")
        values["rules" if name == "rule" else name] = _converted(name, value, path)
    if "tasks" in values and not os.path.isdir(values["tasks"]):
        raise InputError(f"{path}: tasks is {values['tasks']}, which is not a folder")
    return Settings(**values, source=path)


def _converted(name: str, value: Any, path: Path) -> object:
    if name == "rule":
        return rules_from(value, path)
    if name == "known":
        return known_issues_from(value, path)
    if name == "long":
        return float(value)
    if name == "tags":
        return tuple("-".join(tag.split()) for tag in value)
    if name in ("tasks", "notes_dir"):
        return path.parent.absolute() / os.path.expanduser(value)
    return value


def _is_seconds(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value < 1e9


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and "\0" not in value


def _is_words(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(word, str) and word.strip() for word in value)


def _is_keys(value: Any) -> bool:
    return isinstance(value, dict) and all(isinstance(keys, str) and keys for keys in value.values())


def _is_entries(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(entry, dict) for entry in value)


class _Kind(NamedTuple):
    description: str
    accepts: Callable[[Any], bool]


_KINDS = {
    "long": _Kind("a number of seconds above 0", _is_seconds),
    "tasks": _Kind("a path in quotes", _is_text),
    "notes_dir": _Kind("a path in quotes", _is_text),
    "reviewer": _Kind("a name in quotes", _is_text),
    "tags": _Kind('a list of words, such as ["flaky", "harness"]', _is_words),
    "theme": _Kind("a theme's name in quotes", _is_text),
    "keys": _Kind('a table of actions and keys, such as note = "m"', _is_keys),
    "reward": _Kind("a reward's name in quotes", _is_text),
    "rule": _Kind("entries that each begin with [[rule]]", _is_entries),
    "known": _Kind("entries that each begin with [[known]]", _is_entries),
}

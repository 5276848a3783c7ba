"""The optional settings file, with a reviewer's own rules and the known issues."""

import os
import re
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from parsers.files.text import InputError, one_line, read_text
from review.finding import SEVERITIES, Severity
from review.patterns import PARTS, Part, compiled
from review.sql_options import SqlOptions
from review.text.english import did_you_mean

Entry = dict[str, Any]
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


class OwnRule(NamedTuple):
    id: str
    title: str
    matches: str
    part: Part | None = None
    """None for every part."""
    tool: str = ""
    at_least: int = 1
    severity: Severity = "medium"


class KnownIssue(NamedTuple):
    name: str
    description: str
    filter: str
    fixed_in: str = ""
    """The name of the first job that has the fix."""


def _rules_from(entries: list[Entry], path: Path) -> tuple[OwnRule, ...]:
    rules = tuple(_rule(entry, f"{path}: [[rule]] {entry.get('id') or n}") for n, entry in enumerate(entries, 1))
    _refuse_repeats([rule.id for rule in rules], f"{path}: two rules have the id")
    return rules


def _known_issues_from(entries: list[Entry], path: Path) -> tuple[KnownIssue, ...]:
    issues = tuple(_known(entry, f"{path}: [[known]] {entry.get('name') or n}") for n, entry in enumerate(entries, 1))
    _refuse_repeats([issue.name for issue in issues], f"{path}: two known issues have the name")
    return issues


def _rule(entry: Entry, where: str) -> OwnRule:
    fields = _checked_fields(entry, ("id", "matches"), ("title", "in", "tool", "at_least", "severity"), where)
    if not re.fullmatch(r"\w[\w.-]{0,59}", fields["id"]):
        raise InputError(f"{where}: id must be one word of up to 60 letters, digits and dashes, such as blocked-fetch")
    for name, choices in (("in", PARTS), ("severity", SEVERITIES)):
        if name in fields:
            value = fields[name] = fields[name].strip().lower()
            if value not in choices:
                raise InputError(f"{where}: {name} can't be {value}; {did_you_mean(value, choices)}")
    try:
        compiled(fields["matches"])
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
    return OwnRule(
        id=fields["id"],
        title=one_line(fields.get("title", "")) or fields["id"],
        matches=fields["matches"],
        part=fields.get("in"),
        tool=fields.get("tool", ""),
        at_least=fields.get("at_least", 1),
        severity=fields.get("severity", "medium"),
    )


def _known(entry: Entry, where: str) -> KnownIssue:
    fields = _checked_fields(entry, ("name", "filter"), ("description", "fixed_in"), where)
    description, job = fields.get("description", ""), fields.get("fixed_in", "")
    return KnownIssue(one_line(fields["name"]), description.strip(), fields["filter"], job.strip().rstrip("/"))


def _checked_fields(entry: Entry, needed: Sequence[str], optional: Sequence[str], where: str) -> Entry:
    fields = {name.replace("-", "_"): value for name, value in entry.items()}
    for name, value in fields.items():
        if name not in (*needed, *optional):
            raise InputError(f"{where}: unknown key {name}; {did_you_mean(name, [*needed, *optional])}")
        if name == "at_least" and (type(value) is not int or value < 1):
            raise InputError(f"{where}: at_least must be a whole number from 1 up, not {value!r}")
        if name != "at_least" and not isinstance(value, str):
            raise InputError(f"{where}: {name} must be text in quotes, not {value}")
    for name in needed:
        if not fields.get(name, "").strip():
            raise InputError(f"{where}: {name} is missing")
    return fields


def _refuse_repeats(names: list[str], problem: str) -> None:
    seen = set()
    for name in names:
        if name.lower() in seen:
            raise InputError(f"{problem} {name}")
        seen.add(name.lower())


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
    pass_mark: float = 1.0
    """The least reward that passes."""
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
        return _rules_from(value, path)
    if name == "known":
        return _known_issues_from(value, path)
    if name in ("long", "pass_mark"):
        return float(value)
    if name == "tags":
        return tuple("-".join(tag.split()) for tag in value)
    if name in ("tasks", "notes_dir"):
        return path.parent.absolute() / os.path.expanduser(value)
    return value


def _is_seconds(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value < 1e9


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e9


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
    "pass_mark": _Kind("a number, such as 0.8", _is_number),
    "rule": _Kind("entries that each begin with [[rule]]", _is_entries),
    "known": _Kind("entries that each begin with [[known]]", _is_entries),
}

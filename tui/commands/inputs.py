"""From a command's options and path to settings and trials."""

import math
import re
from dataclasses import fields, replace
from itertools import islice
from pathlib import Path
from typing import Any

from parsers.discover import discover
from parsers.files.archives import is_named_as_an_archive
from parsers.files.folders import files_under
from parsers.files.text import InputError
from parsers.model import Call, Trial
from review.sql_options import SqlOptions
from review.store.settings import Settings, load_settings
from review.text.english import did_you_mean
from tui.keys import ACTIONS

Options = dict[str, Any]

_OVERRIDES = ("long", "tasks", "notes_dir", "submission", "reward", "keep_secrets")
_NAMED_KEYS = (
    "enter|escape|tab|space|backspace|delete|insert|home|end|pageup|pagedown|up|down|left|right|slash|comma|minus|plus"
)
_KEY = re.compile(rf"(?:(?:ctrl|shift|alt|meta|super)\+)*(?:\S|f\d{{1,2}}|[a-z]+(?:_[a-z]+)+|{_NAMED_KEYS})")


def settings_from(options: Options) -> Settings:
    """The settings file, overridden by the options that were given."""
    settings = load_settings(options.get("config"))
    _check_keys(settings)
    if settings.rules or settings.known:
        from review.jobs.saved_searches import check_entries  # Only those who have entries pay for the import.

        check_entries(settings)
    if not math.isfinite(options.get("pass_mark") or 0):
        raise InputError(f"--pass-mark must be a number such as 0.8, not {options['pass_mark']}")
    given = {name: value for name, value in options.items() if value}
    for value in given.values():
        if isinstance(value, float) and math.isnan(value):
            raise InputError("a number of seconds can't be nan")
    own = {name: given[name] for name in _OVERRIDES if name in given}
    if (mark := options.get("pass_mark")) is not None:
        own["pass_mark"] = mark
    return replace(settings, sql=_sql_options(given), **own)


def _check_keys(settings: Settings) -> None:
    for action, keys in settings.keys.items():
        if action not in ACTIONS:
            suggestion = did_you_mean(action, ACTIONS)
            raise InputError(f"{settings.source}: unknown action {action} under [keys]; {suggestion}")
        for key in keys.split(","):
            if not _KEY.fullmatch(key.strip()):
                raise InputError(f'{settings.source}: "{key}", for {action}, is not a key such as m, ctrl+n or f2')


def _sql_options(given: Options) -> SqlOptions:
    sql = SqlOptions(**{each.name: given[each.name] for each in fields(SqlOptions) if each.name in given})
    if sql.dialect != "sqlite" or sql.pragmas:
        from review.sql import check_options  # It needs sqlglot and apsw.

        check_options(sql)
    return sql


def trials_at(path: Path, most: int | None = None) -> list[Path]:
    found = list(islice(discover(path), most))
    if not found:
        raise InputError(f"no trial or transcript was found in {path}{_archive_hint(path)}")
    return found


def _archive_hint(folder: Path) -> str:
    for entry in files_under(folder, 1):
        if is_named_as_an_archive(entry.name):
            return f"; {Path(entry.path).relative_to(folder)} is an archive: unpack it first"
    return ""


def one_trial_at(path: Path) -> Path:
    first, *others = trials_at(path, 2)
    if others:
        raise InputError(f"{path} holds several trials: name one, such as {first}, or list them with `trialdesk scan`")
    return first


def calls_named(typed: str, trial: Trial) -> list[Call]:
    """The call, or the two ends of the range, in the trial's order."""
    wanted = {number.strip().lstrip("#") for number in re.split(r"-|–|\.\.", typed, maxsplit=1)}
    if "" in wanted:
        raise InputError(f'--call takes a number such as 13, or 3.1 for a subagent\'s call, not "{typed}"')
    calls = [call for call in trial.calls if call.n in wanted]
    if missing := wanted - {call.n for call in calls}:
        raise InputError(f"{trial.name} has no call {min(missing)}: {_calls_beside(min(missing), trial)}")
    return calls


def _calls_beside(number: str, trial: Trial) -> str:
    for parent in (number.rpartition(".")[0], ""):
        if numbers := [call.n for call in trial.calls if call.n.rpartition(".")[0] == parent]:
            which = f"the calls under call {parent}" if parent else "its calls"
            return f"{which} are {numbers[0]} to {numbers[-1]}"
    return "it has no calls"

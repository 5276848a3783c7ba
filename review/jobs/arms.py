"""Arms: the trials of one job, agent and model, each named by what tells it from the others.

"Arm" is the code's word. On screen an arm is a job, or has its model's name.
"""

import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from parsers.files.text import one_line
from parsers.layouts.config import is_secret
from parsers.model import Control
from review.jobs.filters import UNSET, term_for
from review.jobs.pools import pools_of
from review.jobs.row import METADATA, Row, grouped

NO_JOB = "(no job)"

_OF_THE_AGENT = ("agent.name", "agent.import_path", "agent.model_name")
_NO_CONFIG = ("", "", "")
_MOST_KEYS_IN_A_LABEL = 2
_MOST_CONFIGS = 30

_Names = tuple[str, str]
"""An agent's and a model's."""
Moment = tuple[float, list[tuple[int, str]]]
"""Puts jobs in the order that they began or, where that is the same or unknown, in the order of their names."""
_OF_ONE_RUN = ("trial_name", "trials_dir", "job_id", "task.path", "task.name", "task.download_dir", "source_trial")
"""These say where or which, and not how."""
_FEW_VALUES = 12
_SHORTEST_TASK = 5
"""A shorter name may be in a value by chance."""


class Plan(NamedTuple):
    planned: int
    present: int

    @property
    def missing(self) -> int:
        return max(self.planned - self.present, 0)


class Arm(NamedTuple):
    name: str
    """Its job's name, with the agent and the model where the job has several arms."""
    job: str
    folder: str
    """Its job's. Empty where its trials are pooled from several."""
    agent: str
    model: str
    rows: list[Row]
    mark: str = ""
    """What its `label` adds to its job's name."""
    is_whole: bool = True
    """False where a filter has left out some of its trials, or where it is no job's arm but a config value's."""
    key: str = ""
    """The config key by whose value, `name`, its trials were grouped."""
    plan: Plan | None = None
    """None where its job's record doesn't tell, and for a part of an arm."""
    setup: str = ""
    """What it ran that other arms did not: its model, then its agent, then config values."""
    title: str = ""
    """What people see: its setup, with its job's name only where that is needed to tell it from the others."""
    is_its_job: bool = False
    """It has all the trials of the jobs of its name, and no others."""

    @property
    def control(self) -> Control:
        """The kind of control that all its trials are, if they are."""
        kinds = {row.control for row in self.rows}
        return kinds.pop() if len(kinds) == 1 else ""

    @property
    def label(self) -> str:
        """Its name in JSON."""
        if self.key:
            return f"{self.key}={self.name}"
        return f"{self.job} ({self.mark})" if self.mark not in ("", self.job) else self.job

    @property
    def short_title(self) -> str:
        """Its title without the config key, for a column whose heading is that key."""
        return self.name if self.key else self.title

    @property
    def in_full(self) -> str:
        """Its title, with its job's name or, where it is only that, with what it ran."""
        if self.key:
            return self.title
        rest = self.job if self.setup else ", ".join(filter(None, (self.model, self.agent)))
        return self.title if rest in ("", *self.title.split(", ")) else f"{self.title} ({rest})"

    @property
    def mixes(self) -> list[str]:
        """The settings in which an arm's own trials differ."""
        return [] if self.key else settings_that_vary(self.rows[:_MOST_CONFIGS])

    @property
    def term(self) -> str:
        """The filter that leaves its trials."""
        return term_for(f"config:{self.key}" if self.key else "job" if self.is_its_job else "arm", self.name)

    def narrowed(self, rows: list[Row]) -> "Arm":
        if len(rows) == len(self.rows):
            return self._replace(rows=rows)
        return self._replace(rows=rows, is_whole=False, plan=None)


def arms_of(rows: Iterable[Row]) -> list[Arm]:
    """The agents' first, and then the controls'."""
    arms, runs = [], _named_by_folder(_by_run(rows))
    elsewhere = _names_by_config([row for members in runs.values() for row in members if not row.control])
    for job, members in runs.items():
        groups = _by_agent_and_model([row for row in members if not row.control], elsewhere)
        groups |= grouped((row for row in members if row.control), lambda row: (str(row.control), ""))
        for (agent, model), own in sorted(groups.items()):
            name = job if len(groups) == 1 else "/".join(part for part in (job, agent, model) if part)
            arms.append(Arm(name, job, _only(map(_folder_of, own)), agent, model, own))
    jobs = [{arm.job, *(row.job for row in arm.rows)} for arm in arms]
    holders = Counter(job for own in jobs for job in own)
    arms = [
        arm._replace(is_its_job=own == {arm.name} and holders[arm.name] == 1 and arm.name != NO_JOB)
        for arm, own in zip(arms, jobs, strict=True)
    ]
    controls = [arm._replace(mark=arm.control, setup=arm.control) for arm in arms if arm.control]
    return [*told_apart([arm for arm in arms if not arm.control]), *_titled(controls)]


def _by_run(rows: Iterable[Row]) -> dict[str, list[Row]]:
    folders = grouped(rows, _folder_of)
    pools = pools_of(folders)
    runs: dict[str, list[Row]] = {}
    for folder, members in folders.items():
        runs.setdefault(pools.get(folder, folder), []).extend(members)
    return runs


def arms_by(key: str, arms: Sequence[Arm]) -> list[Arm]:
    """The same trials, grouped by a config key's value."""
    owners = {row.path: arm for arm in arms for row in arm.rows}
    groups = []
    for value, rows in by_value([row for arm in arms for row in arm.rows], key).items():
        sources = [owners[row.path] for row in rows]
        job = _only(arm.job for arm in sources)
        agent, model = _only(arm.agent for arm in sources), _only(arm.model for arm in sources)
        groups.append(Arm(value, job, "", agent, model, rows, is_whole=False, key=key, title=f"{key}={value}"))
    return groups


def as_one(name: str, arms: Sequence[Arm]) -> Arm:
    """For telling them from others. No one config stands for several arms, so those give it no trials."""
    agent, model = _only(arm.agent for arm in arms), _only(arm.model for arm in arms)
    return Arm(name, name, "", agent, model, arms[0].rows if len(arms) == 1 else [])


def by_job(rows: Iterable[Row]) -> dict[str, list[Row]]:
    return _named_by_folder(grouped(rows, _folder_of))


def _named_by_folder(folders: dict[str, list[Row]]) -> dict[str, list[Row]]:
    """In the order that they began. Two jobs with one name are told apart by the folders above them."""
    names = Counter(map(os.path.basename, folders))
    top = os.path.commonpath([folder for folder in folders if folder] or ["."])
    jobs = {}
    for folder, members in folders.items():
        name = os.path.basename(folder)
        if names[name] > 1:
            name = os.path.relpath(folder, top)
        jobs[name or NO_JOB] = members
    return dict(sorted(jobs.items(), key=lambda job: moment_of(job[1])))


def moment_of(job: Sequence[Row]) -> Moment:
    began = min((row.started_at for row in job if row.started_at), default=math.inf)
    pieces = re.findall(r"(\d{1,18})|(\D+)", _folder_of(job[0]))
    return began, [(int(number or -1), word) for number, word in pieces]


def _folder_of(row: Row) -> str:
    return row.job_folder if row.job else ""


def _only(values: Iterable[str]) -> str:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else ""


def _names_by_config(rows: list[Row]) -> dict[tuple[str, ...], _Names]:
    if all(row.agent for row in rows):
        return {}
    return {_configured(row): _named(row) for row in rows if row.agent and any(_configured(row))}


def _by_agent_and_model(rows: list[Row], elsewhere: dict[tuple[str, ...], _Names]) -> dict[_Names, list[Row]]:
    """Only a result has their proper names, so a trial without one joins those that have its config."""
    groups = grouped((row for row in rows if row.agent), _named)
    by_config = elsewhere | {_configured(members[0]): names for names, members in groups.items()}
    if len(groups) == 1:
        by_config[_NO_CONFIG] = next(iter(groups))
    for row in rows:
        if not row.agent:
            groups.setdefault(by_config.get(_configured(row), _named(row)), []).append(row)
    return _with_the_nameless(groups)


def _with_the_nameless(groups: dict[_Names, list[Row]]) -> dict[_Names, list[Row]]:
    """A trial that ended before its model was named belongs to its agent's only model, if there is only one."""
    for agent, model in list(groups):
        others = [names for names in groups if names[1] and agent in ("", names[0])]
        if not model and len(others) == 1:
            groups[others[0]] += groups.pop((agent, model))
    return groups


def _configured(row: Row) -> tuple[str, ...]:
    return tuple(row.config.get(key, "") for key in _OF_THE_AGENT)


def _named(row: Row) -> _Names:
    if row.agent and row.scoring and row.scoring.model:
        return row.agent, row.scoring.model
    name, import_path, configured_model = _configured(row)
    model = configured_model.split("/", 1)[-1]  # As Harbor names it, without its provider.
    return row.agent or name or import_path, model or row.model or ""


def told_apart(arms: list[Arm]) -> list[Arm]:
    """With their marks, setups and titles. Where nothing tells them apart, the mark is what they all are."""
    aspects = [[arm.agent for arm in arms], [arm.model for arm in arms]]
    names = [values for values in aspects if len(set(values)) > 1]
    settings = _telling_settings(arms, names)
    named = []
    for index, arm in enumerate(arms):
        mark, setup = (
            ", ".join(values[index] for values in parts if values[index])
            for parts in ([*names, *settings] or aspects, [*reversed(names), *settings])
        )
        named.append(arm._replace(mark=mark, setup=setup))
    return _titled(named)


def _titled(arms: list[Arm]) -> list[Arm]:
    setups = Counter(arm.setup for arm in arms)
    titled = []
    for arm in arms:
        job = "" if arm.setup and (setups[arm.setup] == 1 or arm.setup == arm.job) else arm.job
        titled.append(arm._replace(title=", ".join(filter(None, (arm.setup, job)))))
    return titled


def _telling_settings(arms: list[Arm], names: list[list[str]]) -> list[list[str]]:
    """For each of the first config keys that tell more arms apart, every arm's `KEY=VALUE`."""
    configs = [_shared_config(arm) for arm in arms]
    settings: list[list[str]] = []
    for key in sorted(varying_keys(configs), key=lambda key: (is_secret(key), key in _OF_THE_AGENT)):
        values, telling = [_setting(config, key) for config in configs], [*names, *settings]
        adds_nothing = _kinds([*telling, values]) == _kinds(telling)
        if not (adds_nothing or key.startswith("task.")) and len(settings) < _MOST_KEYS_IN_A_LABEL:
            settings.append(_where_they_differ(values, telling))
    return settings


def _where_they_differ(values: list[str], telling: list[list[str]]) -> list[str]:
    """A value is left out among arms that are alike so far and all have it."""
    so_far = [tuple(aspect[index] for aspect in telling) for index in range(len(values))]
    kinds = Counter(label for label, _ in set(zip(so_far, values, strict=True)))
    return [value if kinds[label] > 1 else "" for label, value in zip(so_far, values, strict=True)]


def _kinds(aspects: list[list[str]]) -> int:
    return len(set(zip(*aspects, strict=True))) or 1


def _shared_config(arm: Arm) -> dict[str, str]:
    """By its first trials, since Harbor gives each task every setting that the job has."""
    rows = [row for row in arm.rows if row.config and row.scoring][:_MOST_CONFIGS]
    if not rows:
        return {}
    mixed = settings_that_vary(rows)
    return {key: "mixed" if key in mixed else _for_any_task(rows[0], value) for key, value in rows[0].config.items()}


def _setting(config: dict[str, str], key: str) -> str:
    if not config:
        return ""
    return f"{key.removeprefix('agent.kwargs.')}={one_line(_value_of(config, key), 30)}"


def _value_of(config: Mapping[str, str], key: str) -> str:
    return config.get(key) or UNSET


def values_of(rows: Iterable[Row], key: str) -> list[str]:
    return sorted({_value_of(config, key) for config in configs_of(rows)})


def configs_of(rows: Iterable[Row]) -> list[Mapping[str, str]]:
    """The configs of the trials with a result, since the result adds keys."""
    return [row.config for row in rows if row.config and row.scoring]


def settings_that_vary(rows: Sequence[Row]) -> list[str]:
    """Without the keys that are each task's own."""
    rows = [row for row in rows if row.config and row.scoring]
    keys = [key for key in varying_keys(configs_of(rows)) if not key.startswith("task.")]
    return [key for key in keys if len({_for_any_task(row, _real_value(row, key)) for row in rows}) > 1]


def _real_value(row: Row, key: str) -> str:
    return row.hidden_config.get(key) or row.config.get(key, "")


def _for_any_task(row: Row, value: str) -> str:
    """An image or a snapshot that is named for each task is one setting."""
    return value.replace(row.task, "TASK") if row.task and len(row.task) >= _SHORTEST_TASK else value


def metadata_to_group_by(rows: Sequence[Row]) -> list[str]:
    """The keys whose values differ, and recur."""
    keys = sorted({key for row in rows for key in row.config if key.startswith(METADATA)})
    return [key for key in keys if 1 < len(values_of(rows, key)) <= max(_FEW_VALUES, len(rows) // 2)]


def varying_keys(configs: Iterable[Mapping[str, str]]) -> list[str]:
    """The settings that are not the same in all. A switch that is off in one and absent in another is the same."""
    configs = [config for config in configs if config]
    if len(configs) < 2:
        return []
    first = configs[0].items()
    differing = {key for config in configs[1:] for key, _ in config.items() ^ first}
    settings = [key for key in sorted(differing) if not key.startswith((*_OF_ONE_RUN, METADATA))]
    return [key for key in settings if _really_varies(key, {config.get(key, "") for config in configs})]


def by_value(rows: Sequence[Row], key: str) -> dict[str, list[Row]]:
    """Whole numbers come first, by their size."""
    groups = grouped(rows, lambda row: _value_of(row.config, key))
    return {value: groups[value] for value in sorted(groups, key=lambda text: (_digits(text), text))}


def _digits(text: str) -> float:
    return len(text) if text.isdecimal() else math.inf


def _really_varies(key: str, values: set[str]) -> bool:
    """Harbor's own switches come and go with its versions. An agent's argument that is absent may default to on."""
    is_the_users = ".kwargs." in key or ".env." in key
    return len(values) > 1 and (is_the_users or values != {"", "false"})

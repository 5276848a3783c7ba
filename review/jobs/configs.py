"""What differs among the configs of some trials."""

from collections.abc import Iterable, Mapping, Sequence

from review.jobs.filters import UNSET
from review.jobs.row import Row

_OF_ONE_RUN = ("trial_name", "trials_dir", "job_id", "task.path", "task.name", "task.download_dir", "source_trial")
"""These say where or which, and not how."""


def value_of(config: Mapping[str, str], key: str) -> str:
    return config.get(key) or UNSET


def values_of(rows: Iterable[Row], key: str) -> list[str]:
    return sorted({value_of(config, key) for config in configs_of(rows)})


def configs_of(rows: Iterable[Row]) -> list[Mapping[str, str]]:
    """Those of the trials with a result, since the result adds keys."""
    return [row.config for row in rows if row.config and row.scoring]


def settings_that_vary(rows: Iterable[Row]) -> list[str]:
    """Without the keys that are each task's own."""
    return [key for key in varying_keys(configs_of(rows)) if not key.startswith("task.")]


def varying_keys(configs: Iterable[Mapping[str, str]]) -> list[str]:
    """The settings that are not the same in all. A switch that is off in one and absent in another is the same."""
    configs = [config for config in configs if config]
    if len(configs) < 2:
        return []
    first = configs[0].items()
    differing = {key for config in configs[1:] for key, _ in config.items() ^ first}
    settings = [key for key in sorted(differing) if not key.startswith(_OF_ONE_RUN)]
    return [key for key in settings if _really_varies(key, {config.get(key, "") for config in configs})]


def by_value(rows: Sequence[Row], key: str) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(value_of(row.config, key), []).append(row)
    return dict(sorted(groups.items()))


def _really_varies(key: str, values: set[str]) -> bool:
    """Harbor's own switches come and go with its versions. An agent's argument that is absent may default to on."""
    is_the_users = ".kwargs." in key or ".env." in key
    return len(values) > 1 and (is_the_users or values != {"", "false"})

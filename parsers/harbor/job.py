"""What Harbor wrote about a whole job: its `result.json`, `lock.json` and `config.json`."""

import re
from pathlib import Path
from typing import NamedTuple

from parsers.files.json_values import Json, dig, obj, objects, read_json, string
from parsers.files.text import InputError
from parsers.harbor.config import Config, flat_config
from parsers.harbor.record import named_rewards

JOB_FILES = ("result.json", "lock.json", "config.json")

_OWN_SETTINGS = ("n_concurrent_trials", "orchestrator.n_concurrent_trials", "retry.max_retries")
"""Those that can change an outcome, and that no trial's config repeats."""


class JobRecord(NamedTuple):
    version: tuple[int, ...] = ()
    """Harbor's, as its first two numbers."""
    means: dict[str, dict[str, float]] = {}
    """For each of Harbor's `evals`, the mean of each reward. A sole reward's is named `mean`."""
    config: Config = {}
    warnings: tuple[str, ...] = ()


def read_job(folder: Path) -> JobRecord:
    warnings: list[str] = []
    result, lock, config = (_read(folder / name, warnings) for name in JOB_FILES)
    version = string(dig(lock, "harbor", "version"))
    numbers = re.match(r"v?(\d{1,6})\.(\d{1,6})", version)
    evals = obj(dig(result, "stats", "evals"))
    settings = {key: value for key, value in flat_config(config).items() if key in _OWN_SETTINGS}
    if version:
        settings |= flat_config({"harbor.version": version})
    return JobRecord(
        version=tuple(map(int, numbers.groups())) if numbers else (),
        means={name: means for name, entry in evals.items() if (means := _means(obj(entry), config))},
        config=settings,
        warnings=tuple(warnings),
    )


def evals_name(agent: str, model: str, dataset: str) -> str:
    """The name under which a job's result scores a trial."""
    return "__".join(part for part in (agent, model, dataset or "adhoc") if part)


def _read(path: Path, warnings: list[str]) -> Json:
    try:
        return obj(read_json(path))
    except InputError as error:
        if not isinstance(error.__cause__, FileNotFoundError):
            warnings.append(error.within(path.parent.parent))
        return {}


def _means(entry: Json, config: Json) -> dict[str, float]:
    """With several rewards a metric has their names in place of its own, so it is a mean only if it is the default."""
    metrics = [dict(named_rewards(metric)) for metric in objects(entry.get("metrics"))]
    for metric in metrics:
        if "mean" in metric:
            return {"mean": metric["mean"]}
    if len(metrics) == 1 and len(metrics[0]) > 1 and not config.get("metrics"):
        return metrics[0]
    return {}

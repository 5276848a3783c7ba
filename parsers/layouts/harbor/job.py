"""What Harbor wrote about a whole job."""

import re
from pathlib import Path

from parsers.files.json_values import Json, dig, integer, obj, objects, string
from parsers.layouts.base import named_rewards, read_object
from parsers.layouts.config import flat_config
from parsers.layouts.harbor.places import FILES
from parsers.layouts.job import JobRecord

JOB_FILES = (FILES.result, "lock.json", FILES.config)
_OWN_SETTINGS = ("n_concurrent_trials", "orchestrator.n_concurrent_trials", "retry.max_retries")
"""The settings that can change an outcome, and that no trial's config repeats."""
_VALID_ONLY_SINCE = (0, 26)


def read_job(folder: Path) -> JobRecord:
    warnings: list[str] = []
    result, lock, config = (obj(read_object(folder / name, warnings, folder.parent)) for name in JOB_FILES)
    version = string(dig(lock, "harbor", "version"))
    numbers = re.match(r"v?(\d{1,6})\.(\d{1,6})", version)
    evals = obj(dig(result, "stats", "evals"))
    settings = {key: value for key, value in flat_config(config).items() if key in _OWN_SETTINGS}
    if version:
        settings |= flat_config({"harbor.version": version})
    return JobRecord(
        means={name: means for name, entry in evals.items() if (means := _means(obj(entry), config))},
        counts_only_valid=tuple(map(int, numbers.groups())) >= _VALID_ONLY_SINCE if numbers else None,
        config=settings,
        warnings=tuple(warnings),
        metrics={name: _figures(obj(entry)) for name, entry in evals.items()},
        planned=max(integer(result.get("n_total_trials")) or 0, 0) or None,
        agents=len(objects(config.get("agents"))),
    )


def _figures(entry: Json) -> dict[str, float]:
    return {name: value for metric in objects(entry.get("metrics")) for name, value in named_rewards(metric)}


def _means(entry: Json, config: Json) -> dict[str, float]:
    """With several rewards a metric has their names in place of its own, so it is a mean only if it is the default."""
    metrics = [dict(named_rewards(metric)) for metric in objects(entry.get("metrics"))]
    for metric in metrics:
        if "mean" in metric:
            return {"mean": metric["mean"]}
    if len(metrics) == 1 and len(metrics[0]) > 1 and not config.get("metrics"):
        return metrics[0]
    return {}

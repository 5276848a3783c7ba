"""The task that a trial ran: finding its folder, and reading its limits."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from glob import escape
from pathlib import Path

from parsers.files.json_values import Json, dig, number, obj, objects, string
from parsers.layouts.base import Record
from parsers.layouts.harbor.record import logged_verifier_timeout
from parsers.layouts.tasks import GOLDEN_SQL, SETTINGS, task_in, text_in
from parsers.model import Result, Task

_SETUP_SECONDS = 360.0  # Harbor's default for installing the agent.
_VERIFIER_SECONDS = 600.0  # Harbor's default for a task, and for each of its steps.


def find_task(record: Record | None, tasks: Path | None) -> Path | None:
    """The task's folder: by `--tasks`, then the trial's config, then Harbor's cache."""
    return next((folder for folder in _candidates(record, tasks) if _is_task(folder)), None)


def read_task(record: Record | None, folder: Path | None, warnings: list[str]) -> Task:
    settings = _settings_in(folder / SETTINGS, warnings) if folder else {}
    config, log = (record.config, record.log) if record else ({}, "")
    result = (record.result if record else None) or Result()
    steps = _steps_run(settings, result)
    agent_limit = _phase_limit(config, _agent_seconds(settings, steps), "agent")
    verifier_limit = _phase_limit(config, _verifier_seconds(settings, steps), "verifier")
    # A timeout names the limit that was hit. The result has only a trial's first, and the log any later one.
    hit = {result.exception_kind: _limit_in(result.exception_message)}
    return task_in(folder, warnings)._replace(
        image=string(dig(settings, "environment", "docker_image")),
        setup_limit=_setup_limit(config, settings),
        agent_limit=hit.get("agent-timed-out") or agent_limit,
        verifier_limit=_limit_in(logged_verifier_timeout(log)) or hit.get("verifier-timed-out") or verifier_limit,
    )


def _settings_in(path: Path, warnings: list[str]) -> Json:
    try:
        return tomllib.loads(text_in(path, warnings))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        warnings.append(f"the task's {path.name} was not read: {error}")
        return {}


def _limit_in(message: str) -> float | None:
    found = re.search(r"timed out after (\d{1,9}(?:\.\d+)?) seconds", message)
    return float(found[1]) if found else None


def _candidates(record: Record | None, tasks: Path | None) -> Iterator[Path]:
    name = ""
    if record and record.task_name not in (".", ".."):
        name = record.task_name
    if tasks:
        yield from _under(tasks, name)
    if record and name:
        yield from _where_harbor_had_it(record, name)


def _under(tasks: Path, name: str) -> Iterator[Path]:
    if name:
        yield tasks / name
    if _is_task(tasks):
        yield tasks
    elif name:
        yield from sorted(tasks.glob(f"*/{escape(name)}"))
    elif len(only := list(tasks.glob(f"*/{SETTINGS}"))) == 1:  # A lone transcript doesn't name its task.
        yield only[0].parent


def _where_harbor_had_it(record: Record, name: str) -> Iterator[Path]:
    task = obj(record.config.get("task"))
    if path := string(task.get("path")):
        yield from (ancestor / path for ancestor in record.folder.parents)
    cache = Path.home() / ".cache/harbor/tasks"
    with suppress(OSError, ValueError):
        digest = string(task.get("ref")).removeprefix("sha256:")
        yield from sorted(cache.glob(f"packages/*/{escape(name)}/*"), key=lambda found: found.name != digest)
        yield from sorted(cache.glob(f"*/{escape(name)}"))


def _is_task(folder: Path) -> bool:
    return os.path.isfile(folder / SETTINGS) or os.path.isfile(folder / GOLDEN_SQL)


def _setup_limit(config: Json, settings: Json) -> float | None:
    build = number(dig(settings, "environment", "build_timeout_sec"))
    if not build:
        return None
    install = number(dig(config, "agent", "override_setup_timeout_sec")) or _SETUP_SECONDS
    return build * _multiplier(config, "environment_build") + install * _multiplier(config, "agent_setup")


def _steps_run(settings: Json, result: Result) -> list[Json]:
    """The settings of the steps that the result names, or else of all the task's steps."""
    steps = objects(settings.get("steps"))
    names = [step.name for step in result.steps]
    return [step for step in steps if step.get("name") in names] or steps


def _agent_seconds(settings: Json, steps: list[Json]) -> float | None:
    """The limit is for each step afresh. Where the steps' limits differ, this is the longest."""
    of_task = number(dig(settings, "agent", "timeout_sec"))
    limits = []
    for step in steps:
        limit = number(dig(step, "agent", "timeout_sec")) or of_task
        if limit is None:
            return None
        limits.append(limit)
    return max(limits, default=of_task)


def _verifier_seconds(settings: Json, steps: list[Json]) -> float | None:
    """Unlike the agent's limit, the task's is not handed down to a step."""
    if not settings:
        return None
    return max(number(dig(each, "verifier", "timeout_sec")) or _VERIFIER_SECONDS for each in steps or [settings])


def _phase_limit(config: Json, task_seconds: float | None, phase: str) -> float | None:
    seconds = number(dig(config, phase, "override_timeout_sec")) or task_seconds
    if not seconds:
        return None
    if most := number(dig(config, phase, "max_timeout_sec")):
        seconds = min(seconds, most)
    return seconds * _multiplier(config, phase)


def _multiplier(config: Json, phase: str) -> float:
    return number(config.get(f"{phase}_timeout_multiplier")) or number(config.get("timeout_multiplier")) or 1

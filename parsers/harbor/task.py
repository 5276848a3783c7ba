"""The task that a trial ran: finding its folder, and reading its limits and tests as text."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from glob import escape
from pathlib import Path
from typing import NamedTuple

from parsers.files.json_values import Json, dig, number, obj, objects, string
from parsers.files.text import InputError, read_text
from parsers.harbor.record import Record, limit_in
from parsers.model import Result, Task, TaskTest

_TEST = re.compile(r"^[ \t]*(?:async[ \t]+)?def[ \t]+(test\w*)", re.M)
_TOP_LEVEL = re.compile(r"\n(?=[^\s)])")
_SETUP_SECONDS = 360.0  # Harbor's default for installing the agent.
_VERIFIER_SECONDS = 600.0  # Harbor's default for a task, and for each of its steps.
_TURN_OPTIONS = ("max_turns", "max_episodes", "episodes", "max_iterations", "max_steps", "step_limit")
_COST_OPTIONS = ("max_budget_usd", "max_budget_per_task", "cost_limit", "per_instance_cost_limit")


class _Texts(NamedTuple):
    settings: Json
    instruction: str
    tests: list[TaskTest]


def find_task(record: Record | None, tasks: Path | None) -> Path | None:
    """The task's folder: by `--tasks`, then the trial's config, then Harbor's cache."""
    return next((folder for folder in _candidates(record, tasks) if _is_task(folder)), None)


def task_files(folder: Path) -> list[Path]:
    """Every file of a task that a review may read."""
    tests = folder / "tests"
    return [folder / "task.toml", folder / "instruction.md", tests / "golden.sql", *sorted(tests.glob("test*.py"))]


def read_task(record: Record | None, tasks: Path | None, warnings: list[str]) -> Task:
    folder = find_task(record, tasks)
    texts = _read_files(folder, warnings) if folder else _Texts({}, "", [])
    config, result = {}, None
    if record:
        config, result = record.config, record.result
    steps = _steps_run(texts.settings, result)
    agent_seconds = _agent_seconds(texts.settings, steps)
    verifier_seconds = _verifier_seconds(texts.settings, steps)
    return Task(
        folder=folder,
        instruction=texts.instruction,
        image=string(dig(texts.settings, "environment", "docker_image")),
        tests=tuple(texts.tests),
        setup_limit=_setup_limit(config, texts.settings),
        agent_limit=_limit_hit(result, "agent") or _phase_limit(config, agent_seconds, "agent"),
        verifier_limit=_limit_hit(result, "verifier") or _phase_limit(config, verifier_seconds, "verifier"),
        turn_limit=int(_agent_option(config, _TURN_OPTIONS) or 0) or None,
        cost_limit=_agent_option(config, _COST_OPTIONS),
    )


def _agent_option(config: Json, names: tuple[str, ...]) -> float | None:
    """A positive number among the options that Harbor gave the agent. Some are given as text."""
    for name in names:
        given = str(dig(config, "agent", "kwargs", name))
        if re.fullmatch(r"\d{1,9}(?:\.\d+)?", given) and float(given):
            return float(given)
    return None


def _read_files(folder: Path, warnings: list[str]) -> _Texts:
    settings: Json = {}
    instruction, tests = "", []
    for path in filter(os.path.isfile, task_files(folder)):
        try:
            if path.suffix == ".toml":
                settings = tomllib.loads(read_text(path))
            elif path.suffix == ".md":
                instruction = read_text(path)
            elif path.suffix == ".py":
                tests += _tests_in(read_text(path))
        except (InputError, tomllib.TOMLDecodeError, RecursionError) as error:
            warnings.append(f"the task's {path.name} was not read: {error}")
    return _Texts(settings, instruction, tests)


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
    elif len(only := list(tasks.glob("*/task.toml"))) == 1:  # A lone transcript doesn't name its task.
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
    return os.path.isfile(folder / "task.toml") or os.path.isfile(folder / "tests/golden.sql")


def _tests_in(source: str) -> list[TaskTest]:
    parts = _TEST.split(source)[1:]
    return [TaskTest(name, _TOP_LEVEL.split(body, 1)[0]) for name, body in zip(parts[::2], parts[1::2], strict=True)]


def _setup_limit(config: Json, settings: Json) -> float | None:
    build = number(dig(settings, "environment", "build_timeout_sec"))
    if not build:
        return None
    install = number(dig(config, "agent", "override_setup_timeout_sec")) or _SETUP_SECONDS
    return build * _multiplier(config, "environment_build") + install * _multiplier(config, "agent_setup")


def _limit_hit(result: Result | None, phase: str) -> float | None:
    """The limit that the phase's timeout names, where it timed out."""
    if result and result.exception == f"{phase.title()}TimeoutError":
        return limit_in(result.exception_message)
    return None


def _steps_run(settings: Json, result: Result | None) -> list[Json]:
    """The settings of the steps that the result names, or else of all the task's steps."""
    steps = objects(settings.get("steps"))
    names = result.step_names if result else ()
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

"""A Harbor trial's `result.json` and `config.json`."""

import re
from pathlib import Path
from typing import NamedTuple

from parsers.files.json_values import (
    Json,
    dig,
    integer,
    joined_strings,
    moment,
    number,
    obj,
    objects,
    read_json,
    string,
)
from parsers.files.text import InputError
from parsers.model import Result, Span, Usage

_NO_ZONE = re.compile(r"[\d-]{10}[T ][\d:.]+")


class Record(NamedTuple):
    """What Harbor wrote about a trial, without its transcript or its verifier's output."""

    folder: Path
    name: str
    task_name: str
    job: str
    model: str
    config: Json
    result: Result | None
    warnings: tuple[str, ...] = ()
    damaged: bool = False
    """`result.json` is there, and can't be read."""
    unreadable: str = ""
    """The warning that says why."""
    may_be_local_time: bool = False
    """The result's times name no zone."""


def read_record(folder: Path) -> Record:
    warnings: list[str] = []
    document = _read(folder / "result.json", warnings)
    damaged = document == {}
    unreadable = warnings[0] if damaged else ""
    fields = obj(document)
    config = obj(fields.get("config")) or obj(_read(folder / "config.json", warnings))
    result = _result(fields) if fields else None
    name = string(fields.get("trial_name") or config.get("trial_name")) or folder.name
    return Record(
        folder=folder,
        name=name,
        task_name=_task_name(fields, config) or name.rpartition("__")[0],
        job=folder.parent.name,
        model=_model(fields) or string(dig(config, "agent", "model_name")),
        config=config,
        result=result,
        warnings=tuple(warnings),
        damaged=damaged,
        unreadable=unreadable,
        may_be_local_time=bool(_NO_ZONE.fullmatch(string(fields.get("started_at")))),
    )


def reward_in(rewards: object) -> float | None:
    """The score among several rewards: the one named `reward`, or else the lowest."""
    values = {key: found for key, value in obj(rewards).items() if (found := number(value)) is not None}
    return values.get("reward", min(values.values(), default=None))


def limit_in(message: str) -> float | None:
    found = re.search(r"timed out after (\d{1,9}(?:\.\d+)?) seconds", message)
    return float(found[1]) if found else None


def _read(path: Path, warnings: list[str]) -> Json | None:
    """The file's object: None where there is no file, and empty, with a warning, where it is unusable."""
    try:
        document = read_json(path, warnings)
    except InputError as error:
        if isinstance(error.__cause__, FileNotFoundError):
            return None
        warnings.append(error.within(path.parent))
        return {}
    if not obj(document):
        warnings.append(f"{path.name} holds no JSON object with fields")
    return obj(document)


def _task_name(document: Json, config: Json) -> str:
    task = obj(config.get("task"))
    name_or_path = string(document.get("task_name") or task.get("name") or task.get("path"))
    return name_or_path.rstrip("/").rpartition("/")[2]


def _model(document: Json) -> str:
    return string(dig(document, "agent_info", "model_info", "name"))


def _spans(parts: list[Json], *phases: str) -> tuple[Span, ...]:
    timings = [obj(part.get(phase)) for part in parts for phase in phases]
    times = [(moment(timing.get("started_at")), moment(timing.get("finished_at"))) for timing in timings]
    return tuple((start, end) for start, end in times if start and end and end >= start)


def _result(document: Json) -> Result:
    steps = objects(document.get("step_results"))
    agent = obj(document.get("agent_info"))
    exception, message = _first_exception([document, *steps])
    valid = document.get("reward_valid")
    return Result(
        id=string(document.get("id")),
        agent=joined_strings(" ", [agent.get("name"), agent.get("version")]),
        model=_model(document),
        reward=reward_in(dig(document, "verifier_result", "rewards")),
        reward_valid=valid if isinstance(valid, bool) else None,
        exception=exception,
        exception_message=message,
        started_at=moment(document.get("started_at")),
        finished_at=moment(document.get("finished_at")),
        setup=_spans([document], "environment_setup", "agent_setup"),
        agent_spans=_spans(steps, "agent_execution") or _spans([document], "agent_execution"),
        verifier_spans=_spans(steps, "verifier") or _spans([document], "verifier"),
        step_names=tuple(string(step.get("step_name")) for step in steps),
        usage=_usage([document] if document.get("agent_result") else steps),
    )


def _first_exception(parts: list[Json]) -> tuple[str, str]:
    """Its type and its message."""
    for part in parts:
        if failure := obj(part.get("exception_info")):
            name = string(failure.get("exception_type")) or "an unnamed exception"
            return name, string(failure.get("exception_message"))
    return "", ""


def _usage(parts: list[Json]) -> Usage:
    used = [obj(part.get("agent_result")) for part in parts]
    return Usage(
        sum(integer(each.get("n_input_tokens")) or 0 for each in used),
        sum(integer(each.get("n_output_tokens")) or 0 for each in used),
        sum(number(each.get("cost_usd")) or 0 for each in used),
    )

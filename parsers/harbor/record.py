"""A Harbor trial's `result.json` and `config.json`."""

import re
from pathlib import Path
from typing import NamedTuple

from parsers.files.json_values import Json, dig, integer, moment, number, obj, objects, read_json, string
from parsers.files.text import InputError
from parsers.model import Result, Span, Usage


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


def read_record(folder: Path) -> Record:
    warnings: list[str] = []
    document = _read(folder / "result.json", warnings)
    config = obj(obj(document).get("config")) or _read(folder / "config.json", warnings) or {}
    result = _result(document) if document else None
    task = obj(config.get("task"))
    name = string(obj(document).get("trial_name") or config.get("trial_name")) or folder.name
    task_name = string(obj(document).get("task_name") or task.get("name") or task.get("path"))
    return Record(
        folder=folder,
        name=name,
        task_name=task_name.rstrip("/").rpartition("/")[2] or name.rpartition("__")[0],
        job=folder.parent.name,
        model=(result.model if result else "") or string(dig(config, "agent", "model_name")),
        config=config,
        result=result,
        warnings=tuple(warnings),
        damaged=document == {},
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
        warnings.append(str(error).replace(str(path), path.name))
        return {}
    if not obj(document):
        warnings.append(f"{path.name} holds no JSON object with fields")
    return obj(document)


def _spans(parts: list[Json], *phases: str) -> tuple[Span, ...]:
    timings = [obj(part.get(phase)) for part in parts for phase in phases]
    times = [(moment(timing.get("started_at")), moment(timing.get("finished_at"))) for timing in timings]
    return tuple((start, end) for start, end in times if start and end and end >= start)


def _result(document: Json) -> Result:
    steps = objects(document.get("step_results"))
    parts = [document, *steps]
    failure = next((found for part in parts if (found := obj(part.get("exception_info")))), {})
    valid = document.get("reward_valid")
    used = [obj(document.get("agent_result"))] if document.get("agent_result") else None
    used = used or [obj(step.get("agent_result")) for step in steps]
    return Result(
        id=string(document.get("id")),
        agent=" ".join(filter(None, (string(dig(document, "agent_info", key)) for key in ("name", "version")))),
        model=string(dig(document, "agent_info", "model_info", "name")),
        reward=reward_in(dig(document, "verifier_result", "rewards")),
        reward_valid=valid if isinstance(valid, bool) else None,
        exception=string(failure.get("exception_type")) or ("an unnamed exception" if failure else ""),
        exception_message=string(failure.get("exception_message")),
        started_at=moment(document.get("started_at")),
        finished_at=moment(document.get("finished_at")),
        setup=_spans([document], "environment_setup", "agent_setup"),
        agent_spans=_spans(steps, "agent_execution") or _spans([document], "agent_execution"),
        verifier_spans=_spans(steps, "verifier") or _spans([document], "verifier"),
        step_names=tuple(string(step.get("step_name")) for step in steps),
        usage=Usage(
            sum(integer(part.get("n_input_tokens")) or 0 for part in used),
            sum(integer(part.get("n_output_tokens")) or 0 for part in used),
            sum(number(part.get("cost_usd")) or 0 for part in used),
        ),
    )

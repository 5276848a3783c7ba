"""A Harbor trial's `result.json` and `config.json`, and what its `exception.txt` and `trial.log` add to them."""

import re
from pathlib import Path
from typing import NamedTuple

from parsers.files.folders import tail_of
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
from parsers.harbor.config import Config, trial_config
from parsers.model import Result, Span, Usage

_NO_ZONE = re.compile(r"[\d-]{10}[T ][\d:.]+")
_RAISED = re.compile(r"^((?:\w{1,80}\.){0,9})([A-Z]\w{0,80}(?:Error|Exception|Timeout|Interrupt|Exit))(?::|$)", re.M)
_LOGGED_FAILURE = re.compile(r"^Trial \S+ failed: (.+)", re.M)
_PHASES = {"environment_setup": "set-up", "agent_setup": "set-up", "agent_execution": "agent", "verifier": "verifier"}
_END_OF_A_LOG = 1 << 16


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
    log: str = ""
    """The end of `trial.log`."""
    raised: Result | None = None
    """What `exception.txt` gives, where there is no result. Harbor writes it first, and may then run the verifier."""
    document: Json = {}
    """`result.json` as it is."""

    @property
    def flat_config(self) -> Config:
        return trial_config(self.config, self.document)


def read_record(folder: Path) -> Record:
    warnings: list[str] = []
    document = _read(folder / "result.json", warnings)
    damaged = document == {}
    unreadable = warnings[0] if damaged else ""
    fields = obj(document)
    config = obj(fields.get("config")) or obj(_read(folder / "config.json", warnings))
    log = tail_of(folder, folder / "trial.log", _END_OF_A_LOG, [])
    result = _result(fields, log) if fields else None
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
        log=log,
        raised=None if result else _raised(tail_of(folder, folder / "exception.txt", _END_OF_A_LOG, [])),
        document=fields,
    )


def reward_in(rewards: object) -> float | None:
    """The score among several rewards: the one named `reward`, or else the lowest."""
    values = dict(named_rewards(rewards))
    return values.get("reward", min(values.values(), default=None))


def named_rewards(rewards: object) -> tuple[tuple[str, float], ...]:
    return tuple((key, found) for key, value in obj(rewards).items() if (found := number(value)) is not None)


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


def _result(document: Json, log: str) -> Result:
    steps = objects(document.get("step_results"))
    agent = obj(document.get("agent_info"))
    failure = _first_exception([document, *steps])
    message = string(failure.get("exception_message"))
    traced = _raised(string(failure.get("exception_traceback"))[-_END_OF_A_LOG:])
    rewards = dig(document, "verifier_result", "rewards")
    version = agent.get("version")
    return Result(
        id=string(document.get("id")),
        agent=joined_strings(" ", [agent.get("name"), None if version == "unknown" else version]),
        model=_model(document),
        reward=reward_in(rewards),
        reward_valid=_flag(document.get("reward_valid")),
        exception=_name_of(failure),
        exception_message=message,
        started_at=moment(document.get("started_at")),
        finished_at=moment(document.get("finished_at")),
        setup=_spans([document], "environment_setup", "agent_setup"),
        agent_spans=_spans(steps, "agent_execution") or _spans([document], "agent_execution"),
        verifier_spans=_spans(steps, "verifier") or _spans([document], "verifier"),
        step_names=tuple(string(step.get("step_name")) for step in steps),
        usage=_usage([document] if document.get("agent_result") else steps),
        rewards=named_rewards(rewards),
        retried=_flag(dig(failure, "policy", "should_retry"), dig(failure, "policy", "retry")),
        exception_module=traced.exception_module if traced else "",
        began=_phases_begun([document, *steps]),
        later_failure=_later_failure(log, message) if failure else "",
        agent_name=string(agent.get("name")),
        dataset=string(document.get("source")),
    )


def _flag(*values: object) -> bool | None:
    return next((value for value in values if isinstance(value, bool)), None)


def _first_exception(parts: list[Json]) -> Json:
    return next((failure for part in parts if (failure := obj(part.get("exception_info")))), {})


def _name_of(failure: Json) -> str:
    if not failure:
        return ""
    return string(failure.get("exception_type")) or "an unnamed exception"


def _raised(traceback: str) -> Result | None:
    """The exception that a traceback ends in. Its message may quote other tracebacks, so the first is taken."""
    last_of_chain = re.split(r"\n(?:During handling of|The above exception was) .*\n", traceback)[-1]
    found = _RAISED.search(last_of_chain)
    if found is None:
        return None
    message = last_of_chain[found.end() :].strip()
    return Result(
        exception=found[2],
        exception_message=message,
        exception_source="exception.txt",
        exception_module=found[1].rstrip("."),
    )


def _phases_begun(parts: list[Json]) -> tuple[str, ...]:
    begun = [name for key, name in _PHASES.items() if any(dig(part, key, "started_at") for part in parts)]
    return tuple(dict.fromkeys(begun))


def _later_failure(log: str, first_message: str) -> str:
    logged = [line.strip() for line in _LOGGED_FAILURE.findall(log)]
    return logged[-1] if logged and logged[-1] not in first_message else ""


def _usage(parts: list[Json]) -> Usage:
    used = [obj(part.get("agent_result")) for part in parts]
    return Usage(
        sum(integer(each.get("n_input_tokens")) or 0 for each in used),
        sum(integer(each.get("n_output_tokens")) or 0 for each in used),
        sum(number(each.get("cost_usd")) or 0 for each in used),
    )

"""A Harbor trial's `result.json` and `config.json`, and what its `exception.txt` and `trial.log` add to them.

An exception's `occurred_at` is not used, as older results wrote it in local time.
"""

import re
from pathlib import Path

from parsers.files.folders import tail_of
from parsers.files.json_values import Json, dig, integer, joined_strings, moment, number, obj, objects, string
from parsers.files.text import one_line
from parsers.layouts.base import END_OF_A_LOG, Layout, Record, control_named, named_rewards, read_object, reward_among
from parsers.layouts.config import Config, flat_config
from parsers.layouts.harbor.exceptions import NOTHING_FOLLOWS, ended_by
from parsers.layouts.harbor.places import locate
from parsers.model import Result, Rewards, Span, StepResult, Usage

_NO_ZONE = re.compile(r"[\d-]{10}[T ][\d:.]+")
_RAISED = re.compile(r"^((?:\w{1,80}\.){0,9})([A-Z]\w{0,80}(?:Error|Exception|Timeout|Interrupt|Exit))(?::|$)", re.M)
_LOGGED_FAILURE = re.compile(r"^Trial \S+ failed: (.+)", re.M)
_UNNAMED = "an unnamed exception"
_PHASES = {"environment_setup": "set-up", "agent_setup": "set-up", "agent_execution": "agent", "verifier": "verifier"}


def read_record(layout: Layout, folder: Path) -> Record:
    warnings: list[str] = []
    files = locate(folder)
    document = read_object(folder / files.result, warnings)
    unreadable = warnings[0] if document == {} else ""
    fields = obj(document)
    config = obj(fields.get("config")) or obj(read_object(folder / files.config, warnings))
    log = tail_of(folder, folder / files.log, END_OF_A_LOG, [])
    result = _result(fields, config, log, files.result) if fields else None
    raised = None if result else _raised(tail_of(folder, folder / files.traceback, END_OF_A_LOG, []), files.traceback)
    if not (result or raised or unreadable) and (failure := _later_failure(log, "")):
        raised = ended_by(_UNNAMED, failure, "")._replace(exception_source=files.log, is_recorded=False)
    name = string(fields.get("trial_name") or config.get("trial_name")) or folder.name
    timed_out = result is not None and result.exception_kind == "verifier-timed-out"
    return Record(
        layout=layout,
        files=files,
        folder=folder,
        name=name,
        task_name=_task_name(fields, config) or layout.split_name(name)[0],
        result=result,
        model=_model(fields) or string(dig(config, "agent", "model_name")),
        config=config,
        flat_config=_flat_config(config, fields),
        job_id=config.get("job_id"),
        warnings=tuple(warnings),
        unreadable=unreadable,
        name_is_recorded=bool(result or config.get("trial_name")),
        may_be_local_time=bool(_NO_ZONE.fullmatch(string(fields.get("started_at")))),
        log=log,
        verifier_was_killed=timed_out or bool(logged_verifier_timeout(log)),
        raised=raised,
        raised_for_good=raised is not None and raised.exception.startswith(NOTHING_FOLLOWS),
        regrades=_source_name(config),
    )


def logged_verifier_timeout(log: str) -> str:
    found = re.search(r"Verifier execution timed out.*", log)
    return found[0] if found else ""


def _flat_config(config: Json, result: Json) -> Config:
    """With the agent's version and the task's checksum, which only the result has."""
    flat = flat_config(config)
    version = string(dig(result, "agent_info", "version"))
    if version not in ("", "unknown"):
        flat["agent.version"] = one_line(version)
    if checksum := string(result.get("task_checksum")):
        flat["task.checksum"] = one_line(checksum)
    return flat


def _source_name(config: Json) -> str | None:
    if not config.get("source_trial"):
        return None
    return string(dig(config, "source_trial", "path")).rstrip("/").rpartition("/")[2]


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


def _result(document: Json, config: Json, log: str, file: str) -> Result:
    steps = objects(document.get("step_results"))
    agent = obj(document.get("agent_info"))
    failure = obj(document.get("exception_info")) or _deciding_exception(steps)
    message = string(failure.get("exception_message"))
    traced = _raised(string(failure.get("exception_traceback"))[-END_OF_A_LOG:], file)
    rewards = _rewards(document)
    name, version = string(agent.get("name")), agent.get("version")
    lost = [place for place, step in enumerate(steps) if not _passed(step)]
    return ended_by(_name_of(failure), message, traced.exception_module if traced else "")._replace(
        id=string(document.get("id")),
        agent=joined_strings(" ", [name, None if version == "unknown" else version]),
        agent_name=name,
        control=control_named(name),
        metadata=_metadata(steps[-1] if steps else document),
        task_org=string(document.get("task_name")).rstrip("/").rpartition("/")[0],
        verifier_was_off=True in (dig(config, "verifier", "disable"), config.get("install_only")),
        lost_in_step=lost[0] if len(lost) == 1 else None,
        model=_model(document),
        usage=_usage([document] if document.get("agent_result") else steps),
        reward=reward_among(rewards),
        rewards=rewards,
        reward_valid=_flag(document.get("reward_valid")),
        scored_under=joined_strings("__", [name, _model(document), string(document.get("source")) or "adhoc"]),
        exception_source=file,
        raised_after=traced.raised_after if traced else "",
        retried=_flag(dig(failure, "policy", "should_retry"), dig(failure, "policy", "retry")),
        later_failure=_later_failure(log, message) if failure else "",
        started_at=moment(document.get("started_at")),
        finished_at=moment(document.get("finished_at")),
        setup=_spans([document], "environment_setup", "agent_setup"),
        agent_spans=_spans(steps, "agent_execution") or _spans([document], "agent_execution"),
        verifier_spans=_spans(steps, "verifier") or _spans([document], "verifier"),
        began=_phases_begun([document, *steps]),
        steps=tuple(map(_step, steps)),
    )


def _flag(*values: object) -> bool | None:
    return next((value for value in values if isinstance(value, bool)), None)


def _rewards(part: Json) -> Rewards:
    """Some who publish trials keep only the reward, at the top."""
    if "verifier_result" in part:
        return named_rewards(dig(part, "verifier_result", "rewards"))
    return named_rewards(part.get("rewards") or {"reward": part.get("reward")})


def _step(step: Json) -> StepResult:
    return StepResult(string(step.get("step_name")), _name_of(obj(step.get("exception_info"))))


def _passed(step: Json) -> bool:
    return (reward_among(_rewards(step)) or 0) >= 1


def _deciding_exception(steps: list[Json]) -> Json:
    """That of the step that left no reward, or else of one that lost. A step that passed explains no other's loss."""
    lost = sorted((step for step in steps if not _passed(step)), key=lambda step: bool(_rewards(step)))
    return next(filter(None, (obj(step.get("exception_info")) for step in lost or steps)), {})


def _metadata(part: Json) -> Config:
    """Lists, such as one with an id for each request, describe no run."""
    fields = obj(dig(part, "agent_result", "metadata"))
    kept = {key: value for key, value in fields.items() if not isinstance(value, list)}
    return flat_config({"metadata": kept}) if kept else {}


def _name_of(failure: Json) -> str:
    if not failure:
        return ""
    return string(failure.get("exception_type")) or _UNNAMED


def _raised(traceback: str, file: str) -> Result | None:
    """The exception that a traceback ends in. Its message may quote other tracebacks, so the first is taken."""
    *earlier, last_of_chain = re.split(r"\n(?:During handling of|The above exception was) .*\n", traceback)
    found = _RAISED.search(last_of_chain)
    if found is None:
        return None
    message = last_of_chain[found.end() :].strip()
    before = _RAISED.search(earlier[-1]) if earlier else None
    raised = ended_by(found[2], message, found[1].rstrip("."))
    return raised._replace(exception_source=file, is_recorded=False, raised_after=before[2] if before else "")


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

"""A job's folder as Harbor would leave it, with only the fields that say something."""

import json
from statistics import fmean

from scripts.demo_runs.pi import Json, Session
from scripts.demo_runs.stamps import digest, iso, jitter, unique_id
from scripts.demo_runs.stories import AGENT_LIMIT, PROVIDER, Job, Story, Task
from scripts.demo_runs.verifier import pytest_output

Files = dict[str, str]
"""Each file's text, by its path."""

TASKS_FOLDER = "made-up-tasks"

_PI_VERSION = "0.80.3"
_TIMEOUT = "AgentTimeoutError"
_ENVIRONMENT = {"type": "docker"}


def job_files(job: Job, tasks: list[Task]) -> Files:
    """Every trial starts at once."""
    files: Files = {}
    results = []
    attempts = [(task, attempt) for task in tasks for attempt in range(len(task.trials[job.name]))]
    for task, attempt in attempts:
        result, own_files = _trial(job, task, attempt)
        results.append(result)
        files |= {f"{result['trial_name']}/{name}": text for name, text in own_files.items()}
    config = {"job_name": job.name, "n_attempts": 1, "n_concurrent_trials": len(results), "environment": _ENVIRONMENT}
    config |= {"agents": [_agent(job)], "tasks": [_task_id(task) for task, _ in attempts]}
    return files | {
        "config.json": _as_json(config),
        "lock.json": _as_json({"harbor": {"version": "0.26.0"}}),
        "result.json": _as_json(_job_result(job, results)),
    }


def task_files(tasks: list[Task]) -> Files:
    """Only what a review reads of a task's folder."""
    return {f"{task.name}/tests/golden.sql": task.golden for task in tasks if task.golden}


def _trial(job: Job, task: Task, attempt: int) -> tuple[Json, Files]:
    story, seed = task.trials[job.name][attempt], f"{job.name} {task.name}" + "+" * attempt
    built_at = job.started_at + 6 + 9 * jitter(f"build {seed}")
    installed_at = built_at + 11 + 4 * jitter(f"install {seed}")
    session = Session(job, seed, task.prompt, installed_at + 1.5)
    for step in story.steps:
        session.play(step)
    stopped_at = _stopped_at(story, session, installed_at)
    result = _identity(job, task, seed) | {
        "agent_result": {
            "n_input_tokens": session.input_tokens,
            "n_cache_tokens": session.cached_tokens,
            "n_output_tokens": session.output_tokens,
        },
        "verifier_result": None,
        "reward_valid": story.exception in ("", _TIMEOUT),
        "exception_info": _exception(story, stopped_at),
        **_span(job.started_at, stopped_at + 2),
        "environment_setup": _span(job.started_at, built_at),
        "agent_setup": _span(built_at, installed_at),
        "agent_execution": _span(installed_at, stopped_at),
    }
    files = {session.path: session.text()}
    if story.tested:
        seconds = 0.1 + jitter(f"tests {seed}")
        result["verifier"] = _span(stopped_at, stopped_at + seconds + 0.7)
        result["verifier_result"] = {"rewards": {"reward": story.reward}}
        files["verifier/test-stdout.txt"] = pytest_output(task, story, seconds)
        files["verifier/reward.txt"] = f"{story.reward:g}\n"
    return result, files | {"result.json": _as_json(result)}


def _identity(job: Job, task: Task, seed: str) -> Json:
    name = f"{task.name}__{digest(f'name {seed}', 7)}"
    config = {"task": _task_id(task), "trial_name": name, "agent": _agent(job), "environment": _ENVIRONMENT}
    return {
        "id": unique_id(name),
        "task_name": task.name,
        "trial_name": name,
        "config": config | {"job_id": unique_id(job.name)},
        "agent_info": {"name": "pi", "version": _PI_VERSION, "model_info": {"name": job.model, "provider": PROVIDER}},
    }


def _stopped_at(story: Story, session: Session, began_at: float) -> float:
    return began_at + AGENT_LIMIT if story.exception == _TIMEOUT else session.now + 0.4


def _exception(story: Story, at: float) -> Json | None:
    if not story.exception:
        return None
    return {"exception_type": story.exception, "exception_message": story.message, "occurred_at": iso(at)}


def _job_result(job: Job, results: list[Json]) -> Json:
    """Harbor 0.26 averages the valid rewards."""
    rewards = [each["verifier_result"]["rewards"]["reward"] for each in results if each["reward_valid"]]
    errors = sum(each["exception_info"] is not None for each in results)
    scores = {"n_trials": len(rewards), "n_errors": errors, "metrics": [{"mean": fmean(rewards)}]}
    return {
        "id": unique_id(job.name),
        "started_at": iso(job.started_at),
        "finished_at": max(each["finished_at"] for each in results),
        "n_total_trials": len(results),
        "stats": {
            "n_completed_trials": len(results),
            "n_errored_trials": errors,
            "evals": {f"pi__{job.model}__adhoc": scores},
        },
    }


def _agent(job: Job) -> Json:
    options = {"version": _PI_VERSION, "thinking": "high", "max_tokens": job.max_tokens}
    return {
        "name": "pi",
        "model_name": f"{PROVIDER}/{job.model}",
        "override_timeout_sec": AGENT_LIMIT,
        "kwargs": options,
    }


def _task_id(task: Task) -> Json:
    return {"path": f"{TASKS_FOLDER}/{task.name}"}


def _span(start: float, end: float) -> Json:
    return {"started_at": iso(start), "finished_at": iso(end)}


def _as_json(fields: Json) -> str:
    return json.dumps(fields, indent=2) + "\n"

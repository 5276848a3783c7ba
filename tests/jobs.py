"""Small jobs, written for one test."""

import json

from parsers.discover import discover
from review.jobs.scan import scan_in_order
from review.jobs.survey import survey_of
from review.store.settings import Settings
from tests.build import START, answer, bash, iso, trial_folder
from tests.losses import pytest_output, wrong


def run(job, task, reward, *steps, n=1, day=0, model="m", config=None, **fields):
    """One finished trial of a job. A reward of 0 comes with a failing test, unless it has its own output."""
    name = f"{task}__{job.name}-{model}-{n}".replace("/", "-")
    fields.setdefault("stdout", pytest_output(wrong()) if reward == 0 else "")
    fields.setdefault("agent_info", {"name": "pi", "version": "1", "model_info": {"name": model}})
    fields.setdefault("id", f"{job}/{name}")
    whole_config = {"trial_name": name, "job_id": job.name, "agent": {"name": "pi", "model_name": f"lab/{model}"}}
    for key, value in (config or {}).items():
        whole_config[key] = {**whole_config.get(key, {}), **value} if isinstance(value, dict) else value
    began = {"started_at": iso(START + day * 86400 - 10), "finished_at": iso(START + day * 86400 + 160)}
    return trial_folder(
        job / name, *(steps or (bash("ls"), answer())), reward=reward, config=whole_config, **began, **fields
    )


def control(job, task, kind, reward):
    return run(job, task, reward, model=kind, agent_info={"name": kind}, config={"agent": {"name": kind}})


def job_of(job, outcomes, **fields):
    """`outcomes` has a word a task, with a letter a trial: p passed, f failed, and u was cancelled."""
    for index, word in enumerate(outcomes.split()):
        for n, letter in enumerate(word, 1):
            ending = {"exception": "CancelledError"} if letter == "u" else {}
            run(job, f"t{index}", {"p": 1, "f": 0, "u": None}[letter], n=n, **ending, **fields)
    return job


def job_files(job, version=None, **means):
    """Each keyword is the name of one of Harbor's evals, with its metrics."""
    (job / "job.log").write_text("")
    (job / "result.json").write_text(json.dumps({"stats": {"evals": {k: {"metrics": v} for k, v in means.items()}}}))
    if version:
        (job / "lock.json").write_text(json.dumps({"harbor": {"version": version}}))


def surveyed(path, filter_text="", settings=None, **chosen):
    settings = settings or Settings(**chosen)
    return survey_of(list(scan_in_order(list(discover(path)), settings)), settings, filter_text)


def json_lines(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]

"""Where Harbor puts a trial's files, in `JOB/TASK__ID/`."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from parsers.files.folders import files_under, json_in, tail_of
from parsers.files.json_values import Json, dig, moment, obj, read_json
from parsers.files.links import is_in_trial
from parsers.files.opening import plain_or_packed
from parsers.files.text import MB, InputError
from parsers.formats.exits import END_OF_AN_OUTPUT
from parsers.formats.registry import formats
from parsers.layouts.base import Layout, Record, named_rewards, read_object
from parsers.layouts.harbor import job, task
from parsers.layouts.harbor.record import FILES, read_record
from parsers.layouts.job import JobRecord
from parsers.model import AgentExit, Result, Rewards, Task

_FOLDERS = {FILES.agent, FILES.verifier, FILES.steps, FILES.artifacts}
_COMMAND = "command.txt"
_NOT_OUTPUTS = (_COMMAND, "return-code.txt", "exit-code.txt", "instruction.txt", "prompt.txt")
_MOST_OUTPUTS = 20
_FAILED_COMMAND = re.compile(r"(?:Command|Agent \w+) failed \(exit (-?\d{1,4})\)")
_COULD_NOT_BE_RUN = (126, 127)
_LONGEST_JOB = 14 * 24 * 3600


class Harbor(Layout):
    files = FILES
    job_files = job.JOB_FILES
    job_log = "job.log"
    not_logs = ("test-stdout.txt", "reward.txt", _COMMAND, "instruction.txt", "prompt.txt", "response.txt")

    def is_trial(self, folder: Path, names: set[str]) -> bool:
        if self.job_log in names:
            return False
        if FILES.log in names:
            return True
        # A harness's own checkout may have an `agent/` and a `config.json` too, so those alone prove nothing.
        is_recorded = FILES.result in names or (FILES.config in names and "__" in folder.name)
        if names & _FOLDERS and (is_recorded or _has_a_mark(folder)):
            return True
        return _record_names_a_trial(folder, names)

    def holds(self, folder: Path, name: str) -> bool:
        return folder.parent.name != FILES.steps and super().holds(folder, name)

    def split_name(self, name: str) -> tuple[str, str]:
        task_name = name.rpartition("__")[0]
        return task_name, name.removeprefix(task_name)

    def read_record(self, folder: Path) -> Record:
        return read_record(self, folder)

    def read_job(self, folder: Path) -> JobRecord:
        return job.read_job(folder)

    def find_task(self, record: Record | None, tasks: Path | None) -> Path | None:
        return task.find_task(record, tasks)

    def read_task(self, record: Record | None, folder: Path | None, warnings: list[str]) -> Task:
        return task.read_task(record, folder, warnings)

    def parts_of(self, record: Record) -> list[Path]:
        order = [step.name for step in record.result.steps] if record.result else []
        steps = sorted(record.folder.glob(f"{FILES.steps}/*/"))
        parts = [path for path in steps if is_in_trial(path, record.folder)]
        parts.sort(key=lambda step: order.index(step.name) if step.name in order else len(order))
        if not parts or os.path.isdir(record.folder / FILES.agent):
            parts.append(record.folder)
        return parts

    def rewards_left(self, record: Record, part: Path) -> Rewards:
        folder = part / FILES.verifier
        with suppress(InputError):
            return named_rewards(json_in(record.folder, folder / "reward.json", []))
        with suppress(ValueError):
            return named_rewards({"reward": float(tail_of(record.folder, folder / "reward.txt", MB, []))})
        return ()

    def agent_exit(self, record: Record, parts: list[Path]) -> AgentExit:
        code, source = _exit_code(record, _agent_folders(record, parts))
        return AgentExit(code, source, never_started=code in _COULD_NOT_BE_RUN)

    def agent_outputs(self, record: Record, parts: list[Path]) -> Iterator[tuple[str, str]]:
        entries = [entry for folder in _agent_folders(record, parts) for entry in files_under(folder, 0)]
        paths = [Path(each.path) for each in entries if each.name.endswith(".txt") and each.name not in _NOT_OUTPUTS]
        for path in paths[:_MOST_OUTPUTS]:
            yield str(path.relative_to(record.folder)), tail_of(record.folder, path, END_OF_AN_OUTPUT, [])
        result = record.result or record.raised or Result()
        if _FAILED_COMMAND.match(result.exception_message):
            printed = result.exception_message.partition("\nstdout: ")[2]
            yield result.exception_source, printed.replace("\nstderr: ", "\n")

    def job_active_until(self, record: Record) -> float | None:
        """Harbor updates a job's result whenever a trial starts. Older releases record only its start and end."""
        job = obj(read_object(record.job_folder / FILES.result, []))
        for stamp in (job.get("updated_at"), dig(job, "status", "updated_at"), job.get("finished_at")):
            if at := moment(stamp):
                return at
        started_at = moment(job.get("started_at"))
        return started_at + _LONGEST_JOB if started_at else None

    def more_secrets(self, folder: Path) -> tuple[list[Json], list[Path]]:
        commands = [Path(entry.path) for entry in files_under(folder / FILES.agent, 1) if entry.name == _COMMAND]
        return [obj(read_object(folder.parent / FILES.config, []))], commands


def _has_a_mark(folder: Path) -> bool:
    """Whether it holds something that only an agent or a verifier leaves."""
    marks = [f"{FILES.agent}/{name}" for each in formats() for name in (each.usual_name, *each.marks) if name]
    return any(os.path.exists(plain_or_packed(folder / mark)) for mark in [*marks, FILES.test_output])


def _record_names_a_trial(folder: Path, names: set[str]) -> bool:
    for name in (FILES.result, FILES.config):
        try:
            fields = obj(read_json(folder / name)) if name in names else {}
        except InputError:  # A damaged trial, unless it is a job, which holds trials.
            return name == FILES.result and not any(os.path.isdir(folder / each) for each in names)
        if "trial_name" in fields or "task_name" in fields:
            return True
    return False


def _agent_folders(record: Record, parts: list[Path]) -> list[Path]:
    """The last step's `agent/` and, if Harbor ran the agent as commands, the last one's. The others are its set-up."""
    folders = [part / FILES.agent for part in reversed(parts)]
    agent = next(filter(Path.is_dir, folders), record.folder / FILES.agent)
    commands = sorted(agent.glob("command-*/"), key=lambda path: (len(path.name), path.name))
    return [agent, *commands[-1:]]


def _exit_code(record: Record, folders: list[Path]) -> tuple[int | None, str]:
    result = record.result or record.raised or Result()
    if failed := _FAILED_COMMAND.match(result.exception_message):
        return int(failed[1]), result.exception_source
    for path in (folders[-1] / "return-code.txt", folders[0] / "exit-code.txt"):
        if code := re.fullmatch(r"-?\d{1,4}", tail_of(record.folder, path, 100, []).strip()):
            return int(code[0]), str(path.relative_to(record.folder))
    return None, ""

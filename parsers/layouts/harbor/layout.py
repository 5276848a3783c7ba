"""Where Harbor puts a trial's files, in `JOB/TASK__ID/`."""

import os
from collections.abc import Iterator
from contextlib import suppress
from glob import escape
from pathlib import Path

from parsers.files.folders import files_under, json_in, tail_of
from parsers.files.json_values import Json, dig, moment, obj, read_json, string
from parsers.files.links import is_in_trial
from parsers.files.opening import plain_or_packed, plain_path
from parsers.files.text import MB, InputError
from parsers.formats.registry import formats
from parsers.formats.sniff import has_usual_name
from parsers.layouts.base import Layout, Record, named_rewards, read_object
from parsers.layouts.harbor import exceptions, job, process, task
from parsers.layouts.harbor.places import FILES, FOLDERS, NAMES_A_REWARD, OPINION, has_a_moved_result
from parsers.layouts.harbor.record import read_record
from parsers.layouts.job import JobRecord
from parsers.model import AgentExit, Opinion, Result, Rewards, Session, Task

_LONGEST_JOB = 14 * 24 * 3600


class Harbor(Layout):
    files = FILES
    job_files = job.JOB_FILES
    job_log = "job.log"
    not_logs = ("test-stdout.txt", "reward.txt", process.COMMAND, "instruction.txt", "prompt.txt", "response.txt")

    def is_trial(self, folder: Path, names: set[str]) -> bool:
        if self.job_log in names:
            return False
        if FILES.log in names:
            return True
        # A harness's own checkout may have an `agent/` and a `config.json` too, so those alone prove nothing.
        is_recorded = FILES.result in names or (FILES.config in names and "__" in folder.name)
        if names & FOLDERS and (is_recorded or _has_a_mark(folder)):
            return True
        if _record_names_a_trial(folder, names):
            return True
        has_a_transcript = any(has_usual_name(Path(name)) for name in names)
        if has_a_transcript and any(NAMES_A_REWARD.search(name) or name == FILES.verifier for name in names):
            return True
        return has_a_moved_result(folder, names, has_a_transcript)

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
        steps = sorted(record.folder.glob(f"{escape(record.files.steps)}/*/"))
        parts = [path for path in steps if is_in_trial(path, record.folder)]
        parts.sort(key=lambda step: order.index(step.name) if step.name in order else len(order))
        if not parts or os.path.isdir(record.folder / record.files.agent):
            parts.append(record.folder)
        return parts

    def rewards_left(self, record: Record, part: Path) -> Rewards:
        """Harbor reads the JSON file first."""
        paths = [path for path in self.verifier_paths(record, part) if NAMES_A_REWARD.search(plain_path(path).name)]
        for path in sorted(paths, key=lambda path: (len(path.parts), len(path.stem), path.suffix)):
            with suppress(InputError, ValueError):
                if path.suffix == ".txt":
                    return named_rewards({"reward": float(tail_of(record.folder, path, MB, []))})
                return named_rewards(json_in(record.folder, path, []))
        return ()

    def agent_exit(self, record: Record, parts: list[Path]) -> AgentExit:
        return process.recorded_exit(record, parts)

    def agent_outputs(self, record: Record, parts: list[Path]) -> Iterator[tuple[str, str]]:
        return process.outputs(record, parts)

    def reconsidered(self, result: Result, agent_exit: AgentExit, session: Session | None) -> Result:
        return exceptions.reconsidered(result, agent_exit, session)

    def may_be_a_transcript(self, path: str) -> bool:
        return not process.is_harbors_own(path)

    def read_opinion(self, record: Record) -> Opinion | None:
        path = record.folder / OPINION
        fields = obj(read_object(path, [])) if os.path.isfile(path) and is_in_trial(path, record.folder) else {}
        checks = [(name, obj(check)) for name, check in obj(fields.get("checks")).items()]
        told = tuple((name, string(check.get("outcome")), string(check.get("explanation"))) for name, check in checks)
        summary = string(fields.get("summary"))
        return Opinion(OPINION, summary, told) if summary or told else None

    def job_active_until(self, record: Record) -> float | None:
        """Harbor updates a job's result whenever a trial starts. Older releases record only its start and end."""
        job = obj(read_object(record.job_folder / FILES.result, []))
        for stamp in (job.get("updated_at"), dig(job, "status", "updated_at"), job.get("finished_at")):
            if at := moment(stamp):
                return at
        started_at = moment(job.get("started_at"))
        return started_at + _LONGEST_JOB if started_at else None

    def more_secrets(self, folder: Path) -> tuple[list[Json], list[Path]]:
        commands = [Path(entry.path) for entry in files_under(folder / FILES.agent, 1) if entry.name == process.COMMAND]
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

"""Where Terminal-Bench 1 puts a trial's files: `RUN/TASK/TASK.1-of-3.RUN/`, with `panes/` and `results.json`.

The run's own `results.json` repeats every trial's, and alone has those that the harness failed in. Their folders were
left empty, so a copy of the run often lacks them.
"""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from parsers.files.folders import folders_in, names_in, states_of, tail_of
from parsers.files.json_values import Json, integer, moment, number, obj, objects, string
from parsers.files.text import MB, printable
from parsers.formats.last_lines import END_OF_AN_OUTPUT
from parsers.layouts.base import MAX_OUTPUT, Layout, Record, control_named, read_object
from parsers.layouts.config import flat_config
from parsers.layouts.job import JobRecord
from parsers.layouts.tasks import task_in
from parsers.model import AgentExit, ExceptionKind, Result, Span, Task, TrialFiles, Usage
from parsers.testrun import TestResult, short_name, status_of

_RESULTS, _METADATA, _LOG, _COMMANDS = "results.json", "run_metadata.json", "run.log", "commands.txt"
_TERMINAL, _TESTS_TERMINAL, _PANE = "sessions/agent.log", "sessions/tests.log", "panes/post-test.txt"
_NAME = re.compile(r"(.+)(\.\d{1,6}-of-(\d{1,6})\..+)")
_ACCURACY = "accuracy"
_KINDS: dict[str, ExceptionKind] = {
    "agent_timeout": "agent-timed-out",
    "test_timeout": "verifier-timed-out",
    "parse_error": "tests-unread",
    "agent_installation_failed": "set-up",
    "context_length_exceeded": "provider",
    "output_length_exceeded": "output-limit",
}
_NO_FAILURE = ("unset", "none")
_LOGGED_TIMEOUT = re.compile(r"^(Agent|Test command) timed out after (\d{1,9}(?:\.\d+)?)s for task (\S+)\.$", re.M)
_LOGGED_FAILURE = re.compile(r"^Harness execution failed for (?:\S*/)?([^/\s]+): (.*)", re.M)
_COMPOSE = re.compile(r"'-p', '([^']*)', '-f', '[^']*', ")
"""The arguments by which one failed command differs from task to task."""
_RUNS_THE_TESTS = "bash /tests/run-tests.sh"
_LAST_PROMPTS = re.compile(r"^\w+@[\w.-]+:\S*[#$] ?(?:\s|exit|asciinema: .*|\w+@[\w.-]+:\S*[#$])*+\Z", re.M)
_AFTER_A_COMMAND = "tmux wait -S done"
_INSTALLING = "/installed-agent/"
_PANE_WIDTH = 160


class _Run(NamedTuple):
    metadata: Json
    accuracy: float | None
    results: dict[str, Json]
    limits: dict[tuple[str, str], float]
    """By the phase and the task, the limits that were hit."""
    failures: dict[str, str]
    """By the task, the error that the harness itself failed with."""
    warnings: tuple[str, ...]


class TerminalBench1(Layout):
    files = TrialFiles(
        harness="Terminal-Bench",
        result=_RESULTS,
        log=f"../../{_LOG}",
        agent="sessions",
        test_output=_PANE,
        artifacts="agent-logs",
    )
    job_files = (_RESULTS, _METADATA, "tb.lock")
    job_log = _LOG
    not_logs = ("tests.log",)

    def is_trial(self, folder: Path, names: set[str]) -> bool:
        if "panes" in names and not names.isdisjoint((_RESULTS, _COMMANDS, "sessions")):
            return True
        if not _NAME.fullmatch(folder.name):
            return False
        return _RESULTS in names or folder.name in _run_in(self.job_of(folder)).results

    def split_name(self, name: str) -> tuple[str, str]:
        found = _NAME.fullmatch(name)
        return (found[1], found[2]) if found else ("", name)

    def job_of(self, folder: Path) -> Path:
        """A trial that was copied out of its run has no task's folder above it."""
        task_name = self.split_name(folder.name)[0]
        return folder.parent.parent if folder.parent.name == task_name else folder.parent

    def folders_of(self, job: Path) -> list[Path]:
        folders = [folder for task in folders_in(job) for folder in folders_in(task)]
        return sorted([*folders, *self.trials_without_folders(job, names_in(job))])

    def trials_without_folders(self, folder: Path, names: set[str]) -> list[Path]:
        if not _is_a_run(names):
            return []
        tasks = {name: self.split_name(name)[0] for name in _run_in(folder).results if "/" not in name}
        paths = [folder / task / name for name, task in tasks.items() if task.strip(".") and name.isprintable()]
        return sorted(path for path in paths if not os.path.lexists(path))

    def files_elsewhere(self, folder: Path) -> list[Path]:
        """The run's log and results grow with every trial, and say nothing new of one that has its own result."""
        names = [_METADATA] if os.path.exists(folder / _RESULTS) else [_METADATA, _RESULTS]
        return [self.job_of(folder) / name for name in names]

    def read_record(self, folder: Path) -> Record:
        warnings: list[str] = []
        run, own = _run_in(self.job_of(folder)), read_object(folder / _RESULTS, warnings)
        fields = own or run.results.get(folder.name, {})
        task_name = string(fields.get("task_id")) or self.split_name(folder.name)[0]
        config = _config(run.metadata)
        result, files = None, self.files
        # A later failure replaces a timeout in the result. The log keeps it, but names only the task.
        logged = {phase for phase, task in run.limits if task == task_name and ".1-of-1." in folder.name}
        was_killed = "Test command" in logged or fields.get("failure_mode") == "test_timeout"
        if fields:
            result = _result(fields, run)._replace(exception_source=_RESULTS if own else f"../../{_RESULTS}")
        if result and result.exception:
            result = _explained(result, folder, run.failures.get(task_name, ""), "Agent" in logged)
        if result and result.reward is None and _tests_ended_late(folder):
            late = "the tests ended after the harness had stopped waiting for them"
            result = result._replace(exception_kind="tests-unread", exception_message=late)
            files, was_killed = files._replace(test_output=_TESTS_TERMINAL), False
        outcomes = obj(fields.get("parser_results")).items()
        return Record(
            layout=self,
            files=files,
            folder=folder,
            name=string(fields.get("trial_name")) or folder.name,
            task_name=task_name,
            result=result,
            model=_model(run.metadata),
            config=config,
            flat_config=flat_config(config),
            job_id=run.metadata.get("uuid"),
            instruction=string(fields.get("instruction")),
            tests=tuple(TestResult(short_name(name), status_of(string(word))) for name, word in outcomes),
            warnings=tuple(warnings),
            unreadable=warnings[0] if own == {} and not fields else "",
            verifier_was_killed=was_killed,
        )

    def read_job(self, folder: Path) -> JobRecord | None:
        if not _is_a_run(names_in(folder)):
            return None
        run = _run_in(folder)
        tasks, attempts = (integer(run.metadata.get(name)) for name in ("dataset_size", "n_attempts"))
        return JobRecord(
            planned=tasks * attempts if tasks and attempts else None,
            means={} if run.accuracy is None else {_ACCURACY: {"mean": run.accuracy}},
            counts_only_valid=False,
            config=flat_config({"n_concurrent_trials": run.metadata.get("n_concurrent_trials")}),
            warnings=run.warnings,
        )

    def find_task(self, record: Record, tasks: Path | None) -> Path | None:
        folders = [tasks / os.path.basename(record.task_name), tasks] if tasks else []
        return next((folder for folder in folders if os.path.isfile(folder / "task.yaml")), None)

    def read_task(self, record: Record, folder: Path | None, warnings: list[str]) -> Task:
        limits = _run_in(record.job_folder).limits
        return task_in(folder, warnings)._replace(
            instruction=record.instruction,
            agent_limit=limits.get(("Agent", record.task_name)),
            verifier_limit=limits.get(("Test command", record.task_name)),
        )

    def test_output(self, record: Record, part: Path, warnings: list[str]) -> str:
        """Some tasks run their tests in the agent's terminal, which an agent that overran may never give up."""
        pane = printable(super().test_output(record, part, warnings))
        _, command, rest = pane.rpartition(_RUNS_THE_TESTS)
        if not command and os.path.exists(part / _TERMINAL) and not os.path.exists(part / _TESTS_TERMINAL):
            return ""
        output = _LAST_PROMPTS.sub("", rest.partition("\n")[2] if command else pane)
        return (_unwrapped(output) if record.files.test_output == _PANE else output).rstrip("\n")

    def agent_exit(self, record: Record, parts: list[Path]) -> AgentExit:
        from parsers.formats.terminal_bench_1 import agent_was_never_launched  # Formats load on first use.

        commands = _commands_in(record.folder)
        if agent_was_never_launched(commands):
            return AgentExit(code_source=_COMMANDS, never_started=True)
        printed = _printed_by_an_installed_agent(record.folder, commands).strip()
        if re.fullmatch(r"bash: \S+: command not found", printed):
            return AgentExit(code_source=_TERMINAL, never_started=True)
        return AgentExit(died=bool(re.match(r"[\w.]+Error: ", printed.rpartition("\n")[2])))

    def agent_outputs(self, record: Record, parts: list[Path]) -> Iterator[tuple[str, str]]:
        yield _TERMINAL, _printed_by_an_installed_agent(record.folder, _commands_in(record.folder))

    def job_active_until(self, record: Record) -> float | None:
        return moment(_run_in(record.job_folder).metadata.get("end_time"))

    def more_secrets(self, folder: Path) -> tuple[list[Json], list[Path]]:
        return [_run_in(self.job_of(folder)).metadata], []


def _is_a_run(names: set[str]) -> bool:
    return not names.isdisjoint((_METADATA, "tb.lock")) or names.issuperset((_RESULTS, _LOG))


def _run_in(folder: Path) -> _Run:
    return _read_run(folder, repr(states_of(folder / name for name in (_RESULTS, _METADATA, _LOG))))


@lru_cache(maxsize=16)
def _read_run(folder: Path, states: str) -> _Run:
    warnings: list[str] = []
    document, metadata = (obj(read_object(folder / name, warnings, folder.parent)) for name in (_RESULTS, _METADATA))
    log = tail_of(folder, folder / _LOG, 64 * MB, []).replace("\r\n", "\n")
    return _Run(
        metadata=metadata,
        accuracy=number(document.get(_ACCURACY)),
        results={string(each.get("trial_name")): each for each in objects(document.get("results"))},
        limits={(phase, task): float(seconds) for phase, seconds, task in _LOGGED_TIMEOUT.findall(log)},
        failures={found[1]: _reason_for(found, log) for found in _LOGGED_FAILURE.finditer(log)},
        warnings=tuple(warnings),
    )


def _reason_for(failure: re.Match[str], log: str) -> str:
    """What a failed `docker compose` printed last, which is logged before the harness's own error."""
    compose = _COMPOSE.search(failure[2])
    start = log.rfind(f"\nCommand: docker compose -p {compose[1]} ", 0, failure.start()) if compose else -1
    entry = log[start : failure.start()].partition("\nRunning docker compose")[0] if start >= 0 else ""
    printed = entry.partition("\nSTDERR: ")[2].strip().partition("\n\n")[0]
    return printed.rpartition("\n")[2] or _COMPOSE.sub("… ", failure[2])


def _config(metadata: Json) -> Json:
    """Under Harbor's keys, so that one filter serves for both."""
    if not metadata:
        return {}
    return {
        "agent": {
            "name": metadata.get("agent_name"),
            "model_name": metadata.get("model_name"),
            "kwargs": metadata.get("agent_kwargs"),
        },
        "task": {"source": metadata.get("dataset_name"), "ref": metadata.get("dataset_version")},
    }


def _model(metadata: Json) -> str:
    """Without its provider."""
    return string(metadata.get("model_name")).split("/", 1)[-1]


def _result(fields: Json, run: _Run) -> Result:
    failure, resolved = string(fields.get("failure_mode")), fields.get("is_resolved")
    exception = "" if failure in _NO_FAILURE else failure
    reward = float(resolved) if isinstance(resolved, bool) else None
    started, agent, tests = (moment(fields.get(f"{phase}_started_at")) for phase in ("trial", "agent", "test"))
    return Result(
        id=string(fields.get("id")),
        agent=string(run.metadata.get("agent_name")),
        agent_name=string(run.metadata.get("agent_name")),
        control=control_named(string(run.metadata.get("agent_name"))),
        model=_model(run.metadata),
        usage=Usage(integer(fields.get("total_input_tokens")) or 0, integer(fields.get("total_output_tokens")) or 0),
        reward=reward,
        rewards=() if reward is None else (("reward", reward),),
        scored_under=_ACCURACY,
        exception=exception,
        exception_kind=_KINDS.get(exception, "other") if exception else "",
        is_an_error=bool(exception) and reward is None,
        started_at=started,
        finished_at=moment(fields.get("trial_ended_at")),
        setup=_span(started, agent),
        agent_spans=_span(agent, moment(fields.get("agent_ended_at"))),
        verifier_spans=_span(tests, moment(fields.get("test_ended_at"))),
        began=tuple(name for name, at in (("set-up", started), ("agent", agent), ("verifier", tests)) if at),
    )


def _span(start: float | None, end: float | None) -> tuple[Span, ...]:
    return ((start, end),) if start and end and end >= start else ()


def _explained(result: Result, folder: Path, harness_error: str, agent_timed_out: bool) -> Result:
    """Where the harness itself fails, it records no time and blames the agent."""
    if result.began or not harness_error:
        installing = _seconds_to_install(folder) if agent_timed_out else None
        pane = tail_of(folder, folder / "panes/post-agent.txt", MAX_OUTPUT, [])
        has_ended = bool(_LAST_PROMPTS.search(pane.rstrip().rpartition("\n")[2].strip()))
        return result._replace(timed_out_earlier=agent_timed_out, install_seconds=installing, ran_to_its_end=has_ended)
    result = result._replace(exception_message=harness_error, exception_source=TerminalBench1.files.log)
    if names_in(folder / "sessions") or names_in(folder / "panes"):
        return result
    return result._replace(exception_kind="set-up", began=("set-up",))


def _seconds_to_install(folder: Path) -> float | None:
    """By the recording, which begins with the agent's phase."""
    recording = tail_of(folder, folder / "sessions/agent.cast", 64 * MB, [])
    found = re.search(r'(?m)^\[([\d.]{1,20}), "o", ".*INSTALL_SUCCESS\\r', recording)
    return number(found[1]) if found else None


def _tests_ended_late(folder: Path) -> bool:
    """A timeout doesn't stop them, so their terminal's log may have more than the pane that was saved then."""
    texts = (tail_of(folder, folder / name, MAX_OUTPUT, []) for name in (_TESTS_TERMINAL, _PANE))
    in_the_log, in_the_pane = ("short test summary info" in text for text in texts)
    return in_the_log and not in_the_pane


def _commands_in(folder: Path) -> str:
    return tail_of(folder, folder / _COMMANDS, MB, [])


def _printed_by_an_installed_agent(folder: Path, commands: str) -> str:
    """The end of what it printed, where it was started and the prompt came back."""
    if _INSTALLING not in commands:
        return ""
    terminal = tail_of(folder, folder / _TERMINAL, MAX_OUTPUT, []).partition(_RUNS_THE_TESTS)[0]
    before, _, printed = terminal.rpartition(_AFTER_A_COMMAND)
    end = printable(printed[-END_OF_AN_OUTPUT:])
    prompt = _LAST_PROMPTS.search(end)
    return end[: prompt.start()] if prompt and _INSTALLING not in before.rpartition("\n")[2] else ""


def _unwrapped(pane: str) -> str:
    """tmux breaks a line at the pane's edge. A test runner's own rules and progress lines only reach it."""
    lines = []
    for line in pane.split("\n"):
        goes_on = len(line) == _PANE_WIDTH and not line.endswith(("=", "_", "-", "!", "%]", "..."))
        lines.append(line if goes_on else f"{line}\n")
    return "".join(lines)

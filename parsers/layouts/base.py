"""What a layout provides. A new one needs `files`, `is_trial` and `read_record`; the rest has defaults."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from parsers.files.folders import files_under, folders_in, names_in, tail_of
from parsers.files.json_values import Json, number, obj, read_json
from parsers.files.text import MB, InputError
from parsers.layouts.config import Config
from parsers.layouts.job import JobRecord
from parsers.model import AgentExit, Control, Opinion, Result, Rewards, Session, Task, TrialFiles
from parsers.testrun import TestResult

MAX_OUTPUT = 4 * MB
END_OF_A_LOG = 1 << 16
_CONTROLS: dict[str, Control] = {"oracle": "oracle", "nop": "nop"}


class Record(NamedTuple):
    """What the harness wrote about a trial, without its transcript or its verifier's output."""

    layout: "Layout"
    files: TrialFiles
    folder: Path
    name: str
    task_name: str
    result: Result | None
    model: str = ""
    config: Json = {}
    flat_config: Config = {}
    job_id: object = None
    instruction: str = ""
    tests: tuple[TestResult, ...] = ()
    """The tests' outcomes, where the harness keeps a list of its own."""
    warnings: tuple[str, ...] = ()
    unreadable: str = ""
    """The warning that says why the result, though there, can't be read."""
    name_is_recorded: bool = True
    may_be_local_time: bool = False
    """The result's times name no zone."""
    log: str = ""
    """The end of the trial's log."""
    verifier_was_killed: bool = False
    raised: Result | None = None
    """What the traceback gives, where there is no result. The harness may go on to run the verifier."""
    raised_for_good: bool = False
    """No verifier runs after that exception."""
    regrades: str | None = None
    """The name of the trial whose work it verifies again. Empty where that is not recorded."""

    @property
    def job_folder(self) -> Path:
        return self.layout.job_of(self.folder)

    @property
    def job(self) -> str:
        return self.job_folder.name


class Layout(ABC):
    files: TrialFiles
    job_files: tuple[str, ...] = ()
    """The files of a job that `read_job` reads."""
    job_log = ""
    not_logs: tuple[str, ...] = ()
    """The text files of a trial that are no logs."""

    # Where its trials are.

    @abstractmethod
    def is_trial(self, folder: Path, names: set[str]) -> bool:
        """`names` is the folder's listing. It is asked of every folder in a search, so it should seldom read a file."""

    def holds(self, folder: Path, name: str) -> bool:
        """Whether the folder is a trial, and the name is that of one of its own files or folders."""
        return name in self.own_names and self.is_trial(folder, names_in(folder))

    @property
    def own_names(self) -> set[str]:
        files = self.files
        paths = (files.result, files.config, files.agent, files.test_output, files.artifacts, files.steps)
        return {path.partition("/")[0] for path in paths} - {"", ".."}

    def split_name(self, name: str) -> tuple[str, str]:
        """The task's part of a trial's name, and the rest. The first is empty for any other name."""
        return "", name

    def job_of(self, folder: Path) -> Path:
        return folder.parent

    def folders_of(self, job: Path) -> list[Path]:
        return folders_in(job)

    def trials_without_folders(self, folder: Path, names: set[str]) -> list[Path]:
        """If the folder is a job's, where each trial that only the job's record has would be."""
        return []

    def files_elsewhere(self, folder: Path) -> list[Path]:
        """The files outside a trial's folder that its record is read from."""
        return []

    # What it recorded.

    @abstractmethod
    def read_record(self, folder: Path) -> Record:
        """A file that can't be read gives a warning, and never an error."""

    def read_job(self, folder: Path) -> JobRecord | None:
        return None

    def find_task(self, record: Record, tasks: Path | None) -> Path | None:
        """`tasks` is the folder that the reviewer gave."""
        return None

    def read_task(self, record: Record, folder: Path | None, warnings: list[str]) -> Task:
        return Task(instruction=record.instruction)

    def parts_of(self, record: Record) -> list[Path]:
        """The folder of each step, in the order that they ran, or else the trial's own."""
        return [record.folder]

    def test_output(self, record: Record, part: Path, warnings: list[str]) -> str:
        return tail_of(record.folder, part / record.files.test_output, MAX_OUTPUT, warnings)

    def verifier_paths(self, record: Record, part: Path) -> list[Path]:
        """Every file that the verifier may have left, whatever its name."""
        entries = files_under(part / record.files.verifier) if record.files.verifier else ()
        elsewhere = record.files.of_the_verifier if part == record.folder else ()
        return [*(Path(entry.path) for entry in entries), *(part / name for name in elsewhere)]

    def rewards_left(self, record: Record, part: Path) -> Rewards:
        """The rewards in the verifier's own files."""
        return ()

    def agent_exit(self, record: Record, parts: list[Path]) -> AgentExit:
        return AgentExit()

    def agent_outputs(self, record: Record, parts: list[Path]) -> Iterator[tuple[str, str]]:
        """Each file that has the end of what the agent's process printed, and that text."""
        return iter(())

    def reconsidered(self, result: Result, agent_exit: AgentExit, session: Session | None) -> Result:
        """With its exception's kind put right, where the harness only guessed it."""
        return result

    def may_be_a_transcript(self, path: str) -> bool:
        """False for a file among the agent's that the harness wrote for its own use."""
        return True

    def read_opinion(self, record: Record) -> Opinion | None:
        return None

    def job_active_until(self, record: Record) -> float | None:
        """The latest that the trial's job may have been running."""
        return None

    def more_secrets(self, folder: Path) -> tuple[list[Json], list[Path]]:
        """The configs and the files, beyond the trial's own config and logs, in which the harness writes secrets."""
        return [], []

    def artifacts_of(self, part: Path) -> list[Path]:
        if not self.files.artifacts:
            return []
        return [Path(entry.path) for entry in files_under(part / self.files.artifacts)]


def read_object(path: Path, warnings: list[str], shown_from: Path | None = None) -> Json | None:
    """The file's object: None where there is no file, and empty, with a warning, where it is unusable."""
    try:
        document = read_json(path, warnings)
    except InputError as error:
        if isinstance(error.__cause__, FileNotFoundError):
            return None
        warnings.append(error.within(shown_from or path.parent))
        return {}
    if not obj(document):
        warnings.append(f"{path.name} holds no JSON object with fields")
    return obj(document)


def control_named(agent_name: str) -> Control:
    return _CONTROLS.get(agent_name, "")


def named_rewards(rewards: object) -> Rewards:
    return tuple((key, found) for key, value in obj(rewards).items() if (found := number(value)) is not None)


def reward_among(rewards: Rewards) -> float | None:
    """The one named `reward`, or else the lowest."""
    values = dict(rewards)
    return values.get("reward", min(values.values(), default=None))

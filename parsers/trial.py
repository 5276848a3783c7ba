"""Reading a whole trial from its folder or its transcript, once or as it grows."""

import os
import time
from collections import defaultdict
from itertools import takewhile
from pathlib import Path

from parsers.assemble import assemble
from parsers.discover import folder_of, is_trial_folder
from parsers.draft import chain
from parsers.files.folders import FileStates, files_under, states_of
from parsers.files.lines import Progress
from parsers.files.links import is_in_trial
from parsers.files.opening import IS_A_POINTER, is_lfs_pointer, is_piped, plain_path
from parsers.files.text import MB, InputError
from parsers.formats.base import WHOLE, Extent, Found
from parsers.formats.exits import read_exit
from parsers.formats.prompts import split_prompt
from parsers.formats.registry import format_named, formats
from parsers.formats.sniff import companions_of, presumed_transcript
from parsers.formats.summaries import summaries
from parsers.identity import identify, keys_of
from parsers.layouts import HARBOR, layout_of, read_record
from parsers.layouts.base import Record
from parsers.layouts.tasks import task_files
from parsers.model import AgentExit, Call, Identity, Message, Rewards, Session, Task, Trial, Unread
from parsers.running import changed_lately, ended_by_exception, has_outcome, recorded_long_ago
from parsers.timing.phases import in_utc, within_phases
from parsers.transcripts import Memories, Reading, Transcript, opening_with
from parsers.unread import unread_in
from parsers.verifiers import read_verifier, verifier_files

_GENERIC_STEMS = ("session", "main")
_FIRST_RECORDS = 600
_LARGE = 2 * MB


def load_trial(path: Path, tasks: Path | None = None) -> Trial:
    return TrialReader(path, tasks).read()


def load_text(path: Path) -> Trial:
    """Much quicker, for a search. No call has a duration, and a terminal's screens stay where they were seen."""
    return TrialReader(path, extent=Extent(timed=False)).read()


def load_first_steps(path: Path) -> Trial:
    """Something to show while a large trial is read. It has no result, and counts as running."""
    reading = Reading(defaultdict(dict), running=True, progress=None, extent=Extent(most_records=_FIRST_RECORDS))
    if os.path.isdir(path):
        record = read_record(path)
        transcripts = reading.of_trial(record, record.layout.parts_of(record), None)
    else:
        transcripts = [reading.of_lone_file(presumed_transcript(path))]
    session, _ = _joined(transcripts[:1])
    if session:  # A call whose result is further on would seem to be under way.
        answered = takewhile(lambda step: not isinstance(step, Call) or step.state != "open", session.steps)
        session = session._replace(steps=tuple(answered))
    return Trial(path=path, keys=(), name=path.name, session=session, calls=_all_calls(session), running=True)


def is_large(path: Path) -> bool:
    """Whether reading it may take long enough to notice."""
    return _total_size(file_states(path)) > _LARGE


def file_states(path: Path) -> FileStates:
    """The name, size and modification time of each file that a trial at this path may be read from."""
    if is_piped(path):
        return [[str(path), presumed_transcript(path).size, 0]]
    paths: list[str | Path]
    if folder := folder_of(path):
        paths = [*(entry.path for entry in files_under(folder)), *layout_of(folder).files_elsewhere(folder)]
    else:
        paths = [path, *companions_of(path)]
    return [state for state in states_of(paths) if len(state) > 1]


def task_folder(record: Record | None, tasks: Path | None) -> Path | None:
    return record.layout.find_task(record, tasks) if record else HARBOR.find_task(None, tasks)


class TrialReader:
    """Reads a trial; reading again takes only what its transcripts have gained."""

    def __init__(self, path: Path, tasks: Path | None = None, extent: Extent = WHOLE) -> None:
        self.path = Path(os.path.abspath(path))
        self.states: FileStates = []
        """The states of its files, taken before they were last read."""
        self.task_states: FileStates = []
        self._tasks = tasks
        self._extent = extent
        self._memories: Memories = defaultdict(dict)
        self._has_grown = False

    def changed(self) -> bool:
        return file_states(self.path) != self.states

    def read(self, progress: Progress | None = None, growing: bool = False) -> Trial:
        """`growing` says that its files were just seen to change, which is a lone transcript's only sign of life."""
        exists = os.path.exists(self.path)
        if not exists and not is_trial_folder(self.path):
            raise InputError(f"{self.path} does not exist")
        if exists and not is_piped(self.path) and not os.access(self.path, os.R_OK):
            raise InputError(f"cannot read {self.path}: Permission denied")
        read_at = time.time()
        size_before = _total_size(self.states)
        self.states = file_states(self.path)
        if growing and _total_size(self.states) > size_before:
            self._has_grown = True
        folder = folder_of(self.path)
        record = read_record(folder) if folder else None
        if record and self.path in (record.folder / name for name in ("", record.files.result, record.files.config)):
            return self._read_folder(record, None, progress, read_at)
        opened = presumed_transcript(self.path)
        # A trial's result is about its root session, so a child that is opened by itself stands alone.
        if record and not format_named(opened.format).is_child(opened):
            return self._read_folder(record, opened, progress, read_at)
        return self._read_alone(opened, growing, progress, read_at)

    def _read_alone(self, file: Found, growing: bool, progress: Progress | None, read_at: float) -> Trial:
        warnings: list[str] = []
        task = HARBOR.read_task(None, self._find_task(None), warnings)
        reading = Reading(self._memories, growing, progress, self._extent)
        session = assemble(reading.of_lone_file(file).draft, self._extent.timed)
        running = growing and session.ending.kind != "answer"
        identity = identify(session, None, running)
        return Trial(
            path=self.path,
            keys=keys_of(identity, session),
            name=_lone_name(plain_path(self.path)),
            task_name=task.folder.name if task.folder else "",
            transcript=file.path,
            session=session,
            calls=_all_calls(session),
            task=task,
            running=running,
            warnings=tuple(dict.fromkeys(warnings + reading.warnings)),
            identity=identity,
            read_at=read_at,
            files=HARBOR.files,
            instruction=_instruction(session, task),
        )

    def _read_folder(self, record: Record, opened: Found | None, progress: Progress | None, read_at: float) -> Trial:
        """`opened` is the transcript to read, where the reviewer named one."""
        folder, layout = record.folder, record.layout
        parts = layout.parts_of(record)
        warnings = list(record.warnings)
        task = layout.read_task(record, self._find_task(record), warnings)
        closed = _closed_folders(record, parts)
        warnings += closed.values()
        left = verifier_files(record, parts, warnings)
        running = self._looks_live(record, left[-1].rewards, task)
        reading = Reading(self._memories, running, progress, self._extent)
        session, transcript = _joined(reading.of_trial(record, parts, opened), self._extent.timed, record.instruction)
        may_be_over = running and not self._has_grown
        if may_be_over and (ended_by_exception(session, record) or recorded_long_ago(session, record, task)):
            # What is only unfinished in a running trial is a fault in this one, so it is read as one that has ended.
            running = False
            reading = Reading(self._memories, running, progress, self._extent)
            session, transcript = _joined(
                reading.of_trial(record, parts, opened), self._extent.timed, record.instruction
            )
        if record.result and record.may_be_local_time:
            record = record._replace(result=in_utc(record.result, session))
        session = within_phases(session, record.result, running)
        instruction = _instruction(session, task)
        verifier = read_verifier(record, left, instruction)
        warnings += reading.warnings
        if not any((session, record.result, record.raised, verifier.output, running)):
            _refuse_if_broken(record, warnings)
        agent_exit, result = AgentExit(), record.result
        unread: tuple[Unread, ...] = ()
        if not running:
            recorded, outputs = layout.agent_exit(record, parts), layout.agent_outputs(record, parts)
            around = summaries(folder, transcript.parent if transcript else folder / record.files.agent)
            agent_exit = read_exit(recorded, outputs, record.log, session, record.result or record.raised, around)
            unread = tuple(unread_in(record, parts, reading, verifier, agent_began=not agent_exit.never_started))
            if record.raised:
                result = record.raised._replace(reward=verifier.reward, rewards=verifier.rewards)
            result = result and layout.reconsidered(result, agent_exit, session)
        warnings += [f"{each.file} {IS_A_POINTER}" for each in unread if is_lfs_pointer(folder / each.file)]
        if any(each.part == "transcript" for each in unread):
            warnings += reading.gaps
        identity = identify(session, record, running)
        return Trial(
            path=self.path,
            keys=_keys(identity, session, at_root=transcript is not None and transcript.parent == folder),
            name=record.name,
            task_name=record.task_name,
            job=record.job,
            folder=folder,
            transcript=transcript,
            session=session,
            calls=_all_calls(session),
            result=result,
            verifier=verifier,
            task=task,
            artifacts=tuple(path for part in parts for path in layout.artifacts_of(part) if is_in_trial(path, folder)),
            running=running,
            warnings=tuple(dict.fromkeys(warnings)),
            unreadable=record.unreadable or ("" if session else closed.get(record.files.agent) or reading.failure),
            identity=identity,
            read_at=read_at,
            exit=agent_exit,
            config=record.flat_config,
            raw_config=record.config,
            unread=unread,
            files=record.files,
            instruction=instruction,
            opinion=layout.read_opinion(record),
        )

    def _find_task(self, record: Record | None) -> Path | None:
        folder = task_folder(record, self._tasks)
        self.task_states = states_of(task_files(folder))
        return folder

    def _looks_live(self, record: Record, rewards: Rewards, task: Task) -> bool:
        if record.unreadable or rewards or has_outcome(record):
            return False
        last_change = max((changed_ns for _, _, changed_ns in self.states), default=0) / 1e9
        return changed_lately(last_change, task)


def _closed_folders(record: Record, parts: list[Path]) -> dict[str, str]:
    """By its name, a warning for each folder that we would read, and have no permission to."""
    names = filter(None, (record.files.agent, record.files.verifier, record.files.artifacts))
    folders = [part / name for name in names for part in parts]
    closed = [each for each in folders if os.path.isdir(each) and not os.access(each, os.R_OK | os.X_OK)]
    return {each.name: f"cannot read {each.name}/: Permission denied" for each in closed}


def _instruction(session: Session | None, task: Task) -> str:
    return split_prompt(session.prompt if session else "").task or task.instruction


def _total_size(states: FileStates) -> int:
    return sum(size for _, size, _ in states)


def _keys(identity: Identity, session: Session | None, at_root: bool) -> tuple[str, ...]:
    """Stored notes may be under the key that a transcript at a trial's root has without its folder."""
    keys = keys_of(identity, session)
    if at_root:
        keys += keys_of(identify(session, None, running=False), session)
    return tuple(dict.fromkeys(keys))


def _joined(transcripts: list[Transcript], timed: bool = True, prompt: str = "") -> tuple[Session | None, Path | None]:
    """Their one session, and the file that it begins in. `prompt` is one that the harness keeps apart from them."""
    if not transcripts:
        return None, None
    if prompt:
        transcripts = [opening_with(transcripts[0], Message("prompt", prompt)), *transcripts[1:]]
    return assemble(chain([transcript.draft for transcript in transcripts]), timed), transcripts[0].path


def _refuse_if_broken(record: Record, warnings: list[str]) -> None:
    """A folder with nothing to show still opens if it has a config and no fault: it is a trial that never started."""
    if warnings:
        raise InputError(f"{record.folder}: {warnings[0]}")
    if not record.config:
        raise InputError(f"{record.folder}: holds no transcript and no {record.files.result}")


def _all_calls(session: Session | None) -> tuple[Call, ...]:
    if session is None:
        return ()
    return tuple(step for _, step in session.walk() if isinstance(step, Call))


def _lone_name(path: Path) -> str:
    """The file's stem or, where many transcripts have that stem, its folder and name."""
    usual_stems = [Path(each.usual_name).stem for each in formats()]
    is_numbered_pipe = is_piped(path) and path.name.isdecimal()
    if path.stem in (*usual_stems, *_GENERIC_STEMS) or is_numbered_pipe:
        return f"{path.parent.name}/{path.name}"
    return path.stem

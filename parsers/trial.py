"""Reading a whole trial from its folder or its transcript, once or as it grows."""

import os
import time
from collections import defaultdict
from itertools import takewhile
from pathlib import Path

from parsers.assemble import assemble
from parsers.discover import enclosing_trial
from parsers.draft import chain
from parsers.files.folders import files_under
from parsers.files.lines import Progress
from parsers.files.opening import IS_A_POINTER, is_lfs_pointer, is_piped, plain_path
from parsers.files.text import MB, InputError
from parsers.formats.base import WHOLE, Extent, Found
from parsers.formats.exits import read_exit
from parsers.formats.registry import format_named, formats
from parsers.formats.sniff import companions_of, presumed_transcript
from parsers.harbor.folder import artifacts_in, closed_folders, parts_of
from parsers.harbor.record import Record, read_record
from parsers.harbor.task import read_task
from parsers.harbor.verifier import logged_limit, read_verifier
from parsers.identity import identify, keys_of
from parsers.model import AgentExit, Call, Identity, Session, Step, Task, Trial, Verifier
from parsers.running import ABANDONED_AFTER as ABANDONED_AFTER
from parsers.running import changed_lately, ended_by_exception, has_outcome, recorded_long_ago
from parsers.timing.phases import within_phases
from parsers.timing.zones import in_utc
from parsers.transcripts import Memories, Reading, Transcript
from parsers.unread import unread_in

_GENERIC_STEMS = ("session", "main")
_FIRST_RECORDS = 600
_LARGE = 2 * MB

FileStates = list[tuple[str, int, int]]


def load_trial(path: Path, tasks: Path | None = None) -> Trial:
    return TrialReader(path, tasks).read()


def load_text(path: Path) -> Trial:
    """Much quicker, for a search. No call has a duration, and a terminal's screens stay where they were seen."""
    return TrialReader(path, extent=Extent(timed=False)).read()


def load_first_steps(path: Path) -> Trial:
    """Something to show while a large trial is read. It has no result, and counts as running."""
    reading = Reading(defaultdict(dict), running=True, progress=None, extent=Extent(most_records=_FIRST_RECORDS))
    if os.path.isdir(path):
        transcripts = reading.of_trial(path, parts_of(read_record(path)), None)
    else:
        transcripts = [reading.of_lone_file(presumed_transcript(path))]
    session, _ = _joined(transcripts[:1])
    if session:  # A call whose result is further on would seem to be under way.
        session = session._replace(steps=tuple(takewhile(_has_its_result, session.steps)))
    return Trial(path=path, keys=(), name=path.name, session=session, calls=_all_calls(session), running=True)


def is_large(path: Path) -> bool:
    """Whether reading it may take long enough to notice."""
    return _total_size(file_states(path)) > _LARGE


def file_states(path: Path) -> FileStates:
    """The name, size and modification time of each file that a trial at this path may be read from."""
    if is_piped(path):
        return [(str(path), presumed_transcript(path).size, 0)]
    states = []
    for name in _files_of(path):
        try:
            status = os.stat(name)
        except OSError:
            continue
        states.append((name, status.st_size, status.st_mtime_ns))
    return states


class TrialReader:
    """Reads a trial; reading again takes only what its transcripts have gained."""

    def __init__(self, path: Path, tasks: Path | None = None, extent: Extent = WHOLE) -> None:
        self.path = Path(os.path.abspath(path))
        self.states: FileStates = []
        self._tasks = tasks
        self._extent = extent
        self._memories: Memories = defaultdict(dict)
        self._has_grown = False

    def changed(self) -> bool:
        return file_states(self.path) != self.states

    def read(self, progress: Progress | None = None, growing: bool = False) -> Trial:
        """`growing` says that its files were just seen to change, which is a lone transcript's only sign of life."""
        if not os.path.exists(self.path):
            raise InputError(f"{self.path} does not exist")
        if not is_piped(self.path) and not os.access(self.path, os.R_OK):
            raise InputError(f"cannot read {self.path}: Permission denied")
        read_at = time.time()
        size_before = _total_size(self.states)
        self.states = file_states(self.path)
        if growing and _total_size(self.states) > size_before:
            self._has_grown = True
        folder = _folder_of(self.path)
        if folder and self.path in (folder, folder / "result.json", folder / "config.json"):
            return self._read_folder(folder, None, progress, read_at)
        opened = presumed_transcript(self.path)
        # A trial's result is about its root session, so a child that is opened by itself stands alone.
        if folder and not format_named(opened.format).is_child(opened):
            return self._read_folder(folder, opened, progress, read_at)
        return self._read_alone(opened, growing, progress, read_at)

    def _read_alone(self, file: Found, growing: bool, progress: Progress | None, read_at: float) -> Trial:
        warnings: list[str] = []
        task = read_task(None, self._tasks, warnings)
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
            warnings=_distinct(warnings + reading.warnings),
            identity=identity,
            read_at=read_at,
        )

    def _read_folder(self, folder: Path, opened: Found | None, progress: Progress | None, read_at: float) -> Trial:
        """`opened` is the transcript to read, where the reviewer named one."""
        record = read_record(folder)
        parts = parts_of(record)
        warnings = list(record.warnings)
        task = read_task(record, self._tasks, warnings)
        closed = {each.name: f"cannot read {each.name}/: Permission denied" for each in closed_folders(parts)}
        warnings += closed.values()
        verifier = read_verifier(record, parts, warnings)
        if verifier.killed:
            task = task._replace(verifier_limit=logged_limit(record) or task.verifier_limit)
        running = self._looks_live(record, verifier, task)

        reading = Reading(self._memories, running, progress, self._extent)
        session, transcript = _joined(reading.of_trial(folder, parts, opened), self._extent.timed)
        if running and not self._has_grown and _is_over(session, record, task):
            # What is only unfinished in a running trial is a fault in this one, so it is read as one that has ended.
            running = False
            reading = Reading(self._memories, running, progress, self._extent)
            session, transcript = _joined(reading.of_trial(folder, parts, opened), self._extent.timed)
        if record.result and record.may_be_local_time:
            record = record._replace(result=in_utc(record.result, session))
        session = within_phases(session, record.result, running)
        warnings += reading.warnings
        if not any((session, record.result, record.raised, verifier.output, running)):
            _refuse_if_broken(record, warnings)

        unread = () if running else unread_in(record, parts, reading.uncovered, reading.failed)
        warnings += [f"{each.file} {IS_A_POINTER}" for each in unread if is_lfs_pointer(folder / each.file)]
        identity = identify(session, record, running)
        result = record.result
        if record.raised and not running:
            result = record.raised._replace(reward=verifier.reward, rewards=verifier.rewards)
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
            artifacts=artifacts_in(folder, parts),
            running=running,
            warnings=_distinct(warnings + reading.gaps),
            unreadable=record.unreadable or _why_no_session(session, closed.get("agent", ""), reading),
            identity=identity,
            read_at=read_at,
            exit=AgentExit() if running else read_exit(record, parts, result, session),
            config=record.flat_config,
            unread=unread,
        )

    def _looks_live(self, record: Record, verifier: Verifier, task: Task) -> bool:
        if record.damaged or verifier.reward is not None or has_outcome(record):
            return False
        last_change = max((changed_ns for _, _, changed_ns in self.states), default=0) / 1e9
        return changed_lately(last_change, task)


def _is_over(session: Session | None, record: Record, task: Task) -> bool:
    return ended_by_exception(session, record) or recorded_long_ago(session, record, task)


def _folder_of(path: Path) -> Path | None:
    return path if os.path.isdir(path) else enclosing_trial(path)


def _files_of(path: Path) -> list[str]:
    if folder := _folder_of(path):
        return [entry.path for entry in files_under(folder)]
    return [str(each) for each in [path, *companions_of(path)]]


def _total_size(states: FileStates) -> int:
    return sum(size for _, size, _ in states)


def _keys(identity: Identity, session: Session | None, at_root: bool) -> tuple[str, ...]:
    """Stored notes may be under the key that a transcript at a trial's root has without its folder."""
    keys = keys_of(identity, session)
    if at_root:
        keys += keys_of(identify(session, None, running=False), session)
    return tuple(dict.fromkeys(keys))


def _joined(transcripts: list[Transcript], timed: bool = True) -> tuple[Session | None, Path | None]:
    """Their one session, and the file that it begins in."""
    if not transcripts:
        return None, None
    return assemble(chain([transcript.draft for transcript in transcripts]), timed), transcripts[0].path


def _refuse_if_broken(record: Record, warnings: list[str]) -> None:
    """A folder with nothing to show still opens if it has a config and no fault: it is a trial that never started."""
    if warnings:
        raise InputError(f"{record.folder}: {warnings[0]}")
    if not record.config:
        raise InputError(f"{record.folder}: holds no transcript and no result.json")


def _why_no_session(session: Session | None, closed_agent: str, reading: Reading) -> str:
    if session:
        return ""
    return closed_agent or reading.failure


def _all_calls(session: Session | None) -> tuple[Call, ...]:
    if session is None:
        return ()
    return tuple(step for _, step in session.walk() if isinstance(step, Call))


def _has_its_result(step: Step) -> bool:
    return not isinstance(step, Call) or step.state != "open"


def _distinct(warnings: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(warnings))


def _lone_name(path: Path) -> str:
    """The file's stem or, where many transcripts have that stem, its folder and name."""
    usual_stems = [Path(each.usual_name).stem for each in formats()]
    is_numbered_pipe = is_piped(path) and path.name.isdecimal()
    if path.stem in (*usual_stems, *_GENERIC_STEMS) or is_numbered_pipe:
        return f"{path.parent.name}/{path.name}"
    return path.stem

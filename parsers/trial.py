"""Reading a whole trial from its folder or its transcript, once or as it grows."""

import os
import time
from dataclasses import replace
from pathlib import Path

from parsers.assemble import assemble
from parsers.discover import enclosing_trial
from parsers.draft import Draft
from parsers.files.folders import files_under, is_inside
from parsers.files.lines import Progress
from parsers.files.text import InputError
from parsers.formats.pi.reader import PiReader, chain, distinct_sessions, is_child
from parsers.formats.sniff import SUFFIXES, Found, sniff
from parsers.harbor.record import Record, read_record
from parsers.harbor.task import read_task
from parsers.harbor.verifier import read_verifier
from parsers.identity import identify, keys_of
from parsers.model import Call, Message, Trial, Verifier

ABANDONED_AFTER = 2 * 3600
"""A trial with no result counts as running until its files have been still for this many seconds, or its limit."""

FileStates = list[tuple[str, int, int]]


def load_trial(path: Path, tasks: Path | None = None) -> Trial:
    return TrialReader(path, tasks).read()


def file_states(path: Path) -> FileStates:
    """The name, size and modification time of each file that a trial at this path may be read from."""
    folder = path if os.path.isdir(path) else enclosing_trial(path)
    states = []
    for name in [entry.path for entry in files_under(folder)] if folder else map(str, [path, *_near(path)]):
        try:
            status = os.stat(name)
        except OSError:
            continue
        states.append((name, status.st_size, status.st_mtime_ns))
    return states


class TrialReader:
    """Reads a trial; reading again takes only what its transcripts have gained."""

    def __init__(self, path: Path, tasks: Path | None = None) -> None:
        self.path = Path(os.path.abspath(path))
        self.states: FileStates = []
        self._tasks = tasks
        self._pi: dict[Path, PiReader] = {}

    def changed(self) -> bool:
        return file_states(self.path) != self.states

    def read(self, progress: Progress | None = None, growing: bool = False) -> Trial:
        """`growing` says that a lone transcript was just seen to grow, which is its only sign of life."""
        if not os.path.exists(self.path):
            raise InputError(f"{self.path} does not exist")
        if not os.access(self.path, os.R_OK):
            raise InputError(f"cannot read {self.path}: Permission denied")
        read_at = time.time()
        self.states = file_states(self.path)
        is_folder = self.path.is_dir()
        folder = self.path if is_folder else enclosing_trial(self.path)
        chosen = None if is_folder or (folder and self.path.parent == folder) else _recognise(self.path)
        if chosen and is_child(chosen):
            folder = None  # The trial's result is about the root session.
        record = read_record(folder) if folder else None
        warnings = list(record.warnings) if record else []
        task = read_task(record, self._tasks, warnings)
        parts = _parts(record) if record else []
        closed = (part / name for part in parts for name in ("agent", "verifier", "artifacts"))
        warnings += [f"cannot read {each.name}/: Permission denied" for each in closed if _is_closed(each)]
        verifier = Verifier()
        running = growing and not record
        if record:
            killed = bool(record.result and record.result.exception == "VerifierTimeoutError")
            verifier = read_verifier(record.folder, parts, killed, warnings)
            still_for = time.time() - max((state[2] for state in self.states), default=0) / 1e9
            ended = record.damaged or verifier.reward is not None or _has_outcome(record)
            running = not ended and still_for < max(task.agent_limit or 0, ABANDONED_AFTER)
        if chosen and len(parts) <= 1:
            beside = _found_in(parts[0], warnings) if parts else [f for path in _near(self.path) if (f := sniff(path))]
            drafts = [(chosen.path, self._draft(chosen, beside, running, warnings, progress))]
        else:
            drafts = [
                draft for part in parts for draft in self._drafts(part, len(parts) > 1, running, warnings, progress)
            ]
        session = assemble(chain([draft for _, draft in drafts])) if drafts else None
        running = running and bool(record or (session and session.ending.kind != "answer"))
        if record and not (session or record.result or verifier.output or running) and (warnings or not record.config):
            raise InputError(f"{folder}: {warnings[0] if warnings else 'holds no transcript and no result.json'}")
        identity = identify(session, record, running)
        missing = {"result.json": record.result if record else None, "agent/": session}
        unreadable = [each for each in warnings for name, part in missing.items() if part is None and name in each]
        return Trial(
            path=self.path,
            keys=keys_of(identity, session),
            name=record.name if record else _lone_name(self.path),
            task_name=record.task_name if record else task.folder.name if task.folder else "",
            job=record.job if record else "",
            folder=folder,
            transcript=drafts[0][0] if drafts else None,
            session=session,
            calls=tuple(step for _, step in session.walk() if isinstance(step, Call)) if session else (),
            result=record.result if record else None,
            verifier=verifier,
            task=task,
            artifacts=tuple(
                path
                for part in parts
                for entry in files_under(part / "artifacts")
                if folder and is_inside(path := Path(entry.path), folder)
            ),
            running=running,
            warnings=tuple(dict.fromkeys(warnings)),
            unreadable=next(iter(unreadable), ""),
            identity=identity,
            read_at=read_at,
        )

    def _drafts(
        self, part: Path, is_step: bool, running: bool, warnings: list[str], progress: Progress | None
    ) -> list[tuple[Path, Draft]]:
        """The root sessions of a trial or of one step, from the best kind of transcript that can be read."""
        found = _found_in(part, warnings)
        streams = sorted((f for f in found if f.format == "stream"), key=lambda f: f.path.name != "pi.txt")
        roots = [file for file in distinct_sessions(found) if not is_child(file)]
        trajectories = sorted((f for f in found if f.format == "atif"), key=lambda f: f.path.name != "trajectory.json")
        for choice in (streams[:1], roots, trajectories[:1]):
            try:
                drafts = [(file.path, self._draft(file, found, running, warnings, progress)) for file in choice]
            except InputError as error:
                warnings += [] if running else [str(error).replace(f"{part}{os.sep}", "")]
                continue
            if drafts:
                drafts.sort(key=lambda each: each[1].started_at or 0)
                path, first = drafts[0]
                heading = [Message("step", part.name)] if is_step else []
                return [(path, replace(first, items=[*heading, *first.items])), *drafts[1:]]
        return []

    def _draft(
        self, file: Found, beside: list[Found], running: bool, warnings: list[str], progress: Progress | None
    ) -> Draft:
        if file.format == "atif":
            from parsers.formats.atif.reader import read_atif

            return read_atif(file.path, warnings)
        reader = self._pi.setdefault(file.path, PiReader())
        draft = reader.read(file, beside, progress)
        warnings += reader.warnings(running)
        return draft


def _recognise(path: Path) -> Found:
    """A file that should be a transcript. Where its start doesn't say which kind, the parser names the problem."""
    if not path.is_file():
        raise InputError(f"{path} is not a regular file")
    return sniff(path) or Found(path, "atif" if path.suffix == ".json" else "stream", path.stat().st_size)


def _near(path: Path) -> list[Path]:
    """The files that may be a lone transcript's session file or children."""
    folders = [path.parent / name for name in ("pi", "sessions", path.stem)]
    entries = [*files_under(path.parent, 0), *(entry for folder in folders for entry in files_under(folder))]
    named = [Path(entry.path) for entry in entries if entry.name.endswith(".jsonl")]
    return [each for each in named if each != path and is_inside(each, path.parent)]


def _found_in(part: Path, warnings: list[str]) -> list[Found]:
    found = []
    for entry in [*files_under(part / "agent"), *files_under(part / "artifacts")]:
        path = Path(entry.path)
        expected = path.parent == part / "agent" and entry.name in ("pi.txt", "trajectory.json")
        if expected and os.path.isfile(path):
            found.append(_recognise(path))
        elif entry.name.endswith(SUFFIXES) and (file := sniff(path)):
            if not is_inside(path, part):
                warnings.append(f"{entry.name} leads out of the trial's folder and was not read")
            elif file.format == "atif" or path.is_relative_to(part / "agent"):
                found.append(file)
    return found


def _parts(record: Record) -> list[Path]:
    """The folders that hold `agent/` and `verifier/`: each step's, in the order they ran, or the trial's own."""
    order = record.result.step_names if record.result else ()
    steps = [path for path in sorted((record.folder / "steps").glob("*/")) if is_inside(path, record.folder)]
    steps.sort(key=lambda path: order.index(path.name) if path.name in order else len(order))
    return [*steps, record.folder] if not steps or os.path.isdir(record.folder / "agent") else steps


def _is_closed(folder: Path) -> bool:
    return os.path.isdir(folder) and not os.access(folder, os.R_OK | os.X_OK)


def _has_outcome(record: Record) -> bool:
    result = record.result
    return bool(result and (result.finished_at or result.exception or result.reward is not None))


def _lone_name(path: Path) -> str:
    return f"{path.parent.name}/{path.name}" if path.stem in ("pi", "trajectory", "session", "main") else path.stem

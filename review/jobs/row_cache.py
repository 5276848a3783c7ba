"""Rows that are kept for as long as nothing that they depend on has changed.

No secret is kept: a row that gives one away is made again each time, and a config is read again from its trial.
"""

import dataclasses
from functools import cache
from pathlib import Path
from typing import Any

import parsers
import review
from parsers.discover import folder_of
from parsers.files.folders import FileStates, states_of
from parsers.files.json_values import Json
from parsers.files.opening import is_piped
from parsers.layouts import read_record
from parsers.layouts.base import Record
from parsers.layouts.tasks import task_files
from parsers.model import Trial, Unread, Usage
from parsers.trial import file_states, task_folder
from review.cause import Cause
from review.facts.tool_errors import ToolError
from review.jobs.row import Row, RowFinding, RowNote, Scoring, Stamp, with_metadata
from review.jobs.traits import Trait
from review.store.cache import Cache, digest_of
from review.store.measurements import measurement_files
from review.store.notes import notes_file
from review.store.settings import Settings
from review.verdict.verdict import Verdict


class RowCache:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._cache = Cache()
        sql = settings.sql
        given = states_of(path.absolute() for path in (sql.golden, sql.schema, sql.db) if path)
        chosen = (settings.long, str(settings.notes_dir.absolute()), sql.dialect, settings.rules)
        self._common = (code_digest(), chosen, settings.reward, settings.pass_mark, given)
        self._tasks: dict[object, FileStates] = {}

    def get(self, path: Path) -> Row | None:
        if not self._cache.has(str(path)):
            return None
        folder = folder_of(path)
        record = read_record(folder) if folder else None
        stored = self._cache.get(str(path), (self._common, Stamp(own_digest(path), self._task_states(record))))
        if not stored:
            return None
        config = with_metadata(record.flat_config, record.result) if record else {}
        return _row_from({**stored, "config": config if stored["config"] else {}})

    def put(self, path: Path, before: Stamp, annotations: FileStates, row: Row) -> None:
        """`before` and `annotations` are taken before the files are read, so that a change meanwhile is not missed."""
        if row.secrets or is_piped(path):  # The next pipe has the same name, and no time to tell it by.
            self._cache.drop(str(path))
        else:
            stored = {field.name: getattr(row, field.name) for field in dataclasses.fields(row)}
            self._cache.put(str(path), (self._common, before), annotations, {**stored, "config": bool(row.config)})

    def annotation_states(self, trial: Trial) -> FileStates:
        folder = self._settings.notes_dir
        notes = [notes_file(folder, key) for key in trial.keys]
        return states_of([*notes, *measurement_files(folder, trial.keys)])

    def _task_states(self, record: Record | None) -> FileStates:
        key = None
        if record:
            key = (record.job_folder, record.task_name, repr(record.config.get("task")))
        if key not in self._tasks:
            self._tasks[key] = states_of(task_files(task_folder(record, self._settings.tasks)))
        return self._tasks[key]


def own_digest(path: Path) -> str:
    return digest_of(file_states(path))


def is_current(row: Row) -> bool:
    """Whether a scan would give the same row now."""
    if row.stamp is None or row.stamp.own != own_digest(Path(row.path)):
        return False
    return states_of(str(state[0]) for state in row.stamp.others) == list(map(list, row.stamp.others))


@cache
def code_digest() -> str:
    """It stands for the code that makes a row, which an editable install changes without a new version number."""
    folders = [Path(package.__path__[0]) for package in (parsers, review)]
    return digest_of(states_of(sorted(path for folder in folders for path in folder.rglob("*.py"))))


def _row_from(stored: Json) -> Row:
    """JSON has kept each record, and each tuple, as a list."""
    fields = {name: _tuples(value) for name, value in stored.items()}
    fields["verdict"] = Verdict(*fields["verdict"])
    fields["findings"] = tuple(RowFinding(*finding) for finding in fields["findings"])
    fields["notes"] = tuple(RowNote(*note) for note in fields["notes"])
    fields["tool_errors"] = tuple(ToolError(*error) for error in fields["tool_errors"])
    fields["traits"] = tuple(Trait(*each) for each in fields["traits"])
    fields["unread"] = tuple(Unread(*each) for each in fields["unread"])
    fields["stamp"] = Stamp(*fields["stamp"])
    if fields["scoring"]:
        fields["scoring"] = Scoring(*fields["scoring"])
    if fields["cause"]:
        fields["cause"] = Cause(*fields["cause"])
    if fields["usage"]:
        fields["usage"] = Usage(*fields["usage"])
    return Row(**fields)


def _tuples(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(_tuples(item) for item in value)
    return value

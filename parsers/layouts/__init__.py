"""The one list of layouts: where each harness puts a trial's files, and what it records in them."""

from collections.abc import Iterable
from pathlib import Path

from parsers.files.folders import names_in
from parsers.files.opening import GZIP_SUFFIX
from parsers.formats.base import Found
from parsers.formats.sniff import sniff_listed
from parsers.layouts.base import Layout, Record
from parsers.layouts.harbor.layout import Harbor
from parsers.layouts.job import JobRecord
from parsers.layouts.terminal_bench_1 import TerminalBench1

HARBOR = Harbor()
"""It also reads a folder that no layout claims, and the task of a transcript that is in no trial."""

LAYOUTS: list[Layout] = [
    TerminalBench1(),
    HARBOR,
]


def is_trial(folder: Path, names: set[str] | None = None) -> bool:
    """`names` is its listing, where the caller has it."""
    names = names_in(folder) if names is None else names
    return any(layout.is_trial(folder, names) for layout in LAYOUTS)


def layout_of(folder: Path) -> Layout:
    names = names_in(folder)
    return next(layout for layout in LAYOUTS if layout is HARBOR or layout.is_trial(folder, names))


def read_record(folder: Path) -> Record:
    return layout_of(folder).read_record(folder)


def read_job(folder: Path) -> JobRecord:
    return next((job for layout in LAYOUTS if (job := layout.read_job(folder)) is not None), JobRecord())


def split_name(name: str) -> tuple[str, str]:
    """The task's part of a trial's name, and the rest. The first is empty where no layout names trials so."""
    return next((parts for layout in LAYOUTS if (parts := layout.split_name(name))[0]), ("", name))


def job_folder_of(trial: Path) -> Path:
    """By the trial's name alone, so that it is quick. A lone transcript's is the folder that it is in."""
    return next((layout for layout in LAYOUTS if layout.split_name(trial.name)[0]), HARBOR).job_of(trial)


def job_file_names() -> list[str]:
    return [name for layout in LAYOUTS for name in layout.job_files]


def job_log_names() -> list[str]:
    return [layout.job_log for layout in LAYOUTS if layout.job_log]


def transcripts_among(folder: Path, names: Iterable[str]) -> list[Found]:
    """In name order. A harness's own records are never opened."""
    records = {*job_file_names(), *job_log_names(), *(layout.files.log for layout in LAYOUTS)}
    paths = [f"{folder}/{name}" for name in sorted(names) if name.removesuffix(GZIP_SUFFIX) not in records]
    return [file for path in paths if (file := sniff_listed(path))]

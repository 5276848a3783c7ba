"""The layout of a Harbor trial's folder."""

import os
from pathlib import Path

from parsers.files.folders import files_under
from parsers.files.links import is_in_trial
from parsers.harbor.record import Record


def parts_of(record: Record) -> list[Path]:
    """The folders that hold `agent/` and `verifier/`: each step's, in the order they ran, or the trial's own."""
    order = record.result.step_names if record.result else ()

    def place(step: Path) -> int:
        return order.index(step.name) if step.name in order else len(order)

    parts = [path for path in sorted((record.folder / "steps").glob("*/")) if is_in_trial(path, record.folder)]
    parts.sort(key=place)
    if not parts or os.path.isdir(record.folder / "agent"):
        parts.append(record.folder)
    return parts


def closed_folders(parts: list[Path]) -> list[Path]:
    """The folders that we would read, and have no permission to."""
    folders = [part / name for part in parts for name in ("agent", "verifier", "artifacts")]
    return [folder for folder in folders if os.path.isdir(folder) and not os.access(folder, os.R_OK | os.X_OK)]


def artifacts_in(trial: Path, parts: list[Path]) -> tuple[Path, ...]:
    paths = [Path(entry.path) for part in parts for entry in files_under(part / "artifacts")]
    return tuple(path for path in paths if is_in_trial(path, trial))

"""Which of a trial's files are there and could not be read, and why."""

import os
from pathlib import Path

from parsers.files.folders import files_under
from parsers.files.links import is_in_trial
from parsers.files.opening import is_lfs_pointer, plain_path
from parsers.formats.sniff import has_usual_name
from parsers.layouts import layout_of
from parsers.layouts.base import Record
from parsers.model import Unread
from parsers.transcripts import Reading

_WITH_NO_TRANSCRIPT = ("oracle", "nop")
"""The harnesses' own controls."""
_EMPTY = "is empty"
_UNKNOWN = "was not understood"
"""A damaged file, one over a limit, and one in a format that we have never seen all fail alike."""


def unread_in(record: Record, parts: list[Path], reading: Reading, agent_began: bool) -> tuple[Unread, ...]:
    trial, files = record.folder, record.files
    found: list[tuple[Path, str]] = []
    if record.unreadable:
        found.append((trial / files.result, f"{files.result} {_fault(trial / files.result, trial) or _UNKNOWN}"))
    for part in parts:
        if part not in reading.uncovered:
            found += _missing_piece(trial, part / files.agent)
        elif file := next((each for each in reading.failed if each.is_relative_to(part)), None):
            found.append((file, f"the transcript {_fault(file, trial) or _UNKNOWN}"))
        elif agent_began:
            found += _no_transcript(record, part)
    for path in (part / files.test_output for part in parts):
        if (fault := _fault(path, trial)) not in ("", _EMPTY):
            found.append((path, f"the tests' output {fault}"))
    logs = [name for name in (files.log, files.traceback) if is_lfs_pointer(trial / name)]
    found += [(trial / name, f"{name} is a Git LFS pointer") for name in logs]
    return tuple(Unread(str(path.relative_to(trial)), why) for path, why in found)


def why_refused(path: Path) -> str:
    """What is plainly wrong with a trial or a lone transcript of which nothing could be made, if anything is."""
    suspects = {"the transcript": path}
    if os.path.isdir(path):
        result = layout_of(path).files.result
        suspects = {result: path / result, "the trial": path}
    return next((f"{name} {fault}" for name, file in suspects.items() if (fault := _fault(file, None))), "")


def _missing_piece(trial: Path, agent: Path) -> list[tuple[Path, str]]:
    """A subagent's session, a continuation, or a terminal's recording."""
    for path in _files_in(agent):
        if (path.suffix in (".jsonl", ".cast") or path.name.startswith("trajectory")) and is_lfs_pointer(path):
            return [(path, f"a part of the transcript {_fault(path, trial)}")]
    return []


def _no_transcript(record: Record, part: Path) -> list[tuple[Path, str]]:
    trial, result, agent = record.folder, record.result, part / record.files.agent
    if result and (result.agent_name in _WITH_NO_TRANSCRIPT or (result.began and "agent" not in result.began)):
        return []
    if fault := _fault(agent, trial):
        return [(agent, f"{agent.name}/ {fault}")]
    files = _files_in(agent)
    elsewhere = [*(Path(entry.path) for entry in files_under(part, 0)), *record.layout.artifacts_of(part)]
    faults = {path: _fault(path, trial) for path in [*files, *filter(has_usual_name, elsewhere)]}
    for path, fault in faults.items():
        is_surely_one = has_usual_name(path) or plain_path(path).suffix == ".jsonl" or len(faults) == 1
        if fault and (is_surely_one or (fault != _EMPTY and plain_path(path).suffix in (".json", ".txt"))):
            return [(path, f"the transcript {fault}")]
    return [(agent, f"{agent.name}/ has no transcript in a known format")] if files else []


def _files_in(folder: Path) -> list[Path]:
    return [Path(entry.path) for entry in files_under(folder)]


def _fault(path: Path, trial: Path | None) -> str:
    """What is wrong with it whatever its format, in words that follow its name."""
    if not os.path.exists(path):
        return "is a broken link" if os.path.islink(path) else ""
    if trial and not is_in_trial(path, trial):
        return "is a link out of the trial"
    if not os.access(path, os.R_OK):
        return "may not be opened"
    if is_lfs_pointer(path):
        return "is a Git LFS pointer"
    return _EMPTY if path.is_file() and not path.stat().st_size else ""
